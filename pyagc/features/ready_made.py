"""Features that are numbers already: a matrix, or a column of vectors."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from pyagc.features import values
from pyagc.graph import Matrix
from pyagc.utils.errors import InputError, quote
from pyagc.utils.memory import blocks
from pyagc.utils.spelling import spell

_BLOCK_CELLS = 2**22


def as_vectors(series: pd.Series) -> np.ndarray | None:
    """A column of equally long lists of floats as a matrix, with their mean in each gap."""
    lists = values.as_arrow(series)
    if not (values.is_list(lists) and pa.types.is_floating(lists.type.value_type)):
        return None
    if len(pc.list_value_length(lists).drop_null().unique()) != 1:
        return None
    known = values.flags(lists.is_valid())
    vectors = values.to_numbers(pc.list_flatten(lists)).reshape(known.sum(), -1)
    matrix = np.tile(vectors.mean(axis=0), (len(known), 1))
    matrix[known] = vectors
    return matrix


def checked_matrix(matrix: Any, names: list[str] | None, n_nodes: int) -> Matrix | None:
    """The matrix as finite float32, with a row for every node. `names` are its columns'."""
    if matrix is None or matrix.shape[1] == 0:
        return None
    n_rows, width = matrix.shape
    with np.errstate(over="ignore"):
        if sp.issparse(matrix):
            matrix = sp.csr_array(matrix, dtype=np.float32, copy=True)
            matrix.sum_duplicates()
            bad = np.bincount(matrix.indices[~np.isfinite(matrix.data)], minlength=width)
        else:
            matrix = matrix.astype(np.float32, order="C", copy=False)
            bad = np.zeros(width, np.int64)
            for rows in blocks(n_rows, max(1, _BLOCK_CELLS // width)):
                if not (finite := np.isfinite(matrix[rows])).all():
                    bad += (~finite).sum(axis=0)
    if bad.any():
        at = int(np.flatnonzero(bad)[0])
        name = quote(names[at]) if names else at
        raise InputError(
            f"Feature column {name} holds {bad[at]:,} values that are NaN, infinite or too large "
            f"for float32 ({np.count_nonzero(bad):,} of {width:,} columns hold some). Replace "
            f"them, or pass them as a node table ({spell('nodes')}), whose gaps are filled.",
            option="features",
        )
    if (extra := n_nodes - n_rows) > 0:
        if sp.issparse(matrix):
            return sp.vstack([matrix, sp.csr_array((extra, width), dtype=np.float32)], "csr")
        return np.vstack([matrix, np.tile(matrix.mean(axis=0), (extra, 1))])
    return matrix
