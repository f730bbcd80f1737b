import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.datasets import KarateClub

from pyagc.metrics import (
    conductance,
    cut_fraction,
    modularity,
    partition,
    partition_scores,
    structure_metrics,
)

EDGES = [(0, 1, 2), (1, 2, 1), (0, 2, 1), (3, 4, 1), (4, 5, 1), (3, 5, 3), (2, 3, 0.5)]


def listed(edges):
    rows = [*edges, *((v, u, w) for u, v, w in edges if u != v)]
    return torch.tensor([row[:2] for row in rows]).T, torch.tensor([row[2] for row in rows])


@pytest.mark.parametrize("vectorized", [True, False])
def test_karate_club(vectorized):
    club = KarateClub()[0]
    scores = [
        f(club.edge_index, club.y, vectorized) for f in (modularity, conductance, cut_fraction)
    ]
    assert scores == pytest.approx([0.4156, 0.2872, 0.2436], abs=5e-5)
    assert all(type(score) is float for score in scores)
    assert structure_metrics(club.edge_index, club.y, "CutFrac") == {"CutFrac": scores[2]}


@pytest.mark.parametrize(
    ("loops", "mod", "cond"), [([(0, 0, 1)], 0.452381, 0.047619), ([], 0.441828, 0.058824)]
)
def test_weights_and_a_self_loop(loops, mod, cond):
    edge_index, weights = listed(EDGES + loops)
    scores = structure_metrics(edge_index, [-5, -5, -5, 9, 9, 9], edge_weight=weights)
    assert scores == pytest.approx({"Mod": mod, "Cond": cond}, abs=1e-6)


@pytest.mark.parametrize("chunk", [7, 100, 1 << 20])
def test_csr_scores_equal_networkx(chunk, monkeypatch, tmp_path):
    monkeypatch.setattr(partition, "CHUNK", chunk)
    rng = np.random.default_rng(0)
    graph = nx.empty_graph(40)
    graph.add_weighted_edges_from((*rng.integers(2, 37, 2), rng.uniform(1, 3)) for _ in range(150))
    assert nx.number_of_selfloops(graph)
    labels = rng.choice([0, 1, 2, 4], 40)
    matrix = nx.to_scipy_sparse_array(graph)
    np.save(tmp_path / "weights.npy", matrix.data)
    weights = np.load(tmp_path / "weights.npy", mmap_mode="r")

    scores = partition_scores(matrix.indptr, matrix.indices, weights, labels)

    groups = [set(np.flatnonzero(labels == c)) for c in range(5)]
    each = [nx.conductance(graph, g, weight="weight") if g else np.nan for g in groups]
    assert scores.modularity == pytest.approx(nx.community.modularity(graph, groups))
    assert scores.conductances == pytest.approx(each, nan_ok=True)
    assert scores.conductance == pytest.approx(np.nanmean(each))
    assert scores.volumes == pytest.approx([nx.volume(graph, g, "weight") for g in groups])
    assert scores.links[1, 4] == pytest.approx(nx.cut_size(graph, groups[1], groups[4], "weight"))


def test_no_edges_or_one_cluster_scores_zero():
    zeros = {"Mod": 0, "Cond": 0, "CutFrac": 0}
    assert structure_metrics(torch.empty(2, 0, dtype=torch.long), [0, 1], zeros) == zeros
    assert structure_metrics(listed(EDGES)[0], [0] * 6, zeros) == zeros


def test_mistakes():
    edge_index, weights = listed(EDGES)
    with pytest.raises(ValueError, match=r"^Invalid metric\(s\)"):
        structure_metrics(edge_index, [0] * 6, ["Mod", "NMI"])
    with pytest.raises(ValueError, match="covers nodes 0 to 4"):
        modularity(edge_index, [0] * 5)
    with pytest.raises(ValueError, match="each of the 14 edges"):
        modularity(edge_index, [0] * 6, edge_weight=weights[1:])
    with pytest.raises(ValueError, match="all 2 nodes from 0"):
        partition_scores(np.array([0, 1, 2]), np.array([1, 0]), None, np.array([0, -1]))
