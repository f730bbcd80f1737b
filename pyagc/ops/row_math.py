"""Arithmetic on the rows of large arrays, a block at a time."""

from collections.abc import Callable

import numpy as np
import torch

from pyagc.ops.modes import side_by_side
from pyagc.ops.propagation import as_tensor, fetch_blocks, own_blocks
from pyagc.utils.memory import blocks

_BLOCK_ROWS = 8_192  # Few enough to stay in the cache from one step of a function to the next.


def map_rows(function: Callable[[slice], np.ndarray], out: np.ndarray) -> np.ndarray:
    """Fill `out` with `function` of each block of rows. Ranks and threads share the blocks."""

    def fill(rows: slice) -> None:
        torch.from_numpy(out[rows]).copy_(torch.from_numpy(function(rows)))

    slices = list(blocks(len(out), _BLOCK_ROWS))
    side_by_side(fill, own_blocks(slices))
    fetch_blocks(out, slices)
    return out


def read_rows(x: np.ndarray, rows: slice | np.ndarray) -> np.ndarray:
    """Some rows of `x` as float32. Torch widens float16 many times faster than NumPy does."""
    return as_tensor(x[rows]).float().numpy()


def group_means(x: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """The mean row of each of `count` groups; zeros for an empty one."""
    sums = torch.zeros(count, x.shape[1])
    for rows in blocks(len(x)):
        sums.index_add_(0, as_tensor(labels[rows]), as_tensor(x[rows]).float())
    return sums.numpy() / np.bincount(labels, minlength=count).clip(min=1)[:, None].astype("f")
