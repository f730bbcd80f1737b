"""New rows for a model that was fitted on a node table alone.

The edges of such a table only join each row to its nearest. Among a few new rows they would join
strangers, so each is placed by the training rows that are nearest to it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from pyagc.features.wide import as_points, point_directions
from pyagc.graph import Graph, Matrix
from pyagc.utils.arrays import sample_rows
from pyagc.utils.memory import blocks
from pyagc.utils.state import State

_MOST_ROWS = 20_000
_BLOCK_DISTANCES = 2**22
# Squared distances are counted in steps of this share of the rows' variance, so that rounding,
# which varies with the size of a batch, neither breaks a tie nor hides that two rows are equal.
_STEP = 1e-9


@dataclass(frozen=True, eq=False)
class KnownRows:
    """The rows of the training table, or a sample of them.

    Attributes:
        rows: Their positions among the training nodes.
        points: Their features, as neighbours are found by.
        directions: What makes points of features, if these are wide.
        k: How many of them have a say on a new row.
    """

    rows: np.ndarray
    points: np.ndarray
    directions: np.ndarray | None
    k: int

    @classmethod
    def of(cls, graph: Graph) -> "KnownRows | None":
        """The rows of `graph`, if it was read from a node table without edges."""
        if not graph.info.made_edges or graph.features is None:
            return None
        rows, directions = sample_rows(graph.n_nodes, _MOST_ROWS), point_directions(graph.features)
        # Each row chose the same number of neighbours, and some were chosen by no other.
        k = int(np.clip(np.diff(graph.adjacency.indptr).min(), 1, len(rows)))
        return cls(rows, np.array(as_points(graph.features[rows], directions)), directions, k)

    def place(
        self, features: Matrix, embedding: np.ndarray, labels: np.ndarray, confidence: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The embedding, cluster and confidence of new rows, from those of all training nodes."""
        places, n = embedding[self.rows], features.shape[0]
        members = np.arange(len(self.rows)), labels[self.rows]
        belongs = sp.csr_array((np.ones(len(self.rows)), members))
        backs = sp.csr_array((confidence[self.rows], members))
        placed = np.empty((n, places.shape[1]), places.dtype)
        clusters, sure = np.empty(n, labels.dtype), np.empty(n, np.float32)
        for rows, votes in self._votes(features):
            best = (votes @ belongs).toarray().argmax(axis=1)
            clusters[rows], placed[rows] = best, votes @ places
            sure[rows] = (votes @ backs).toarray()[np.arange(len(best)), best]
        return placed, clusters, sure

    def _votes(self, features: Matrix) -> Iterator[tuple[slice, sp.csr_array]]:
        """For some new rows at a time, the share of each known row in the vote on them.

        The `k` nearest, and any as near, count by their inverse distance. Where known rows equal
        the new one, only they count.
        """
        middle = self.points.mean(axis=0, dtype=np.float64)
        known = self.points - middle
        squares = np.einsum("ij,ij->i", known, known)
        step = _STEP * (squares.mean() or 1)
        for rows in blocks(features.shape[0], max(1, _BLOCK_DISTANCES // len(known))):
            new = as_points(features[rows].astype(np.float64), self.directions) - middle
            distances = squares - 2 * new @ known.T + np.einsum("ij,ij->i", new, new)[:, None]
            distances = np.rint(distances / step).clip(min=0)
            reach = np.partition(distances, self.k - 1, axis=1)[:, self.k - 1]
            reach[distances.min(axis=1) == 0] = 0
            row, column = np.nonzero(distances <= reach[:, None])
            weights = distances[row, column].clip(min=1) ** -0.5
            weights /= np.bincount(row, weights)[row]
            yield rows, sp.csr_array((weights, (row, column)), distances.shape)

    def state(self) -> State:
        """What :meth:`from_state` reads."""
        state = State({"k": self.k}, {"rows": self.rows, "points": self.points})
        if self.directions is not None:
            state.arrays["directions"] = self.directions
        return state

    @classmethod
    def from_state(cls, state: State) -> "KnownRows":
        """The rows that gave `state`."""
        arrays = state.arrays
        return cls(arrays["rows"], arrays["points"], arrays.get("directions"), state.meta["k"])
