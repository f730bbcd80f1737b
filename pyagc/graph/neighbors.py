"""The nearest-neighbour graph of a table that came without edges."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from pyagc.graph.csr import Adjacency
from pyagc.graph.graph import Matrix
from pyagc.utils.arrays import sample_rows, unit_rows
from pyagc.utils.memory import blocks

EXACT_ROWS = 20_000
_MAX_WIDTH = 128
_CELL_ROWS = 500
_CELLS_PER_POINT = 6
_MAX_CANDIDATES = 12_000


def _points(features: Matrix, rng: np.random.Generator) -> np.ndarray:
    """Centred dense rows. Wide ones are compared by angle, along their main directions."""
    x: Any = features
    if x.shape[1] > _MAX_WIDTH:
        from sklearn.utils.extmath import randomized_svd

        sample = unit_rows(x[sample_rows(x.shape[0], EXACT_ROWS)])
        directions = randomized_svd(sample, min(_MAX_WIDTH, *sample.shape), random_state=0)[2]
        x = unit_rows(x @ directions.T)
    x = x.toarray() if sp.issparse(x) else x
    x = x - x.mean(axis=0, dtype=np.float64).astype(np.float32)
    x /= np.abs(x).max() or 1
    # Without it, all copies of one row would choose the same few copies as their neighbours.
    x += rng.standard_normal(x.shape, np.float32) * (3e-3 * x.std())
    return x


def _nearest(queries: np.ndarray, points: np.ndarray, k: int) -> np.ndarray:
    """For each query, the `k` nearest points in order."""
    half_squares = np.einsum("ij,ij->i", points, points) / 2
    found = np.empty((len(queries), k), np.int64)
    for rows in blocks(len(queries), max(1, 2**22 // len(points))):
        distances = half_squares - queries[rows] @ points.T
        if k == 1:
            found[rows, 0] = distances.argmin(axis=1)
            continue
        some = np.argpartition(distances, k - 1, axis=1)[:, :k]
        order = np.take_along_axis(distances, some, 1).argsort(axis=1)
        found[rows] = np.take_along_axis(some, order, 1)
    return found


def _groups(cells: np.ndarray, n_cells: int) -> list[np.ndarray]:
    order = np.argsort(cells, kind="stable")
    return np.split(order, np.cumsum(np.bincount(cells, minlength=n_cells))[:-1])


def _approximate(x: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Neighbours within k-means cells. Each point is offered to several cells, and asks in one."""
    n_cells = max(len(x) // max(_CELL_ROWS, 4 * k), 1)
    sample = x[rng.permutation(len(x))[: 40 * n_cells]]
    centres = sample[:n_cells].copy()
    for _ in range(4):
        for cell, members in enumerate(_groups(_nearest(sample, centres, 1)[:, 0], n_cells)):
            if len(members):
                centres[cell] = sample[members].mean(axis=0)
    cells = _nearest(x, centres, min(_CELLS_PER_POINT, n_cells))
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
            found[own] = pool[_nearest(x[own] - middle, x[pool] - middle, k)]
    return found


def neighbor_graph(features: Matrix, k: int) -> Adjacency:
    """Join each row to its `k` nearest. Past `EXACT_ROWS` rows the search is approximate."""
    rng, n = np.random.default_rng(0), features.shape[0]
    x, k = _points(features, rng), min(k, n - 1)
    found = _nearest(x, x, k + 1) if n <= EXACT_ROWS else _approximate(x, k + 1, rng)
    others = found != np.arange(n)[:, None]
    others[others.all(axis=1), -1] = False
    return Adjacency.from_edges(np.repeat(np.arange(n), k), found[others], None, n)
