"""What a PyG ``Data`` from ``read_graph`` remembers of its files, and whether that still holds."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from pyagc.features.values import find
from pyagc.graph import Adjacency, Graph
from pyagc.graph.merging import merge_counts
from pyagc.graph.user_edges import note_merged
from pyagc.io.formats.pyg import as_array
from pyagc.io.parsed import Parsed
from pyagc.utils.digest import digest, row_digests

# Sparse features are kept beside the dense x while they take at most half of its memory.
_KEPT_DENSITY = 0.25


class Origin:
    """The table, names and transformer behind a ``Data``. Copies of the ``Data`` share it.

    ``torch.save`` stores it with the ``Data``, so its module and its attributes keep their names.
    """

    # The graph's own arrays, which spare converting an unchanged Data back. They are not saved.
    _adjacency: Adjacency | None = None
    _csr: sp.csr_array | None = None
    _features_digest: str | None = None

    def __init__(self, graph: Graph, x: np.ndarray | None) -> None:
        self._ids, self._labels, self._label_names = graph.ids, graph.labels, graph.label_names
        self._n_nodes, self._info, self._n_edges = graph.n_nodes, graph.info, graph.n_edges
        self._table, self._raw_table = graph.table, graph.raw_table
        self._transformer, self._matrix_names = graph.transformer, graph.matrix_names
        self._matrix = None if graph.transformer is None else graph.matrix
        self._sparse = sp.issparse(graph.features)
        self._width = graph.n_features
        self._checksums = None if x is None else row_digests(x)
        self._adjacency = graph.adjacency
        if x is not None:
            features = graph.features
            if isinstance(features, sp.csr_array) and features.nnz <= _KEPT_DENSITY * x.size:
                self._csr = features
            self._features_digest = self._digest(x)

    def __getstate__(self) -> dict[str, Any]:
        unsaved = "_adjacency", "_csr", "_features_digest"
        return {name: value for name, value in vars(self).items() if name not in unsaved}

    def __deepcopy__(self, memo: dict[int, Any]) -> "Origin":
        return self

    def restore_edges(self, parsed: Parsed) -> None:
        """Give what was read from the ``Data`` the merged edges, if it still lists just those."""
        if self._adjacency is not None and _lists(parsed, self._adjacency):
            parsed.adjacency = self._adjacency
            note_merged(parsed.info, merge_counts(len(parsed.source), self._n_edges, 0, 0))

    def restore(self, graph: Graph) -> None:
        """Give a graph that was read from the ``Data`` whatever still applies to it."""
        rows = self._rows(graph.ids)
        if rows is None:
            return
        whole = len(rows) == self._n_nodes and np.array_equal(rows, np.arange(self._n_nodes))
        if whole:
            graph.ids = self._ids
        names, labels = self._label_names, self._labels
        if names is not None and labels is not None and graph.labels is not None:
            codes = np.append(graph.label_names or [], -1)[graph.labels]
            if np.array_equal(codes, labels[rows]):
                graph.labels, graph.label_names = labels[rows], names
        untouched = whole and self._untouched(graph.features)
        if not (untouched or self._same_features(graph, rows)):
            graph.info.files = [*self._info.files]
            return
        same = whole and graph.n_edges == self._n_edges
        graph.info = self._info.copy() if same else replace(self._info.copy(), notes=[], counts={})
        if untouched and self._csr is not None:
            graph.features = self._csr
        elif self._sparse:
            graph.features = sp.csr_array(graph.features)
        graph.table, graph.raw_table = (
            table if table is None or whole else table.iloc[rows].reset_index(drop=True)
            for table in (self._table, self._raw_table)
        )
        graph.transformer, graph.matrix_names = self._transformer, self._matrix_names
        if self._transformer is None:
            graph.matrix = graph.features
        else:
            graph.matrix = self._matrix if self._matrix is None or whole else self._matrix[rows]

    def _rows(self, ids: np.ndarray | None) -> np.ndarray | None:
        """The original row of each node, if each has one."""
        if ids is None:
            return None
        own = np.arange(self._n_nodes) if self._ids is None else self._ids
        if ids.dtype == own.dtype and np.array_equal(ids, own):
            return np.arange(self._n_nodes)
        rows = find(ids, own)
        return rows if (rows >= 0).all() else None

    def _digest(self, x: np.ndarray) -> str:
        """A digest of `x` and of its sparse twin, which a graph that shares it could edit."""
        csr = self._csr
        twin = [] if csr is None else [csr.indptr, csr.indices, csr.data]
        return digest([x, *twin], fast=True)

    def _untouched(self, x: Any) -> bool:
        return isinstance(x, np.ndarray) and self._digest(x) == self._features_digest

    def _same_features(self, graph: Graph, rows: np.ndarray) -> bool:
        x = graph.features
        if x is None or self._checksums is None:
            return x is None and self._checksums is None
        if not isinstance(x, np.ndarray) or x.shape[1] != self._width:
            return False
        return np.array_equal(row_digests(x), self._checksums[rows])


def _lists(parsed: Parsed, adjacency: Adjacency) -> bool:
    """Whether the edges of `parsed` are the entries of `adjacency`, in its order."""
    source = parsed.source
    if not np.array_equal(parsed.target, adjacency.indices) or (source[1:] < source[:-1]).any():
        return False
    starts = np.searchsorted(source, np.arange(parsed.n_nodes + 1))
    if not np.array_equal(starts, adjacency.indptr):
        return False
    if parsed.weights is None or adjacency.weights is None:
        return parsed.weights is None and adjacency.weights is None
    return np.array_equal(parsed.weights, adjacency.weights)


def node_ids(data: Any, n_nodes: int) -> np.ndarray | None:
    """The ``node_ids`` of a ``Data``, if it has one for each node."""
    ids = getattr(data, "node_ids", None)
    if ids is None or not hasattr(ids, "__len__") or len(ids) != n_nodes:
        return None
    if not isinstance(ids, list | tuple):
        return as_array(ids)
    small = all(type(node) is int and abs(node) < 2**63 for node in ids)
    return np.fromiter(ids, np.int64 if small else object, n_nodes)
