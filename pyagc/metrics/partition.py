"""The weight within and between clusters, summed by chunks of edges."""

from collections.abc import Iterable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp

from pyagc.graph.csr import Adjacency, entry_chunks
from pyagc.graph.merging import Entries
from pyagc.utils.arrays import read_only
from pyagc.utils.digest import digest
from pyagc.utils.errors import InputError
from pyagc.utils.jit import compiled

CHUNK = 1 << 20


@dataclass(frozen=True, eq=False)
class PartitionScores:
    """How a partition into ``k`` clusters divides a graph's edges.

    Attributes:
        links: float64 CSR ``[k, k]``, the weight from each cluster to each other. An edge inside
            a cluster, or a self loop, counts twice on the diagonal.
    """

    links: sp.csr_array

    @property
    def volumes(self) -> np.ndarray:
        """Each cluster's total degree."""
        return self.links.sum(axis=1)

    @property
    def cuts(self) -> np.ndarray:
        """The weight that leaves each cluster."""
        return self.volumes - self.links.diagonal()

    @property
    def conductances(self) -> np.ndarray:
        """Each cluster's cut over the smaller of its volume and the rest; NaN where that is 0."""
        volumes = self.volumes
        smaller = np.minimum(volumes, volumes.sum() - volumes)
        return self.cuts / np.where(smaller > 0, smaller, np.nan)

    @property
    def conductance(self) -> float:
        """The mean of `conductances` where they are defined, or 0."""
        each = self.conductances
        return 0.0 if np.isnan(each).all() else float(np.nanmean(each))

    @property
    def modularity(self) -> float:
        """Newman's modularity; 0 for a graph without edges."""
        volumes = self.volumes
        total = volumes.sum() or 1.0
        return float(self.links.trace() / total - np.square(volumes / total).sum())

    @property
    def cut_fraction(self) -> float:
        """The share of all weight that joins different clusters."""
        return float(self.cuts.sum() / (self.volumes.sum() or 1.0))


def score_edges(chunks: Iterable[Entries], labels: np.ndarray) -> PartitionScores:
    """Sum chunks of edges between the clusters ``0..labels.max()``."""
    k = int(labels.max(initial=-1)) + 1
    dense = k * k <= CHUNK
    labels = labels.astype(np.int32 if k < 2**31 else np.int64)
    sums = [sp.csr_array((k, k), dtype=np.float64)]
    for source, target, weights in chunks:
        values = np.ones(len(source)) if weights is None else weights.astype(np.float64)
        values[source == target] *= 2
        rows, columns = labels.take(source), labels.take(target)
        if dense:
            links = sp.csr_array(np.bincount(rows * k + columns, values, k * k).reshape(k, k))
        else:
            links = sp.csr_array((values, (rows, columns)), shape=(k, k))
        # Only sums of like size are joined, so that no chunk pays for all those before it.
        while sums and sums[-1].nnz <= 2 * links.nnz:
            links = links + sums.pop()
        sums.append(links)
    return PartitionScores(sum(sums[1:], sums[0]))


def partition_scores(
    indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray | None, labels: np.ndarray
) -> PartitionScores:
    """Score a partition of a graph held as a symmetric CSR matrix.

    The arrays are read a chunk at a time, so they may be memory maps of any size.

    Args:
        indptr: Where each node's edges start, ``[n + 1]``.
        indices: Each edge's other end.
        weights: Each edge's weight, or None for 1.
        labels: Each node's cluster, from 0. A number that is not used is an empty cluster.
    """
    labels = np.asarray(labels)
    if labels.shape != (len(indptr) - 1,) or labels.min(initial=0) < 0:
        raise InputError(f"labels must number the cluster of all {len(indptr) - 1} nodes from 0.")
    k = int(labels.max(initial=-1)) + 1
    if k * k > CHUNK or len(indices) <= CHUNK:
        return score_edges(entry_chunks(indptr, indices, weights, CHUNK), labels)
    links = np.zeros((k, k))
    weights = np.empty(0, np.float32) if weights is None else weights
    weights = weights.astype(np.promote_types(weights.dtype, np.float32), copy=False)
    around = np.empty(np.diff(indptr).max(), np.uint16)
    _add_links(*read_only(indptr, indices, weights), labels.astype(np.uint16), around, links)
    return PartitionScores(sp.csr_array(links))


@compiled(boundscheck=True)
def _add_links(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    around: np.ndarray,
    links: np.ndarray,
) -> None:
    """:func:`score_edges` for many edges among few clusters. `around` has room for a degree."""
    for node in range(len(labels)):
        row = links[labels[node]]
        first, degree = np.uint64(indptr[node]), np.uint64(indptr[node + 1] - indptr[node])
        for at in range(degree):  # A loop of its own, so that the loads overlap.
            around[at] = labels[indices[first + at]]
        for at in range(degree):
            weight = weights[first + at] if len(weights) else 1.0
            row[around[at]] += 2 * weight if indices[first + at] == node else weight


_last_scored: WeakKeyDictionary[Adjacency, tuple[str, PartitionScores]] = WeakKeyDictionary()


def shared_scores(adjacency: Adjacency, labels: np.ndarray) -> PartitionScores:
    """:func:`partition_scores`, computed once for the metrics, the description and the report.

    A graph's last result is kept for as long as the graph lives, so it is only to be read.
    """
    arrays = adjacency.indptr, adjacency.indices, adjacency.weights, np.asarray(labels, np.int64)
    state, last = digest(arrays, fast=True), _last_scored.get(adjacency)
    if last is None or last[0] != state:
        last = _last_scored[adjacency] = state, partition_scores(*arrays)
    return last[1]
