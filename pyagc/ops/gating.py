"""The element-wise end of a Polynormer local layer, in one pass over memory."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from pyagc.ops.kernels import kernel, run_blocks, suits_kernels
from pyagc.ops.masks import Mask, draw_mask, dropout, fill_mask, mask_factors
from pyagc.ops.pages import empty
from pyagc.ops.torch_internals import capturable, is_batched

_BLOCK = 512


@capturable
def polynomial_gate(
    h: Tensor, z: Tensor, weight: Tensor, bias: Tensor, beta: Tensor, p: float, eps: float = 1e-5
) -> Tensor:
    """``(1 − β) · LayerNorm(relu(h) ⊙ u) + β · u``, where ``u = dropout(relu(z), p)``.

    `h` and `z` are ``[n, d]``. The norm's `weight` and `bias`, and `beta`, are ``[d]``. On the CPU
    only `h` and `z` are kept for the backward pass, which works the rest out again.
    """
    rest = 1 - beta
    terms = torch.stack([rest * weight, rest * bias, beta])
    if suits_kernels(h, z, terms):
        return _Gate.apply(h, z, terms, draw_mask(p), eps)
    return _in_torch(h, dropout(z.relu(), p), terms, eps)


def _in_torch(h: Tensor, u: Tensor, terms: Tensor, eps: float) -> Tensor:
    scale, shift, beta = terms
    return layer_norm(h.relu() * u, scale.shape, scale, shift, eps) + beta * u


class _Gate(torch.autograd.Function):
    """``terms[0] · standardised(relu(h) ⊙ u) + terms[1] + terms[2] · u``."""

    @staticmethod
    def forward(ctx: Any, h: Tensor, z: Tensor, terms: Tensor, mask: Mask, eps: float) -> Tensor:
        out, moments = empty(h, h.shape), h.new_empty(len(h), 2)
        run_blocks(_forward, len(h), h, z, terms, mask, eps, moments, out, block=_BLOCK)
        ctx.save_for_backward(h, z, terms, moments)
        ctx.mask, ctx.eps = mask, eps
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        h, z, terms, moments = ctx.saved_tensors
        again = torch.is_grad_enabled()  # The gradient is to be differentiated in turn.
        if again or is_batched(grad):
            with torch.enable_grad():
                out = _in_torch(h, z.relu() * mask_factors(ctx.mask, z), terms, ctx.eps)
            learned = [part for part in (h, z, terms) if part.requires_grad]
            grads = iter(torch.autograd.grad(out, learned, grad, create_graph=again))
            return tuple(next(grads) if needed else None for needed in ctx.needs_input_grad)
        d_h, d_z = empty(h, h.shape), empty(h, h.shape)
        d_terms = h.new_zeros(len(h) // _BLOCK + 1, *terms.shape)
        inputs = (h, z, terms, ctx.mask, moments, grad)
        run_blocks(_backward, len(h), *inputs, d_h, d_z, d_terms, block=_BLOCK)
        return d_h, d_z, d_terms.sum(0), None, None


# Each inner loop below touches few arrays, so that the compiler can prove it safe to vectorise.
# ReLU is written as `zero if x < zero else x`, which lets NaN through as torch does.


@kernel
def _forward(
    start: int,
    stop: int,
    h: np.ndarray,
    z: np.ndarray,
    terms: np.ndarray,
    mask: Mask,
    eps: float,
    moments: np.ndarray,
    out: np.ndarray,
) -> None:
    real, width = h.dtype.type, h.shape[1]
    zero = real(0)
    u, product = np.empty(width, h.dtype), np.empty(width, h.dtype)
    for i in range(start, stop):
        fill_mask(mask, i * width, u)
        total = squares = zero
        for j in range(width):
            u[j] *= zero if z[i, j] < zero else z[i, j]
            product[j] = u[j] * (zero if h[i, j] < zero else h[i, j])
            total += product[j]
        mean = total / real(width)
        for j in range(width):
            squares += (product[j] - mean) * (product[j] - mean)
        scale = real(1) / np.sqrt(squares / real(width) + real(eps))
        moments[i, 0], moments[i, 1] = mean, scale
        for j in range(width):
            out[i, j] = terms[0, j] * (product[j] - mean) * scale + terms[1, j] + terms[2, j] * u[j]


@kernel
def _backward(
    start: int,
    stop: int,
    h: np.ndarray,
    z: np.ndarray,
    terms: np.ndarray,
    mask: Mask,
    moments: np.ndarray,
    grad: np.ndarray,
    d_h: np.ndarray,
    d_z: np.ndarray,
    d_terms: np.ndarray,
) -> None:
    real, width = h.dtype.type, h.shape[1]
    zero, sums = real(0), d_terms[start // _BLOCK]
    factor, u = np.empty(width, h.dtype), np.empty(width, h.dtype)
    normed, d_product = np.empty(width, h.dtype), np.empty(width, h.dtype)
    for i in range(start, stop):
        fill_mask(mask, i * width, factor)
        mean, scale = moments[i, 0], moments[i, 1]
        for j in range(width):
            factor[j] = factor[j] if z[i, j] > zero else zero
            u[j] = factor[j] * z[i, j]
        shift = tilt = zero
        for j in range(width):
            normed[j] = (u[j] * (zero if h[i, j] < zero else h[i, j]) - mean) * scale
            shift += grad[i, j] * terms[0, j]
            tilt += grad[i, j] * terms[0, j] * normed[j]
        shift, tilt = shift / real(width), tilt / real(width)
        for j in range(width):
            sums[0, j] += grad[i, j] * normed[j]
            sums[1, j] += grad[i, j]
            sums[2, j] += grad[i, j] * u[j]
        for j in range(width):
            d_product[j] = (grad[i, j] * terms[0, j] - shift - normed[j] * tilt) * scale
        for j in range(width):
            through = d_product[j] * u[j]
            d_h[i, j] = through if h[i, j] > zero else zero
        for j in range(width):
            gate = zero if h[i, j] < zero else h[i, j]
            d_z[i, j] = (d_product[j] * gate + grad[i, j] * terms[2, j]) * factor[j]
