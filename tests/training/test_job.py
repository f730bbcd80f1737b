"""Work inside a process group that the caller made. The ranks are forks, on the loopback."""

import os

import numpy as np
import pytest
import torch
import torch.distributed as dist

from pyagc import GraphClusterer
from pyagc.clusters import TorchKMeans
from pyagc.encoders import Polynormer
from pyagc.partition.kmeans import torch_kmeans
from pyagc.training import distributed_job
from pyagc.utils.distributed import my_share, world_size
from tests.forks import in_forked_child, on_two_ranks
from tests.graphs import planted

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def fit(method="auto", **settings):
    return GraphClusterer(4, method, settings=settings, effort="fast").fit(planted()).labels_


def train():
    return fit("dmon", epochs=3, hidden_channels=8)


def test_outside_a_job_one_rank_works_alone_unless_k_means_is_told_to_share(tmp_path, monkeypatch):
    model, graph = Polynormer(in_channels=16, hidden_channels=8, out_channels=2), planted()

    def everything():
        return fit(), train(), model.inference(graph.features, graph.adjacency, 32).numpy()

    def work(number):
        results, shares = everything() if number == 0 else None, []
        monkeypatch.setattr(
            torch_kmeans, "my_share", lambda n: shares.append(my_share(n)) or shares[0]
        )
        TorchKMeans(n_init=4, distributed=True).fit_predict(torch.tensor(graph.features))
        return results, shares

    expected = everything()
    results, shares = on_two_ranks(tmp_path, "gloo", work)
    np.testing.assert_equal(results, expected)
    assert shares == [range(2)]


def test_a_job_brings_a_group_for_the_host_if_the_callers_serves_only_gpus(tmp_path):
    """gloo for CUDA alone stands in for NCCL: it too refuses the host's tensors."""

    def work(number):
        with pytest.raises(RuntimeError, match="No backend type associated with device type cpu"):
            dist.all_reduce(torch.zeros(1))
        with distributed_job("cpu"):
            sizes, results = [world_size(), in_forked_child(world_size)], (fit(), train())
        return [*sizes, world_size()], dist.is_initialized(), results

    expected = fit(), train()
    sizes, still_there, results = on_two_ranks(tmp_path, "cuda:gloo", work)
    assert (sizes, still_there) == ([2, 1, 1], True)
    np.testing.assert_equal(results, expected)
