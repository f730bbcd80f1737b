"""The moments of columns, and a LayerNorm that is multiplied in the same pass over memory."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyagc.ops.halves import narrowed, widened
from pyagc.ops.kernels import GRAIN, grain_sums, kernel, needs_twin, run_spans, twin_gradients
from pyagc.ops.pages import empty
from pyagc.ops.products import full_precision
from pyagc.ops.torch_internals import eager


def column_moments(x: Tensor) -> Tensor:
    """The mean and the variance of each column, ``[2, d]``, for kernels' `x`. No gradient."""
    sums = np.zeros((len(x) // GRAIN + 1, 2, x.size(1)))
    run_spans(_moments, len(x), x, sums)
    offset, square = sums.sum(0) / len(x)
    first = x[0].detach().double().numpy()
    moments = np.stack([first + offset, np.maximum(square - offset**2, 0)])
    return torch.from_numpy(moments).to(full_precision(x.dtype))


@kernel
def _moments(start: int, stop: int, x: np.ndarray, sums: np.ndarray) -> None:
    """Sums of the distances from the first row, and of their squares: these cancel little."""
    for i in range(start, stop):
        part = np.uintp(i // GRAIN)
        for j in range(x.shape[1]):
            distance = np.float64(widened(x[i, j]) - widened(x[0, j]))
            sums[part, 0, j] += distance
            sums[part, 1, j] += distance * distance


@eager
def layer_norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    eps: float,
    h: Tensor | None = None,
    beta: Tensor | None = None,
) -> Tensor:
    """``LayerNorm(x)``; with `h` and `beta`, ``LayerNorm(x) ⊙ (h + β)``.

    `x` and `h` are ``[n, d]`` and suit the row kernels; the others are ``[d]``. Only `x` and `h`
    are kept for the backward pass.
    """
    terms = torch.stack([weight, bias] if beta is None else [weight, bias, beta])
    return _Norm.apply(x, h, terms.to(full_precision(x.dtype)), eps)


def _in_torch(x: Tensor, h: Tensor | None, terms: Tensor, eps: float) -> Tensor:
    out = torch.nn.functional.layer_norm(
        x.to(terms.dtype), terms.shape[1:], terms[0], terms[1], eps
    )
    return out if h is None else out * (h + terms[2])


class _Norm(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, h: Tensor | None, terms: Tensor, eps: float) -> Tensor:
        out, moments = empty(x, x.shape), terms.new_empty(len(x), 2)
        run_spans(_forward, len(x), x, h, terms, eps, moments, out)
        ctx.save_for_backward(x, h, terms, moments)
        ctx.eps = eps
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, h, terms, moments = ctx.saved_tensors
        if needs_twin(grad):
            return twin_gradients(ctx, partial(_in_torch, eps=ctx.eps), [x, h, terms], grad)
        d_x, d_h = empty(x, x.shape), None if h is None else empty(h, h.shape)
        d_terms = grain_sums(terms, len(x))
        run_spans(_backward, len(x), x, h, terms, moments, grad, d_x, d_h, d_terms)
        return d_x, d_h, d_terms.sum(0), None


@kernel
def _forward(
    start: int,
    stop: int,
    x: np.ndarray,
    h: np.ndarray | None,
    terms: np.ndarray,
    eps: float,
    moments: np.ndarray,
    out: np.ndarray,
) -> None:
    real, width = terms.dtype.type, x.shape[1]
    for i in range(start, stop):
        total = squares = real(0)
        for j in range(width):
            total += widened(x[i, j])
        mean = total / real(width)
        for j in range(width):
            squares += (widened(x[i, j]) - mean) * (widened(x[i, j]) - mean)
        scale = real(1) / np.sqrt(squares / real(width) + real(eps))
        moments[i, 0], moments[i, 1] = mean, scale
        for j in range(width):
            value = (widened(x[i, j]) - mean) * scale * terms[0, j] + terms[1, j]
            if h is not None:
                value *= widened(h[i, j]) + terms[2, j]
            out[i, j] = narrowed(value, out)


@kernel
def _backward(
    start: int,
    stop: int,
    x: np.ndarray,
    h: np.ndarray | None,
    terms: np.ndarray,
    moments: np.ndarray,
    grad: np.ndarray,
    d_x: np.ndarray,
    d_h: Any,
    d_terms: np.ndarray,
) -> None:
    real, width = terms.dtype.type, x.shape[1]
    normed, d_out = np.empty(width, terms.dtype), np.empty(width, terms.dtype)
    for i in range(start, stop):
        mean, scale, part = moments[i, 0], moments[i, 1], np.uintp(i // GRAIN)
        for j in range(width):
            normed[j] = (widened(x[i, j]) - mean) * scale
            d_out[j] = widened(grad[i, j])
        if h is not None:
            for j in range(width):
                through = d_out[j] * (normed[j] * terms[0, j] + terms[1, j])
                d_h[i, j] = narrowed(through, d_h)
                d_terms[part, 2, j] += through
            for j in range(width):
                d_out[j] *= widened(h[i, j]) + terms[2, j]
        shift = tilt = real(0)
        for j in range(width):
            shift += d_out[j] * terms[0, j]
            tilt += d_out[j] * terms[0, j] * normed[j]
        shift, tilt = shift / real(width), tilt / real(width)
        for j in range(width):
            d_terms[part, 0, j] += d_out[j] * normed[j]
            d_terms[part, 1, j] += d_out[j]
        for j in range(width):
            d_x[i, j] = narrowed((d_out[j] * terms[0, j] - shift - normed[j] * tilt) * scale, d_x)
