"""A place on the plane for each cluster. Points are complex numbers."""

import numpy as np
from scipy.spatial.distance import cdist

from pyagc.features.svd import leading_subspace

_GAP = 1.22  # The least distance between two centres, over the sum of their radii.
_ASPECT = 1.8
_STEPS = 240
_PRODUCTS = 12


def principal_plane(x: np.ndarray) -> np.ndarray:
    """The rows of `x` along their two leading axes, at a mean square distance of 1 from 0."""
    x = x - x.mean(0)
    start = np.random.default_rng(0).standard_normal((x.shape[1], 2)).astype(x.dtype)
    axes = leading_subspace(lambda axes: x.T @ (x @ axes), start, _PRODUCTS)
    points = (x @ axes) @ np.array([1, 1j])[: axes.shape[1]]
    return points / (np.sqrt(np.mean(np.abs(points) ** 2)) or 1)


def place_discs(means: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres and radii of discs that do not overlap, with alike clusters near each other.

    Args:
        means: Each cluster's mean embedding.
        sizes: Its number of nodes, which its area follows down to a size that can still be seen.
    """
    k = len(sizes)
    radii = np.sqrt(np.maximum(sizes / sizes.sum(), 0.12 / k))
    if k == 1:
        return np.zeros(1, complex), radii
    room = _GAP * (radii[:, None] + radii)
    np.fill_diagonal(room, 0)
    unlike = cdist(means, means)
    np.fill_diagonal(unlike, np.inf)
    pull = 1 / (1 + unlike.argsort(1, stable=True).argsort(1)) ** 2
    pull = (pull + pull.T) / 2
    centers = principal_plane(means) + 0.2 * np.linspace(0.1, 1, k) * np.exp(2.4j * np.arange(k))
    centers.real *= _ASPECT
    for heat in np.linspace(1, -0.2, _STEPS).clip(min=0):
        offsets = centers - centers[:, None]
        lengths = np.abs(offsets).clip(min=1e-9)
        slack = 1 - room / lengths
        weights = np.where(slack < 0, 0.45, 0.1 * heat * pull)
        centers = centers + (offsets * slack * weights).sum(1) / weights.sum(1).clip(min=1)
        centers -= 0.02 * heat * (centers.real / _ASPECT + 1j * centers.imag * _ASPECT)
    lengths = np.abs(centers - centers[:, None]).clip(min=1e-9)
    return centers * (room / lengths).max(), radii
