"""The nodes that are drawn, their places, and what lies around each."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from pyagc.explain.sample import Sample, first_of_each
from pyagc.graph import Adjacency
from pyagc.graph.neighbors import jittered, nearest_others, nearest_points
from pyagc.ops.row_math import read_rows
from pyagc.partition.overlap import gapless
from pyagc.report.placing import lay_out
from pyagc.utils.arrays import sample_rows
from pyagc.utils.memory import blocks

MOST_NODES = 100_000
_NEAREST = 12
_EDGES_A_NODE = 6  # For the layout, drawn by their weights.
_EXACT_ROWS = 12_000
_LANDMARKS = 5_000


@dataclass(frozen=True, eq=False)
class NodeMap:
    """Where nodes are drawn.

    Attributes:
        rows: The positions of the nodes that are drawn, ascending.
        points: Their places from 0 to 1, as complex numbers.
        nearest: For each, the others that are most like it, counted among the drawn ones.
        edges: Those between the drawn nodes.
    """

    rows: np.ndarray
    points: np.ndarray
    nearest: np.ndarray
    edges: sp.csr_array

    @classmethod
    def draw(
        cls, embedding: np.ndarray, adjacency: Adjacency, labels: np.ndarray, size: int = MOST_NODES
    ) -> Self:
        """Lay out `size` nodes at most. `labels` only see to it that a sample has every cluster."""
        rows = Sample.draw(gapless(labels), size).rows
        x = jittered(read_rows(embedding, rows), np.random.default_rng(0))
        nearest, edges = nearest_others(x, _NEAREST, _EXACT_ROWS), _among(adjacency, rows)
        entries = edges.tocoo()
        order = np.random.default_rng(0).exponential(size=entries.nnz) / entries.data
        some = first_of_each(entries.row, _EDGES_A_NODE, order)
        return cls(rows, lay_out(x, nearest, np.stack(entries.coords)[:, some]), nearest, edges)

    def all_points(self, embedding: np.ndarray) -> np.ndarray:
        """A place for every node. One that is not drawn lies beside a drawn one that is like it."""
        points = np.empty(len(embedding), complex)
        points[self.rows] = self.points
        marks = self.rows[sample_rows(len(self.rows), _LANDMARKS)]
        landmarks, rng = read_rows(embedding, marks), np.random.default_rng(0)
        others = np.setdiff1d(np.arange(len(embedding)), self.rows)
        for part in blocks(len(others)):
            like = nearest_points(read_rows(embedding, others[part]), landmarks, 1)[:, 0]
            offsets = rng.standard_normal(2 * len(like)).view(complex) / np.sqrt(len(marks)) / 4
            points[others[part]] = points[marks[like]] + offsets
        return points


def _among(adjacency: Adjacency, rows: np.ndarray) -> sp.csr_array:
    """The edges between `rows`, without a copy of all the others."""
    places, position = adjacency.places(rows), np.full(adjacency.n_nodes, -1, np.int32)
    position[rows] = np.arange(len(rows))
    source = np.repeat(position[rows], adjacency.indptr[rows + 1] - adjacency.indptr[rows])
    target = position[adjacency.indices[places]]
    kept = target >= 0
    weights = np.ones(kept.sum()) if adjacency.weights is None else adjacency.weights[places[kept]]
    return sp.csr_array((weights, (source[kept], target[kept])), (len(rows), len(rows)))
