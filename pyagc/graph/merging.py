"""Edges to sorted rows without repeats, for a whole graph or for a range of its rows."""

from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from pyagc.utils.errors import InputError
from pyagc.utils.threads import in_threads

_MANY_EDGES = 2**20


class Entries(NamedTuple):
    """Directed edges, as the entries of a matrix."""

    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray | None


Rows = tuple[np.ndarray, np.ndarray, np.ndarray | None]


def index_type(n_nodes: int) -> type[np.signedinteger]:
    """The narrowest integer type in which graphs number `n_nodes` nodes."""
    return np.int32 if n_nodes < 2**31 else np.int64


def _add_up(side: Entries, rows: range, n_nodes: int) -> sp.csr_array:
    """The matrix of one direction: boolean, or float32 with repeats added in double precision."""
    narrow, limits = index_type(n_nodes), np.finfo(np.float32)
    local = side.rows - rows.start if rows.start else side.rows
    where = local.astype(narrow, copy=False), side.columns.astype(narrow, copy=False)
    if side.weights is None:
        return sp.csr_array((side.rows != side.columns, where), (len(rows), n_nodes))
    values = side.weights.astype(float)
    values[side.rows == side.columns] = 0
    matrix = sp.csr_array((values, where), (len(rows), n_nodes))
    low, high = values.min(initial=0), matrix.data.max(initial=0)
    if not 0 <= low <= high <= limits.max:
        raise InputError(
            f"Edge weights must lie between 0 and {limits.max:.1e}, but one is "
            f"{low if low < 0 else high:g}. Rescale them, or leave them out.",
            option="weight_column",
        )
    np.maximum(matrix.data, limits.tiny, out=matrix.data, where=matrix.data > 0)
    matrix.data = matrix.data.astype(np.float32)
    return matrix


def _is_worth_two_threads(edges: Entries) -> bool:
    """Whether to build both directions at once.

    That adds up to 14 bytes an edge to the peak, and would add far more with weights.
    """
    if edges.weights is not None or len(edges.rows) < _MANY_EDGES:
        return False
    import pyarrow  # Its number of threads is the one that reading files follows.

    return pyarrow.cpu_count() > 1


def merge_rows(forward: Entries, backward: Entries | None, rows: range, n_nodes: int) -> Rows:
    """The CSR arrays of some rows of the undirected graph.

    Args:
        forward: Every edge that starts in `rows`.
        backward: Every edge that ends in `rows`, turned round; None if `rows` are all rows.
        rows: Which rows these are.
        n_nodes: The number of nodes of the whole graph.
    """
    add_up = partial(_add_up, rows=rows, n_nodes=n_nodes)
    if backward is None and _is_worth_two_threads(forward):
        sides = forward, Entries(forward.columns, forward.rows, None)
        matrix, turned = in_threads(add_up, sides, len(sides))
    else:
        matrix = add_up(forward)
        turned = add_up(backward) if backward else matrix.T
    matrix = matrix.maximum(turned)
    indices = matrix.indices.astype(index_type(n_nodes), copy=False)
    return matrix.indptr.astype(np.int64), indices, None if forward.weights is None else matrix.data


def count_dropped(source: np.ndarray, target: np.ndarray, weights: np.ndarray | None) -> list[int]:
    """How many edges are self loops, and how many of the others weigh nothing."""
    loops = source == target
    zeros = 0 if weights is None else np.count_nonzero((weights == 0) & ~loops)
    return [int(np.count_nonzero(loops)), int(zeros)]


def merge_counts(n_rows: int, n_edges: int, loops: int, zeros: int) -> dict[str, int]:
    """What became of `n_rows` listed edges, of which `n_edges` are left."""
    return {"self_loops": loops, "repeats": n_rows - loops - zeros - n_edges, "zero_weights": zeros}
