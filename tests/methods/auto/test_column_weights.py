import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from pyagc import GraphClusterer, PyagcWarning
from pyagc.io import ReadOptions, load_graph
from pyagc.methods.auto.column_weights import ColumnWeights
from tests.graphs import planted

TOPICS = [[f"{topic}{letter}" for letter in "abcdefghijkl"] for topic in ("ka", "lo", "mi", "nu")]


def people(p_in=0.09, p_out=0.012, columns=("about", "flag", "size"), **options):
    """A text that tells four groups, a flag that cuts across them, and a random size."""
    graph, rng = planted(size=70, p_in=p_in, p_out=p_out, width=0), np.random.default_rng(0)
    table = pd.DataFrame({"id": range(280), "flag": rng.choice(["yes", "no"], 280)})
    table["size"] = rng.lognormal(size=280)
    table["about"] = [" ".join(rng.choice(TOPICS[label], 6)) for label in graph.labels]
    table["team"] = [f"team {label}" for label in graph.labels]
    edges = pd.DataFrame(graph.adjacency.edge_index().T, columns=["source", "target"])
    read = load_graph(edges, table[["id", *columns]], options=ReadOptions(**options))
    order = np.array([int(node) for node in read.ids]) if read.ids is not None else slice(None)
    return read, graph.labels[order], table["flag"].to_numpy()[order]


def test_a_flag_and_a_size_do_not_take_over_from_a_text():
    graph, truth, _ = people()
    model = GraphClusterer().fit(graph)
    choices = model.metrics_["choices"]
    assert ari(truth, model.labels_) > 0.9
    shares = choices["column_shares"]
    assert shares["about"] > 10 * (shares["flag"] + shares["size"])
    assert sum(shares.values()) + choices["structure"] == pytest.approx(1, abs=1e-3)
    assert "'about'" in choices["summary"]
    assert "text_model=" in choices["summary"]
    assert model.metrics_["warnings"] == []


def test_shares_are_those_of_the_scaled_features():
    graph = people()[0]
    weights = ColumnWeights.measure(graph, True, 0)
    variances = (graph.features * weights.scales).var(0)
    expected = [variances[span.features].sum() / variances.sum() for span in weights.spans]
    np.testing.assert_allclose(weights.shares, expected, atol=1e-5)


def test_a_raised_weight_gives_a_column_its_say_and_restating_it_is_a_warning():
    graph, _, flag = people(column_weight={"flag": 1000})
    with pytest.warns(PyagcWarning, match=r"restate the column 'flag'.*describe_only"):
        model = GraphClusterer(2, settings={"hops": 0}).fit(graph)
    assert ari(flag, model.labels_) == 1
    assert GraphClusterer(2).fit(graph).metrics_["choices"]["column_shares"]["flag"] > 0.4


def test_a_weight_of_zero_takes_a_column_out():
    graph = people(column_weight={"about": 0})[0]
    assert GraphClusterer(4).fit(graph).metrics_["choices"]["column_shares"]["about"] == 0


def test_a_flag_across_real_communities_is_named_as_the_other_reading():
    graph, truth, flag = people(0.2, 0.01, ["flag"])
    model = GraphClusterer().fit(graph)
    assert ari(truth, model.labels_) == 1
    assert "two readings" in model.metrics_["choices"]["summary"]
    assert "settings={'hops': 0}" in model.metrics_["choices"]["summary"]
    with pytest.warns(PyagcWarning):
        assert ari(flag, GraphClusterer(settings={"hops": 0}).fit(graph).labels_) == 1


def test_the_units_of_a_few_ready_made_features_change_nothing():
    graph = planted(p_in=0, p_out=0, width=3, signal=5)
    expected = GraphClusterer(4).fit(graph).labels_
    graph.features = graph.matrix = graph.features * np.float32([1e6, 1, 1e-3])
    assert ari(expected, GraphClusterer(4).fit(graph).labels_) == 1


@pytest.mark.filterwarnings("ignore::pyagc.utils.errors.PyagcWarning")
def test_each_level_has_its_own_warnings():
    graph = people(columns=["flag", "size"], column_weight={"flag": 3})[0]
    model = GraphClusterer(8, settings={"hops": 0}).fit(graph)
    assert not any("'flag'" in doubt for doubt in model.metrics_["warnings"])
    with pytest.warns(PyagcWarning, match="restate the column 'flag'"):
        model.use_level(0)
    assert any("'flag'" in doubt for doubt in model.metrics_["warnings"])
