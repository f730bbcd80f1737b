"""Edges to sorted rows without repeats, for a whole graph or for a range of its rows.

Unweighted edges become 64-bit keys for NumPy's vectorised sort. That is as fast as a compiled
counting sort, runs on all cores, and has nothing to compile.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from pyagc.utils.errors import InputError
from pyagc.utils.memory import blocks

_BLOCK = 2**17
_SHIFT = np.uint64(32)


class Entries(NamedTuple):
    """Directed edges, as the entries of a matrix."""

    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray | None


Rows = tuple[np.ndarray, np.ndarray, np.ndarray | None]


def index_type(n_nodes: int) -> type[np.signedinteger]:
    """The narrowest integer type in which graphs number `n_nodes` nodes."""
    return np.int32 if n_nodes < 2**31 else np.int64


def _threads() -> int:
    """Torch's number of threads if it is loaded, and otherwise what it would be."""
    if hasattr(sys.modules.get("torch"), "get_num_threads"):
        return sys.modules["torch"].get_num_threads()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(asked)) if asked.isdecimal() else os.cpu_count() or 1


def _sort_keys(sides: tuple[Entries, Entries], keys: np.ndarray) -> None:
    """Fill `keys` with the entries of both sides, in order of row and then column."""

    def fill(job: tuple[Entries, np.ndarray, slice]) -> None:
        side, out, part = job
        out[part] = side.rows[part]
        out[part] <<= _SHIFT
        out[part] |= side.columns[part].astype(np.uint64)

    def halve(part: np.ndarray) -> list[np.ndarray]:
        part.partition(len(part) // 2)
        return np.split(part, [len(part) // 2])

    outs = zip(sides, np.split(keys, [len(sides[0].rows)]), strict=True)
    jobs = [(side, out, part) for side, out in outs for part in blocks(len(out), _BLOCK)]
    threads, parts = _threads(), [keys]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(fill, jobs))
        while len(parts) < threads and len(parts[0]) > _BLOCK:
            parts = [half for halves in pool.map(halve, parts) for half in halves]
        list(pool.map(np.ndarray.sort, parts))


def _unweighted(sides: tuple[Entries, Entries], rows: range, n_nodes: int) -> Rows:
    # The result overwrites the keys from the front, behind the place at which they are read.
    narrow = np.dtype(index_type(n_nodes))
    indices = np.empty(sum(len(side.rows) for side in sides) * 8 // narrow.itemsize, narrow)
    keys = indices.view(np.uint64)
    _sort_keys(sides, keys)
    indptr, size, previous = np.zeros(len(rows) + 1, np.int64), 0, -1
    for part in blocks(len(keys), _BLOCK):
        block = keys[part]
        row, column = block >> _SHIFT, block.astype(np.uint32)
        keep = row != column
        keep[1:] &= block[1:] != block[:-1]
        keep[0] &= int(block[0]) != previous
        previous = int(block[-1])
        last = np.append(np.flatnonzero(row[1:] != row[:-1]), len(row) - 1)
        ends = last + 1 - np.searchsorted(np.flatnonzero(~keep), last, "right")
        indptr[row[last].astype(np.int64) - rows.start + 1] = size + ends
        indices[size : size + ends[-1]] = column[keep]
        size += int(ends[-1])
    indices.resize(size, refcheck=False)
    return np.maximum.accumulate(indptr), indices, None


def _add_up(side: Entries, rows: range, n_nodes: int) -> sp.csr_array:
    """The float32 matrix of one direction. Repeats are added in double precision."""
    narrow, limits = index_type(n_nodes), np.finfo(np.float32)
    values = np.ones(len(side.rows)) if side.weights is None else side.weights.astype(float)
    values[side.rows == side.columns] = 0
    local = side.rows - rows.start if rows.start else side.rows
    where = local.astype(narrow, copy=False), side.columns.astype(narrow, copy=False)
    matrix = sp.csr_array((values, where), (len(rows), n_nodes))
    low, high = values.min(initial=0), matrix.data.max(initial=0)
    if not 0 <= low <= high <= limits.max:
        raise InputError(
            f"Edge weights must lie between 0 and {limits.max:.1e}, but one is "
            f"{low if low < 0 else high:g}. Rescale them, or leave them out."
        )
    np.maximum(matrix.data, limits.tiny, out=matrix.data, where=matrix.data > 0)
    matrix.data = matrix.data.astype(np.float32)
    return matrix


def merge_rows(forward: Entries, backward: Entries | None, rows: range, n_nodes: int) -> Rows:
    """The CSR arrays of some rows of the undirected graph.

    Args:
        forward: Every edge that starts in `rows`.
        backward: Every edge that ends in `rows`, turned round; None if `rows` are all rows.
        rows: Which rows these are.
        n_nodes: The number of nodes of the whole graph.
    """
    if forward.weights is None and n_nodes <= 2**32:
        backward = backward or Entries(forward.columns, forward.rows, None)
        return _unweighted((forward, backward), rows, n_nodes)
    matrix = _add_up(forward, rows, n_nodes)
    matrix = matrix.maximum(_add_up(backward, rows, n_nodes) if backward else matrix.T)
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
