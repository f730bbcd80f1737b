"""k-means as the recipe runs it: on samples, quietly, and with a measure of each cluster's hold."""

import numpy as np
import torch

from pyagc.ops.propagation import as_tensor
from pyagc.ops.row_math import read_rows
from pyagc.partition.kmeans.torch_kmeans import TorchKMeans
from pyagc.utils.arrays import sample_rows
from pyagc.utils.memory import blocks
from pyagc.utils.runtime import Runtime

_RESTARTS = {"fast": 5, "default": 20, "best": 50}
_MOST_RESTARTED = 200  # Clusters; more than this are not looked for again.


def kmeans(x: np.ndarray, k: int, restarts: int, runtime: Runtime) -> tuple[np.ndarray, np.ndarray]:
    """The centres of the best restart, and the labels of every restart from best to worst."""
    model = TorchKMeans(
        n_clusters=k,
        n_init=restarts,
        random_state=runtime.seed,
        max_iter=60,
        tol=1e-3,
        distributed=True,
    )
    model._fit(as_tensor(x).to(runtime.device))
    order = model.stats["inertia"].argsort(stable=True)
    return model.stats["state"][order[0]].cpu().numpy(), model.stats["label"][order].cpu().numpy()


def restart_on_sample(
    embedding: np.ndarray, k: int, runtime: Runtime
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of a sample that is large enough for `k` clusters, and :func:`kmeans` of it."""
    rows = sample_rows(len(embedding), max(6_000, min(300 * k, 50_000), 4 * k), runtime.seed)
    return rows, *kmeans(read_rows(embedding, rows), k, _RESTARTS[runtime.effort], runtime)


def nearest_two(x: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest centre, and ``1 − d₁² / d₂²`` of its distances to the nearest two."""
    labels, margin = np.zeros(len(x), np.int64), np.ones(len(x), np.float32)
    if len(centers) == 1:
        return labels, margin
    origin = as_tensor(centers).mean(0)
    table = as_tensor(centers) - origin
    for rows in blocks(len(x), max(2**21 // len(centers), 1)):
        block = as_tensor(x[rows]).float() - origin
        scores = torch.addmm(table.square().sum(1), block, table.T, alpha=-2)
        first, best = scores.min(1)
        second = scores.scatter_(1, best[:, None], torch.inf).amin(1)
        farther = (second + block.square().sum(1)).clamp_(min=1e-30)
        labels[rows], margin[rows] = best.numpy(), ((second - first) / farther).clamp_(0, 1).numpy()
    return labels, margin


def recurrence(labels: np.ndarray, others: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` clusters, its mean Jaccard overlap with its closest match in `others`."""
    sizes, total = np.bincount(labels, minlength=count), np.zeros(count)
    for other in others:
        width = int(other.max()) + 1
        pairs, shared = np.unique(labels * width + other, return_counts=True)
        ours, theirs = np.divmod(pairs, width)
        best = np.zeros(count)
        np.maximum.at(best, ours, shared / (sizes[ours] + np.bincount(other)[theirs] - shared))
        total += best
    return (total / len(others)).astype(np.float32)


def cluster_stability(embedding: np.ndarray, labels: np.ndarray, runtime: Runtime) -> np.ndarray:
    """How well k-means restarts on `embedding` find each cluster of `labels` again, from 0 to 1.

    Args:
        embedding: ``[n, d]``.
        labels: Clusters numbered from 0, however they were assigned.
        runtime: The seed, the effort and the device.
    """
    count = int(labels.max()) + 1
    rows, _, restarts = restart_on_sample(embedding, min(count, _MOST_RESTARTED), runtime)
    return recurrence(labels[rows].astype(np.int64), restarts, count)
