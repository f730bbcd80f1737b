"""Graphs that look little like a citation network."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from pyagc import GraphClusterer, read_graph
from pyagc.graph import Adjacency, Graph
from pyagc.io import load_graph
from pyagc.methods.auto.account import doubts
from pyagc.methods.auto.chance import rewired
from tests.graphs import planted

pytestmark = pytest.mark.filterwarnings("error::pyagc.utils.errors.PyagcWarning")


@pytest.mark.parametrize("columns", [["type"], ["taste"], ["type", "taste"]])
def test_the_sides_of_a_two_mode_graph_do_not_hide_its_communities(columns):
    rng, truth = np.random.default_rng(0), np.arange(400) % 4
    buyer = rng.integers(300, size=3000)
    usual = rng.integers(25, size=3000) * 4 + buyer % 4
    product = 300 + np.where(rng.random(3000) < 0.8, usual, rng.integers(100, size=3000))
    nodes = pd.DataFrame({"id": range(400), "type": ["buyer"] * 300 + ["product"] * 100})
    nodes["taste"] = np.where(nodes["id"] < 300, truth + rng.normal(0, 0.6, 400), np.nan)
    graph = read_graph(pd.DataFrame({"source": buyer, "target": product}), nodes[["id", *columns]])
    model = GraphClusterer().fit(graph)
    assert ari(truth[np.array(graph.node_ids, int)], model.labels_) > 0.9
    assert model.metrics_["choices"]["column_shares"].get("type", 0) < 0.05 or columns == ["type"]


@pytest.mark.parametrize(
    "draw", [lambda rng, m: rng.zipf(2, m), lambda rng, m: rng.lognormal(0, 2, m)]
)
def test_a_few_huge_weights_do_not_hide_the_groups(draw):
    graph = planted(size=100, p_in=0.12, width=0)
    source, target = graph.adjacency.edge_index()
    once = source < target
    weights = draw(np.random.default_rng(0), once.sum()).astype(float)
    heavy = Graph(Adjacency.from_edges(source[once], target[once], weights, graph.n_nodes))
    assert ari(graph.labels, GraphClusterer().fit(heavy).labels_) > 0.85


@pytest.mark.parametrize(("roles", "width"), [(2, 0), (3, 0), (3, 20)])
def test_groups_that_link_only_to_each_other_are_found_as_roles(roles, width):
    graph = planted(roles, 70, p_in=0.005, p_out=0.25, width=width, signal=0)
    model = GraphClusterer().fit(graph)
    assert ari(graph.labels, model.labels_) > 0.95
    assert "roles" in model.metrics_["choices"]["summary"]


def test_a_new_node_takes_the_role_of_those_who_link_as_it_does(tmp_path):
    graph = planted(3, 70, p_in=0.005, p_out=0.25, width=0)
    graph.ids = np.array([f"n{node}" for node in range(210)], object)
    seen = graph.adjacency.to_scipy()[:190][:, :190].tocoo()
    earlier = Graph(Adjacency.from_edges(seen.row, seen.col, None, 190), ids=graph.ids[:190])
    GraphClusterer().fit(earlier).save(tmp_path / "model")
    assert ari(graph.labels, GraphClusterer.load(tmp_path / "model").predict(graph)) > 0.95


@pytest.mark.parametrize("k", [None, 4])
def test_stray_components_take_no_cluster_from_the_real_groups(k):
    graph = planted(size=60, width=0)
    pairs = 240 + np.arange(200).reshape(2, -1)
    source, target = np.hstack([graph.adjacency.edge_index(), pairs])
    model = GraphClusterer(k).fit(Graph(Adjacency.from_edges(source, target, None, 460)))
    assert ari(graph.labels, model.labels_[:240]) == 1
    assert "components hold 220 of the nodes" in model.metrics_["choices"]["summary"]


def test_a_small_group_that_is_its_own_component_is_no_stray():
    parts = [*(nx.gnp_random_graph(150, 0.1, seed) for seed in (0, 1)), nx.complete_graph(12)]
    model = GraphClusterer(3).fit(nx.disjoint_union_all(parts))
    assert np.bincount(model.labels_).tolist() == [150, 150, 12]


def test_noisy_columns_that_agree_with_the_roles_do_not_hide_them():
    graph = planted(3, 70, p_in=0.005, p_out=0.25, width=2, signal=1.5)
    assert ari(graph.labels, GraphClusterer(3).fit(graph).labels_) > 0.95


def test_many_separate_groups_are_found():
    model = GraphClusterer(effort="fast").fit(nx.caveman_graph(150, 6))
    assert ari(np.arange(900) // 6, model.labels_) > 0.98


def test_far_more_communities_than_clusters_is_a_warning():
    graph, labels = planted(), np.arange(120) % 4
    details = {"communities": 5000, "structure": 1}
    assert "about 5,000 communities" in doubts(details, graph, labels, True)[0]
    assert doubts(details, graph, labels, False) == []


@pytest.mark.parametrize("seed", range(3))
def test_the_karate_club_has_groups(seed):
    club = nx.Graph(nx.karate_club_graph().edges)
    assert GraphClusterer(random_state=seed).fit(club).metrics_["warnings"] == []


def test_rewiring_keeps_nearly_all_edges_of_a_graph_with_hubs():
    club = load_graph(nx.Graph(nx.karate_club_graph().edges)).adjacency
    kept = [rewired(club, np.random.default_rng(seed)).n_edges for seed in range(10)]
    assert np.mean(kept) > 0.92 * club.n_edges


def test_clusters_that_change_with_the_seed_are_not_all_called_stable():
    ring = nx.watts_strogatz_graph(300, 8, 0)
    first, second = (GraphClusterer(5, random_state=seed).fit(ring) for seed in (0, 1))
    assert ari(first.labels_, second.labels_) < 0.8
    assert max(first.stability_.min(), second.stability_.min()) < 0.75


def test_the_school_is_split_by_class_and_not_by_gender(data_dir):
    path = next((data_dir / "wild" / "gexf_school").glob("*.gexf"))
    graph = load_graph(path, label="classname")
    model = GraphClusterer().fit(replace(graph, labels=None))
    pupils = graph.labels != graph.label_names.index("Teachers")
    counts = pd.crosstab(model.labels_[pupils], graph.labels[pupils])
    assert (counts > 0).sum().max() == 1  # No class is divided,
    assert len(counts) >= 9  # and at most the two classes of one grade are joined.
