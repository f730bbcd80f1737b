import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from pyagc.graph import Adjacency
from pyagc.partition.leiden import leiden
from tests.graphs import planted


def run(a, **options):
    return leiden(a.indptr, a.indices, a.weights, **options)


@pytest.mark.parametrize("resolution", [0.5, 1, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_communities_are_connected_and_as_good_as_louvain_finds(resolution, weighted):
    adjacency = planted(6, 50, 0.06, 0.006, weighted=weighted).adjacency
    other, labels = (
        nx.from_scipy_sparse_array(adjacency.to_scipy()),
        run(adjacency, resolution=resolution),
    )
    groups = [set(np.flatnonzero(labels == label)) for label in range(labels.max() + 1)]
    assert all(nx.is_connected(other.subgraph(group)) for group in groups)
    twin = nx.community.louvain_communities(other, resolution=resolution, seed=0)
    ours, theirs = (
        nx.community.modularity(other, c, resolution=resolution) for c in (groups, twin)
    )
    assert ours > theirs - 0.005


@pytest.mark.parametrize("scale", [1e-30, 1, 1e37])
def test_weights_decide_at_any_scale(scale):
    truth = np.arange(30) % 3
    source, target = np.triu_indices(30, 1)
    weights = scale * np.where(truth[source] == truth[target], 10.0, 1.0)
    assert ari(truth, run(Adjacency.from_edges(source, target, weights, 30))) == 1


def test_a_seed_repeats_and_another_differs():
    adjacency = planted(1, 200, 0.03).adjacency
    np.testing.assert_array_equal(run(adjacency, seed=1), run(adjacency, seed=1))
    assert ari(run(adjacency, seed=1), run(adjacency, seed=2)) < 1


def test_lone_nodes_stay_alone():
    one = Adjacency.from_edges(np.array([1]), np.array([2]), None, 4)
    assert run(one).tolist() == [0, 1, 1, 2]
    assert run(Adjacency.from_edges(np.array([1]), np.array([1]), None, 3)).tolist() == [0, 1, 2]


def test_without_refinement_planted_blocks_are_still_found():
    graph = planted()
    assert ari(graph.labels, run(graph.adjacency, refine=False, iterations=1)) == 1


def test_a_large_graph_is_visited_whole():
    pairs = np.arange(60_006).reshape(-1, 2)
    labels = run(Adjacency.from_edges(*pairs.T, None, pairs.size))
    np.testing.assert_array_equal(labels, np.arange(pairs.size) // 2)
