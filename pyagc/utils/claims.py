"""Marks on paths that are in use, which the system lifts when their process ends in any way."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal

Claim = Literal["ours", "taken", "unknown"]


@contextmanager
def claim(path: Path) -> Iterator[Claim]:
    """Claim `path` for the block, without waiting, by a lock on a hidden file beside it.

    Yields:
        ``taken`` if a live process has claimed it, ``unknown`` if no lock can be had there.
    """
    mark = path.with_name(f".{path.name.lstrip('.')}.lock")
    outcome: Claim = "unknown"
    try:
        with ExitStack() as stack:
            with suppress(OSError):
                file = stack.enter_context(open(mark, "ab"))
                outcome = "ours" if _lock(file.fileno()) else "taken"
            yield outcome
    finally:
        if outcome != "taken":
            with suppress(OSError):
                os.unlink(mark)


def _lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
