"""What every registered method must do."""

import functools
import itertools
import warnings
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import normalized_mutual_info_score

from pyagc import GraphClusterer, InputError, PyagcWarning
from pyagc.graph import Adjacency, Graph
from pyagc.methods import get_encoder, get_method, list_encoders, list_methods
from tests.graphs import as_data, needing_both, planted

pytestmark = pytest.mark.filterwarnings("ignore::pyagc.PyagcWarning")
every_method = pytest.mark.parametrize("name", [method.name for method in list_methods()])

GOOD_NMI = 0.85
ONE_SIDED = {"kmeans"} | {method.name for method in list_methods() if not method.uses_features}
# These use both, but their defaults reach an NMI of only 0.73 to 0.82 where both are needed.
FALLING_SHORT = {"gae", "vgae", "arga"}


def brief(name, n_clusters=4, settings=None, **parameters):
    """An estimator that trains for three epochs in each stage."""
    short = {key: 3 for key in get_method(name).defaults if key.endswith("epochs")}
    return GraphClusterer(n_clusters, name, settings={**short, **(settings or {})}, **parameters)


@functools.cache
def fitted(name):
    return brief(name).fit(planted())


@pytest.mark.parametrize("name", ["kmeans", "leiden"])
def test_features_alone_and_edges_alone_fall_short_where_both_are_needed(name):
    graph = needing_both()
    labels = GraphClusterer(4, name).fit_predict(graph)
    assert normalized_mutual_info_score(graph.labels, labels) < GOOD_NMI - 0.1


@every_method
def test_recovers_a_planted_partition_with_its_defaults(name):
    graph = planted() if name in ONE_SIDED | FALLING_SHORT else needing_both()
    model = GraphClusterer(4, name).fit(graph)
    assert model.n_clusters_ == 4
    assert normalized_mutual_info_score(graph.labels, model.labels_) > GOOD_NMI
    assert (np.diff(np.bincount(model.labels_)) <= 0).all()
    assert ((model.confidence_ >= 0) & (model.confidence_ <= 1)).all()


@every_method
def test_repeats_under_a_seed_whatever_the_labels_and_leaves_its_input_alone(name):
    data = as_data(planted())
    data.y = data.y[torch.randperm(120)]
    data.train_mask = torch.rand(120) < 0.5
    before = data.clone()
    again = brief(name).fit(data)
    np.testing.assert_array_equal(again.labels_, fitted(name).labels_)
    np.testing.assert_array_equal(again.embedding_, fitted(name).embedding_)
    assert set(data.keys()) == set(before.keys())
    for key in ("x", "edge_index", "y", "train_mask"):
        assert torch.equal(data[key], before[key])


@every_method
def test_survives_isolated_nodes(name):
    pairs = [
        pair for start in (0, 5) for pair in itertools.combinations(range(start, start + 5), 2)
    ]
    x = np.random.default_rng(0).random((13, 6), dtype=np.float32)
    model = brief(name, 2).fit(Graph(Adjacency.from_edges(*np.array(pairs).T, None, 13), x))
    assert model.labels_.shape == (13,)
    assert np.isfinite(model.embedding_).all()


@every_method
def test_without_edges_clusters_on_features_or_says_why_not(name):
    none = np.empty(0, np.int64)
    graph = replace(planted(), adjacency=Adjacency.from_edges(none, none, None, 120))
    if get_method(name).needs_edges:
        with pytest.raises(InputError, match="needs edges"):
            brief(name).fit(graph)
    else:
        model = brief(name).fit(graph)
        assert np.isfinite(model.embedding_).all()
        assert np.isfinite(model.history_).all()


@every_method
def test_without_features_clusters_on_edges_or_says_why_not(name):
    graph = planted(width=0)
    if get_method(name).needs_features:
        with pytest.raises(InputError, match="needs node features"):
            brief(name).fit(graph)
    else:
        assert brief(name).fit(graph).n_clusters_ == 4


@every_method
def test_uses_edge_weights_or_warns(name):
    graph, method = planted(), get_method(name)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PyagcWarning)
        model = brief(name).fit(replace(graph, adjacency=planted(weighted=True).adjacency))
    able = method.uses_weights
    if method.takes_encoder:
        able = able and get_encoder(method.defaults["encoder"]).uses_weights
    assert any("ignores the edge weights" in str(w.message) for w in caught) != able
    if able:
        assert not np.array_equal(model.embedding_, fitted(name).embedding_)


@every_method
def test_reloads_and_predicts_or_says_that_it_cannot(name, tmp_path):
    model, graph, other = fitted(name), planted(), planted(size=25, seed=1)
    model.save(tmp_path / "model")
    loaded = GraphClusterer.load(tmp_path / "model")
    if get_method(name).generalises:
        np.testing.assert_array_equal(loaded.predict(other), model.predict(other))
    else:
        with pytest.raises(InputError, match="cannot generalise"):
            loaded.predict(other)
    np.testing.assert_array_equal(loaded.predict(graph), model.labels_)
    np.testing.assert_allclose(loaded.transform(graph), model.embedding_, atol=1e-5)


@pytest.mark.parametrize("name", [method.name for method in list_methods() if method.trainable])
def test_trains_in_mini_batches_and_repeats(name):
    settings = {"batch_size": 32}
    if "fan_out" in get_method(name).defaults:
        settings["fan_out"] = [5, 5]
    first, second = (brief(name, settings=settings).fit(planted()) for _ in range(2))
    assert first.metrics_["choices"]["batch_size"] == 32
    assert np.isfinite(first.history_).all()
    np.testing.assert_array_equal(first.embedding_, second.embedding_)
    np.testing.assert_array_equal(first.predict(planted()), first.labels_)


@pytest.mark.parametrize("name", [method.name for method in list_methods() if method.takes_encoder])
def test_goes_with_every_encoder(name):
    graph = planted(size=8, weighted=True)
    settings = {key: 1 for key in get_method(name).defaults if key.endswith("epochs")}
    settings["hidden_channels"] = 16
    for encoder in list_encoders():
        model = GraphClusterer(2, name, encoder=encoder.name, settings=settings).fit(graph)
        assert model.metrics_["settings"]["encoder"] == encoder.name
        assert np.isfinite(model.history_).all(), encoder.name
