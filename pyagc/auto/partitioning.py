"""A released import path, kept for the programs that use it."""

from dataclasses import replace

import numpy as np

from pyagc.graph import Adjacency
from pyagc.partition.kmeans.cut import KMeansCut as Partition
from pyagc.partition.kmeans.cut import cut_by_kmeans
from pyagc.partition.levels import find_levels
from pyagc.utils.runtime import Runtime

__all__ = ["Partition", "partition"]


def partition(
    embedding: np.ndarray, n_clusters: int | None, adjacency: Adjacency, runtime: Runtime
) -> Partition:
    """Cut `embedding` by k-means, into a number of clusters that is chosen if it is None.

    The choice does not read `adjacency`.
    """
    if n_clusters is not None:
        return cut_by_kmeans(embedding, n_clusters, runtime)
    chosen = find_levels(embedding, None, runtime)
    cut = cut_by_kmeans(embedding, chosen.current.n_clusters, runtime)
    return replace(cut, k_scores=chosen.k_scores)
