import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch_geometric import EdgeIndex

from pyagc import InputError, ops
from pyagc.ops import dense, products
from tests.ops.twins import LargestTensor, as_if_large, assert_twins, awkward_edges, random


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(("heads", "rest"), [((), ()), ((), (5,)), ((), (2, 3)), ((3,), (4,))])
def test_product_equals_gathering_and_adding(heads, rest):
    row, col = awkward_edges()
    values, x = random(len(row), *heads), random(25, *heads, *rest)
    messages = values.view(*values.shape, *[1] * len(rest)) * x[col]
    slow = x.new_zeros(20, *x.shape[1:]).index_add(0, row, messages)
    assert_twins(ops.SparseMatrix.from_edges(row, col, values, (20, 25)) @ x, slow, [values, x])


def test_products_have_second_derivatives():
    edges = awkward_edges(5, 8)

    def both(values, x):
        return ops.edge_dot(ops.SparseMatrix.from_edges(*edges, values, (5, 5)) @ x, x, edges)

    assert torch.autograd.gradgradcheck(both, [random(edges.size(1)), random(5, 2)])


@pytest.mark.parametrize("layout", [torch.sparse_coo, torch.sparse_csr, torch.sparse_csc])
def test_conversions_keep_the_matrix(layout):
    matrix = torch.randn(6, 4).relu()
    sparse = ops.SparseMatrix.from_torch(matrix.to_sparse(layout=layout))
    assert_close(sparse.to_dense(), matrix)
    assert_close(sparse.t().to_dense(), matrix.t())
    assert_close(sparse.row_sums(), matrix.sum(1))


def test_a_matrix_without_entries_gives_zeros():
    x, none = random(3, 2), torch.empty(0, dtype=torch.long)
    out = ops.SparseMatrix.from_edges(none, none, None, (4, 3)) @ x
    out.sum().backward()
    assert torch.equal(out, torch.zeros(4, 2))
    assert not x.grad.any()
    assert ops.edge_dot(x, x, none.view(2, 0)).shape == (0,)


@pytest.mark.parametrize(
    ("indptr", "indices"),
    [([0, 1], [0]), ([0, 2, 1], [0]), ([0, 1, 3], [0, 1]), ([0, 1, 2], [0, 2])],
)
def test_broken_csr_arrays_are_refused(indptr, indices):
    with pytest.raises(InputError):
        ops.SparseMatrix.from_csr(np.array(indptr), np.array(indices), None, (2, 2))


def test_operands_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match="Cannot multiply"):
        ops.SparseMatrix.from_torch(torch.eye(3)) @ torch.ones(2, 4)
    with pytest.raises(InputError, match="index 3"):
        ops.edge_dot(torch.ones(3, 2), torch.ones(3, 2), torch.tensor([[0], [3]]))
    with pytest.raises(InputError, match="one width"):
        ops.edge_dot(torch.ones(3, 2), torch.ones(3, 1), torch.tensor([[0], [1]]))


@pytest.mark.parametrize("kernels", [True, False])
def test_edge_dot_equals_gathering(kernels, monkeypatch):
    monkeypatch.setattr(products, "suits_row_kernels", lambda *_: kernels)
    monkeypatch.setattr(products, "_CHUNK_VALUES", 50)
    edges, z1, z2 = awkward_edges(), random(20, 7), random(22, 7)
    assert_twins(ops.edge_dot(z1, z2, edges), (z1[edges[0]] * z2[edges[1]]).sum(1), [z1, z2])


def test_edge_dot_makes_no_tensor_of_edges_by_channels():
    edges, z = awkward_edges(20, 1000), random(20, 32)
    with LargestTensor() as largest:
        ops.edge_dot(z, z, edges).sum().backward()
    assert largest.size <= 2 * edges.size(1)


def test_only_wide_features_of_mostly_zeros_become_sparse():
    x = torch.randn(300, 400) * (torch.rand(300, 400) < 0.02)
    x[5] = 0
    assert torch.equal(ops.compact_features(x).to_dense(), x)
    assert len(ops.compact_features(x).values) == x.count_nonzero()
    assert isinstance(ops.compact_features(torch.eye(3).to_sparse()), ops.SparseMatrix)
    for kept in (x + 1, x[:, :10], x.clone().requires_grad_()):
        assert ops.compact_features(kept) is kept


@pytest.mark.parametrize("onednn", [False, True])
@pytest.mark.parametrize("transposed", [False, True])
def test_tall_products_equal_torch(transposed, onednn, monkeypatch):
    as_if_large(monkeypatch, onednn)
    x = torch.randn(40, 70).t() if transposed else torch.randn(70, 80)[:, ::2]
    inputs = [t.requires_grad_() for t in (x, torch.randn(33, 40), torch.randn(66)[::2])]
    slow = torch.nn.functional.linear(*inputs)
    assert_twins(dense.linear(*inputs), slow, inputs, atol=1e-4, rtol=1e-4)
    ours, theirs = (torch.autograd.grad(out.sum(), x) for out in (dense.linear(*inputs), slow))
    assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


def test_devices_without_embedding_bag_get_the_same_product(monkeypatch):
    row, col = awkward_edges()
    values, x = random(len(row), 2), random(20, 2, 3)
    monkeypatch.setattr(products, "_BAG_DEVICES", ())
    monkeypatch.setattr(products, "embedding_bag", None)
    monkeypatch.setattr(products, "_CHUNK_VALUES", 50)
    slow = torch.zeros_like(x).index_add(0, row, values[..., None] * x[col])
    assert_twins(ops.SparseMatrix.from_edges(row, col, values, (20, 20)) @ x, slow, [values, x])


def test_edge_dot_takes_pygs_edge_index_and_names_a_wrong_shape():
    edges, x = awkward_edges(), random(20, 3)
    assert_twins(ops.edge_dot(x, x, EdgeIndex(edges)), (x[edges[0]] * x[edges[1]]).sum(1), [x])
    with pytest.raises(InputError, match=r"\[2, edges\]"):
        ops.edge_dot(x, x, edges.t())


@pytest.mark.parametrize(("heads", "channels"), [(1, 171), (3, 73), (4, 32), (2, 1)])
def test_the_kernel_for_large_products_equals_gathering(heads, channels, monkeypatch):
    as_if_large(monkeypatch)
    row, col = awkward_edges()
    values, x = random(len(row), heads), random(20, heads, channels)
    slow = torch.zeros_like(x).index_add(0, row, values[..., None] * x[col])
    assert_twins(ops.SparseMatrix.from_edges(row, col, values, (20, 20)) @ x, slow, [values, x])


def test_gradients_follow_values_that_are_edited_unseen():
    matrix, x = ops.SparseMatrix.from_torch(torch.rand(5, 5).double()), random(5, 3)
    for _ in range(2):
        assert_twins(matrix @ x, matrix.to_dense() @ x, [x])
        matrix.values.numpy()[:4] += 1
