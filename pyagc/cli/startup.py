"""What a command sets in its process, and importing the heavy libraries."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module

# Huge pages spare torch's large tensors most of their page faults; torch reads this once.
_HUGE_PAGES = "THP_MEM_ALLOC_ENABLE"


@contextmanager
def command_process(exits_after: bool) -> Iterator[None]:
    """Set the process up for a command, and put it back for a program that goes on."""
    with ExitStack() as undo:
        if _HUGE_PAGES not in os.environ:
            os.environ[_HUGE_PAGES] = "1"
            undo.callback(os.environ.pop, _HUGE_PAGES, None)
        if threading.current_thread() is threading.main_thread():
            # Leaving by an exception lets half-written folders be removed.
            previous = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
            undo.callback(signal.signal, signal.SIGTERM, previous or signal.SIG_DFL)
        if not exits_after and not gc.get_freeze_count():
            undo.callback(gc.unfreeze)
        yield


def import_estimator() -> None:
    """Import torch with the garbage collector off, which saves over a quarter of the time.

    They make very many objects that live as long as the process, and that it would scan again
    and again.
    """
    if "pyagc.estimator" in sys.modules or not gc.isenabled():
        return
    gc.disable()
    try:
        import_module("pyagc.estimator")
        gc.freeze()
    finally:
        gc.enable()
