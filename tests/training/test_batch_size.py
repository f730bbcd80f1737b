import pytest
import torch

from pyagc.training.batch_size import StepCost, choose_batch_size
from pyagc.utils.errors import InputError
from pyagc.utils.runtime import Runtime
from tests.graphs import planted

GIB = 2**30


def test_on_a_mocked_gpu_the_allocators_cache_counts_as_free(monkeypatch):
    graph = planted()
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (GIB, 16 * GIB))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda device: 12 * GIB)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda device: 2 * GIB)

    def plan(size):
        return choose_batch_size(graph, StepCost(size), graph.n_nodes, None, Runtime(device="cuda"))

    assert plan(10 * GIB) is None
    with pytest.raises(InputError, match=r"11\.0 GiB free"):
        plan(12 * GIB)
