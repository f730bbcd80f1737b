"""The nearest-neighbour graph of a table that came without edges."""

import numpy as np

from pyagc.graph.csr import Adjacency
from pyagc.utils.memory import blocks
from pyagc.utils.process_state import one_blas_thread, warning_filter_lock

EXACT_ROWS = 20_000
_CELL_ROWS = 500
_CELLS_PER_POINT = 6
_MAX_CANDIDATES = 12_000
_SAMPLE_PER_CELL = 40
_KMEANS_ROUNDS = 4
_BLOCK_DISTANCES = 2**22
_JITTER = 3e-3


def jittered(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A centred copy of `x` with a little noise, or equal rows would all choose the same few."""
    x = x - x.mean(axis=0, dtype=np.float64).astype(np.float32)
    x /= np.abs(x).max() or 1
    x += rng.standard_normal(x.shape, np.float32) * (_JITTER * x.std())
    return x


def nearest_points(queries: np.ndarray, points: np.ndarray, k: int) -> np.ndarray:
    """For each query, the `k` nearest points in order."""
    half_squares = np.einsum("ij,ij->i", points, points) / 2
    found = np.empty((len(queries), k), np.int64)
    for rows in blocks(len(queries), max(1, _BLOCK_DISTANCES // len(points))):
        distances = half_squares - queries[rows] @ points.T
        some = np.argpartition(distances, k - 1, axis=1)[:, :k]
        order = np.take_along_axis(distances, some, 1).argsort(axis=1)
        found[rows] = np.take_along_axis(some, order, 1)
    return found


def _groups(cells: np.ndarray, n_cells: int) -> list[np.ndarray]:
    order = np.argsort(cells, kind="stable")
    return np.split(order, np.cumsum(np.bincount(cells, minlength=n_cells))[:-1])


def _approximate(x: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Neighbours within k-means cells. Each point is offered to several cells, and asks in one."""
    from sklearn.cluster import KMeans

    n_cells = max(len(x) // max(_CELL_ROWS, 4 * k), 1)
    sample = x[rng.permutation(len(x))[: _SAMPLE_PER_CELL * n_cells]]
    kmeans = KMeans(n_cells, init=sample[:n_cells], max_iter=_KMEANS_ROUNDS, tol=0)
    # scikit-learn sets the same limit, but not safely among threads.
    with warning_filter_lock(), one_blas_thread():
        kmeans.fit(sample)
    cells = nearest_points(x, kmeans.cluster_centers_, min(_CELLS_PER_POINT, n_cells))
    found = np.empty((len(x), k), np.int64)
    for own, offered in zip(
        _groups(cells[:, 0], n_cells), _groups(cells.ravel(), n_cells), strict=True
    ):
        pool = offered // cells.shape[1]
        if len(pool) > max(_MAX_CANDIDATES, k):
            pool = rng.choice(pool, max(_MAX_CANDIDATES, k), replace=False)
        elif len(pool) < k:
            pool = np.arange(len(x))
        if len(own):
            middle = x[own].mean(axis=0)
            found[own] = pool[nearest_points(x[own] - middle, x[pool] - middle, k)]
    return found


def nearest_others(x: np.ndarray, k: int, exact_rows: int = EXACT_ROWS) -> np.ndarray:
    """For each row of the jittered `x`, the `k` nearest others in order; or all, if fewer."""
    return _nearest_others(x, min(k, len(x) - 1), exact_rows, np.random.default_rng(0))


def _nearest_others(x: np.ndarray, k: int, exact_rows: int, rng: np.random.Generator) -> np.ndarray:
    n = len(x)
    found = nearest_points(x, x, k + 1) if n <= exact_rows else _approximate(x, k + 1, rng)
    others = found != np.arange(n)[:, None]
    others[others.all(axis=1), -1] = False
    return found[others].reshape(n, k)


def neighbor_graph(points: np.ndarray, k: int) -> Adjacency:
    """Join each row to its `k` nearest. Past `EXACT_ROWS` rows the search is approximate."""
    rng, n, k = np.random.default_rng(0), len(points), min(k, len(points) - 1)
    found = _nearest_others(jittered(points, rng), k, EXACT_ROWS, rng)
    return Adjacency.from_edges(np.repeat(np.arange(n), k), found.ravel(), None, n)
