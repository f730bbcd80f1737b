import weakref

import numpy as np
import pytest
import torch

from pyagc.methods.auto.smoothed_view import smooth
from pyagc.ops import propagation
from pyagc.ops.machine import converts_halves
from pyagc.ops.propagation import as_tensor, neighbour_means, propagate
from pyagc.utils.runtime import Runtime
from tests.device_reads import device_reads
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


@pytest.mark.skipif(not converts_halves(), reason="The kernel needs F16C.")
@pytest.mark.parametrize("norm", ["rw", "sym"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("width", "adds"), [(32, True), (96, False)])
def test_the_kernel_of_large_graphs_rounds_as_torch_does(monkeypatch, norm, weighted, width, adds):
    monkeypatch.setattr(propagation, "_BLOCK_EDGES", 64)
    a = planted(p_in=0.1, p_out=0.002, weighted=weighted).adjacency
    x = np.random.default_rng(0).standard_normal((a.n_nodes, width)).astype(np.float16)
    arguments = a.indptr, a.indices, a.weights, x, None, norm, 1, 0.5, x if adds else None, 2
    by_torch = propagate(*arguments)
    monkeypatch.setattr(propagation, "_KERNEL_EDGES", 0)
    monkeypatch.delattr(propagation._Step, "by_torch")
    found = propagate(*arguments)
    np.testing.assert_allclose(found, 0.5 * twin(a, norm, 1) @ x + 2 * adds * x, atol=2e-2)
    assert (found == by_torch).mean() > 0.999


@pytest.mark.parametrize(("free", "used"), [(2**31, "cuda:1"), (2**20, "cpu")])
def test_a_mocked_gpu_takes_the_products_if_it_has_room(monkeypatch, free, used):
    asked, by_torch = [], propagation._Step.by_torch

    def on_the_cpu(step, out, device):
        asked.append(device)
        return by_torch(step, out, "cpu")

    monkeypatch.setattr(propagation._Step, "by_torch", on_the_cpu)
    monkeypatch.setattr(propagation, "free_device_memory", lambda device: free)
    graph = planted()
    smooth(graph.adjacency, graph.features, [2], Runtime(device="cuda:1"))
    assert asked == [used, used]


def test_on_a_device_a_block_waits_only_to_fetch_its_result(monkeypatch):
    """Tensors of the device `meta` hold no values, so reading or mixing them is an error."""
    fetched = []
    monkeypatch.setattr(propagation, "_has_room", lambda device, x: True)
    monkeypatch.setattr(torch.Tensor, "copy_", lambda _, block: fetched.append(block))
    graph = planted(weighted=True)
    a, x = graph.adjacency, graph.features.astype(np.float16)
    with device_reads() as reads:
        propagate(a.indptr, a.indices, a.weights, x, norm="sym", add=x, device="meta")
    assert [(block.device.type, block.shape) for block in fetched] == [("meta", x.shape)]
    assert reads == ["numpy"]  # Of the degrees, which are the host's.


@pytest.mark.parametrize("weighted", [False, True])
def test_the_neighbours_means_of_some_rows(weighted):
    graph = planted(p_in=0.05, p_out=0.002, weighted=weighted)
    rows = np.arange(0, graph.n_nodes, 2)
    expected = (twin(graph.adjacency, "rw", 0) @ graph.features)[rows]
    found = neighbour_means(graph.adjacency, graph.features, rows)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("short", ["x", "out", "add"])
def test_too_few_rows_are_an_error_on_a_large_graph_too(monkeypatch, short):
    monkeypatch.setattr(propagation, "_KERNEL_EDGES", 0)
    a = planted().adjacency
    tables = {name: np.ones((a.n_nodes, 32), np.float16) for name in ("x", "out", "add")}
    tables[short] = tables[short][:-5]
    with pytest.raises((RuntimeError, IndexError)):
        propagate(a.indptr, a.indices, None, **tables)
