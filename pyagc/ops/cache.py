"""Results kept for as long as the graph they came from lives and stays the same."""

import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from pyagc.ops.torch_internals import edit_count, transforming
from pyagc.utils.digest import digest

Result = TypeVar("Result")

_kept: dict[int, dict[Hashable, tuple[Hashable, Any]]] = {}


def fingerprint(arrays: Iterable[Tensor | np.ndarray | None]) -> Hashable:
    """A value that changes whenever one of `arrays` does.

    Host memory is hashed, which also catches edits through numpy or ``.data``. On other devices
    a tensor is known by its identity and torch's count of its in-place edits.
    """
    return tuple(None if array is None else _mark(array) for array in arrays)


def _mark(array: Tensor | np.ndarray) -> Hashable:
    if isinstance(array, np.ndarray):
        return array.shape, array.dtype, digest([array], fast=True)
    if array.is_cpu:
        return _mark((array.float() if array.dtype == torch.bfloat16 else array).numpy(force=True))
    if array.is_inference():
        return object()
    # The weak reference tells this memory from a later tensor's at the same address.
    storage = weakref.ref(array.untyped_storage())
    return storage, array.data_ptr(), array.shape, array.stride(), array.dtype, edit_count(array)


def read_once(
    owner: object, key: Hashable, tensors: Sequence[Tensor], read: Callable[[], Result]
) -> Result:
    """What `read` finds in `tensors`. Off the CPU, where it would wait, it is kept as they stay."""
    if transforming() or tensors[0].is_cpu:
        return read()
    return remember(owner, key, fingerprint(tensors), read)


def remember(owner: object, key: Hashable, state: Hashable, build: Callable[[], Result]) -> Result:
    """The result of `build`, made again only when `state` differs from the last call's.

    It is filed under `key` until `owner` is collected, so it must not refer to `owner`.
    """
    if id(owner) not in _kept:
        weakref.finalize(owner, _kept.pop, id(owner), None)
    results = _kept.setdefault(id(owner), {})
    entry = results.get(key)
    if entry is None or entry[0] != state:
        with torch.inference_mode(False), torch.no_grad():  # it may serve training later
            entry = results[key] = state, build()
    return entry[1]
