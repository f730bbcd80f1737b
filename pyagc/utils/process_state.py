"""Borrowing what belongs to the whole process, safely among threads and across a fork."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

# Extension modules, each linked to the OpenMP runtime of its library.
_OPENMP_USERS = ("torch._C", "sklearn.utils._openmp_helpers")
_SOFT_PAUSE = 1


def _at_fork(**hooks: Callable[[], object]) -> None:
    if sys.platform != "win32":
        os.register_at_fork(**hooks)


def make_forks_wait_for(lock: Any) -> None:
    """For a re-entrant `lock` around work that a child could not finish, such as an import."""
    _at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


class Lock:
    """A re-entrant lock that a forked child finds free, whichever thread held it in the parent."""

    def __init__(self) -> None:
        self._renew()
        _at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self._lock = threading.RLock()

    def __call__(self) -> AbstractContextManager[object]:
        """The lock, for a ``with`` statement."""
        return self._lock


class SharedChange:
    """A change to the process that the first thread to need it makes, and the last undoes.

    Threads that each saved and restored a setting would restore each other's change.

    Args:
        change: Gives a context manager that makes the change and undoes it.
    """

    def __init__(self, change: Callable[[], AbstractContextManager[object]]) -> None:
        self._change, self._undo, self._lock = change, ExitStack(), Lock()
        self._users: list[int] = []
        _at_fork(after_in_child=self._forget_other_threads)

    @contextmanager
    def __call__(self) -> Iterator[None]:
        """The change holds inside the block."""
        with self._lock():
            if not self._users:
                self._undo.enter_context(self._change())
            self._users.append(threading.get_ident())
        try:
            yield
        finally:
            with self._lock():
                self._users.remove(threading.get_ident())
                self._undo_if_unused()

    def _undo_if_unused(self) -> None:
        if not self._users:
            self._undo.close()

    def _forget_other_threads(self) -> None:
        self._users = [user for user in self._users if user == threading.get_ident()]
        self._undo_if_unused()


#: For calls of scikit-learn. It checks its input under ``warnings.catch_warnings``, and two threads
#: that do so at once can leave the filters changed for good.
warning_filter_lock = Lock()

_thread_pools = cache(ThreadpoolController)


def _limited_to_one(kind: str) -> AbstractContextManager[object]:
    """A limit restores every pool that its controller knows, so this one knows only its `kind`."""
    return _thread_pools().select(user_api=kind).limit(limits=1)


#: Keeps BLAS from starting threads within ours.
one_blas_thread = SharedChange(lambda: _limited_to_one("blas"))


@contextmanager
def one_thread() -> Iterator[None]:
    """For small work. On busy cores, the pools' threads spin longer than the work takes."""
    # OpenMP's limit belongs to the calling thread, and BLAS's to the process.
    with one_blas_thread(), _limited_to_one("openmp"):
        yield


@cache
def _gnu_openmp(extension: str) -> Any:
    """The library `extension` if it runs on GNU's OpenMP. LLVM's and Intel's survive a fork."""
    library = ctypes.CDLL(extension)
    is_gnu = hasattr(library, "GOMP_parallel") and not hasattr(library, "kmp_set_blocktime")
    return library if is_gnu else None


def _openmp_runtimes() -> dict[str, Any]:
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in _OPENMP_USERS}
    return {name: _gnu_openmp(file) for name, file in files.items() if file and _gnu_openmp(file)}


def _dismiss_openmp_threads() -> None:
    """A child would wait for ever for its parent's threads. Without them, each starts new ones."""
    for runtime in _openmp_runtimes().values():
        if hasattr(runtime, "omp_pause_resource_all"):
            runtime.omp_pause_resource_all(_SOFT_PAUSE)


def _avoid_lost_openmp_threads() -> None:
    """Before GCC 9 threads cannot be dismissed, and a child is safe only on one thread."""
    for name, runtime in _openmp_runtimes().items():
        if not hasattr(runtime, "omp_pause_resource_all"):
            runtime.omp_set_num_threads(1)
            if name == "torch._C":
                sys.modules["torch"].set_num_threads(1)


_at_fork(before=_dismiss_openmp_threads, after_in_child=_avoid_lost_openmp_threads)
