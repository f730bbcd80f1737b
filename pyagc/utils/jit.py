"""The decorator of every numba function."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock

from pyagc.utils.process_state import make_forks_wait_for

# numba holds this while it compiles a function or loads one from its cache.
make_forks_wait_for(global_compiler_lock)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """``numba.njit(**options)``, releasing the GIL, and cached on disk if any folder allows it."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
            return numba.njit(nogil=True, **options)(function)

    return decorate
