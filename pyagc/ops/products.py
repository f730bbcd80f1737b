"""The two products over a sparse pattern, each of which is the other's derivative.

Dense operands are ``[rows, heads, channels]`` and values ``[entries, heads]``. Neither product
makes a tensor of entries × channels.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from pyagc.ops.cache import fingerprint, remember
from pyagc.ops.halves import widened
from pyagc.ops.kernels import kernel, needs_twin, run_blocks, suits_kernels, suits_row_kernels
from pyagc.ops.pages import empty, gets_own_pages
from pyagc.ops.pattern import Pattern, check_indices, plain_edges
from pyagc.ops.row_sums import fills_registers, sum_rows
from pyagc.ops.torch_internals import eager, is_batched
from pyagc.utils.errors import InputError

_CHUNK_VALUES = 2**22
# Elsewhere, as on MPS, not every release of torch has ``embedding_bag``.
_BAG_DEVICES = ("cpu", "cuda")


def full_precision(dtype: torch.dtype) -> torch.dtype:
    """The type in which values of `dtype` are summed: float32, or float64 for float64."""
    return torch.promote_types(dtype, torch.float32)


def _reorder(values: Tensor, order: Tensor) -> Tensor:
    # Selecting from a vector is several times quicker than from a matrix of one column.
    return values.squeeze(1).index_select(0, order).view_as(values)


def _chunks(dense: Tensor, *entries: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """Matching parts of `entries`, so short that a row of `dense` for each takes little memory."""
    step = max(1, _CHUNK_VALUES // max(1, dense.shape[1:].numel()))
    return zip(*(tensor.split(step) for tensor in entries), strict=True)


def _weighted_sums(pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
    _, heads, channels = dense.shape
    if not (values.numel() and channels and dense.device.type in _BAG_DEVICES):
        out = dense.new_zeros(pattern.shape[0], heads, channels)
        for rows, cols, weights in _chunks(dense, pattern.rows, pattern.indices, values):
            out.index_add_(0, rows, dense[cols] * weights.unsqueeze(2))
        return out

    def bags(indices: Tensor, weights: Tensor) -> Tensor:
        return embedding_bag(
            indices,
            dense.view(-1, channels),
            pattern.indptr.to(indices.dtype),
            mode="sum",
            per_sample_weights=weights.contiguous(),
            include_last_offset=True,
        )

    if heads == 1:
        # Detached, so that autograd sees no view and the result may be changed in place.
        return bags(pattern.indices, values[:, 0]).unsqueeze(1).detach()
    first = pattern.indices.long() * heads
    return torch.stack([bags(first + head, values[:, head]) for head in range(heads)], dim=1)


class SparseProduct(torch.autograd.Function):
    """``out[i] = Σ values[e] · dense[indices[e]]`` over the entries `e` of row `i`.

    The values have the :func:`full_precision` of `dense`, which may be bfloat16 on the CPU.
    """

    @staticmethod
    def forward(ctx: Any, values: Tensor, dense: Tensor, pattern: Pattern) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(values, dense if ctx.needs_input_grad[0] else None)
        values, dense = values.detach(), dense.detach().contiguous()
        shape = (pattern.shape[0], *dense.shape[1:])
        is_quick = suits_kernels(dense) and fills_registers(dense.size(2))
        worth_a_kernel = is_quick and gets_own_pages(dense, shape)
        if not (worth_a_kernel or dense.dtype == torch.bfloat16):
            return _weighted_sums(pattern, values, dense)
        out = empty(dense, shape)
        matrix = pattern.indptr, pattern.indices, values.t()
        run_blocks(sum_rows, len(out), *matrix, dense.flatten(1), out.flatten(1))
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        values, dense = ctx.saved_tensors
        pattern = ctx.pattern
        d_values = d_dense = None
        if ctx.needs_input_grad[0]:
            d_values = _backward_dots(grad, dense, pattern)
        if ctx.needs_input_grad[1]:
            transposed, order = pattern.transposed
            reordered = partial(_reorder, values, order)
            if values.requires_grad or needs_twin(grad):
                values = reordered()
            else:  # An adjacency serves every layer, and hashing its values is the quicker.
                values = remember(pattern, "reordered", fingerprint([values]), reordered)
            d_dense = _backward_product(values, grad, transposed)
        return d_values, d_dense, None


class PairDots(torch.autograd.Function):
    """``out[e] = left[row[e]] · right[col[e]]`` for each head."""

    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, row: Tensor, col: Tensor) -> Tensor:
        ctx.save_for_backward(left, right, row, col)
        out = left.new_empty(len(row), left.size(1), dtype=full_precision(left.dtype))
        if suits_row_kernels(left, right):
            run_blocks(_pair_dots, len(row), left, right, row, col, out, block=8192)
            return out
        for rows, cols, part in _chunks(left, row, col, out):
            part.copy_((left[rows] * right[cols]).sum(-1))
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None, None, None]:
        left, right, row, col = ctx.saved_tensors

        def gather(index: Tensor, size: int, other_index: Tensor, other: Tensor) -> Tensor:
            pattern, order = Pattern.from_pairs(index, other_index, (size, len(other)))
            return _backward_product(_reorder(grad, order), other, pattern)

        d_left = gather(row, len(left), col, right) if ctx.needs_input_grad[0] else None
        d_right = gather(col, len(right), row, left) if ctx.needs_input_grad[1] else None
        return d_left, d_right, None, None


# A batch of gradients cannot enter the kernels. It takes a tensor of entries × channels instead.


def _backward_product(values: Tensor, dense: Tensor, pattern: Pattern) -> Tensor:
    if not (is_batched(values) or is_batched(dense)):
        return SparseProduct.apply(values, dense, pattern)
    terms = dense.index_select(0, pattern.indices) * values.unsqueeze(2)
    return terms.new_zeros(pattern.shape[0], *terms.shape[1:]).index_add(0, pattern.rows, terms)


def _backward_dots(grad: Tensor, dense: Tensor, pattern: Pattern) -> Tensor:
    if not is_batched(grad):
        return PairDots.apply(grad, dense, pattern.rows, pattern.indices)
    return (grad.index_select(0, pattern.rows) * dense.index_select(0, pattern.indices)).sum(2)


@eager
def edge_dot(z1: Tensor, z2: Tensor, edge_index: Tensor) -> Tensor:
    """``(z1[edge_index[0]] * z2[edge_index[1]]).sum(-1)`` without gathering the rows.

    Args:
        z1: ``[n, channels]``.
        z2: ``[m, channels]``.
        edge_index: ``[2, edges]``.

    Returns:
        ``[edges]``, in float32 at least.
    """
    if z1.dim() != 2 or z1.shape[1:] != z2.shape[1:]:
        raise InputError(
            f"edge_dot needs two matrices of one width, not {list(z1.shape)} and {list(z2.shape)}."
        )
    row, col = plain_edges(edge_index)
    check_indices(row, len(z1))
    check_indices(col, len(z2))
    dtype = full_precision(torch.promote_types(z1.dtype, z2.dtype))
    return PairDots.apply(z1.to(dtype).unsqueeze(1), z2.to(dtype).unsqueeze(1), row, col).squeeze(1)


@kernel
def _pair_dots(
    start: int,
    stop: int,
    left: np.ndarray,
    right: np.ndarray,
    row: np.ndarray,
    col: np.ndarray,
    out: np.ndarray,
) -> None:
    for entry in range(start, stop):
        i, j = row[entry], col[entry]
        for head in range(left.shape[1]):
            total = out.dtype.type(0)
            for c in range(left.shape[2]):
                total += widened(left[i, head, c]) * widened(right[j, head, c])
            out[entry, head] = total
