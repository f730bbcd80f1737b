"""Reading a graph and its features a block of rows at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from pyagc.graph import Adjacency
from pyagc.ops.adjacency import Edges, Norm, inverse_degree, normalized_adjacency, scale_entries
from pyagc.ops.propagation import as_tensor, degrees
from pyagc.ops.sparse import SparseMatrix
from pyagc.utils.errors import InputError


def feature_rows(x: Any, rows: Any, dtype: torch.dtype) -> Tensor | SparseMatrix:
    """Some `rows` of a tensor, a numpy array or a sparse matrix."""
    if isinstance(x, SparseMatrix):
        block = _matrix_rows(x, rows)
    elif sp.issparse(x):
        part = x[rows].tocsr()
        block = SparseMatrix.from_csr(part.indptr, part.indices, part.data, part.shape)
    else:
        return (x[rows] if isinstance(x, Tensor) else as_tensor(x[rows])).to(dtype)
    return block.with_values(block.values.to(dtype))


def adjacency_rows(
    graph: Edges,
    edge_weight: Tensor | None,
    size: int,
    *,
    normalize: bool,
    self_loops: bool,
    dtype: torch.dtype,
) -> Callable[[slice], SparseMatrix]:
    """A function that gives rows of the :func:`normalized_adjacency` of `graph`, on the host.

    The CSR arrays of a loaded graph are read block by block, and never held whole.
    """
    if not isinstance(graph, Adjacency) or edge_weight is not None:
        norm: Norm = "sym" if normalize else None
        matrix = normalized_adjacency(
            graph, edge_weight, size, norm=norm, self_loops=self_loops, dtype=dtype
        ).to("cpu")
        return lambda rows: _matrix_rows(matrix, rows)
    if graph.n_nodes != size:
        raise InputError(f"The graph has {graph.n_nodes} nodes, but the features {size} rows.")

    def plain(rows: slice) -> SparseMatrix:
        indptr = graph.indptr[rows.start : rows.stop + 1]
        entries, indptr = slice(indptr[0], indptr[-1]), indptr - indptr[0]
        indices = graph.indices[entries]
        weights = None if graph.weights is None else graph.weights[entries]
        if self_loops:
            ends = indptr[1:]
            indices = np.insert(indices, ends, np.arange(rows.start, rows.stop))
            weights = None if weights is None else np.insert(weights, ends, 1)
            indptr = indptr + np.arange(len(indptr))
        block = SparseMatrix.from_csr(indptr, indices, weights, (len(indptr) - 1, size))
        return block.with_values(block.values.to(dtype))

    if not normalize:
        return plain
    degree = torch.from_numpy(degrees(graph.indptr, graph.weights) + self_loops)
    scale = inverse_degree(degree.to(dtype), 0.5)

    def normalized(rows: slice) -> SparseMatrix:
        block = plain(rows)
        return scale_entries(block.pattern, block.values, scale[rows], scale)

    return normalized


def _matrix_rows(matrix: SparseMatrix, rows: slice) -> SparseMatrix:
    pattern, entries = matrix.pattern.take(rows)
    return SparseMatrix(pattern, matrix.values[entries])
