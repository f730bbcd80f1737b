"""Small operations on the rows of arrays."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.sparse as sp

_SHORTEST = 1e-12


def sample_rows(n: int, size: int, seed: int = 0) -> np.ndarray:
    """At most `size` distinct positions out of `n`, in ascending order."""
    if n <= size:
        return np.arange(n)
    return np.sort(np.random.default_rng(seed).choice(n, size, replace=False))


def unit_rows(x: Any) -> Any:
    """A dense or CSR `x` with rows of length 1; rows of zeros stay so."""
    if sp.issparse(x):
        lengths = np.sqrt(np.asarray(x.multiply(x).sum(axis=1)).ravel())
        return sp.diags_array((1 / np.where(lengths > 0, lengths, 1)).astype(x.dtype)) @ x
    lengths = np.sqrt(np.einsum("ij,ij->i", x, x))[:, None]
    return x / np.maximum(lengths, _SHORTEST)


def read_only(*arrays: np.ndarray) -> tuple[np.ndarray, ...]:
    """Contiguous read-only views, so that a kernel is compiled once, for memory maps too."""
    views = tuple(np.ascontiguousarray(array).view() for array in arrays)
    for view in views:
        view.flags.writeable = False
    return views


def save_array(path: Path, array: Any, append: bool = False) -> None:
    """``numpy.save``, but a failure tells the file and the cause."""
    try:
        with open(path, "ab" if append else "wb") as file:
            # Given a real file, NumPy writes past Python, and reports only a count of items.
            np.save(SimpleNamespace(write=file.write), array, allow_pickle=False)
    except OSError as error:
        error.filename = str(path)
        raise


def checked_csr(matrix: Any) -> sp.csr_array:
    """A sparse matrix as CSR. Parts that disagree, which can crash SciPy, are a ValueError."""
    if hasattr(matrix, "indptr"):
        matrix.check_format(full_check=True)
        if (np.diff(matrix.indptr) < 0).any():
            raise ValueError("its index pointer decreases")
    return sp.csr_array(matrix)
