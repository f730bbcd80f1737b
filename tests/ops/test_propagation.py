import weakref

import numpy as np
import pytest
import torch

from pyagc.ops import propagation
from pyagc.ops.propagation import as_tensor, propagate
from tests.graphs import planted


def twin(adjacency, norm, loops):
    matrix = adjacency.to_scipy().toarray() + loops * np.eye(adjacency.n_nodes)
    degree = matrix.sum(1, keepdims=True).clip(min=1e-12)
    return matrix / (degree if norm == "rw" else np.sqrt(degree * degree.T))


@pytest.mark.parametrize("norm", ["rw", "sym"])
@pytest.mark.parametrize("loops", [0, 1])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("dtype", "atol"), [(np.float32, 1e-5), (np.float16, 2e-2)])
def test_blocks_equal_the_dense_product(monkeypatch, norm, loops, weighted, dtype, atol):
    monkeypatch.setattr(propagation, "_BLOCK_EDGES", 16)
    graph = planted(p_in=0.05, p_out=0.002, weighted=weighted)
    a, x = graph.adjacency, graph.features.astype(dtype)
    assert (np.diff(a.indptr) == 0).any()
    x.flags.writeable = False
    found = propagate(a.indptr, a.indices, a.weights, x, None, norm, loops, 0.5, x, 2)
    assert found.dtype == dtype
    np.testing.assert_allclose(found, 0.5 * twin(a, norm, loops) @ x + 2 * x, atol=atol)


def test_a_hub_with_huge_weights_does_not_overflow_half_precision():
    indptr, indices = np.r_[0, np.full(100_001, 100_000)], np.arange(1, 100_001, dtype=np.int32)
    x = np.ones((100_001, 2), np.float16)
    found = propagate(indptr, indices, np.full(100_000, 1e30, np.float32), x)
    np.testing.assert_allclose(found, 1, rtol=0.01)


def test_no_edges():
    x = np.eye(3, dtype=np.float32)
    np.testing.assert_array_equal(
        propagate(np.zeros(4, np.int64), np.empty(0, np.int32), None, x), x
    )


def test_a_read_only_array_becomes_a_tensor_on_its_memory_without_a_warning(monkeypatch):
    seen, from_numpy = [], torch.from_numpy  # torch warns only once, so its argument is checked.
    monkeypatch.setattr(torch, "from_numpy", lambda array: seen.append(array) or from_numpy(array))
    array = np.arange(6.0)
    array.flags.writeable = False
    tensor = as_tensor(array)
    assert (seen[0].flags.writeable, array.flags.writeable) == (True, False)
    assert tensor.data_ptr() == array.ctypes.data
    alive = weakref.ref(array)
    del array, seen[0]
    assert alive() is not None
