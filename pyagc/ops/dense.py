"""Tall dense products, by the quicker library and on memory that costs few page faults."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyagc.ops.kernels import as_array, kernel, needs_twin, suits_kernels, suits_row_kernels
from pyagc.ops.pages import by_rows, empty, worth_keeping
from pyagc.ops.torch_internals import capturable, is_batched, onednn_linear, transforming

# oneDNN takes about a millisecond to prepare each new shape, so small products are not worth it.
_MIN_MULTIPLICATIONS = 2**25
_MIN_WIDTH = 32
_MIN_TRANSPOSED, _TILE = 2**15, 16
# The widest products for which oneDNN is the quicker. Torch's default library leaves AVX-512 unused
# on some processors, and with AVX2 it is the slower only on narrow ones.
_MAX_WIDTH = {"AVX512": math.inf, "AVX2": 64}.get(torch.backends.cpu.get_cpu_capability(), 0)


def as_autocast(x: Tensor) -> Tensor:
    """`x` in the type in which autocast on the CPU would multiply it."""
    if x.is_cpu and x.dtype == torch.float32 and torch.is_autocast_enabled("cpu"):
        return x.to(torch.get_autocast_dtype("cpu"))
    return x


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """:func:`torch.nn.functional.linear`."""
    if not torch.compiler.is_compiling() and _is_tall(x, weight):
        x, weight = as_autocast(x), as_autocast(weight)
        bias = None if bias is None else as_autocast(bias)
        if suits_row_kernels(x, weight) and not is_batched(x):
            return _Linear.apply(x, weight, bias)
    return torch.nn.functional.linear(x, weight, bias)


def _is_tall(x: Tensor, weight: Tensor) -> bool:
    if type(x) is not Tensor or x.dim() != 2 or x.shape[1:] != weight.shape[1:] or transforming():
        return False
    return worth_keeping(x, (x.size(0), max(weight.shape))) or _suits_onednn(x, weight)


def _suits_onednn(x: Tensor, weight: Tensor) -> bool:
    return (
        x.is_cpu
        and x.dtype == torch.float32
        and x.size(0) * weight.numel() >= _MIN_MULTIPLICATIONS
        and _MIN_WIDTH <= min(weight.shape) <= _MAX_WIDTH
        and bool(torch.backends.mkldnn.enabled)
    )


def _product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    shape = x.size(0), weight.size(0)
    if _suits_onednn(x, weight):
        bias = None if bias is None else bias.contiguous()  # oneDNN would ignore its stride
        matrix = weight.contiguous()
        return by_rows(lambda rows: onednn_linear(x[rows], matrix, bias), x, shape)
    if x.dtype == torch.bfloat16:  # Without its instructions, the other layout takes twice as long.
        weight = weight.contiguous()
    if bias is None:
        return torch.mm(x, weight.t(), out=empty(x, shape))
    return torch.addmm(bias, x, weight.t(), out=empty(x, shape))


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.save_for_forward(x, weight)
        return _product(x, weight, bias)

    @staticmethod
    def jvp(ctx: Any, d_x: Tensor, d_weight: Tensor, d_bias: Tensor | None) -> Tensor:
        x, weight = ctx.saved_tensors
        return torch.nn.functional.linear(d_x, weight, d_bias) + x @ d_weight.t()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        wants_x, wants_weight, wants_bias = ctx.needs_input_grad
        product = linear if needs_twin(grad) else _product
        return (
            product(grad, weight.t(), None) if wants_x else None,
            grad.t() @ x if wants_weight else None,
            grad.sum(0) if wants_bias else None,
        )


@capturable
def transposed(weight: Tensor) -> Tensor:
    """``weight.t()``, laid out by rows, as is its gradient. Torch copies it far more slowly."""
    if weight.numel() >= _MIN_TRANSPOSED and suits_kernels(weight) and not is_batched(weight):
        return _Transposed.apply(weight)
    return weight.t()


class _Transposed(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Tensor) -> Tensor:
        out = matrix.new_empty(matrix.shape[::-1])
        _transpose(as_array(matrix), out.numpy())
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        return transposed(grad)


@kernel
def _transpose(matrix: np.ndarray, out: np.ndarray) -> None:
    for first in range(0, len(matrix), _TILE):
        rows = matrix[first : first + _TILE]
        for j in range(len(out)):
            for i in range(len(rows)):
                out[j, np.uintp(first + i)] = rows[i, j]
