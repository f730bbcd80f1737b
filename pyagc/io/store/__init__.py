"""A graph on disk, merged and ready, that is mapped into memory and not loaded."""

from importlib import import_module
from typing import Any

from pyagc.io.store.contents import open_store
from pyagc.io.store.manifest import is_store

__all__ = ["convert", "is_store", "open_store", "spilled"]


def __getattr__(name: str) -> Any:
    # These two read any source, so they live above the readers; this is their released path.
    if name in ("convert", "spilled"):
        return getattr(import_module("pyagc.io.convert"), name)
    raise AttributeError(f"module 'pyagc.io.store' has no attribute {name!r}")
