"""Lloyd's iteration on the CPU, which skips the rows that cannot change cluster.

Each row keeps a margin: at least how much nearer its own centre is than any other (Hamerly,
SDM 2010). Moving centres use the margin up, and only then is the row measured again.
"""

import numpy as np
import torch
from torch import Tensor

from pyagc.partition.kmeans.lloyd import refill
from pyagc.utils.jit import compiled
from pyagc.utils.process_state import one_blas_thread
from pyagc.utils.threads import in_threads

_ROWS = 256
_kernel = compiled(fastmath={"reassoc", "contract"}, error_model="numpy")


@_kernel
def _two_nearest(
    dots: np.ndarray, halves: np.ndarray, nearest: np.ndarray, low: np.ndarray, next_: np.ndarray
) -> None:
    """For each column, the two lowest of ``halves - dots`` and where the lowest is."""
    for i in range(dots.shape[1]):
        nearest[i], low[i], next_[i] = 0, np.inf, np.inf
    for c in range(len(dots)):
        half = halves[c]
        for i in range(dots.shape[1]):
            value, lowest = half - dots[c, i], low[i]
            nearest[i] = c if value < lowest else nearest[i]
            next_[i] = min(next_[i], max(value, lowest))
            low[i] = min(value, lowest)


@_kernel
def _assign(
    x: np.ndarray,
    norms: np.ndarray,
    centers: np.ndarray,
    halves: np.ndarray,
    spent: np.ndarray,
    margins: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Relabel the rows whose margin is used up, and carry them over in `sums` and `counts`."""
    n, d = x.shape
    rows, nearest = np.empty(_ROWS, np.int64), np.empty(_ROWS, np.int32)
    block, two = np.empty((_ROWS, d), x.dtype), np.empty((2, _ROWS), x.dtype)
    row = 0
    while row < n:
        size = 0
        while row < n and size < _ROWS:
            margins[row] -= spent[labels[row]]
            rows[size] = row
            size += margins[row] <= 0
            row += 1
        if size == 0:
            break
        for i in range(size):
            point = x[rows[i]]
            for j in range(d):
                block[i, j] = point[j]
        _two_nearest(np.dot(centers, block[:size].T), halves, nearest, two[0], two[1])
        for i in range(size):
            at, new = rows[i], nearest[i]
            own, other = norms[at] + 2 * two[0, i], norms[at] + 2 * two[1, i]
            margins[at] = np.sqrt(max(other, 0)) - np.sqrt(max(own, 0))
            old = labels[at]
            if new != old:
                labels[at] = new
                counts[old] -= 1
                counts[new] += 1
                for j in range(d):
                    sums[old, j] -= block[i, j]
                for j in range(d):
                    sums[new, j] += block[i, j]


@_kernel
def _move(
    sums: np.ndarray,
    counts: np.ndarray,
    spherical: bool,
    centers: np.ndarray,
    spent: np.ndarray,
) -> float:
    """Move the centres to their means, note what that costs each margin, and return the shift."""
    k, d = centers.shape
    shift = farthest = second = 0.0
    for c in range(k):
        squared = length = 0.0
        for j in range(d):
            length += sums[c, j] ** 2
        if counts[c]:
            scale = 1 / (max(np.sqrt(length), 1e-12) if spherical else counts[c])
            for j in range(d):
                before = centers[c, j]
                centers[c, j] = sums[c, j] * scale
                squared += (centers[c, j] - before) ** 2
        shift += squared
        spent[c] = np.sqrt(squared)
        farthest, second = max(farthest, spent[c]), max(second, min(farthest, spent[c]))
    for c in range(k):
        spent[c] += second if spent[c] == farthest else farthest
    return shift


@_kernel
def _inertia(x: np.ndarray, centers: np.ndarray, labels: np.ndarray) -> float:
    total = 0.0
    for i in range(len(x)):
        center = centers[labels[i]]
        for j in range(x.shape[1]):
            total += (x[i, j] - center[j]) ** 2
    return total


def _run(
    x: Tensor, norms: np.ndarray, start: Tensor, max_iter: int, tol: float, spherical: bool
) -> tuple[Tensor, Tensor, float]:
    points, centers = x.numpy(), start.numpy().copy()
    k, d = centers.shape
    # Rows begin in a spare cluster k, so that their first move is like any other.
    labels, margins = np.full(len(x), k), np.zeros(len(x))
    sums, counts, spent = np.zeros((k + 1, d)), np.zeros(k + 1, np.int64), np.zeros(k + 1)
    shift = np.inf
    for step in range(max_iter + 1):
        halves = np.vecdot(centers, centers) / 2
        _assign(points, norms, centers, halves, spent, margins, labels, sums, counts)
        refilled = False
        if not counts[:k].all():
            before = labels.copy()
            refilled = refill(x, torch.from_numpy(centers), torch.from_numpy(labels), spherical)
            for row in np.flatnonzero(labels != before):
                sums[before[row]] -= points[row]
                sums[labels[row]] = points[row]
            counts, margins = np.bincount(labels, minlength=k + 1), np.zeros(len(x))
        if step == max_iter or (shift <= tol and not refilled):
            break
        shift = _move(sums, counts, spherical, centers, spent)
    inertia = float(_inertia(points, centers, labels))
    return torch.from_numpy(centers), torch.from_numpy(labels), inertia


def lloyd_cpu(
    x: Tensor, starts: Tensor, max_iter: int, tol: float, spherical: bool
) -> list[tuple[Tensor, Tensor, float]]:
    """The result of ``lloyd`` for each start, a thread to a start."""
    norms = np.vecdot(x.numpy(), x.numpy())

    def run(start: Tensor) -> tuple[Tensor, Tensor, float]:
        return _run(x, norms, start, max_iter, tol, spherical)

    workers = min(torch.get_num_threads(), len(starts))
    if workers == 1:
        return [run(start) for start in starts]
    with one_blas_thread():
        return in_threads(run, list(starts), workers)
