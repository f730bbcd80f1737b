"""Lloyd's iteration in plain torch, for any device."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from pyagc.utils.memory import blocks
from pyagc.utils.misc import pairwise_squared_distance

_BLOCK = 1 << 20
_STEPS_PER_READ = 4  # More would repeat more steps in vain once a run has ended.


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


def cluster_sizes(labels: Tensor, k: int) -> Tensor:
    """What ``bincount`` gives, which would wait for the device to learn its length."""
    return labels.new_zeros(k).index_add_(0, labels, torch.ones_like(labels))


def refill(x: Tensor, centers: Tensor, labels: Tensor, spherical: bool) -> bool:
    """Move each empty cluster, in place, to the row that is farthest from its own centre.

    Returns:
        Whether any moved. None does once every row lies on a centre.
    """
    counts = cluster_sizes(labels, len(centers))
    gaps = residuals(x, centers, labels)
    rounding = 16 * torch.finfo(x.dtype).eps * torch.linalg.vector_norm(x, dim=1)
    gaps.masked_fill_((gaps <= rounding.square()) | (counts[labels] < 2), 0)
    movable, *sizes = torch.cat([gaps.count_nonzero()[None], counts]).tolist()
    empty = [cluster for cluster, size in enumerate(sizes) if not size][:movable]
    for cluster in empty:
        distance, row = gaps.masked_fill_(counts[labels] < 2, 0).max(0, keepdim=True)
        moves = distance != 0
        counts[labels[row]] -= moves.long()
        counts[cluster] = moves[0]
        labels[row] = labels[row].masked_fill(moves, cluster)
        point = normalize(x[row][0], dim=0) if spherical else x[row][0]
        centers[cluster] = point.where(moves, centers[cluster])
    return bool(empty)


def _moved(
    x: Tensor, centers: Tensor, labels: Tensor, counts: Tensor, spherical: bool
) -> tuple[Tensor, Tensor]:
    """The centres at the means of their rows, and the sum of their squared moves."""
    means = torch.zeros_like(centers).index_add_(0, labels, x) / counts[:, None]
    means = torch.where(counts[:, None] > 0, normalize(means) if spherical else means, centers)
    return means, (means - centers).square().sum()


def lloyd(
    x: Tensor, centers: Tensor, max_iter: int, tol: float, spherical: bool
) -> tuple[Tensor, Tensor, float]:
    """Run k-means from `centers`, which are kept at length one if `spherical`.

    The host looks only after several steps. A run that has ended or lost a cluster stands still
    until then, so the result is that of looking after each.

    Returns:
        The centres, the labels, and the sum of the rows' squared distances to their centres.
    """
    k, shift = len(centers), x.new_full((), torch.inf)
    steps_left = x.new_full((), max_iter, dtype=torch.long)
    while True:
        for _ in range(min(_STEPS_PER_READ, max_iter + 1)):
            labels = nearest_center(x, centers)
            counts = cluster_sizes(labels, k)
            signs = torch.stack([steps_left == 0, shift <= tol, ~counts.all()])
            halts = signs.any()
            means, move = _moved(x, centers, labels, counts, spherical)
            centers, shift = centers.where(halts, means), shift.where(halts, move)
            steps_left -= (~halts).long()
        spent, settled, emptied = signs.tolist()
        refilled = emptied and refill(x, centers, labels, spherical)
        if spent or (settled and not refilled):
            return centers, labels, float(residuals(x, centers, labels).sum())
        if emptied:
            centers, shift = _moved(x, centers, labels, cluster_sizes(labels, k), spherical)
            steps_left -= 1
