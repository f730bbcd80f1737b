"""Tall dense products through oneDNN, which beats torch's default on some x86 processors."""

from typing import Any

import torch
from torch import Tensor

from pyagc.ops.kernels import suits_kernels
from pyagc.ops.pages import by_rows
from pyagc.ops.torch_internals import is_batched, onednn_linear

# oneDNN takes about a millisecond to prepare each new shape, so small products are not worth it.
_MIN_MULTIPLICATIONS = 2**25
_MIN_WIDTH = 32
_X86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """:func:`torch.nn.functional.linear`, by the quicker library."""
    if not torch.compiler.is_compiling() and _suits_onednn(x, weight):
        return _Linear.apply(x, weight, bias)
    return torch.nn.functional.linear(x, weight, bias)


def _suits_onednn(x: Tensor, weight: Tensor) -> bool:
    return (
        type(x) is Tensor
        and x.dtype == torch.float32
        and suits_kernels(x, weight)
        and x.dim() == 2
        and len(x) * weight.numel() >= _MIN_MULTIPLICATIONS
        and min(weight.shape) >= _MIN_WIDTH
        and x.size(1) == weight.size(1)
        and bool(torch.backends.mkldnn.enabled)
        and not torch.is_autocast_enabled("cpu")
        and _X86
    )


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        bias = None if bias is None else bias.contiguous()  # oneDNN would ignore its stride
        matrix = weight.contiguous()
        return by_rows(lambda rows: onednn_linear(x[rows], matrix, bias), x, (len(x), len(weight)))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        wants_x, wants_weight, wants_bias = ctx.needs_input_grad
        product: Any = torch.nn.functional.linear if is_batched(grad) else _Linear.apply
        return (
            product(grad, weight.t(), None) if wants_x else None,
            grad.t() @ x if wants_weight else None,
            grad.sum(0) if wants_bias else None,
        )
