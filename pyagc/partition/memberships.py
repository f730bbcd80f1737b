"""Overlapping clusters, grown from disjoint ones.

A node belongs to every cluster that it is tied to nearly as densely as the cluster's own members
are. Clusters do not compete for it, so a group may lie wholly inside another.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from pyagc.graph import Adjacency
from pyagc.graph.neighbors import neighbor_graph
from pyagc.metrics.partition import shared_scores
from pyagc.utils.digest import digest
from pyagc.utils.state import State

_ROUNDS = 6
_JOINS, _STAYS = 0.6, 0.2  # Of a mean member's density: for another cluster, and for its own.
_LEAST_TIES = 2
_LEAST_SIZE = 8  # A smaller cluster has no density to speak of, and takes in no others.
_LEAST_LIFT = 0.7  # Of the ties that chance gives. A group of most nodes has hardly more.
_DEGREE_POWER = 0.35  # 0 would put hubs into every cluster, and 1 would split each node's unit.
_LEAST_MODULARITY = 0.05
_NEIGHBORS = 15
_BELOW_OWN = 0.99  # So that no other cluster ties with a node's own.
_PARTS = "data", "indices", "indptr"


@dataclass(frozen=True, eq=False)
class Overlap:
    """The memberships that grew from some labels, and the digest of those."""

    strengths: sp.csr_array
    labels_digest: str

    @classmethod
    def of(
        cls, adjacency: Adjacency, embedding: np.ndarray, labels: np.ndarray, pinned: np.ndarray
    ) -> Self:
        """Grow the clusters `labels`. A `pinned` node belongs to its own in full."""
        strengths = find_memberships(_ties(adjacency, embedding, labels), labels)
        placed = np.ones(len(pinned), np.float32), (pinned, labels[pinned])
        return cls(strengths.maximum(sp.csr_array(placed, strengths.shape)), _digest(labels))

    def fits(self, labels: np.ndarray) -> bool:
        """Whether they are still those of `labels`."""
        return self.labels_digest == _digest(labels)

    def state(self) -> State:
        """What :meth:`from_state` needs."""
        arrays = {name: getattr(self.strengths, name) for name in _PARTS}
        return State({"shape": self.strengths.shape, "labels": self.labels_digest}, arrays)

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The memberships that gave `state`."""
        parts = tuple(state.arrays[name] for name in _PARTS)
        return cls(sp.csr_array(parts, tuple(state.meta["shape"])), state.meta["labels"])


def _digest(labels: np.ndarray) -> str:
    return digest([labels.astype(np.int64)])


def _ties(adjacency: Adjacency, embedding: np.ndarray, labels: np.ndarray) -> Adjacency:
    """The edges; or the embedding's nearest neighbours, if the clusters do not follow the edges."""
    if adjacency.n_edges and shared_scores(adjacency, labels).modularity > _LEAST_MODULARITY:
        return adjacency
    count = min(_NEIGHBORS, len(labels) - 1)
    return neighbor_graph(np.asarray(embedding), count) if count else adjacency


def find_memberships(ties: Adjacency, labels: np.ndarray) -> sp.csr_array:
    """``[nodes, clusters]``: strengths above 0, where 1 is a mean member's or more.

    A node's own cluster is its strongest, unless it has none.
    """
    edges, nodes = ties.to_scipy().astype(np.float64), np.arange(len(labels))
    pattern = sp.csr_array(edges > 0, dtype=np.float64)
    shape, degrees = (len(labels), int(labels.max()) + 1), edges.sum(axis=1)
    grows = np.bincount(labels) >= _LEAST_SIZE
    members = strengths = sp.csr_array((np.ones(len(labels)), (nodes, labels)), shape)
    for _ in range(_ROUNDS if ties.n_edges else 0):
        weights, counts = (_sorted(each @ members) for each in (edges, pattern))
        rows, clusters = weights.tocoo().coords
        is_member, is_own = members[rows, clusters] > 0, labels[rows] == clusters
        sizes = members.sum(axis=0)
        density = weights.data / (sizes[clusters] - is_member).clip(min=1)
        density /= degrees[rows] ** _DEGREE_POWER
        usual = np.bincount(clusters, density * is_member, shape[1]) / sizes.clip(min=1)
        ratio = np.divide(density, usual[clusters], out=0 * density, where=usual[clusters] > 0)
        by_chance = degrees[rows] * (degrees @ members)[clusters] / degrees.sum()
        joins = (ratio >= _JOINS) & (counts.data >= _LEAST_TIES) & grows[clusters]
        kept = (joins & (weights.data > _LEAST_LIFT * by_chance)) | (is_own & (ratio > _STAYS))
        strengths = sp.csr_array((ratio[kept].clip(max=1), (rows[kept], clusters[kept])), shape)
        members = sp.csr_array(strengths > 0, dtype=np.float64)
        if not members.nnz:
            break
    strongest = strengths.max(axis=1).toarray().ravel()
    own = sp.csr_array((strongest, (nodes, labels)), shape)
    return _sorted((_BELOW_OWN * strengths).maximum(own).astype(np.float32))


def _sorted(matrix: sp.csr_array) -> sp.csr_array:
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix
