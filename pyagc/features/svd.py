"""The leading directions of a matrix."""

import numpy as np
import scipy.linalg


def principal_axes(centred: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading axes of `centred` as columns, and the variance along each.

    Axes along which nothing varies are left out, so there may be fewer than `width`.
    """
    covariance = (centred.T @ centred).astype(np.float64) / len(centred)
    variances, axes = scipy.linalg.eigh(covariance)
    variances, axes = variances[::-1][:width], axes[:, ::-1][:, :width]
    keep = variances > 1e-6 * variances[:1].clip(min=1e-30)
    return np.ascontiguousarray(axes[:, keep], np.float32), variances[keep]
