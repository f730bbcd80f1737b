"""Sums of whole tensors in one pass over memory, forward and backward."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyagc.ops.halves import narrowed, widened
from pyagc.ops.kernels import as_array, kernel, needs_twin, run_spans, suits_row_kernels
from pyagc.ops.pages import empty, gets_own_pages
from pyagc.ops.torch_internals import eager, is_batched, transforming

_RUN = 1024
_MIN_BYTES = 3 * 2**20  # Smaller tensors stay in the cache, where torch is the quicker.


def _suit(*tensors: Tensor) -> bool:
    if torch.compiler.is_compiling() or transforming():
        return False
    if not gets_own_pages(tensors[0], tensors[0].shape) or tensors[0].nbytes < _MIN_BYTES:
        return False
    return suits_row_kernels(*tensors) and not any(map(is_batched, tensors))


def add_up(terms: Sequence[Tensor]) -> Tensor:
    """The sum of `terms`, which have one shape."""
    if len(terms) > 1 and _suit(*terms):
        return _apply(_Sum, *terms)
    return sum(terms[1:], terms[0])


def fan_out(x: Any, uses: int) -> Sequence[Any]:
    """`x` once for each of its `uses`, whose gradients are then added by :func:`add_up`."""
    if isinstance(x, Tensor) and x.requires_grad and torch.is_grad_enabled() and _suit(x):
        return _apply(_FanOut, x, uses)
    return [x] * uses


def add_scaled(x: Tensor, factor: Tensor, y: Tensor) -> Tensor:
    """``x + factor · y``, for a `factor` of shape ``[1]``."""
    factor = factor.to(y.dtype)
    if _suit(x, y):
        return _apply(_ScaledSum, x, factor, y)
    return x.addcmul(factor, y)


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *terms: Tensor) -> Tensor:
        out = empty(terms[0], terms[0].shape)
        arrays = tuple(as_array(term).reshape(-1) for term in terms)
        run_spans(_add, out.numel(), arrays, out.view(-1), grain=64 * _RUN)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, ...]:
        return (grad,) * len(ctx.needs_input_grad)


class _FanOut(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, uses: int) -> tuple[Tensor, ...]:
        ctx.set_materialize_grads(False)
        return tuple(x.detach() for _ in range(uses))

    @staticmethod
    def backward(ctx: Any, *grads: Tensor | None) -> tuple[Tensor | None, None]:
        given = [grad for grad in grads if grad is not None]
        return add_up(given) if given else None, None


class _ScaledSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, factor: Tensor, y: Tensor) -> Tensor:
        ctx.save_for_backward(factor, y)
        return torch.addcmul(x, factor, y, out=empty(x, x.shape))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        factor, y = ctx.saved_tensors
        if needs_twin(grad):
            return grad, (grad * y).sum().view(1), grad * factor
        spare = torch.mul(grad, y, out=empty(y, y.shape))
        d_factor = spare.sum().view(1)
        return grad, d_factor, torch.mul(grad, factor, out=spare)


@eager
def _apply(function: Any, *args: Any) -> Any:
    return function.apply(*args)


@kernel
def _add(start: int, stop: int, terms: tuple[np.ndarray, ...], out: np.ndarray) -> None:
    """For two `terms` or more."""
    total = np.full(_RUN, widened(terms[0][start]))
    for first in range(start, stop, _RUN):
        run = slice(first, first + _RUN)
        head, tail, part = terms[0][run], terms[-1][run], out[run]
        for j in range(len(part)):
            total[j] = widened(head[j])
        for middle in range(1, len(terms) - 1):
            values = terms[middle][run]
            for j in range(len(part)):
                total[j] += widened(values[j])
        for j in range(len(part)):
            part[j] = narrowed(total[j] + widened(tail[j]), part)
