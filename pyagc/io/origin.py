"""What a PyG ``Data`` from ``read_graph`` remembers of its files, and whether that still holds."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from pyagc.features.values import find
from pyagc.graph import Graph
from pyagc.io.formats.pyg import as_array
from pyagc.utils.memory import blocks


def _checksums(x: np.ndarray) -> np.ndarray:
    """A hash of each row of a float32 matrix."""
    factors = np.random.default_rng(0).integers(0, 2**63, x.shape[1], np.uint64) * np.uint64(2) + 1
    parts = blocks(len(x), max(1, 2**20 // x.shape[1]))
    return np.concatenate([x[rows].view(np.uint32).astype(np.uint64) @ factors for rows in parts])


class Origin:
    """The table, names and transformer behind a ``Data``. Copies of the ``Data`` share it."""

    def __init__(self, graph: Graph, x: np.ndarray | None) -> None:
        self._ids, self._labels, self._label_names = graph.ids, graph.labels, graph.label_names
        self._n_nodes, self._info, self._n_edges = graph.n_nodes, graph.info, graph.n_edges
        self._table, self._raw_table = graph.table, graph.raw_table
        self._transformer, self._matrix_names = graph.transformer, graph.matrix_names
        self._matrix = None if graph.transformer is None else graph.matrix
        self._sparse = sp.issparse(graph.features)
        self._width, self._checksums = graph.n_features, None if x is None else _checksums(x)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Origin":
        return self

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
        if not self._same_features(graph, rows):
            graph.info.files = [*self._info.files]
            return
        same = whole and graph.n_edges == self._n_edges
        graph.info = self._info.copy() if same else replace(self._info.copy(), notes=[], counts={})
        if self._sparse:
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
        rows = find(ids, np.arange(self._n_nodes) if self._ids is None else self._ids)
        return rows if (rows >= 0).all() else None

    def _same_features(self, graph: Graph, rows: np.ndarray) -> bool:
        x = graph.features
        if x is None or self._checksums is None:
            return x is None and self._checksums is None
        if not isinstance(x, np.ndarray) or x.shape[1] != self._width:
            return False
        return np.array_equal(_checksums(x), self._checksums[rows])


def node_ids(data: Any, n_nodes: int) -> np.ndarray | None:
    """The ``node_ids`` of a ``Data``, if it has one for each node."""
    ids = getattr(data, "node_ids", None)
    if ids is None or not hasattr(ids, "__len__") or len(ids) != n_nodes:
        return None
    if not isinstance(ids, list | tuple):
        return as_array(ids)
    small = all(type(node) is int and abs(node) < 2**63 for node in ids)
    return np.fromiter(ids, np.int64 if small else object, n_nodes)
