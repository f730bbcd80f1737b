"""What every benchmark reader checks before it trusts a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from pyagc.graph.labels import positions
from pyagc.io.limits import check_declared
from pyagc.io.parsed import Parsed
from pyagc.utils.arrays import checked_csr
from pyagc.utils.errors import InputError
from pyagc.utils.memory import check_loadable


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a missing or damaged `path` makes a parser raise into an InputError."""
    if not path.exists():
        raise InputError(
            f"{path} is missing. Copy or download the dataset again.", kind="not_found"
        )
    try:
        yield
    except (InputError, Warning):
        raise
    except Exception as error:  # Each parser and each decompressor has its own kinds.
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"Could not read {path}: {error.strerror}.") from error
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
        raise damaged(path, cause or type(error).__name__) from error


def damaged(path: Path, cause: str) -> InputError:
    """The error for a file that is not what its layout promises."""
    message = f"{path} is damaged: {cause.rstrip('.')}. Copy or download it again."
    return InputError(message, kind="damaged")


def csr(data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, shape: object) -> sp.csr_array:
    """A float32 CSR matrix whose parts are known to agree."""
    rows, columns = map(int, np.asarray(shape))
    parts = (np.asarray(data, np.float32), indices, indptr)
    return checked_csr(sp.csr_array(parts, (rows, columns)))


def set_labels(parsed: Parsed, values: np.ndarray) -> None:
    """Give each node a class from a column or from one-hot rows, or warn that there is none."""
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim == 2:
        if np.isin(values, (0, 1)).all() and values.sum(axis=1).max(initial=0) <= 1:
            parsed.labels = np.where(values.any(axis=1), values.argmax(axis=1), -1)
        else:
            problem = f"Each node has {values.shape[1]} labels and no single class"
            parsed.info.note(f"{problem}, so none is scored.", warning=True)
    elif values.dtype.kind == "f" and (values[np.isfinite(values)] % 1).any():
        parsed.info.note(
            "The target is a quantity and no class, so it is not scored.", warning=True
        )
    else:
        parsed.labels = values


def checked(parsed: Parsed) -> Parsed:
    """`parsed`, once its parts agree on the nodes. Weights that are all 1 are dropped."""
    n = parsed.n_nodes
    if n < 1:
        raise ValueError("it has no nodes")
    largest = max(parsed.info.files, key=os.path.getsize)
    check_declared(largest, None, n, "nodes")
    parsed.source = positions(parsed.source, n, "an edge")
    parsed.target = positions(parsed.target, n, "an edge")
    parsed.splits = {
        name: positions(nodes, n, f"the {name} split").astype(np.int64)
        for name, nodes in parsed.splits.items()
    }
    for name, part, ndim in ("features", parsed.matrix, 2), ("labels", parsed.labels, 1):
        if part is not None and (part.ndim != ndim or part.shape[0] != n):
            raise ValueError(f"the {name} have shape {part.shape} for {n} nodes")
    if parsed.matrix is not None:
        check_loadable(8 * parsed.matrix.shape[1], f"A row of features of {parsed.info.files[0]}")
        check_declared(largest, None, parsed.matrix.shape[1], "features")
    if parsed.weights is not None and (parsed.weights == 1).all():
        parsed.weights = None
    return parsed
