"""The choice of the number of clusters."""

import numpy as np
import torch

from pyagc.graph import Adjacency
from pyagc.ops.row_math import group_means, read_rows
from pyagc.partition.kmeans.restarts import kmeans, nearest_two
from pyagc.utils.arrays import sample_rows
from pyagc.utils.runtime import Runtime

_GRID = (2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 27, 33, 40, 50, 64)
_BEYOND = (80, 100, 128, 160, 200)
_RESTARTS = {"fast": 2, "default": 4, "best": 10}
_FOLLOWS_EDGES = 0.12  # The modularity from which the edges have a say.


class Trials:
    """Quick k-means runs on a sample of an embedding, scored on a sample of the edges."""

    def __init__(self, embedding: np.ndarray, adjacency: Adjacency, runtime: Runtime) -> None:
        self.runtime = runtime
        size = int(np.clip(len(embedding) // 10, 3_000, 8_000))
        self.x = read_rows(embedding, sample_rows(len(embedding), size, runtime.seed))
        edges = sample_rows(len(adjacency.indices), 20_000, runtime.seed)
        sources = np.searchsorted(adjacency.indptr, edges, side="right") - 1
        nodes, ends = np.unique([sources, adjacency.indices[edges]], return_inverse=True)
        self._end_rows, self._ends = read_rows(embedding, nodes), ends.reshape(2, len(edges))
        weights = np.ones(len(edges)) if adjacency.weights is None else adjacency.weights[edges]
        self._shares = weights / weights.sum(dtype=np.float64)
        self.most = min(max(len(self.x) // 3, 2), _BEYOND[-1], len(np.unique(self.x, axis=0)))

    def run(self, k: int, restarts: int) -> tuple[float, float]:
        """The silhouette and the modularity of `k` clusters."""
        centers, labels = kmeans(self.x, k, restarts, self.runtime)
        source, target = nearest_two(self._end_rows, centers)[0][self._ends]
        chance = np.bincount(source, self._shares, k) @ np.bincount(target, self._shares, k)
        return silhouette(self.x, labels[0]), float(self._shares[source == target].sum() - chance)


def silhouette(x: np.ndarray, labels: np.ndarray) -> float:
    """The mean silhouette under squared distances, which takes no distances between rows."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return 0.0
    x, rows = x - x.mean(0), np.arange(len(x))
    centers = group_means(x, labels, len(sizes))
    squared = torch.cdist(torch.from_numpy(x), torch.from_numpy(centers)).square_().numpy()
    mean_to = squared + np.bincount(labels, squared[rows, labels]) / sizes
    own = mean_to[rows, labels] * (sizes / (sizes - 1).clip(min=1))[labels]
    mean_to[rows, labels] = np.inf
    other = mean_to.min(1)
    return float(np.mean((other - own) / np.maximum(own, other).clip(1e-30) * (sizes[labels] > 1)))


def score_each_k(embedding: np.ndarray, adjacency: Adjacency, runtime: Runtime) -> dict[int, float]:
    """The score of each number of clusters that was tried; the highest wins.

    The score is separation × modularity / √k, where separation is s / (1 − s) of the silhouette.
    If the clusters do not follow the edges, 1 − 1/k, the most that modularity could be, stands in.
    """
    trials = Trials(embedding, adjacency, runtime)
    if trials.most < 2:
        return {1: 0.0}
    restarts = _RESTARTS[runtime.effort]
    tried = {k: trials.run(k, restarts) for k in _GRID if k <= trials.most}
    by_edges = max(modularity for _, modularity in tried.values()) > _FOLLOWS_EDGES

    def score(k: int) -> float:
        if k not in tried:
            tried[k] = trials.run(k, restarts)
        s, modularity = tried[k]
        return s / (1.01 - s) * (modularity if by_edges else 1 - 1 / k) / k**0.5

    for k in _BEYOND:
        *_, before, last = [2, *tried]
        if k > trials.most or score(last) <= score(before):
            break
        score(k)
    while True:  # Halve the gaps on both sides of the best k until none is left.
        best = max(sorted(tried), key=score)
        below = max((k for k in tried if k < best), default=1)
        above = min((k for k in tried if k > best), default=min(trials.most + 1, 2 * best))
        untried = {(below + best + 1) // 2, (best + above) // 2} - set(tried)
        if not untried:
            return {k: score(k) for k in sorted(tried)}
        for k in sorted(untried):
            score(k)
