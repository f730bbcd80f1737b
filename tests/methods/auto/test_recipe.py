import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score as nmi

from pyagc import GraphClusterer
from pyagc.graph import Adjacency, Graph
from pyagc.io import load_graph
from pyagc.methods.auto import recipe
from pyagc.methods.auto.contrast import Contrast
from pyagc.utils import memory
from pyagc.utils.errors import InputError, PyagcWarning
from pyagc.utils.runtime import Runtime
from tests.graphs import planted
from tests.ops.twins import threads


def with_features(graph, x):
    return replace(graph, features=x.astype("f"), matrix=x.astype("f"))


def subgraph(graph, nodes, ids=False):
    edges = graph.adjacency.to_scipy()[nodes][:, nodes].tocoo()
    x = None if graph.features is None else graph.features[nodes]
    names = np.array([f"n{node}" for node in nodes], object) if ids else None
    adjacency = Adjacency.from_edges(edges.row, edges.col, None, len(nodes))
    return Graph(adjacency, x, names, graph.labels[nodes], matrix=x)


def fit(graph, k=4, **options):
    return GraphClusterer(k, device="cpu", **options).fit(graph)


def unrelated_category():
    graph = planted(width=0)
    return with_features(graph, np.eye(3)[np.arange(graph.n_nodes) % 3])


# A graph for each branch of the recipe, and what its plan must be.
CASES = {
    "no features": (lambda: planted(width=0), lambda plan: plan["structure"] == 1),
    "constant features": (
        lambda: with_features(planted(), np.ones((120, 5))),
        lambda plan: plan["structure"] == 1,
    ),
    "noise for features": (
        lambda: planted(width=40, signal=0),
        lambda plan: plan["structure"] == 1,
    ),
    "an unrelated category": (unrelated_category, lambda plan: plan["structure"] == 1),
    "dense edges, faint blocks": (
        lambda: planted(4, 150, 0.4, 0.22, width=64, signal=0.1),
        lambda plan: plan["hops"] == 6,
    ),
    "weak features": (
        lambda: planted(size=80, p_in=0.15, width=64, signal=0.2),
        lambda plan: plan["pooling"] >= 1,
    ),
    "rich features": (
        lambda: planted(size=80, p_in=0.06, width=128, signal=0.45),
        lambda plan: plan["learned"] > 0 and plan["hops"] == 6,
    ),
    "clear features": (lambda: planted(p_in=0.12, p_out=0.02), lambda plan: plan["hops"] == 1),
    "no edges": (lambda: planted(p_in=0, p_out=0), lambda plan: plan["hops"] == 0),
    "random edges": (lambda: planted(p_in=0.05, p_out=0.05), lambda plan: plan["hops"] == 0),
    "edges between unlike nodes": (
        lambda: planted(p_in=0, p_out=0.1),
        lambda plan: plan["hops"] == 0,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_kind_of_graph_gets_its_plan_and_a_saved_model_repeats_it(case, tmp_path):
    make, expected = CASES[case]
    graph = make()
    model = fit(graph)
    choices = json.loads(json.dumps(model.metrics_["choices"], allow_nan=False))
    assert expected(choices), choices
    assert "because" in choices["summary"]
    assert nmi(graph.labels, model.labels_) > 0.95
    model.save(tmp_path / "model")
    loaded = GraphClusterer.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.transform(graph), model.embedding_)
    np.testing.assert_array_equal(loaded.predict(graph), model.labels_)


@pytest.mark.parametrize("second_hops", [6, 2])
def test_training_the_second_draw_early_changes_neither_draw(second_hops, monkeypatch):
    graph, runtime, seeds = CASES["rich features"][0](), Runtime(progress=False), []
    train = Contrast.fit

    def draws():
        hops = iter([6, second_hops])
        monkeypatch.setattr(recipe, "choose_hops", lambda evidence: next(hops))
        with threads(2):
            embedding, panel = recipe.Recipe(runtime).fit(graph, learned=1.0)
        return embedding, panel.second

    def noted(self, adjacency, views, steps, runtime):
        seeds.append(runtime.seed)
        return train(self, adjacency, views, steps, runtime)

    def alone(self, views):
        smoothed = self._smoothed(views, self.plan.hops)
        self._contrast = Contrast(smoothed[0].shape[1])
        with threads(1):
            train(self._contrast, graph.adjacency, smoothed, 30, self.runtime)

    monkeypatch.setattr(Contrast, "fit", noted)
    together = draws()
    assert (len(seeds), len(set(seeds))) == (2 if second_hops == 6 else 3, 2)
    monkeypatch.setattr(recipe.Recipe, "_fit_contrast", alone)
    for early, late in zip(together, draws(), strict=True):
        np.testing.assert_array_equal(early, late)


def test_weights_alone_can_hold_the_groups():
    truth = np.arange(60) % 3
    source, target = np.triu_indices(60, 1)
    weights = np.where(truth[source] == truth[target], 10.0, 1.0)
    model = fit(Graph(Adjacency.from_edges(source, target, weights, 60)), None)
    assert nmi(truth, model.labels_) == pytest.approx(1)


def test_the_unit_of_the_weights_changes_nothing():
    graph = planted(size=80, p_in=0.15, width=64, signal=0.2, weighted=True)
    lighter = replace(graph.adjacency, weights=graph.adjacency.weights / 4**8)
    expected = fit(graph).embedding_
    np.testing.assert_array_equal(fit(replace(graph, adjacency=lighter)).embedding_, expected)


def test_labels_change_nothing():
    graph = CASES["rich features"][0]()
    expected = fit(graph, None, effort="fast")
    for labels in (None, np.random.default_rng(0).permutation(graph.labels)):
        model = fit(replace(graph, labels=labels), None, effort="fast")
        np.testing.assert_array_equal(model.embedding_, expected.embedding_)
        np.testing.assert_array_equal(model.labels_, expected.labels_)


def test_a_random_graph_with_random_features_warns():
    with pytest.warns(PyagcWarning, match="no real groups"):
        fit(planted(1, 200, 0.03, signal=0), None)


def assert_generalises(graph, ids):
    order = np.random.default_rng(0).permutation(graph.n_nodes)
    seen = order[: graph.n_nodes * 4 // 5]
    model = fit(subgraph(graph, seen, ids))
    found = model.predict(subgraph(graph, np.arange(graph.n_nodes), ids))
    assert np.mean(found[seen] == model.labels_) > 0.95
    assert nmi(graph.labels, found) > 0.9


@pytest.mark.parametrize("case", ["weak features", "rich features", "no edges"])
def test_a_grown_graph_is_assigned_without_ids(case):
    assert_generalises(CASES[case][0](), ids=False)


@pytest.mark.parametrize("case", ["no features", "an unrelated category"])
def test_ids_carry_communities_to_a_grown_graph(case):
    assert_generalises(CASES[case][0](), ids=True)


def test_without_ids_communities_are_matched_by_features_with_a_warning():
    with pytest.warns(PyagcWarning, match="matched by their mean features"):
        assert_generalises(CASES["noise for features"][0](), ids=False)


def test_a_model_of_edges_alone_refuses_nodes_it_cannot_recognise():
    graph, order = planted(width=0), np.arange(120)
    with pytest.raises(InputError, match="same node ids"):
        fit(graph).predict(subgraph(graph, order[::-1]))
    named = subgraph(graph, order, ids=True)
    with pytest.raises(InputError, match="same node ids"):
        fit(named).predict(replace(planted(width=0, seed=1), ids=named.ids))


def test_settings_override_the_plan_and_are_checked():
    graph = planted()
    choices = fit(graph, settings={"hops": 2, "structure": 0.5}).metrics_["choices"]
    assert (choices["hops"], choices["structure"]) == (2, 0.5)
    for settings in ({"hops": 1.5}, {"structure": 2}, {"pooling": "much"}):
        with pytest.raises(InputError, match=f"setting {next(iter(settings))} must be"):
            fit(graph, settings=settings)


def test_spilling_to_disk_changes_nothing(monkeypatch):
    graph = planted(size=80, p_in=0.15, width=64, signal=0.2)
    settings = {"learned": 0.5, "structure": 0.2}
    expected = fit(graph, settings=settings)
    monkeypatch.setattr(memory, "_SMALL", 1)
    monkeypatch.setattr(memory, "_HEADROOM", 2**60)
    spilled = fit(graph, settings=settings)
    assert isinstance(spilled.embedding_.base, np.memmap)
    np.testing.assert_array_equal(spilled.embedding_, expected.embedding_)


def test_a_limit_that_cannot_be_kept_is_refused_with_an_estimate():
    with pytest.raises(InputError, match=r"120 nodes needs about .*iB.*memory_limit="):
        fit(planted(), memory_limit="64MiB")


@pytest.mark.filterwarnings("ignore::pyagc.utils.errors.PyagcWarning")
@pytest.mark.parametrize("width", [0, 1, 40])
@pytest.mark.parametrize("n", [2, 3, 5])
def test_tiny_graphs(n, width):
    graph = planted(1, n, 1, width=width)
    for k in (None, 1, n):
        model = fit(graph, k)
        assert len(model.labels_) == n
        assert np.isfinite(model.embedding_).all()


@pytest.mark.parametrize(
    ("name", "k", "least"),
    [("planetoid/Cora", 7, 0.57), ("npz/texas.npz", 5, 0.33), ("npz/email_eu_core.npz", 42, 0.68)],
)
def test_real_graphs(data_dir, name, k, least):
    graph = load_graph(data_dir / name)
    assert nmi(graph.labels, fit(graph, k).labels_) > least
