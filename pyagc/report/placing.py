"""A place on the plane for each node, from its embedding and its edges. It knows no clusters.

Nearest neighbours attract and random pairs repel, with the forces of UMAP (McInnes, Healy and
Melville 2018). Points are complex numbers.
"""

import numpy as np
from scipy.spatial import cKDTree

from pyagc.report.discs import principal_plane
from pyagc.utils.jit import compiled
from pyagc.utils.memory import blocks

_EDGE_PULL, _DOUBT = 0.6, 2.5  # How fast an edge weakens as its ends grow unlike.
_EPOCHS = (10_000, 100_000), (200, 80)  # By the number of nodes.
_START_RADIUS = 4.0
_REPELLED = 4
_LONGEST_STEP = 4.0
_GRAVITY = 0.002  # It keeps separate parts from drifting off and leaving the map empty.
_FILLED = (300, 3000), (0.25, 0.12)  # By the nodes: the share of the map that dots cover.
_SPREADING_STEPS, _SPREADING_NEIGHBORS = 16, 6
_ASPECT_TRIALS = 18


def lay_out(x: np.ndarray, nearest: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Points from 0 to 1, the same each time, in a map that is wider than high.

    Args:
        x: The embedding.
        nearest: ``[n, k]``, each row's nearest others in order.
        edges: ``[2, m]``. An edge pulls as far as the embedding bears it out.
    """
    rng, n = np.random.default_rng(0), len(x)
    points = _START_RADIUS * principal_plane(x) + 0.1 * rng.standard_normal(2 * n).view(complex)
    if n > 1:
        first, second, chances = _springs(x, nearest, edges)
        order, epochs = rng.permutation(len(first)), int(np.interp(n, *_EPOCHS))
        flat = points.astype(np.complex64).view(np.float32).reshape(n, 2)
        _settle(flat, first[order], second[order], chances[order], epochs)
        points = _spread(_widest(flat.view(np.complex64).ravel().astype(complex)))
    points -= points.real.min() + 1j * points.imag.min()
    return points / (max(points.real.max(), points.imag.max()) or 1)


def _springs(
    x: np.ndarray, nearest: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of nodes, and the share of the epochs in which each pulls."""
    n, k = nearest.shape
    by_rank = 1 / np.sqrt(1 + np.arange(k))
    reach = _distances(x, np.stack([np.arange(n), nearest[:, -1]]))
    usual = np.median(_distances(x, np.stack([np.arange(n), np.arange(n)[::-1]])))
    beyond = (_distances(x, edges) - reach[edges[0]]).clip(min=0) / (usual or 1)
    return (
        np.r_[np.repeat(np.arange(n), k), edges[0]].astype(np.int32),
        np.r_[nearest.ravel(), edges[1]].astype(np.int32),
        np.r_[np.tile(by_rank, n), _EDGE_PULL * np.exp(-_DOUBT * beyond)].astype(np.float32),
    )


def _distances(x: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    lengths = np.empty(pairs.shape[1], np.float32)
    for part in blocks(len(lengths)):
        lengths[part] = np.linalg.norm(x[pairs[0, part]] - x[pairs[1, part]], axis=1)
    return lengths


@compiled(fastmath=True)
def _settle(
    points: np.ndarray, first: np.ndarray, second: np.ndarray, chances: np.ndarray, epochs: int
) -> None:
    n, state = len(points), 1
    for epoch in range(epochs):
        rate = 1 - epoch / epochs
        for spring in range(len(first)):
            if int((epoch + 1) * chances[spring]) == int(epoch * chances[spring]):
                continue
            i, j = first[spring], second[spring]
            x, y = points[i, 0], points[i, 1]
            dx, dy = points[j, 0] - x, points[j, 1] - y
            squared = dx * dx + dy * dy
            # Near neighbours stop pulling, or they would hide one another.
            pull = rate * squared / ((0.5 + squared) * (1 + squared))
            x, y = x + pull * dx, y + pull * dy
            points[j, 0] -= pull * dx
            points[j, 1] -= pull * dy
            for _ in range(_REPELLED):
                state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
                other = (state * n) >> 32
                dx, dy = x - points[other, 0], y - points[other, 1]
                squared = dx * dx + dy * dy
                push = rate * min(1 / ((0.05 + squared) * (1 + squared)), _LONGEST_STEP)
                x, y = x + push * dx, y + push * dy
            points[i, 0], points[i, 1] = x, y
        for i in range(n):
            points[i, 0] *= 1 - rate * _GRAVITY
            points[i, 1] *= 1 - rate * _GRAVITY


def _widest(points: np.ndarray) -> np.ndarray:
    """`points`, turned so that they fill a wide screen best."""
    turns = np.exp(1j * np.pi * np.arange(_ASPECT_TRIALS) / _ASPECT_TRIALS)
    sizes = [max(np.ptp((points * t).real), 1.4 * np.ptp((points * t).imag)) for t in turns]
    return points * turns[np.argmin(sizes)]


def _spread(points: np.ndarray) -> np.ndarray:
    """Push dots apart that lie on one another."""
    room = np.sqrt(
        np.interp(len(points), *_FILLED) * np.ptp(points.real) * np.ptp(points.imag) / len(points)
    )
    for _ in range(_SPREADING_STEPS):
        flat = points.view(float).reshape(-1, 2)
        lengths, others = cKDTree(flat).query(flat, min(_SPREADING_NEIGHBORS, len(flat)))
        away = (points[:, None] - points[others]) / lengths.clip(min=1e-12)
        points = points + (away * (room - lengths).clip(min=0)).sum(axis=1) / 2
    return points
