"""Dropout whose mask is a hash of a seed and a position, so that it is never stored."""

from typing import Any, TypeVar, cast

import numpy as np
import torch
from numba import types
from numba.extending import intrinsic
from torch import Tensor

from pyagc.ops.checks import check_share
from pyagc.ops.halves import narrowed, widened
from pyagc.ops.kernels import kernel, run_spans, suits_row_kernels
from pyagc.ops.pages import empty
from pyagc.ops.products import full_precision
from pyagc.ops.sparse import SparseMatrix
from pyagc.ops.torch_internals import capturable, is_batched

Features = TypeVar("Features", bound=Tensor | SparseMatrix)
#: A seed, the 32-bit number below which a hash drops its value, and the factor on the others.
Mask = tuple[int, int, float]

_RUN = 1024
_GOLDEN = 0x9E3779B1  # A prime near 2³² divided by the golden ratio.


def draw_mask(p: float, rescale: bool = True) -> Mask:
    """A mask that drops a share `p` of values, seeded from torch's generator."""
    check_share(dropout=p)
    seed = int(torch.randint(2**62, (), device="cpu")) if p else 0
    scale = 0.0
    if p < 1:
        scale = 1 / (1 - p) if rescale else 1.0
    return seed, min(round(p * 2**32), 2**32 - 1), scale


@intrinsic
def _hash(_: Any, offset: Any, step: Any, key: Any) -> Any:
    """32 random bits for ``offset + step``. Numba would work in 64, and take twice as long."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def stirred(bits: Any, shift: int, factor: int, key: Any) -> Any:
            mixed = builder.xor(builder.xor(bits, key), builder.lshr(bits, bits.type(shift)))
            return builder.mul(mixed, bits.type(factor))

        offset, step, key = arguments
        no_key = key.type(0)
        bits = stirred(builder.add(offset, step), 16, 0x21F0AAAD, no_key)
        bits = stirred(bits, 15, 0x735A2D97, key)
        return stirred(bits, 15, _GOLDEN, no_key)

    return types.uint32(types.uint32, types.uint32, types.uint32), build


@kernel
def fill_mask(mask: Mask, first: int, out: np.ndarray) -> None:
    """Write the factors of the positions from `first` on into `out`."""
    seed, threshold, scale = mask
    u32 = np.uint32
    limit, factor, zero = u32(threshold), out.dtype.type(scale), out.dtype.type(0)
    offset, key = u32(first + seed), u32((seed >> 30) + (first >> 32) * _GOLDEN)
    for j in range(len(out)):
        out[j] = factor if _hash(offset, u32(j), key) >= limit else zero


@kernel
def _apply_mask(
    start: int,
    stop: int,
    x: np.ndarray,
    mask: Mask,
    signs: np.ndarray | None,
    out: np.ndarray,
) -> None:
    factors = np.full(_RUN, widened(x[start]))
    zero = factors.dtype.type(0)
    for first in range(start, stop, _RUN):
        values, part = x[first : first + _RUN], out[first : first + _RUN]
        fill_mask(mask, first, factors)
        for j in range(len(part)):
            factor = factors[j]
            if signs is not None:
                factor = zero if widened(signs[np.uintp(first + j)]) <= zero else factor
            part[j] = narrowed(factor * widened(values[j]), part)


def mask_factors(mask: Mask, like: Tensor) -> Tensor:
    """The factors of `mask` written out, in the shape of `like` and in full precision."""
    factors = torch.empty(like.shape, dtype=full_precision(like.dtype))
    fill_mask(mask, 0, factors.numpy().reshape(-1))
    return factors


class _Masked(torch.autograd.Function):
    """`x` times the factors of a mask, and zero where `signs`, if given, are not positive."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, mask: Mask, signs: Tensor | None) -> Tensor:
        out, tested = empty(x, x.shape), None if signs is None else signs.reshape(-1)
        flat = x.reshape(-1), mask, tested, out.view(-1)
        run_spans(_apply_mask, x.numel(), *flat, grain=64 * _RUN)
        ctx.mask = mask
        # The result has the same signs where the mask keeps it, and the next layer saves it anyway.
        ctx.save_for_backward(out if signs is x else signs)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        (signs,) = ctx.saved_tensors
        if not is_batched(grad):
            signs = None if signs is None else signs.detach()
            return _Masked.apply(grad, ctx.mask, signs), None, None
        grad = grad * mask_factors(ctx.mask, grad)
        return grad if signs is None else grad * (signs > 0), None, None


@capturable
def dropout(x: Features, p: float = 0.5, training: bool = True, rescale: bool = True) -> Features:
    """Dropout that is quick on the CPU, keeps no mask, and keeps a :class:`SparseMatrix` sparse.

    It follows ``torch.manual_seed``, whatever the number of threads. With `rescale`, the values
    that stay are divided by ``1 - p``.
    """
    if not training or p == 0:
        return x
    if isinstance(x, SparseMatrix):
        return cast(Features, x.with_values(_drop(x.values, p, rescale)))
    return cast(Features, _drop(x, p, rescale))


@capturable
def relu_dropout(x: Tensor, p: float, training: bool) -> Tensor:
    """``dropout(relu(x), p)``, in one pass over memory on the CPU."""
    if training and suits_row_kernels(x):
        return _Masked.apply(x, draw_mask(p), x)
    return dropout(x, p, training).relu()


def _drop(x: Tensor, p: float, rescale: bool) -> Tensor:
    if suits_row_kernels(x):
        return _Masked.apply(x, draw_mask(p, rescale), None)
    if rescale:
        return torch.nn.functional.dropout(x, p)
    return x * torch.empty_like(x).bernoulli_(1 - p)
