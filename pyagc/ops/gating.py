"""The element-wise end of a Polynormer local layer, in one pass over memory."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from pyagc.ops.halves import narrowed, widened
from pyagc.ops.kernels import (
    GRAIN,
    grain_sums,
    kernel,
    needs_twin,
    run_spans,
    suits_row_kernels,
    twin_gradients,
)
from pyagc.ops.masks import Mask, draw_mask, dropout, fill_mask, mask_factors
from pyagc.ops.pages import empty
from pyagc.ops.products import full_precision
from pyagc.ops.torch_internals import capturable

# The rows of the kernels' terms: three of the gate itself, and two of the norm of z's columns.
_SCALE, _SHIFT, _BETA, _Z_SCALE, _Z_SHIFT = range(5)


class ColumnNorm(NamedTuple):
    """A BatchNorm that is yet to be applied.

    Attributes:
        weight: ``[d]``.
        bias: ``[d]``.
        moments: ``[2, d]``: each column's mean, and the reciprocal of its deviation.
        of_batch: Whether they are those of the rows themselves, and so pass gradients on.
        eps: What was added to the variance.
    """

    weight: Tensor
    bias: Tensor
    moments: Tensor
    of_batch: bool
    eps: float


@capturable
def polynomial_gate(
    h: Tensor,
    z: Tensor,
    weight: Tensor,
    bias: Tensor,
    beta: Tensor,
    p: float,
    eps: float = 1e-5,
    columns: ColumnNorm | None = None,
) -> Tensor:
    """``(1 − β) · LayerNorm(relu(h) ⊙ u) + β · u``, where ``u = dropout(relu(columns(z)), p)``.

    `h` and `z` are ``[n, d]``. The norm's `weight` and `bias`, and `beta`, are ``[d]``. On the CPU
    only `h` and `z` are kept for the backward pass, which works the rest out again.
    """
    rest = 1 - beta
    norm = () if columns is None else (columns.weight, columns.bias)
    terms = torch.stack([rest * weight, rest * bias, beta, *norm])
    if suits_row_kernels(h, z):
        return _Gate.apply(h, z, terms.to(full_precision(z.dtype)), columns, draw_mask(p), eps)
    return _in_torch(h, dropout(_normalize(z, terms, columns).relu(), p), terms, eps)


def _normalize(z: Tensor, terms: Tensor, columns: ColumnNorm | None) -> Tensor:
    if columns is None:
        return z
    z, (mean, scale) = z.to(terms.dtype), columns.moments
    if columns.of_batch:
        mean, scale = z.mean(0), (z.var(0, correction=0) + columns.eps).rsqrt()
    return (z - mean) * scale * terms[_Z_SCALE] + terms[_Z_SHIFT]


def _in_torch(h: Tensor, u: Tensor, terms: Tensor, eps: float) -> Tensor:
    scale, shift, beta = terms[:_Z_SCALE]
    return layer_norm(h.relu() * u, scale.shape, scale, shift, eps) + beta * u


class _Gate(torch.autograd.Function):
    """``scale · standardised(relu(h) ⊙ u) + shift + β · u``."""

    @staticmethod
    def forward(
        ctx: Any,
        h: Tensor,
        z: Tensor,
        terms: Tensor,
        columns: ColumnNorm | None,
        mask: Mask,
        eps: float,
    ) -> Tensor:
        out, moments = empty(h, h.shape), terms.new_empty(len(h), 2)
        inputs = h, z, terms, None if columns is None else columns.moments, mask
        run_spans(_forward, len(h), *inputs, eps, moments, out)
        ctx.save_for_backward(h, z, terms, moments)
        ctx.columns, ctx.mask, ctx.eps = columns, mask, eps
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        h, z, terms, moments = ctx.saved_tensors
        columns = ctx.columns

        def twin(h: Tensor, z: Tensor, terms: Tensor) -> Tensor:
            u = _normalize(z, terms, columns).relu() * mask_factors(ctx.mask, z)
            return _in_torch(h, u, terms, ctx.eps)

        if needs_twin(grad):
            return twin_gradients(ctx, twin, [h, z, terms], grad)
        d_h, d_z = empty(h, h.shape), empty(h, h.shape)
        by_block = grain_sums(terms, len(h))
        inputs = h, z, terms, None if columns is None else columns.moments, ctx.mask
        run_spans(_backward, len(h), *inputs, moments, grad, d_h, d_z, by_block)
        d_terms = by_block.sum(0)
        if columns is not None and columns.of_batch:
            run_spans(_through_moments, len(z), z, terms, columns.moments, d_terms, d_z)
        return d_h, d_z, d_terms, None, None, None


# Each inner loop below touches few arrays, so that the compiler can prove it safe to vectorise.
# ReLU is written as `zero if x < zero else x`, which lets NaN through as torch does.


@kernel
def _forward(
    start: int,
    stop: int,
    h: np.ndarray,
    z: np.ndarray,
    terms: np.ndarray,
    columns: np.ndarray | None,
    mask: Mask,
    eps: float,
    moments: np.ndarray,
    out: np.ndarray,
) -> None:
    real, width = terms.dtype.type, h.shape[1]
    zero = real(0)
    u, product = np.empty(width, terms.dtype), np.empty(width, terms.dtype)
    for i in range(start, stop):
        fill_mask(mask, i * width, u)
        for j in range(width):
            value = widened(z[i, j])
            if columns is not None:
                value = (value - columns[0, j]) * columns[1, j]
                value = value * terms[_Z_SCALE, j] + terms[_Z_SHIFT, j]
            u[j] *= zero if value < zero else value
        total = squares = zero
        for j in range(width):
            gate = widened(h[i, j])
            product[j] = u[j] * (zero if gate < zero else gate)
            total += product[j]
        mean = total / real(width)
        for j in range(width):
            squares += (product[j] - mean) * (product[j] - mean)
        scale = real(1) / np.sqrt(squares / real(width) + real(eps))
        moments[i, 0], moments[i, 1] = mean, scale
        for j in range(width):
            value = terms[_SCALE, j] * (product[j] - mean) * scale + terms[_SHIFT, j]
            out[i, j] = narrowed(value + terms[_BETA, j] * u[j], out)


@kernel
def _backward(
    start: int,
    stop: int,
    h: np.ndarray,
    z: np.ndarray,
    terms: np.ndarray,
    columns: np.ndarray | None,
    mask: Mask,
    moments: np.ndarray,
    grad: np.ndarray,
    d_h: np.ndarray,
    d_z: np.ndarray,
    d_terms: np.ndarray,
) -> None:
    real, width = terms.dtype.type, h.shape[1]
    zero = real(0)
    factor, u = np.empty(width, terms.dtype), np.empty(width, terms.dtype)
    normed, d_product = np.empty(width, terms.dtype), np.empty(width, terms.dtype)
    standard = np.empty(width, terms.dtype)
    for i in range(start, stop):
        fill_mask(mask, i * width, factor)
        mean, scale, part = moments[i, 0], moments[i, 1], np.uintp(i // GRAIN)
        if columns is not None:
            for j in range(width):
                standard[j] = (widened(z[i, j]) - columns[0, j]) * columns[1, j]
        for j in range(width):
            if columns is None:
                value = widened(z[i, j])
            else:
                value = standard[j] * terms[_Z_SCALE, j] + terms[_Z_SHIFT, j]
            kept = factor[j] * real(value > zero)
            factor[j], u[j] = kept, kept * value
        shift = tilt = zero
        for j in range(width):
            gate, d_normed = widened(h[i, j]), widened(grad[i, j]) * terms[_SCALE, j]
            normed[j] = (u[j] * (zero if gate < zero else gate) - mean) * scale
            shift += d_normed
            tilt += d_normed * normed[j]
        shift, tilt = shift / real(width), tilt / real(width)
        for j in range(width):
            d_out = widened(grad[i, j])
            d_terms[part, _SCALE, j] += d_out * normed[j]
            d_terms[part, _SHIFT, j] += d_out
            d_terms[part, _BETA, j] += d_out * u[j]
        for j in range(width):
            d_normed = widened(grad[i, j]) * terms[_SCALE, j]
            d_product[j] = (d_normed - shift - normed[j] * tilt) * scale
        for j in range(width):
            through = d_product[j] * u[j]
            d_h[i, j] = narrowed(through if widened(h[i, j]) > zero else zero, d_h)
        for j in range(width):
            gate = widened(h[i, j])
            d_u = d_product[j] * (zero if gate < zero else gate)
            factor[j] *= d_u + widened(grad[i, j]) * terms[_BETA, j]
        if columns is not None:
            for j in range(width):
                d_terms[part, _Z_SCALE, j] += factor[j] * standard[j]
                d_terms[part, _Z_SHIFT, j] += factor[j]
        for j in range(width):
            value = factor[j]
            if columns is not None:
                value *= terms[_Z_SCALE, j] * columns[1, j]
            d_z[i, j] = narrowed(value, d_z)


@kernel
def _through_moments(
    start: int,
    stop: int,
    z: np.ndarray,
    terms: np.ndarray,
    columns: np.ndarray,
    d_terms: np.ndarray,
    d_z: np.ndarray,
) -> None:
    """Add to `d_z` what reaches `z` through the mean and the deviation of its columns."""
    width = z.shape[1]
    shift, tilt = np.empty(width, terms.dtype), np.empty(width, terms.dtype)
    for j in range(width):
        share = terms[_Z_SCALE, j] * columns[1, j] / len(z)
        shift[j] = share * d_terms[_Z_SHIFT, j]
        tilt[j] = share * d_terms[_Z_SCALE, j] * columns[1, j]
    for i in range(start, stop):
        for j in range(width):
            moved = shift[j] + (widened(z[i, j]) - columns[0, j]) * tilt[j]
            d_z[i, j] = narrowed(widened(d_z[i, j]) - moved, d_z)
