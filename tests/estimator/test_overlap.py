from dataclasses import replace

import numpy as np
import pytest

from pyagc import GraphClusterer, InputError
from pyagc.graph import Adjacency, Graph
from pyagc.metrics import overlapping_nmi
from tests.graphs import planted


def circles():
    """Four groups of 50 and more; 30 nodes are in two, and the last three in none."""
    rng, truth = np.random.default_rng(0), np.eye(4, dtype=bool)[np.arange(203) % 4]
    truth[np.arange(30), (np.arange(30) + 1) % 4], truth[200:] = True, False
    chance = np.where(truth @ truth.T, 0.4, 0.005)
    ends = np.nonzero(np.triu(rng.random((200, 200)) < chance[:200, :200], 1))
    return Graph(Adjacency.from_edges(*ends, None, 203)), truth


def test_nodes_have_several_clusters_one_or_none_and_labels_stay_the_main_one():
    graph, truth = circles()
    model = GraphClusterer(4, overlap=True).fit(graph)
    found = model.memberships_.toarray()
    assert overlapping_nmi(truth, found) > 0.9 > overlapping_nmi(truth, model.labels_)
    assert not found[200:].any()
    assert found.max() == 1
    assert np.array_equal(found[:200].argmax(axis=1), model.labels_[:200])
    plain = GraphClusterer(4).fit(graph)
    assert np.array_equal(plain.labels_, model.labels_)
    assert not hasattr(plain, "memberships_")


@pytest.mark.parametrize("edges", [True, False])
def test_few_nodes_of_disjoint_groups_get_a_second(edges):
    graph = planted(weighted=True)
    if not edges:
        graph = replace(graph, adjacency=Adjacency.from_edges(*np.zeros((2, 0), int), None, 120))
    counts = (GraphClusterer(4, overlap=True).fit(graph).memberships_ > 0).sum(axis=1)
    assert (counts == 1).mean() > 0.95


def test_they_are_saved_and_follow_edits(tmp_path):
    graph, _ = circles()
    model = GraphClusterer(4, overlap=True).fit(graph)
    model.save(tmp_path / "model")
    loaded = GraphClusterer.load(tmp_path / "model")
    assert (loaded.memberships_ != model.memberships_).nnz == 0
    with pytest.raises(InputError, match="does not hold its graph"):
        _ = loaded.merge(0, 1).memberships_
    edited = loaded.move([202], 3, graph=graph).memberships_.toarray()
    assert (edited[:, 1].any(), edited[202, 3]) == (False, 1)
    assert (loaded.undo().undo().memberships_ != model.memberships_).nnz == 0
