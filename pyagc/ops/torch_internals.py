"""All that torch does not promise: its private calls, each with a fallback, and its error texts."""

import ctypes
import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import torch
from torch import Tensor, nn

from pyagc.utils.threads import in_threads

Function = TypeVar("Function", bound=Callable[..., Any])

_TASK = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_LOST_PEER = re.compile("by peer|Broken pipe|Timed out waiting")
_NO_MEMORY = re.compile(
    "can't allocate memory|cannot allocate memory|not enough memory|out of memory|bad.alloc"
    "|alloc_failed|invalid buffer size",
    re.IGNORECASE,
)
_transforms_active = getattr(torch._C, "_are_functorch_transforms_active", None)


def eager(function: Function) -> Function:
    """Keep ``torch.compile`` out of `function`. The public way imports the whole compiler."""
    return cast(Function, getattr(torch, "_disable_dynamo", torch.compiler.disable)(function))


def uncompiled(module: nn.Module) -> nn.Module:
    """The module that ``torch.compile`` has wrapped, or else `module`."""
    return getattr(module, "_orig_mod", module)


class _Untransformable(torch.autograd.Function):
    """``torch.func`` refuses a function that has no ``setup_context``."""

    @staticmethod
    def forward(ctx: Any) -> None:
        return None


def transforming() -> bool:
    """Whether ``torch.func`` or ``torch.jit.trace`` is at work. They see only torch's own code."""
    if torch.jit.is_tracing():
        return True
    if _transforms_active is not None:
        return _transforms_active()
    try:
        _Untransformable.apply()
    except RuntimeError:
        return True
    return False


def on_torch_threads(work: Callable[[Any], None], threads: int) -> None:
    """Run `work`, which must not raise, once on each of torch's `threads`, or else in a pool."""
    if fork_join := _openmp():
        fork_join(_TASK(work), None, threads, 0)
    else:
        in_threads(work, range(threads), threads)


@cache
def _openmp() -> Any:
    """The entry to the OpenMP team that torch is linked to. GCC's ABI has fixed it since 4.9."""
    try:
        fork_join = ctypes.CDLL(torch._C.__file__).GOMP_parallel
    except (AttributeError, OSError):
        return None
    fork_join.argtypes = [_TASK, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint]
    fork_join.restype = None
    return fork_join


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """:func:`torch.nn.functional.linear` without gradients, by oneDNN where torch offers it."""
    product = getattr(torch.ops.mkldnn, "_linear_pointwise", None)
    if product is None:
        return nn.functional.linear(x, weight, bias)
    return product(x, weight, bias, "none", [], "")


def coo_arrays(matrix: Tensor) -> list[Tensor]:
    """The indices and the values of a COO tensor. The public way sorts them first."""
    if hasattr(matrix, "_indices") and hasattr(matrix, "_values"):
        return [matrix._indices(), matrix._values()]
    matrix = matrix.coalesce()
    return [matrix.indices(), matrix.values()]


def edit_count(tensor: Tensor) -> object:
    """How often `tensor` was edited in place; if torch does not say, a value unlike any other."""
    return getattr(tensor, "_version", object())


def is_out_of_memory(error: Exception) -> bool:
    """Whether `error` is a failed allocation. On the CPU, torch says so only in words."""
    typed = isinstance(error, MemoryError | torch.OutOfMemoryError)
    return typed or _NO_MEMORY.search(str(error)) is not None


def is_lost_peer(error: RuntimeError) -> bool:
    """Whether `error` is a broken connection to another rank. gloo says so only in words."""
    typed = isinstance(error, torch.distributed.DistNetworkError)
    return typed or _LOST_PEER.search(str(error)) is not None
