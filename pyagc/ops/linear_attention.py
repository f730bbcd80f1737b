"""The passes over all nodes that linear attention makes, on the CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyagc.ops.dense import linear
from pyagc.ops.halves import narrowed, widened
from pyagc.ops.kernels import GRAIN, grain_sums, kernel, needs_twin, run_spans, twin_gradients
from pyagc.ops.pages import empty
from pyagc.ops.products import full_precision
from pyagc.ops.torch_internals import eager

#: Added to a sum of weights, which may be zero.
TINY = 1e-12


@eager
def sigmoid(x: Tensor) -> Tensor:
    """``x.sigmoid()``."""
    return _Sigmoid.apply(x)


@eager
def weighted_sums(weights: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
    """``weights.t() @ x`` and ``weights.sum(0)``, in full precision."""
    return _WeightedSums.apply(weights, x)


@eager
def attend(queries: Tensor, pairs: Tensor, totals: Tensor) -> Tensor:
    """``queries @ pairs / (queries @ totals)`` for each head, as ``[n, heads × c]``.

    Args:
        queries: ``[n, heads × c]``.
        pairs: ``[heads, c, c]``, in full precision.
        totals: ``[heads, c]``, likewise.
    """
    shares, centre = _Shares.apply(queries, totals), None
    if shares.dtype != pairs.dtype:
        # Each row is a weighted mean, close to the plain one. Rounding would drown the difference.
        centre = (pairs.sum(1) / (totals.sum(1, keepdim=True) + TINY)).detach()
        pairs = (pairs - totals.unsqueeze(2) * centre.unsqueeze(1)).to(shares.dtype)
        centre = centre.flatten().to(shares.dtype)
    if len(pairs) == 1:
        return linear(shares, pairs[0].t(), centre)
    out = (shares.unflatten(1, totals.shape).transpose(0, 1) @ pairs).transpose(0, 1).flatten(1)
    return out if centre is None else out + centre


class _Sigmoid(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        out = torch.sigmoid(x, out=empty(x, x.shape))
        ctx.save_for_backward(out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        (out,) = ctx.saved_tensors
        if needs_twin(grad):
            return grad * out * (1 - out)
        return torch.ops.aten.sigmoid_backward(grad, out, grad_input=empty(out, out.shape))


class _WeightedSums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(weights, x)
        dtype = full_precision(x.dtype)
        return (weights.t() @ x).to(dtype), weights.sum(0).to(dtype)

    @staticmethod
    def backward(ctx: Any, d_sums: Tensor, d_totals: Tensor) -> tuple[Tensor | None, ...]:
        weights, x = ctx.saved_tensors
        d_sums, d_totals = d_sums.to(x.dtype), d_totals.to(x.dtype)
        product = torch.nn.functional.linear if needs_twin(d_sums) else linear
        return (
            product(x, d_sums, d_totals) if ctx.needs_input_grad[0] else None,
            product(weights, d_sums.t(), None) if ctx.needs_input_grad[1] else None,
        )


def _shares_in_torch(queries: Tensor, totals: Tensor) -> Tensor:
    by_head = queries.unflatten(1, totals.shape)
    return (by_head / ((by_head * totals).sum(2, keepdim=True) + TINY)).flatten(1)


class _Shares(torch.autograd.Function):
    """Each head's queries, divided by their product with its `totals`."""

    @staticmethod
    def forward(ctx: Any, queries: Tensor, totals: Tensor) -> Tensor:
        ctx.save_for_backward(queries, totals)
        out, shape = empty(queries, queries.shape), (len(queries), *totals.shape)
        run_spans(_forward, len(out), queries.reshape(shape), totals, out.view(shape))
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        queries, totals = ctx.saved_tensors
        if needs_twin(grad):
            return twin_gradients(ctx, _shares_in_torch, [queries, totals], grad)
        d_queries, shape = empty(queries, queries.shape), (len(queries), *totals.shape)
        d_totals = grain_sums(totals, len(queries))
        inputs = queries.reshape(shape), totals, grad.reshape(shape)
        run_spans(_backward, len(queries), *inputs, d_queries.view(shape), d_totals)
        return d_queries, d_totals.sum(0)


@kernel
def _forward(
    start: int, stop: int, queries: np.ndarray, totals: np.ndarray, out: np.ndarray
) -> None:
    real, (heads, width) = totals.dtype.type, totals.shape
    for i in range(start, stop):
        for head in range(heads):
            weight = real(0)
            for c in range(width):
                weight += widened(queries[i, head, c]) * totals[head, c]
            scale = real(1) / (weight + real(TINY))
            for c in range(width):
                out[i, head, c] = narrowed(widened(queries[i, head, c]) * scale, out)


@kernel
def _backward(
    start: int,
    stop: int,
    queries: np.ndarray,
    totals: np.ndarray,
    grad: np.ndarray,
    d_queries: np.ndarray,
    d_totals: np.ndarray,
) -> None:
    real, (heads, width) = totals.dtype.type, totals.shape
    for i in range(start, stop):
        part = np.uintp(i // GRAIN)
        for head in range(heads):
            weight = along = real(0)
            for c in range(width):
                weight += widened(queries[i, head, c]) * totals[head, c]
                along += widened(queries[i, head, c]) * widened(grad[i, head, c])
            scale = real(1) / (weight + real(TINY))
            d_weight = -along * scale * scale
            for c in range(width):
                through = widened(grad[i, head, c]) * scale + d_weight * totals[head, c]
                d_queries[i, head, c] = narrowed(through, d_queries)
            for c in range(width):
                d_totals[part, head, c] += d_weight * widened(queries[i, head, c])
