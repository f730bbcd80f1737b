"""Running numba kernels on torch's own threads.

Numba's ``parallel=True`` starts a second pool of threads, which fights torch's for the cores,
compiles several times slower and aborts in a forked process. Kernels here are serial functions
over a range of rows that release the GIL, and :func:`run_blocks` spreads the ranges.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyagc.ops.torch_internals import on_torch_threads, transforming
from pyagc.utils.jit import compiled

#: Decorates a floating-point kernel. Sums may be reordered, but NaN and infinity keep their rules.
kernel = compiled(error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"})


def suits_kernels(*tensors: Tensor) -> bool:
    """Whether all `tensors` are ordinary ones on the CPU, and all float32 or all float64."""
    if transforming():
        return False
    floats = {tensor.dtype for tensor in tensors} in ({torch.float32}, {torch.float64})
    return floats and all(tensor.is_cpu for tensor in tensors)


def as_array(tensor: Tensor) -> np.ndarray:
    """A contiguous numpy view of a CPU `tensor`, or a copy if it has gaps."""
    return tensor.detach().contiguous().numpy()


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
