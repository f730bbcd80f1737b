"""Running numba kernels on torch's own threads.

Numba's ``parallel=True`` starts a second pool of threads, which fights torch's for the cores,
compiles several times slower and aborts in a forked process. Kernels here are serial functions
over a range of rows that release the GIL, and :func:`run_blocks` spreads the ranges.
"""

import math
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np
import torch
from numba import config
from torch import Tensor

from pyagc.ops.torch_internals import is_batched, on_torch_threads, transforming
from pyagc.utils.jit import compiled

#: Decorates a floating-point kernel. Sums may be reordered, but NaN and infinity keep their rules.
kernel = compiled(error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"})
#: The rows of which a block of :func:`run_spans` has a multiple.
GRAIN = 256
_MOST_GRAINS = 32
_FLOATS = (torch.float32, torch.float64)


def suits_kernels(*tensors: Tensor) -> bool:
    """Whether all `tensors` are ordinary ones on the CPU, and all float32 or all float64."""
    return _all_of_one_type(tensors, _FLOATS)


def suits_row_kernels(*tensors: Tensor) -> bool:
    """As :func:`suits_kernels`, for kernels that also take tensors that are all bfloat16."""
    return _all_of_one_type(tensors, (*_FLOATS, torch.bfloat16))


def _all_of_one_type(tensors: Sequence[Tensor], dtypes: Sequence[torch.dtype]) -> bool:
    dtype = tensors[0].dtype
    if config.DISABLE_JIT or transforming() or dtype not in dtypes:
        return False
    return all(tensor.is_cpu and tensor.dtype == dtype for tensor in tensors)


def as_array(tensor: Tensor) -> np.ndarray:
    """A contiguous numpy view of a CPU `tensor`, or a copy if it has gaps; bfloat16 as its bits."""
    tensor = tensor.detach().contiguous()
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


def needs_twin(grad: Tensor) -> bool:
    """Whether no kernel can take `grad` back: it is a batch, or is to be differentiated in turn."""
    return torch.is_grad_enabled() or is_batched(grad)


def twin_gradients(
    ctx: Any, twin: Callable[..., Tensor], inputs: Sequence[Tensor | None], grad: Tensor
) -> tuple[Tensor | None, ...]:
    """The backward pass of a function whose first arguments are `inputs`, by its torch `twin`."""
    again = torch.is_grad_enabled()
    with torch.enable_grad():
        # Views, since one input may have been computed from another.
        inputs = [None if part is None else part.view_as(part) for part in inputs]
        out = twin(*inputs)
    learned: Any = list(compress(inputs, ctx.needs_input_grad))
    grads = iter(torch.autograd.grad(out, learned, grad, create_graph=again))
    return tuple(next(grads) if needed else None for needed in ctx.needs_input_grad)


def run_spans(function: Callable[..., None], count: int, *args: Any, grain: int = GRAIN) -> None:
    """As :func:`run_blocks`, in few blocks of whole `grain`s, for rows that all cost the same.

    Between two blocks a thread needs the GIL, and the wait can outlast a short block.
    """
    grains = math.ceil(count / grain / torch.get_num_threads())
    run_blocks(function, count, *args, block=grain * min(max(grains, 1), _MOST_GRAINS))


def grain_sums(like: Tensor, count: int) -> Tensor:
    """Zeros like `like` for each `GRAIN` of `count` rows: sums that no number of threads alters."""
    return like.new_zeros(count // GRAIN + 1, *like.shape)


def run_blocks(function: Callable[..., None], count: int, *args: Any, block: int = 512) -> None:
    """Call ``function(start, stop, *args)`` on each `block` of ``range(count)``, in parallel.

    The blocks do not depend on the number of threads, so neither does a sum that is gathered by
    block. ``torch.get_num_threads()`` threads take part.

    Args:
        function: A kernel compiled with ``nogil=True``.
        count: The number of rows.
        *args: Passed on. Tensors are passed as contiguous numpy arrays.
        block: Rows for each call; enough for some tens of microseconds of work.
    """
    arrays = [as_array(arg) if isinstance(arg, Tensor) else arg for arg in args]
    starts = range(0, count, block)
    pending = iter(starts)
    errors: list[BaseException] = []

    def work(_: object = None) -> None:
        try:
            for start in pending:
                function(start, min(start + block, count), *arrays)
                if errors:
                    return
        except BaseException as error:  # ctypes would print and drop it
            errors.append(error)

    threads = torch.get_num_threads()
    if threads == 1 or len(starts) < 2:
        work()
    else:
        on_torch_threads(work, threads)
    if errors:
        raise errors[0]
