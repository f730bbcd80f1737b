"""The first centres of k-means."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

_BLOCK = 1 << 22  # Distances held at once, unless one restart alone needs more.


def random_rows(x: Tensor, k: int, streams: Sequence[np.random.Generator]) -> Tensor:
    """The positions ``[restarts, k]`` of distinct rows, drawn uniformly from each stream."""
    rows = np.stack([stream.choice(len(x), k, replace=False) for stream in streams])
    return torch.as_tensor(rows, device=x.device)


def greedy_plus_plus(x: Tensor, k: int, streams: Sequence[np.random.Generator]) -> Tensor:
    """The positions ``[restarts, k]`` of the rows that greedy k-means++ picks from each stream."""
    trials = 2 + int(math.log(k))
    draws = torch.as_tensor(np.stack([stream.random((k, trials)) for stream in streams])).to(x)
    norms = torch.linalg.vector_norm(x, dim=1).square()
    together = max(1, _BLOCK // (trials * len(x)))
    return torch.cat([_seed_together(x, norms, group) for group in draws.split(together)])


def _seed_together(x: Tensor, norms: Tensor, draws: Tensor) -> Tensor:
    """Seed several restarts with one matrix product a step, from uniform `draws`."""

    def distances(rows: Tensor) -> Tensor:
        flat = rows.flatten()
        squared = torch.addmm(norms, x[flat], x.T, alpha=-2).add_(norms[flat, None])
        return squared.view(*rows.shape, -1)

    last = len(x) - 1
    restarts = torch.arange(len(draws), device=x.device)
    # A small tensor kept from each step would stop the large ones' memory from being used again.
    chosen = restarts.new_empty(draws.shape[:2])
    chosen[:, 0] = (draws[:, 0, 0] * len(x)).long().clamp_(max=last)
    nearest = distances(chosen[:, 0])
    for step in range(1, draws.size(1)):
        uniform = draws[:, step]
        mass = nearest.clamp_(min=0).cumsum(1)
        candidates = torch.searchsorted(mass, uniform * mass[:, -1:], right=True).clamp_(max=last)
        after = distances(candidates).clamp_(max=nearest[:, None])
        best = after.sum(2).argmin(1)
        chosen[:, step] = candidates[restarts, best]
        nearest = after[restarts, best]
    return chosen
