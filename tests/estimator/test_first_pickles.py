"""Estimators as the first release pickled them. They must never be regenerated."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from pyagc import GraphClusterer, read_graph

FOLDER = Path(__file__).parent / "format_1"


def unpickled(name):
    return pickle.loads((FOLDER / "pickles" / f"{name}.pkl").read_bytes())


@pytest.fixture(scope="module")
def graph():
    return read_graph(FOLDER / "edges.csv", nodes=FOLDER / "nodes.csv")


@pytest.mark.parametrize("name", ["auto_best", "dmon"])
def test_it_is_the_model_that_the_release_saved(name, graph):
    model, saved = unpickled(name), GraphClusterer.load(FOLDER / name)
    assert model.metrics_ == saved.metrics_
    np.testing.assert_array_equal(model.predict(graph), saved.labels_)
    np.testing.assert_array_equal(model.transform(graph), saved.transform(graph))


@pytest.mark.parametrize("name", ["auto_with_graph", "ssgc_with_graph"])
def test_it_keeps_its_graph_and_can_be_edited_and_saved(name, tmp_path):
    model = unpickled(name)
    np.testing.assert_allclose(model.transform(model.graph_), model.embedding_, atol=5e-3)
    assert model.describe()["size"].tolist() == [20, 16, 12]
    model.merge(1, 2).save(tmp_path)
    assert np.bincount(GraphClusterer.load(tmp_path).predict(model.graph_)).tolist() == [20, 28]


def test_one_that_was_not_fitted_gains_the_later_parameters(graph):
    model = unpickled("unfitted")
    assert model.get_params() == GraphClusterer(3, "ssgc").get_params()
    assert model.fit(graph).n_clusters_ == 3
