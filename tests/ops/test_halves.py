"""Kernels read and write bfloat16, and compute in float32."""

import pytest
import torch
from torch.testing import assert_close

from pyagc import ops
from pyagc.nn.norm import BatchNorm, deferred
from pyagc.ops import gating, linear_attention, masks, norms, sums
from tests.ops.twins import as_if_large

ROWS, WIDTH = 600, 75
EDGES = torch.randint(ROWS, (2, 40 * ROWS), generator=torch.Generator().manual_seed(0))


def gate(h, z, terms):
    return gating.polynomial_gate(h, z, *terms, 0.3, columns=deferred(BatchNorm(WIDTH), z))


def sparse_product(x, y, terms):
    return ops.SparseMatrix.from_edges(*EDGES, terms.flatten()[EDGES[0] % WIDTH], (ROWS, ROWS)) @ x


def attention(x, y, terms):
    pairs = terms[0].outer(terms[1]).unsqueeze(0)
    return linear_attention.attend(linear_attention.sigmoid(x), pairs, terms[2:].exp())


KERNELS = {
    "gate": gate,
    "sparse product": sparse_product,
    "attention": attention,
    "norm": lambda x, y, terms: norms.layer_norm(x, terms[0], terms[1], 1e-5, y, terms[2]),
    "dropout": lambda x, y, terms: masks.relu_dropout(x, 0.3, True),
    "sum": lambda x, y, terms: sums.add_up([*sums.fan_out(x, 2), y]),
}


@pytest.mark.parametrize("function", KERNELS.values(), ids=KERNELS)
def test_bfloat16_differs_from_float32_by_the_last_rounding(function, monkeypatch):
    as_if_large(monkeypatch)
    torch.manual_seed(0)
    x, y, mixture = torch.randn(3, ROWS, WIDTH).bfloat16()
    terms, results = torch.randn(3, WIDTH), []
    for dtype in (torch.bfloat16, torch.float32):
        inputs = [part.requires_grad_() for part in (x.to(dtype), y.to(dtype), terms)]
        torch.manual_seed(1)
        out = function(*inputs)
        assert out.dtype == dtype
        grads = torch.autograd.grad(out, inputs, mixture.to(dtype), materialize_grads=True)
        results.append([out, *grads])
    for half, full in zip(*results, strict=True):
        assert (half - full).norm() <= 2**-7 * full.norm()


@pytest.mark.parametrize("large", [False, True])
def test_a_float32_factor_leaves_a_sum_in_bfloat16(large, monkeypatch):
    if large:
        as_if_large(monkeypatch)
    x = torch.ones(5, 3, dtype=torch.bfloat16)
    assert_close(sums.add_scaled(x, torch.tensor([2.0]), x), 3 * x)


def test_kernels_round_as_torch_does(monkeypatch):
    as_if_large(monkeypatch)
    every = torch.arange(-(2**15), 2**15, dtype=torch.int16).view(torch.bfloat16)
    for other in (every.roll(1), every.roll(1000), every.flip(0)):
        assert_close(sums.add_up([every, other]), every + other, atol=0, rtol=0, equal_nan=True)
