"""Leading singular vectors of a tall matrix that is read in blocks of rows."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from pyagc.features.svd import leading_eigenpairs, leading_subspace
from pyagc.models.smoothing import row_blocks


def left_singular_vectors(
    matrix: Tensor,
    count: int,
    oversampling: int = 10,
    iterations: int = 7,
    lift: Callable[[Tensor], Tensor] = lambda rows: rows,
) -> Tensor:
    """The `count` leading left singular vectors of ``lift(matrix)``, by randomised SVD.

    Smoothed features are close to rank one, so the sums run in float64. Columns beyond the rank
    are zero, not noise.

    Args:
        matrix: ``[n, f]``.
        count: The number of vectors.
        oversampling: The further Gaussian columns that the iterations carry.
        iterations: The power iterations.
        lift: Maps rows to other rows, and is applied block by block.
    """
    dtype = torch.float32 if matrix.is_mps else torch.float64
    n, width = len(matrix), lift(matrix[:1]).size(1)
    slices = row_blocks(n, width)

    def gram_times(columns: np.ndarray) -> np.ndarray:
        basis = torch.as_tensor(columns, device=matrix.device)
        product = torch.zeros_like(basis)
        for rows in slices:
            block = lift(matrix[rows].to(dtype))
            product.addmm_(block.T, block @ basis)
        return product.cpu().numpy()

    size = min(count + oversampling, n, width)
    start = torch.randn(width, size, dtype=dtype, device=matrix.device).cpu().numpy()
    basis = leading_subspace(gram_times, start, iterations + 1 if size < width else 0)
    rotation, squares = leading_eigenpairs(basis.T @ gram_times(basis), count)
    values = np.sqrt(squares.clip(min=0))
    values = values[values > values[:1] * 2 * np.finfo(np.float32).eps]
    projection = torch.tensor(basis @ rotation[:, : len(values)] / values, device=matrix.device)
    out = matrix.new_zeros(n, count)
    for rows in slices:
        out[rows, : len(values)] = lift(matrix[rows].to(dtype)) @ projection
    # A vector's sign is arbitrary. Its long tail marks a cluster, so that is made the positive one.
    return out.mul_(torch.where(out.pow(3).sum(0) < 0, -1.0, 1.0))
