"""Models as the first release saved them. They must never be regenerated; their data is made up."""

import json
from pathlib import Path

import numpy as np
import pytest

from pyagc import GraphClusterer, read_graph

FOLDER = Path(__file__).parent / "format_1"


@pytest.mark.parametrize(
    "name", ["auto", "auto_learned", "auto_best", "polynormer", "dmon", "ssgc", "leiden"]
)
def test_opens_and_predicts_as_it_did(name):
    assert json.loads((FOLDER / name / "model.json").read_text())["format_version"] == 1
    model = GraphClusterer.load(FOLDER / name)
    graph = read_graph(FOLDER / "edges.csv", nodes=FOLDER / "nodes.csv")
    assert np.bincount(model.labels_).tolist() == [20, 16, 12]
    np.testing.assert_array_equal(model.predict(graph), model.labels_)
    np.testing.assert_allclose(model.transform(graph), model.embedding_, atol=5e-3)


def test_a_model_that_learnt_single_quotes_predicts_on_its_files():
    folder = FOLDER / "single_quoted"
    model = GraphClusterer.load(folder / "with_nodes")
    graph = read_graph(folder / "edges.csv", nodes=folder / "nodes.csv")
    np.testing.assert_array_equal(model.predict(graph), model.labels_)
    np.testing.assert_allclose(model.transform(graph), model.embedding_, atol=5e-3)


def test_a_model_knows_its_single_quoted_ids_in_a_grown_graph(tmp_path):
    folder, grown = FOLDER / "single_quoted", tmp_path / "edges.csv"
    grown.write_text((folder / "edges.csv").read_text() + "'n0','new',1\n")
    model = GraphClusterer.load(folder / "edges_alone")
    expected = [*model.labels_, model.labels_[0]]
    np.testing.assert_array_equal(model.predict(read_graph(grown)), expected)
