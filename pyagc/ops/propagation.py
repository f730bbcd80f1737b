"""Neighbour smoothing in blocks of rows, straight from CSR arrays that may be memory maps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pyagc.graph import Adjacency
from pyagc.ops.adjacency import inverse_degree, scale_entries
from pyagc.ops.half_rows import smooth_rows
from pyagc.ops.kernels import run_blocks
from pyagc.ops.machine import LINE, converts_halves
from pyagc.ops.pattern import Pattern
from pyagc.utils.arrays import read_only
from pyagc.utils.devices import free_device_memory
from pyagc.utils.distributed import broadcast, rank, world_size
from pyagc.utils.errors import unknown_name
from pyagc.utils.memory import BLOCK_ROWS, allocate, blocks

_BLOCK_EDGES = 2**21
_BLOCK_ROOM = 2**29  # Bytes that a device needs beside the rows, for a block and its edges.
_KERNEL_EDGES = 2**20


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
    fetch_blocks(out, slices, via)


def fetch_blocks(out: np.ndarray, slices: list[slice], via: torch.device | str = "cpu") -> None:
    """Copy into `out` those of the `slices` that other ranks have filled."""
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
    device: str = "cpu",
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
        device: A CUDA device with room for `x` takes the products. All others leave them to the
            CPU.
    """
    if norm not in ("rw", "sym"):
        raise unknown_name("normalisation", norm, ("rw", "sym"), option="norm")
    out = allocate(x.shape, x.dtype, memory_limit) if out is None else out
    inverse = inverse_degree(torch.from_numpy(degrees(indptr, weights) + self_loops), 1)
    # Saved models depend on each rounding here: NumPy's root in float64, and the weights last.
    root = torch.from_numpy(np.sqrt(inverse.numpy())).float() if norm == "sym" else None
    left, own = inverse.float() if root is None else root, (self_loops * inverse).float()
    step = _Step(indptr, indices, weights, left, root, own, x, scale, add, add_scale)
    if _has_room(device, x):
        fill = step.by_torch(out, device)
    else:
        fill = step.by_kernel(out) if step.suits_kernel(out) else step.by_torch(out, "cpu")
    for rows in shared_blocks(out, edge_blocks(indptr)):
        fill(rows)
    return out


def _has_room(device: str, x: np.ndarray) -> bool:
    return device.startswith("cuda") and x.nbytes + _BLOCK_ROOM <= free_device_memory(device)


@dataclass
class _Step:
    """``scale · (left · A · right + own) x + add_scale · add``, with diagonals as vectors."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray | None
    left: Tensor
    right: Tensor | None
    own: Tensor
    x: np.ndarray
    scale: float
    add: np.ndarray | None
    add_scale: float

    def by_torch(self, out: np.ndarray, device: str) -> Callable[[slice], None]:
        """What fills some rows of `out`. Fetching them is its only wait for the `device`."""
        table = as_tensor(self.x).to(device)
        right = None if self.right is None else self.right.to(device)

        def fill(rows: slice) -> None:
            edges = slice(self.indptr[rows.start], self.indptr[rows.stop])
            neighbours = as_tensor(self.indices[edges]).to(device)
            offsets = as_tensor(self.indptr[rows.start : rows.stop + 1] - edges.start)
            pattern = Pattern(offsets.to(neighbours), neighbours, (len(offsets) - 1, len(table)))
            # Entries are scaled before the sum, which could otherwise overflow a float16.
            values = scale_entries(pattern, None, self.left[rows].to(device), right).values
            if self.weights is not None:
                values *= as_tensor(self.weights[edges]).to(device)
            block = _weighted_sums(pattern, values, table)
            block.addcmul_(self.own[rows, None].to(device), table[rows].float()).mul_(self.scale)
            if self.add is not None:
                block.add_(as_tensor(self.add[rows]).to(device).float(), alpha=self.add_scale)
            torch.from_numpy(out[rows]).copy_(block)

        return fill

    def suits_kernel(self, out: np.ndarray) -> bool:
        """Whether :meth:`by_kernel` can run, and the graph repays the time to compile it."""
        tables = [each for each in (self.x, self.add, out) if each is not None]
        if any(each.shape != (len(self.left), self.x.shape[1]) for each in tables):
            return False  # The kernel checks no bounds.
        halves = all(each.dtype == np.float16 and each.flags.c_contiguous for each in tables)
        is_worth_it = len(self.indices) >= _KERNEL_EDGES
        return halves and self.x.shape[1] % LINE == 0 and is_worth_it and converts_halves()

    def by_kernel(self, out: np.ndarray) -> Callable[[slice], None]:
        """What fills some rows of `out` on the CPU."""
        ones = np.empty(0, np.float32)
        weights = ones if self.weights is None else self.weights
        right = ones if self.right is None else self.right.numpy()
        x = self.x.view(np.uint16)
        add = x[:0] if self.add is None else self.add.view(np.uint16)
        graph = read_only(self.indptr, self.indices, weights)
        terms = self.left, right, self.own, x, np.float32(self.scale), add
        arguments = *graph, *terms, np.float32(self.add_scale), out.view(np.uint16)
        return lambda rows: run_blocks(smooth_rows, rows.stop - rows.start, rows.start, *arguments)


def _weighted_sums(pattern: Pattern, values: Tensor, table: Tensor) -> Tensor:
    return F.embedding_bag(
        pattern.indices,
        table,
        pattern.indptr,
        mode="sum",
        per_sample_weights=values.to(table.dtype),
        include_last_offset=True,
    ).float()


def neighbour_means(adjacency: Adjacency, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The weighted mean of `x` over the neighbours of some `rows`, as float32; 0 without any."""
    places = adjacency.places(rows)
    indptr = np.append(0, np.cumsum(np.diff(adjacency.indptr)[rows]))
    weights = None if adjacency.weights is None else adjacency.weights[places]
    neighbours = as_tensor(adjacency.indices[places]).long()
    pattern = Pattern(as_tensor(indptr), neighbours, (len(rows), len(x)))
    inverse = inverse_degree(torch.from_numpy(degrees(indptr, weights)), 1).float()
    shares = scale_entries(pattern, None if weights is None else as_tensor(weights), inverse, None)
    return _weighted_sums(pattern, shares.values, as_tensor(x)).numpy()
