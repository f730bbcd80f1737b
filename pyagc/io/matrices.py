"""Ready-made features: read from a file or an array, and matched to the nodes."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyagc.features.ids import as_integers, first_row_number
from pyagc.features.ready_made import as_vectors
from pyagc.io import text
from pyagc.io.datasets.npz import read_sparse
from pyagc.io.datasets.npz_archive import Npz
from pyagc.io.datasets.verification import reading
from pyagc.io.formats.pyg import as_array
from pyagc.io.limits import file_error
from pyagc.io.options import ReadOptions
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import InputError, Kind, quote
from pyagc.utils.spelling import spell


def _error(where: str | Path, problem: str, remedy: str, kind: Kind = "invalid") -> InputError:
    return file_error(where, None, problem, remedy, kind, option="features")


def _read_file(path: Path) -> Any:
    magic = text.head(path, 6)
    if magic.startswith(b"PK"):
        with Npz(path) as file:
            members = [name.removesuffix(".npy") for name in file.namelist()]
            if len(members) == 1:
                return file[members[0]]
        with reading(path):
            return read_sparse(path)
    try:
        if magic != b"\x93NUMPY":
            raise ValueError("it does not start as one")
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except Exception as error:  # NumPy's parser of the header raises many kinds
        problem = f"it is cut short or is no NumPy array of numbers ({quote(error, 100)})"
        remedy = f"Save the features with numpy.save, or pass a table of them with {spell('nodes')}"
        raise _error(path, problem, remedy, "damaged") from error


def add_features(parsed: Parsed, features: Any) -> None:
    """Make `features`, a path or a matrix, the ready-made features of a graph."""
    where, names = "features", None
    if isinstance(features, str | os.PathLike):
        path = Path(features).expanduser()
        where, features = str(path), _read_file(path)
        parsed.info.files.append(path)
    elif isinstance(features, pd.DataFrame):
        names = [str(name) for name in features.columns]
    try:
        matrix = as_array(features)
        matrix = matrix.astype(np.float64) if names else matrix
    except (TypeError, ValueError) as error:
        problem = "they are not a matrix of numbers"
        raise _error(where, problem, f"Pass a table with {spell('nodes')}") from error
    matrix = matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        problem = f"the features are {matrix.dtype} values in the shape {matrix.shape}"
        raise _error(where, problem, "Pass a matrix of numbers with a row for each node")
    n_rows = matrix.shape[0]
    if parsed.n_listed == 0:
        _number_by_rows(parsed, n_rows, where)
    expected = parsed.n_listed or parsed.n_nodes
    if n_rows != expected:
        problem = f"the features have {n_rows:,} rows for {expected:,} nodes"
        raise _error(where, problem, "Give a row for each node, in the nodes' order")
    if parsed.matrix is not None:
        parsed.info.note("The features that were passed replace those of the source.")
    parsed.matrix, parsed.matrix_names = matrix, names


def _number_by_rows(parsed: Parsed, n_rows: int, where: str) -> None:
    """An edge list gives its nodes no order, so its ids must be the numbers of the rows."""
    numbers, start = as_integers(parsed.ids), first_row_number(parsed.ids, n_rows)
    if numbers is None or start is None:
        raise _error(
            where,
            f"nothing says which node each of the {n_rows:,} rows of features belongs to, since "
            "the ids of the edges are not row numbers",
            f"Pass a table of the ids in the order of the rows with {spell('nodes')}",
        )
    parsed.info.note(f"The first row of the features belongs to node {start}, and so on.")
    parsed.source, parsed.target = numbers[parsed.source] - start, numbers[parsed.target] - start
    parsed.n_nodes, parsed.n_listed = n_rows, None
    parsed.ids = np.arange(start, start + n_rows)


def take_vectors(parsed: Parsed, options: ReadOptions) -> None:
    """Make a column of equally long lists of floats, such as embeddings, the graph's matrix."""
    table = parsed.table
    if table is None or parsed.matrix is not None or options.columns is not None:
        return
    for name, series in table.items():
        wanted = name not in (*options.drop, *options.describe_only)
        if wanted and (vectors := as_vectors(series)) is not None:
            parsed.matrix, parsed.table = vectors, table.drop(columns=name)
            parsed.info.note(f"The vectors in column {quote(name)} are ready-made features.")
            return
