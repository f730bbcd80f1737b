"""The normalised adjacency matrix of a graph in any of its forms."""

from collections.abc import Hashable
from typing import Literal, TypeAlias

import numpy as np
import torch
from torch import Tensor

from pyagc.graph import Adjacency
from pyagc.ops.cache import fingerprint, remember
from pyagc.ops.kernels import suits_kernels
from pyagc.ops.pattern import Pattern, check_indices, plain_edges
from pyagc.ops.products import full_precision
from pyagc.ops.segment import segment_sum
from pyagc.ops.sparse import SparseMatrix, sparse_arrays
from pyagc.ops.torch_internals import eager
from pyagc.utils.errors import InputError, unknown_name

Edges: TypeAlias = Tensor | SparseMatrix | Adjacency
Norm: TypeAlias = Literal["sym", "rw"] | None


@eager
def normalized_adjacency(
    edge_index: Edges,
    edge_weight: Tensor | None = None,
    num_nodes: int | None = None,
    *,
    norm: Norm = "sym",
    self_loops: bool = True,
    dtype: torch.dtype = torch.float32,
) -> SparseMatrix:
    """The matrix whose row `i` weighs the messages that node `i` receives.

    The result is kept while `edge_index` lives, and is built again when the edges or the weights
    change, so call this in every forward pass. Do not edit the result in place.

    Args:
        edge_index: Sources and targets, ``[2, edges]``. Or a square matrix whose rows are the
            targets (PyG's ``adj_t``): a torch sparse tensor, a :class:`SparseMatrix`, or the CSR
            arrays of a loaded graph.
        edge_weight: ``[edges]``, with a list of edges only. It gets gradients if it needs them.
        num_nodes: By default, one more than the largest index.
        norm: ``"sym"`` for D^-½ A D^-½, ``"rw"`` for D⁻¹ A, or None. D holds the row sums.
        self_loops: Whether each node without a loop gets one of weight 1.
        dtype: The type of the features that it will multiply.
    """
    if norm not in ("sym", "rw", None):
        raise unknown_name("normalisation", str(norm), ["sym", "rw", "None"], option="norm")
    graph, dtype = edge_index, full_precision(dtype)
    arrays = _arrays(graph, edge_weight)
    structure = (fingerprint(arrays[:-1]), num_nodes)
    pattern, origin = _kept_layout(graph, structure, self_loops)

    def build() -> SparseMatrix:
        weights = edge_weight if is_edge_list(graph) else _matrix(graph).values
        if weights is None:
            values = torch.ones(len(origin), dtype=dtype, device=origin.device)
        else:
            weights = weights.to(dtype).flatten()
            values = torch.cat([weights, weights.new_ones(1)]).index_select(0, origin)
        return _normalize(SparseMatrix(pattern, values), norm)

    learned = any(getattr(part, "requires_grad", False) for part in (graph, arrays[-1]))
    if learned and torch.is_grad_enabled():
        return build()
    return remember(graph, (self_loops, norm, dtype), (structure, fingerprint(arrays[-1:])), build)


@eager
def entry_features(edge_index: Tensor, edge_attr: Tensor, size: int, self_loops: bool) -> Tensor:
    """The rows of `edge_attr` in the order of the entries of :func:`normalized_adjacency`.

    With `self_loops`, a node's loop gets the mean over its other incoming edges, as in PyG's GAT.
    """
    structure = (fingerprint([plain_edges(edge_index)]), size)
    pattern, origin = _kept_layout(edge_index, structure, self_loops)
    if not self_loops:
        return edge_attr.index_select(0, origin)
    rows = pattern.rows.long()
    loops = pattern.indices == rows
    features = torch.cat([edge_attr, edge_attr.new_zeros(1, edge_attr.size(1))])
    features = features.index_select(0, origin.masked_fill(loops, len(edge_attr)))
    others = (pattern.indptr.diff() - 1).clamp(min=1).unsqueeze(1)
    means = segment_sum(features.to(full_precision(features.dtype)), rows, size) / others
    last_of_row = pattern.indptr[1:].long() - 1  # where `_layout` puts a node's loop
    return features.index_copy(0, last_of_row, means.to(features.dtype))


def is_edge_list(graph: object) -> bool:
    """Whether `graph` lists its edges, which a sparse matrix does not."""
    return isinstance(graph, Tensor) and graph.layout == torch.strided


def inverse_degree(degree: Tensor, power: float) -> Tensor:
    """``degree ** -power``, with zero (and a zero gradient) for nodes without edges."""
    linked = degree > 0
    return degree.where(linked, 1).pow(-power) * linked


def scale_entries(
    pattern: Pattern, values: Tensor | None, by_row: Tensor, by_column: Tensor | None
) -> SparseMatrix:
    """``diag(by_row) · A · diag(by_column)``, where A holds `values`, or else ones."""
    if suits_kernels(by_row) and not by_row.requires_grad:  # Takes under half of torch's time.
        scaled = torch.from_numpy(by_row.numpy().repeat(pattern.indptr.diff().numpy()))
    else:
        scaled = by_row.index_select(0, pattern.rows)
    if values is not None:
        scaled = scaled * values
    if by_column is not None:
        scaled *= by_column.index_select(0, pattern.indices)
    return SparseMatrix(pattern, scaled)


def _arrays(graph: Edges, edge_weight: Tensor | None) -> list[Tensor | np.ndarray | None]:
    """All the memory that defines `graph`, with the weights last."""
    if not isinstance(graph, Edges):
        raise InputError(
            f"edge_index must be a tensor of edges or a torch sparse matrix, not {type(graph)}.",
            option="edge_index",
        )
    if isinstance(graph, Tensor) and is_edge_list(graph):
        edges = plain_edges(graph)
        if edge_weight is not None and edge_weight.numel() != graph.size(1):
            raise InputError(
                f"Got {edge_weight.numel()} edge weights for {graph.size(1)} edges.",
                option="edge_weight",
            )
        return [edges, edge_weight]
    if edge_weight is not None:
        raise InputError(
            "A sparse adjacency matrix holds its own weights. Leave edge_weight out.",
            option="edge_weight",
        )
    if isinstance(graph, Adjacency):
        return [graph.indptr, graph.indices, graph.weights]
    if isinstance(graph, SparseMatrix):
        return [graph.values]
    return [*sparse_arrays(graph)]


def _matrix(graph: Edges) -> SparseMatrix:
    if isinstance(graph, Adjacency):
        shape = (graph.n_nodes, graph.n_nodes)
        return SparseMatrix.from_csr(graph.indptr, graph.indices, graph.weights, shape)
    return graph if isinstance(graph, SparseMatrix) else SparseMatrix.from_torch(graph)


def _kept_layout(
    graph: Edges, structure: tuple[Hashable, int | None], self_loops: bool
) -> tuple[Pattern, Tensor]:
    """:func:`_layout`, kept while the `structure`, a fingerprint and a size, stays the same."""
    return remember(graph, self_loops, structure, lambda: _layout(graph, structure[1], self_loops))


def _layout(graph: Edges, size: int | None, self_loops: bool) -> tuple[Pattern, Tensor]:
    """The pattern, and the edge behind each entry. Added loops point past the last edge."""
    if isinstance(graph, Tensor) and is_edge_list(graph):
        col, row = edges = plain_edges(graph)
        if size is None:
            size = int(edges.max()) + 1 if edges.numel() else 0
        check_indices(edges, size)
    else:
        given = _matrix(graph).pattern
        row, col = given.rows, given.indices
        size = given.shape[0] if size is None else size
        if given.shape != (size, size):
            raise InputError(f"The adjacency of {size} nodes cannot have the shape {given.shape}.")
    if not self_loops:
        return Pattern.from_pairs(row, col, (size, size))

    # The loops go behind the edges. Of a node's own loops the last counts, as in PyG.
    nodes = torch.arange(size, dtype=row.dtype, device=row.device)
    loops = (row == col).nonzero().flatten()
    added = torch.full((size,), len(row), device="cpu")  # MPS cannot scatter int64 maxima.
    origin = torch.arange(len(row), device=row.device)
    if len(loops):
        added.scatter_reduce_(0, row[loops].long().cpu(), loops.cpu(), "amax", include_self=False)
        origin = origin[row != col]
        row, col = row[origin], col[origin]
    row, col = torch.cat([row, nodes]), torch.cat([col, nodes])
    pattern, order = Pattern.from_pairs(row, col, (size, size))
    return pattern, torch.cat([origin, added.to(origin)]).to(order.dtype).index_select(0, order)


def _normalize(matrix: SparseMatrix, norm: Norm) -> SparseMatrix:
    if not matrix.values.isfinite().all():
        raise InputError("The edge weights hold NaN or infinity. Mend or drop those edges.")
    if norm is None:
        return matrix
    degree = matrix.row_sums()
    if (degree < 0).any():
        raise InputError("The weights of a node's edges have a negative sum. Make them positive.")
    scale = inverse_degree(degree, 0.5 if norm == "sym" else 1)
    return scale_entries(matrix.pattern, matrix.values, scale, scale if norm == "sym" else None)
