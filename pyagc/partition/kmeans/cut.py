"""An embedding cut into a given number of clusters by k-means, with confidence and stability."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from pyagc.ops.propagation import as_tensor
from pyagc.partition.boundaries import Boundaries, settle
from pyagc.partition.kmeans.lloyd_cpu import lloyd_cpu
from pyagc.partition.kmeans.restarts import recurrence, restart_on_sample
from pyagc.utils.errors import InputError
from pyagc.utils.runtime import Runtime
from pyagc.utils.state import State

# Lloyd's steps on all rows, after the restarts on a sample; fewer above _LARGE rows.
_STEPS, _FEW_STEPS = 10, 2
_LARGE = 100_000


@dataclass(eq=False)
class KMeansCut:
    """Clusters of an embedding, numbered from the largest.

    Attributes:
        centers: ``[k, d]``.
        labels: The cluster of each training row. A stored cut has none.
        confidence: ``1 − d₁² / d₂²`` of each training row's distances to its two nearest
            centres: 0 halfway between two clusters, 1 at a centre.
        stability: Per cluster, the mean Jaccard overlap with its closest match in other restarts.
        k_scores: The score of each number of clusters that was tried, if it had to be chosen.
    """

    centers: np.ndarray
    labels: np.ndarray
    confidence: np.ndarray
    stability: np.ndarray
    k_scores: dict[int, float] = field(default_factory=dict)

    @property
    def n_clusters(self) -> int:
        """The number of clusters, none of which is empty."""
        return len(self.centers)

    def assign(self, embedding: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cluster and the confidence of each row of `embedding`."""
        return Boundaries.around(self.centers).assign(embedding)

    def state(self) -> State:
        """What :meth:`from_state` needs: all but the arrays with a row per node."""
        meta = {"k_scores": [[k, score] for k, score in self.k_scores.items()]}
        return State(meta, {"centers": self.centers, "stability": self.stability})

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The cut that gave `state`."""
        centers, stability = state.arrays["centers"], state.arrays["stability"]
        k_scores = dict(state.meta["k_scores"])
        return cls(centers, np.empty(0, np.int64), np.empty(0, np.float32), stability, k_scores)


def cut_by_kmeans(embedding: np.ndarray, n_clusters: int, runtime: Runtime) -> KMeansCut:
    """Cluster `embedding` by k-means: with restarts on a sample, then refined on all rows.

    Fewer than `n_clusters` come back only if too few rows differ.
    """
    if not 1 <= n_clusters <= len(embedding):
        raise InputError(
            f"Cannot make {n_clusters} clusters from {len(embedding)} nodes.", option="n_clusters"
        )
    rows, centers, restarts = restart_on_sample(embedding, n_clusters, runtime)
    if len(rows) < len(embedding):
        steps = _FEW_STEPS if len(embedding) > _LARGE else _STEPS
        rows_and_start = as_tensor(embedding).float(), as_tensor(centers)[None]
        centers = lloyd_cpu(*rows_and_start, steps, 0, spherical=False)[0][0].numpy()
    boundaries, labels, confidence = settle(
        Boundaries.around(np.unique(centers, axis=0)), embedding
    )
    centers = boundaries.centers[np.argsort(boundaries.clusters)]
    return KMeansCut(
        centers, labels, confidence, recurrence(labels[rows], restarts[1:], len(centers))
    )
