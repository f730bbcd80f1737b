"""Digests of arrays and text. Saved files hold their values, so none may ever change."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from pyagc.utils.memory import blocks

_CELLS_PER_BLOCK = 2**20


def digest(parts: Iterable[np.ndarray | str | None], fast: bool = False) -> str:
    """The SHA-256 of the bytes of `parts`, one after another. None adds nothing.

    With `fast` it is XXH3, which serves for noticing an edit within one process.
    """
    state = xxhash.xxh3_128() if fast else hashlib.sha256()
    for part in parts:
        if isinstance(part, str):
            state.update(part.encode())
        elif part is not None:
            state.update(np.ascontiguousarray(part).data)
    return state.hexdigest()


def json_digest(content: Any) -> str:
    """The digest of JSON values, whatever the order of their keys. Objects count by ``repr``."""
    return digest([json.dumps(content, sort_keys=True, default=repr)])


def file_digest(path: Path) -> str:
    """The SHA-256 of a file."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def row_digests(x: np.ndarray) -> np.ndarray:
    """A uint64 for each row of a float32 matrix, by which a row is known again in a subset."""
    n_rows, width = x.shape
    odd_factors = np.random.default_rng(0).integers(0, 2**63, width, np.uint64) * np.uint64(2) + 1
    parts = blocks(n_rows, max(1, _CELLS_PER_BLOCK // width))
    sums = [x[rows].view(np.uint32).astype(np.uint64) @ odd_factors for rows in parts]
    return np.concatenate(sums)
