"""Memory for large results that costs few page faults.

Touching fresh memory page by page can take longer than computing what goes into it, and the C
library hands large blocks back to the system as soon as they are free. So large results lie on
numpy's memory, which asks for huge pages, and a training model has it kept for the next result.
"""

import itertools
import math
import weakref
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import torch
from torch import Tensor

from pyagc.ops.machine import LINE_BYTES
from pyagc.ops.torch_internals import eager
from pyagc.utils.memory import blocks

# From this many bytes on, the C library of Linux never uses a block twice.
_LARGE = 2**25
_WORTH_KEEPING = 2**20
_BLOCK = 2**21
# Buffers start at different lines of a page, or a kernel's operands would evict one another.
_PAGE, _STAGGER = 4096, 11 * LINE_BYTES
_offsets = itertools.count(step=_STAGGER)
# Sizes are rounded up to this many binary digits, so that batches of similar size share buffers.
_SIZE_DIGITS = 4


class _Shelf:
    """Idle buffers, by their size. Threads may share it: each pop and append is atomic."""

    def __init__(self) -> None:
        self.idle: dict[int, list[np.ndarray]] = {}

    def take(self, size: int) -> np.ndarray:
        """The latest idle buffer of `size` bytes, or else a new one in place of some others."""
        with suppress(IndexError):
            return self.idle.setdefault(size, []).pop()
        dropped = 0
        for buffers in list(self.idle.values()):
            with suppress(IndexError):
                while dropped < size:
                    dropped += len(buffers.pop())
        memory = np.empty(size + _PAGE, np.uint8)
        start = (next(_offsets) - memory.ctypes.data) % _PAGE
        return memory[start : start + size]


# All keepers share one shelf, which goes with the last of them.
_keepers: weakref.WeakKeyDictionary[object, _Shelf] = weakref.WeakKeyDictionary()
_shelf: Callable[[], _Shelf | None] = weakref.ref(_Shelf())


@eager
def keep_pages(keeper: object) -> None:
    """Keep the memory of dead results for new ones, while `keeper` lives and does not let go."""
    global _shelf
    _keepers[keeper] = shelf = _shelf() or _Shelf()
    _shelf = weakref.ref(shelf)


@eager
def release_pages(keeper: object) -> None:
    """End :func:`keep_pages` for `keeper`."""
    _keepers.pop(keeper, None)


def _put_back(buffer: np.ndarray) -> None:
    if shelf := _shelf():
        shelf.idle.setdefault(len(buffer), []).append(buffer)


def worth_keeping(like: Tensor, shape: tuple[int, ...]) -> bool:
    """Whether a result of `shape` gets kept memory at times when there is a keeper."""
    return like.is_cpu and math.prod(shape) * like.element_size() >= _WORTH_KEEPING


def gets_own_pages(like: Tensor, shape: tuple[int, ...]) -> bool:
    """Whether :func:`empty` now gives a result of `shape` cheaper memory than torch would.

    What is saved for a backward pass must not depend on this: activation checkpointing repeats a
    forward pass later, when the answer may be another.
    """
    is_large = math.prod(shape) * like.element_size() >= _LARGE
    return worth_keeping(like, shape) and (is_large or _shelf() is not None)


def empty(like: Tensor, shape: tuple[int, ...]) -> Tensor:
    """``like.new_empty(shape)``, for a floating-point type."""
    if not gets_own_pages(like, shape):
        return like.new_empty(shape)
    size = math.prod(shape) * like.element_size()
    step = 2 ** max(0, size.bit_length() - _SIZE_DIGITS)
    buffer = (_shelf() or _Shelf()).take(math.ceil(size / step) * step)
    array = np.ndarray(shape, f"f{like.element_size()}", buffer)
    weakref.finalize(array, _put_back, buffer).atexit = False  # Torch's storage holds `array`.
    out = torch.from_numpy(array)
    return out if out.dtype == like.dtype else out.view(like.dtype).detach()


def by_rows(compute: Callable[[slice], Tensor], like: Tensor, shape: tuple[int, ...]) -> Tensor:
    """The tensor whose rows `compute` gives: all at once, or in blocks if it is large."""
    if math.prod(shape) * like.element_size() < _LARGE:
        return compute(slice(0, shape[0]))
    out = empty(like, shape)
    for rows in blocks(len(out), max(1, len(out) * _BLOCK // out.nbytes)):
        out[rows] = compute(rows)
    return out
