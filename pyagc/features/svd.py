"""The leading directions of a matrix.

scikit-learn's randomised SVD serves a matrix as it stands. It can neither centre a sparse one nor
read one in blocks, which :func:`leading_subspace` is for.
"""

from collections.abc import Callable

import numpy as np
import scipy.linalg

from pyagc.graph import Matrix
from pyagc.utils.process_state import warning_filter_lock

_NO_VARIANCE = 1e-6  # As a share of the first axis's.


def main_directions(matrix: Matrix, width: int, iterations: int | str = 4) -> np.ndarray:
    """The leading right singular vectors of `matrix`, as columns."""
    from sklearn.utils.extmath import randomized_svd

    width = min(width, *matrix.shape)
    with warning_filter_lock():
        directions = randomized_svd(matrix, width, n_iter=iterations, random_state=0)[2]
    return np.ascontiguousarray(directions.T, np.float32)


def leading_subspace(
    gram_times: Callable[[np.ndarray], np.ndarray], basis: np.ndarray, products: int
) -> np.ndarray:
    """Turn a random `basis` into an orthonormal one of X's leading right singular vectors.

    `gram_times` multiplies by XᵀX, and is called `products` times.
    """
    for step in range(products):
        if step:  # LU keeps the columns apart for less than QR costs.
            basis = scipy.linalg.lu(basis, permute_l=True)[0]
        basis = gram_times(basis)
    return scipy.linalg.qr(basis, mode="economic")[0]


def leading_eigenpairs(gram: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvectors of `gram` with the `count` largest values, as columns, and those values."""
    values, vectors = scipy.linalg.eigh(gram)
    return vectors[:, ::-1][:, :count], values[::-1][:count]


def principal_axes(centred: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading axes of `centred` as columns, and the variance along each.

    Axes along which nothing varies are left out, so there may be fewer than `width`.
    """
    covariance = (centred.T @ centred).astype(np.float64) / len(centred)
    axes, variances = leading_eigenpairs(covariance, width)
    keep = variances > _NO_VARIANCE * variances[:1].clip(min=1e-30)
    return np.ascontiguousarray(axes[:, keep], np.float32), variances[keep]
