"""Neighbour smoothing in blocks of rows, straight from CSR arrays that may be memory maps."""

from collections.abc import Iterator
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import torch
import torch.nn.functional as F

from pyagc.ops.adjacency import inverse_degree, scale_entries
from pyagc.ops.pattern import Pattern
from pyagc.utils.distributed import broadcast, rank, world_size
from pyagc.utils.errors import unknown_name
from pyagc.utils.memory import BLOCK_ROWS, allocate, blocks

_BLOCK_EDGES = 2**21


def as_tensor(array: np.ndarray) -> torch.Tensor:
    """A tensor on the memory of `array`, which may be read-only and is then only to be read."""
    array = np.ascontiguousarray(array)
    if not array.flags.writeable:  # torch would warn, so it gets a view that does not tell.
        interface = {**array.__array_interface__, "data": (array.ctypes.data, False)}
        array = np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))
    return torch.from_numpy(array)


def edge_blocks(indptr: np.ndarray) -> list[slice]:
    """Consecutive slices of rows, each with a bounded number of rows and of edges."""
    n = len(indptr) - 1
    by_edges = np.searchsorted(indptr, np.arange(0, indptr[-1], _BLOCK_EDGES))
    cuts = np.unique(np.concatenate([by_edges, np.arange(0, n, BLOCK_ROWS), [n]]))
    return [slice(int(start), int(stop)) for start, stop in pairwise(cuts)]


def own_blocks(slices: list[slice], owner: int | None = None) -> list[slice]:
    """The run of `slices` that a rank computes; by default this rank. All compute a lone one."""
    if len(slices) == 1:
        return slices
    owner = rank() if owner is None else owner
    return slices[len(slices) * owner // world_size() : len(slices) * (owner + 1) // world_size()]


def shared_blocks(
    out: np.ndarray, slices: list[slice] | None = None, via: torch.device | str = "cpu"
) -> Iterator[slice]:
    """Yield the rows of `out` that this rank is to fill, then fetch the others `via` a device.

    The blocks do not depend on the number of ranks, so neither does the result.
    """
    slices = list(blocks(len(out))) if slices is None else slices
    yield from own_blocks(slices)
    if world_size() == 1 or len(slices) == 1:
        return
    for owner in range(world_size()):
        for rows in own_blocks(slices, owner):
            block = torch.from_numpy(out[rows].view(np.uint8))
            block.copy_(broadcast(block.to(via), owner))


def degrees(indptr: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """The total weight of each row, as float64."""
    counts = np.diff(indptr)
    total = counts.astype(np.float64)
    if weights is None:
        return total
    for rows in edge_blocks(indptr):
        owner = np.repeat(np.arange(rows.stop - rows.start), counts[rows])
        values = weights[indptr[rows.start] : indptr[rows.stop]]
        total[rows] = np.bincount(owner, values, rows.stop - rows.start)
    return total


def propagate(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray | None,
    x: np.ndarray,
    out: np.ndarray | None = None,
    norm: str = "rw",
    self_loops: float = 1.0,
    scale: float = 1.0,
    add: np.ndarray | None = None,
    add_scale: float = 1.0,
    memory_limit: int | None = None,
) -> np.ndarray:
    """``scale · P x + add_scale · add``, on all cores and shared among all ranks.

    The product waits on memory, so a float16 `x` takes about half the time. Sums are float32.

    Args:
        indptr: The row offsets of the adjacency matrix A.
        indices: Its column indices.
        weights: Its values, or None for ones.
        x: float32 or float16 ``[n, d]``.
        out: Where the result goes. It may be `add`, but not `x`.
        norm: ``rw`` for P = D⁻¹(A + sI), or ``sym`` for P = D^-½ (A + sI) D^-½.
        self_loops: The weight s, which counts in the degrees D.
        scale: The factor of the product.
        add: An array like `x` to add to it.
        add_scale: The factor of `add`.
        memory_limit: Decides whether a new `out` goes to disk.
    """
    if norm not in ("rw", "sym"):
        raise unknown_name("normalisation", norm, ("rw", "sym"), option="norm")
    out = allocate(x.shape, x.dtype, memory_limit) if out is None else out
    inverse = inverse_degree(torch.from_numpy(degrees(indptr, weights) + self_loops), 1)
    # Saved models depend on each rounding here: NumPy's root in float64, and the weights last.
    root = torch.from_numpy(np.sqrt(inverse.numpy())).float() if norm == "sym" else None
    table = as_tensor(x)
    for rows in shared_blocks(out, edge_blocks(indptr)):
        edges = slice(indptr[rows.start], indptr[rows.stop])
        neighbours = as_tensor(indices[edges])
        offsets = as_tensor(indptr[rows.start : rows.stop + 1] - edges.start).to(neighbours.dtype)
        # Entries are scaled before the sum, which could otherwise overflow a float16.
        pattern = Pattern(offsets, neighbours, (len(offsets) - 1, len(x)))
        left = inverse[rows].float() if root is None else root[rows]
        values = scale_entries(pattern, None, left, root).values
        if weights is not None:
            values *= as_tensor(weights[edges])
        block = F.embedding_bag(
            neighbours,
            table,
            offsets,
            mode="sum",
            per_sample_weights=values.to(table.dtype),
            include_last_offset=True,
        ).float()
        own = (self_loops * inverse[rows, None]).float()
        block.addcmul_(own, table[rows].float()).mul_(scale)
        if add is not None:
            block.add_(as_tensor(add[rows]).float(), alpha=add_scale)
        torch.from_numpy(out[rows]).copy_(block)
    return out
