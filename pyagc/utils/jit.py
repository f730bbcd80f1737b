"""The decorator of every numba function."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """``numba.njit(**options)``, releasing the GIL, and cached on disk if any folder allows it."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
            return numba.njit(nogil=True, **options)(function)

    return decorate
