"""All that torch does not promise: its private calls, each with a fallback, and its error texts."""

import ctypes
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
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
_OUTPUT_HOOKS = [
    (f"_{kind}_hooks", f"_global_{kind}_hooks") for kind in ("forward", "backward", "backward_pre")
]
_HOOKS = [*_OUTPUT_HOOKS, ("_forward_pre_hooks", "_global_forward_pre_hooks")]
_functorch: Any = getattr(torch._C, "_functorch", None)
_transforms_active = getattr(torch._C, "_are_functorch_transforms_active", None)


def eager(function: Function) -> Function:
    """Keep ``torch.compile`` out of `function`. The public way imports the whole compiler."""
    return cast(Function, getattr(torch, "_disable_dynamo", torch.compiler.disable)(function))


def capturable(function: Function) -> Function:
    """As :func:`eager`, for a function whose plain torch path serves while :func:`capturing`."""
    hidden = eager(function)

    def call(*args: Any, **kwargs: Any) -> Any:
        return (function if capturing() else hidden)(*args, **kwargs)

    with suppress(AttributeError):  # Else the compiler makes `call` a step of its own.
        frames: Any = torch._C._dynamo.eval_frame
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(call.__code__, frames._FrameExecStrategy(skip, skip))
    return cast(Function, wraps(function)(call))


def capturing() -> bool:
    """Whether ``torch.export`` or ``torch.compile(fullgraph=True)`` records one whole graph."""
    if torch.compiler.is_dynamo_compiling():
        return _wants_one_graph()
    return torch.compiler.is_compiling()


def _wants_one_graph() -> bool:
    try:
        return torch._dynamo.symbolic_convert.InstructionTranslator.current_tx().one_graph
    except AttributeError:
        return True


# What torch.compiler.assume_constant_result does, without importing the whole compiler.
_wants_one_graph._dynamo_marked_constant = True  # type: ignore[attr-defined]


def uncompiled(module: nn.Module) -> nn.Module:
    """The module that ``torch.compile`` has wrapped, or else `module`."""
    return getattr(module, "_orig_mod", module)


class _Untransformable(torch.autograd.Function):
    """``torch.func`` refuses a function that has no ``setup_context``."""

    @staticmethod
    def forward(ctx: Any) -> None:
        return None


def transforming() -> bool:
    """Whether ``torch.func``, a tracer or an exporter is at work. They see only torch's code."""
    if capturing() or torch.jit.is_tracing():
        return True
    if _transforms_active is not None:
        return _transforms_active()
    try:
        _Untransformable.apply()
    except RuntimeError:
        return True
    return False


def is_batched(grad: Tensor) -> bool:
    """Whether `grad` stands for many gradients, as in ``jacobian(vectorize=True)``."""
    legacy = getattr(_functorch, "is_legacy_batchedtensor", None)
    return transforming() or (legacy is not None and legacy(grad))


def unwrapped(tensor: Tensor) -> Tensor:
    """What `tensor` stands for under ``torch.func``: under ``vmap``, every member's values."""
    with suppress(AttributeError):
        while _functorch.is_functorch_wrapped_tensor(tensor):
            tensor = _functorch.get_unwrapped(tensor)
    return tensor


def may_overwrite(module: nn.Module) -> bool:
    """Whether what `module` returns may be changed in place: no hook or transform holds it."""
    return _unhooked(module, _OUTPUT_HOOKS)


def is_unwatched(module: nn.Module) -> bool:
    """Whether no hook or wrapper expects `module` or a part of it to be called. Lazy layers do."""
    return all(
        "forward" not in part.__dict__ and _unhooked(part, _HOOKS) for part in module.modules()
    )


def may_bypass(module: nn.Module, kind: type) -> bool:
    """Whether a kernel may do the work of `module`: it is a plain `kind`, which nobody watches."""
    if torch.compiler.is_compiling():  # A kernel would break the graph.
        return False
    return type(module) is kind and is_unwatched(module)


def _unhooked(module: object, hooks: list[tuple[str, str]]) -> bool:
    for own, shared in hooks:
        if getattr(module, own, True) or getattr(nn.modules.module, shared, True):
            return False
    return not transforming()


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
