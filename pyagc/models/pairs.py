"""Losses over all pairs of nodes, in time and memory that grow linearly."""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor

from pyagc.clusters.graph_head import incoming
from pyagc.ops.checks import check_at_least
from pyagc.ops.products import full_precision
from pyagc.utils.memory import blocks

#: Graphs of at most this many nodes are compared with all their nodes, unless told otherwise.
EXACT_UP_TO = 4096
#: Larger ones are compared with this many.
DEFAULT_SAMPLES = 1024
_CPU_BLOCK, _DEVICE_BLOCK = 2**18, 2**26  # The products that are held at a time.
_FEWEST_ROWS = 128

#: Takes the products of some rows with all columns, and the slice of those rows. Returns their
#: share of the loss, and leaves its derivative in place of the products.
Score: TypeAlias = Callable[[Tensor, slice], Tensor]


def draw_columns(n: int, num_samples: int | None, device: torch.device) -> tuple[Tensor, Tensor]:
    """The nodes to compare with, drawn without replacement unless they are all `n`.

    Returns:
        The nodes, ascending, and for each of the `n` its place among them or -1.
    """
    if num_samples is None:
        num_samples = n if n <= EXACT_UP_TO else DEFAULT_SAMPLES
    else:
        check_at_least(2, num_samples=num_samples)
    if num_samples >= n:
        columns = torch.arange(n, device=device)
        return columns, columns
    columns = torch.randperm(n, device=device)[:num_samples].sort().values
    place = torch.full((n,), -1, device=device)
    place[columns] = torch.arange(num_samples, device=device)
    return columns, place


def fill_self_pairs(block: Tensor, place: Tensor, value: float) -> None:
    """Set the entry in which each row meets itself, given the rows' `place` among the columns."""
    rows = (place >= 0).nonzero()[:, 0]
    block[rows, place[rows]] = value


def sum_over_edges(
    left: Tensor, right: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None
) -> Tensor:
    """The weighted sum of ``left[i] · right[j]`` over the edges (i, j), by one sparse product."""
    dtype = full_precision(left.dtype)
    matrix = incoming(edge_index, edge_weight, len(left), dtype)
    return ((matrix @ left.to(dtype)) * right).sum()


def sum_over_pairs(left: Tensor, right: Tensor, score: Score) -> Tensor:
    """The sum of `score` over blocks of rows of ``left @ right.T``, which is never held whole."""
    dtype = full_precision(left.dtype)
    with torch.autocast(left.device.type, enabled=False):
        return _SumOverPairs.apply(left.to(dtype), right.to(dtype), score, torch.is_grad_enabled())


class _SumOverPairs(torch.autograd.Function):
    """Takes each block's gradient while the block is still in the cache."""

    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, score: Score, with_grad: bool) -> Tensor:
        entries = _CPU_BLOCK if left.is_cpu else _DEVICE_BLOCK
        height = max(entries // max(len(right), 1), _FEWEST_ROWS)
        total = left.new_zeros(())
        grad_left, grad_right = left.new_empty(left.shape), right.new_zeros(right.shape)
        for rows in blocks(len(left), height):
            block = left[rows] @ right.T
            total += score(block, rows)
            if with_grad:
                torch.mm(block, right, out=grad_left[rows])
                grad_right.addmm_(block.T, left[rows])
        ctx.save_for_backward(grad_left, grad_right)
        return total

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None, None]:
        grad_left, grad_right = ctx.saved_tensors
        return grad * grad_left, grad * grad_right, None, None
