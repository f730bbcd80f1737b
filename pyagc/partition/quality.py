"""How well some clusters divide the rows of an embedding, without any labels."""

import numpy as np
import scipy.sparse as sp

from pyagc.graph.neighbors import neighbor_graph

_NEIGHBOURS = 15  # Or the root of the number of rows, if that is less.
_LEAST_SILHOUETTE = 1e-3
_CEILING = 1.01  # Just above the best silhouette, so that exact clumps have a finite score.


def silhouette(x: np.ndarray, labels: np.ndarray) -> float:
    """The mean silhouette under squared distances, which takes no distances between rows."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return 0.0
    x, rows = x - x.mean(0), np.arange(len(x))
    # NumPy, not torch: for products this small, waking threads on busy cores costs far more.
    members = sp.csc_array((1 / sizes.astype(x.dtype)[labels], labels, np.append(rows, len(x))))
    centers = members @ x
    squared = (np.vecdot(x, x)[:, None] - x @ (2 * centers.T) + np.vecdot(centers, centers)).clip(0)
    spreads = np.bincount(labels, squared[rows, labels]) / sizes
    mean_to = squared + spreads.astype(squared.dtype)
    own = mean_to[rows, labels] * (sizes / (sizes - 1).clip(min=1))[labels]
    mean_to[rows, labels] = np.inf
    other = mean_to.min(1)
    return float(np.mean((other - own) / np.maximum(own, other).clip(1e-30) * (sizes[labels] > 1)))


def separation(silhouette: float) -> float:
    """About the distance between clusters over the spread within them, both squared."""
    return max(silhouette, _LEAST_SILHOUETTE) / (_CEILING - silhouette)


class Judge:
    """Scores partitions of the rows `x`.

    Attributes:
        x: The rows.
        neighbours: The graph that joins each row to its nearest.
    """

    def __init__(self, x: np.ndarray) -> None:
        self.x = x
        self.neighbours = neighbor_graph(x, min(_NEIGHBOURS, int(len(x) ** 0.5)))
        self._ends = self.neighbours.edge_index()
        self._degrees = np.diff(self.neighbours.indptr)

    def __call__(self, labels: np.ndarray) -> float:
        """The quality of `labels`: separation × kept² × √parted.

        Separation rewards tight clusters far apart. *Kept*, the share of nearest neighbours that
        stay together, punishes a cut through a dense region, which is how k-means halves a large
        group. *Parted*, the share of all pairs that are apart, punishes splitting off a few rows.
        """
        sizes, (source, target) = np.bincount(labels), labels[self._ends]
        room = np.minimum(self._degrees, sizes[labels] - 1)  # A small cluster cannot keep all.
        kept = np.count_nonzero(source == target) / max(room.sum(), 1)
        parted = 1 - np.square(sizes / len(labels)).sum()
        return float(separation(silhouette(self.x, labels)) * kept**2 * parted**0.5)
