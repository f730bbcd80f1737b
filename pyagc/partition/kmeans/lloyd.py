"""Lloyd's iteration in plain torch, for any device."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from pyagc.utils.memory import blocks
from pyagc.utils.misc import pairwise_squared_distance

_BLOCK = 1 << 20


def block_rows(centers: Tensor) -> int:
    """How many rows to take at a time, so that nothing grows as rows × centres."""
    return max(1, _BLOCK // max(centers.shape))


def nearest_center(x: Tensor, centers: Tensor) -> Tensor:
    """The number of the centre nearest to each row."""
    labels = x.new_empty(len(x), dtype=torch.long)
    for rows in blocks(len(x), block_rows(centers)):
        labels[rows] = pairwise_squared_distance(x[rows], centers).argmin(1)
    return labels


def residuals(x: Tensor, centers: Tensor, labels: Tensor) -> Tensor:
    """The squared distance from each row to its own centre."""
    squared = x.new_empty(len(x))
    for rows in blocks(len(x), block_rows(centers)):
        squared[rows] = (x[rows] - centers[labels[rows]]).square().sum(1)
    return squared


def refill(x: Tensor, centers: Tensor, labels: Tensor, spherical: bool) -> bool:
    """Move each empty cluster, in place, to the row that is farthest from its own centre.

    Returns:
        Whether any moved. None does once every row lies on a centre.
    """
    counts = labels.bincount(minlength=len(centers))
    empty = (counts == 0).nonzero().flatten().tolist()
    if not empty:
        return False
    gaps = residuals(x, centers, labels)
    rounding = 16 * torch.finfo(x.dtype).eps * torch.linalg.vector_norm(x, dim=1)
    gaps[gaps <= rounding.square()] = 0
    moved = False
    for cluster in empty:
        distance, row = gaps.masked_fill_(counts[labels] < 2, 0).max(0)
        if distance == 0:
            break
        counts[labels[row]] -= 1
        labels[row], counts[cluster], moved = cluster, 1, True
        centers[cluster] = normalize(x[row], dim=0) if spherical else x[row]
    return moved


def lloyd(
    x: Tensor, centers: Tensor, max_iter: int, tol: float, spherical: bool
) -> tuple[Tensor, Tensor, float]:
    """Run k-means from `centers`, which are kept at length one if `spherical`.

    Returns:
        The centres, the labels, and the sum of the rows' squared distances to their centres.
    """
    centers, shift = centers.clone(), torch.inf
    for step in range(max_iter + 1):
        labels = nearest_center(x, centers)
        refilled = refill(x, centers, labels, spherical)
        if step == max_iter or (shift <= tol and not refilled):
            break
        counts = labels.bincount(minlength=len(centers))[:, None]
        means = torch.zeros_like(centers).index_add_(0, labels, x) / counts
        means = torch.where(counts > 0, normalize(means) if spherical else means, centers)
        centers, shift = means, float((means - centers).square().sum())
    return centers, labels, float(residuals(x, centers, labels).sum())
