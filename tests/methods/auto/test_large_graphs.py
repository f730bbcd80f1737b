"""The steps that only a graph of millions of edges takes, on small ones."""

import numpy as np
import pytest
import torch
from sklearn.metrics import normalized_mutual_info_score as nmi

from pyagc import GraphClusterer
from pyagc.methods.auto.smoothed_view import MOST_AXES, Projection
from pyagc.ops import row_math
from pyagc.partition.search import Search
from tests.graphs import planted


@pytest.fixture(autouse=True)
def every_graph_is_large(monkeypatch):
    monkeypatch.setattr(Search, "LARGE", 0)
    monkeypatch.setattr("pyagc.ops.modes._FEW_NODES", 0)
    monkeypatch.setattr(row_math, "_BLOCK_ROWS", 100)


def faint():
    return planted(4, 100, 0.1, 0.02, width=80, signal=0.25)


def test_the_axes_that_are_smoothed_are_those_that_neighbours_share():
    graph, rng = planted(4, 200, width=0), np.random.default_rng(0)
    x = 0.7 * rng.standard_normal((graph.n_nodes, 80), np.float32)
    x[:, -4:] = np.eye(4)[graph.labels] - 1 / 4  # Of less variance than any column of noise.
    axes = Projection.ahead_of_smoothing(graph.adjacency, x, 0).axes
    assert axes.shape == (80, MOST_AXES)
    assert np.square(axes[-4:, :3]).sum() > 0.8 * 3


@pytest.mark.parametrize("settings", [{}, {"learned": 1}, {"structure": 0.5}, {"hops": 0}])
def test_a_saved_model_embeds_as_its_fit_did(tmp_path, settings):
    graph = faint()
    model = GraphClusterer(4, device="cpu", settings=settings).fit(graph)
    assert nmi(graph.labels, model.labels_) > (0.4 if "hops" in settings else 0.9)
    model.save(tmp_path / "model")
    again = GraphClusterer.load(tmp_path / "model").transform(graph)
    np.testing.assert_array_equal(again, model.embedding_)


def test_the_number_of_threads_changes_no_cluster_and_is_left_as_it_was():
    before, found = torch.get_num_threads(), []
    try:
        for threads in (1, 3):
            torch.set_num_threads(threads)
            found.append(GraphClusterer(device="cpu").fit(faint()).levels_)
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    np.testing.assert_array_equal(*found)
