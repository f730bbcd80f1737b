"""A row per node, computed in batches that the ranks share."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from pyagc.training.seeding import seeded
from pyagc.utils.distributed import my_share, sum_over_ranks
from pyagc.utils.memory import allocate, blocks
from pyagc.utils.progress import progress
from pyagc.utils.runtime import Runtime


@torch.no_grad()
def rows_in_batches(
    function: Callable[[Tensor], Tensor], n_nodes: int, batch_size: int, runtime: Runtime
) -> Tensor:
    """Join `function` of consecutive node ids, as float32 in host memory or spilled to disk.

    Each rank computes a share of the batches and all get the whole. A batch seeds itself,
    so the result does not depend on the number of ranks.
    """
    batches = list(blocks(n_nodes, batch_size))
    mine = my_share(len(batches))

    def compute(number: int) -> Tensor:
        with seeded(runtime.device, runtime.seed, -1, number):
            return function(torch.arange(batches[number].start, batches[number].stop))

    first = compute(mine.start)  # Even a rank without a share must learn the width.
    out = torch.from_numpy(allocate((n_nodes, *first.shape[1:]), np.float32, runtime.memory_limit))
    with progress("Embedding", len(mine), runtime.progress and len(mine) > 8) as advance:
        for number in mine:
            out[batches[number]] = first if number == mine.start else compute(number)
            advance(1)
    for block in blocks(n_nodes):
        sum_over_ranks(out[block])
    return out
