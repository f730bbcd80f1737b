"""Large arrays that go to disk when memory is short, and the refusal of jobs that cannot fit."""

import ctypes
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import DTypeLike

from pyagc.utils.atomic import NO_ROOM
from pyagc.utils.containers import memory_quotas
from pyagc.utils.errors import InputError
from pyagc.utils.spelling import spell

BLOCK_ROWS = 32_768
_CACHE_LINE, _CACHED = 64, 2**23
_SMALL = 2**20  # An array under this many bytes is not worth a file.
_LARGE = 2**27  # Filling this many takes far longer than returning freed memory first.
_HEADROOM = 2**29  # Kept free for blocks, samples and whatever comes after the large arrays.
# macOS's struct rusage_info_v0, in words of 64 bits, and the place of ri_phys_footprint in it.
_RUSAGE_WORDS, _FOOTPRINT = 12, 9


def blocks(rows: int | range, size: int = BLOCK_ROWS) -> Iterator[slice]:
    """Consecutive slices of at most `size` that cover `rows`."""
    span = range(rows) if isinstance(rows, int) else rows
    for start in range(span.start, span.stop, size):
        yield slice(start, min(start + size, span.stop))


def anonymous_memory(process_id: int | None = None) -> int:
    """The bytes that a process, by default this one, holds and that no file backs."""
    process = psutil.Process(process_id)
    if sys.platform == "darwin":
        usage = (ctypes.c_uint64 * _RUSAGE_WORDS)()
        if ctypes.CDLL(None).proc_pid_rusage(process.pid, 0, usage) == 0:
            return usage[_FOOTPRINT]
    info = process.memory_info()
    if sys.platform == "win32":
        return info.private
    return int(info.rss - getattr(info, "shared", 0))


def peak_memory() -> int:
    """The most bytes that this process has held at once, mapped files included."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    if sys.platform == "linux":  # Here getrusage would count the parent's too.
        lines = Path("/proc/self/status").read_text().splitlines()
        return sum(1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM:"))
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def free_memory(limit: int | None = None) -> int:
    """The bytes that this process may still take, in its machine or container and under `limit`."""
    available = min([psutil.virtual_memory().available, *(quota.free for quota in memory_quotas())])
    return available if limit is None else min(available, limit - anonymous_memory())


def return_freed_memory() -> None:
    """Hand back what GNU's C library has kept of freed memory. No large array can reuse it."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def allocate(
    shape: Sequence[int], dtype: DTypeLike = np.float32, limit: int | None = None
) -> np.ndarray:
    """An array of zeros: in memory if there is room under `limit`, else on a temporary file.

    The file has no name and disappears with the array, or with the process.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size >= _LARGE:
        return_freed_memory()
    if size < _SMALL or size + _HEADROOM + (limit or 0) // 4 <= free_memory(limit):
        if size < _CACHED:
            return np.full(shape, 0, dtype)  # Touches the pages, so that the next call counts them.
        # Beyond the cache, rows that start on one of its lines are gathered in half the time.
        block = np.full(size + _CACHE_LINE, 0, np.uint8)
        start = -block.ctypes.data % _CACHE_LINE
        return block[start : start + size].view(dtype).reshape(shape)
    _check_disk(size, "This job")
    with tempfile.TemporaryFile() as file:
        reserve(file.fileno(), size, tempfile.gettempdir())
        return np.asarray(np.memmap(file, dtype, "w+", shape=tuple(shape)))


def reserve(descriptor: int, size: int, place: str | os.PathLike[str]) -> None:
    """Take the disk space of a file at `place` now: once mapped, a full disk kills the process."""
    if hasattr(os, "posix_fallocate"):
        try:
            os.posix_fallocate(descriptor, 0, size)
        except OSError as error:
            if error.errno in NO_ROOM:  # Any other says that the file system cannot reserve.
                raise OSError(error.errno, error.strerror, os.fspath(place)) from error


def check_fits(
    job: str, resident: int, spillable: int = 0, limit: int | None = None, remedy: str = ""
) -> None:
    """Refuse a job that cannot fit, before it starts.

    Args:
        job: What is about to run, as the subject of a sentence.
        resident: The further bytes that it must hold in memory.
        spillable: The bytes that it takes from :func:`allocate`.
        limit: The user's limit on anonymous memory.
        remedy: What else the user could change, as a sentence.

    Raises:
        InputError: With the estimate and what to change.
    """
    free = free_memory(limit)
    if resident > free:
        held = anonymous_memory()
        if limit is not None and held + resident > limit:
            bound = f"the memory limit is {_size(limit)}. Raise {spell('memory_limit')}"
        else:
            bound = (
                f"this machine or container has room for {_size(held + free)}. "
                "Free some memory or use a larger machine"
            )
        message = f"{job} needs about {_size(held + resident)} of memory, but {bound}. {remedy}"
        raise InputError(message.strip(), kind="limit", option="memory_limit")
    _check_disk(resident + spillable - free, job)


def check_loadable(n_bytes: int, what: str) -> None:
    """Refuse a declared size before anything is allocated for it."""
    total = min([psutil.virtual_memory().total, *(quota.total for quota in memory_quotas())])
    if n_bytes > total:
        raise InputError(
            f"{what} would take {n_bytes / 2**30:,.1f} GiB, and this machine or container has "
            f"{total / 2**30:,.1f} GiB. If the size is right, run `pyagc convert` on the source "
            "and use the store; if not, the file is damaged.",
            kind="limit",
        )


def _check_disk(size: int, job: str) -> None:
    folder = tempfile.gettempdir()
    free = shutil.disk_usage(folder).free
    if size > free:
        raise InputError(
            f"{job} needs about {_size(size)} of temporary files, but {folder} has {_size(free)} "
            f"free. Set TMPDIR to a larger disk, or raise {spell('memory_limit')}.",
            kind="limit",
            option="memory_limit",
        )


def _size(count: int) -> str:
    return f"{count / 2**30:.1f} GiB" if count >= 2**30 else f"{count / 2**20:.4g} MiB"
