"""Random walks: uniform, weighted, and biased as in node2vec.

The kernels run on one thread, so they are safe in the forked workers of a ``DataLoader``.
"""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from pyagc.ops.checks import check_positive
from pyagc.utils.errors import InputError
from pyagc.utils.jit import compiled

# After this many refused proposals, a biased step weighs every neighbour instead.
_PROPOSALS = 32


class RandomWalker:
    """Walks on a CSR graph, seeded from torch's generator. A dead end stays in place.

    Args:
        indptr: ``[n + 1]``. All three arrays may be read-only memory maps.
        indices: The successors of each node, ascending within a row.
        weights: A positive weight per entry, in proportion to which it is taken.
    """

    def __init__(
        self, indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray | None = None
    ) -> None:
        self.indptr, self.indices = indptr, indices
        self.cumulative = np.empty(0) if weights is None else _accumulate(indptr, weights)

    @classmethod
    def from_edge_index(
        cls, edge_index: Tensor, num_nodes: int, edge_weight: Tensor | None = None
    ) -> "RandomWalker":
        """Walks that go from ``edge_index[0]`` to ``edge_index[1]``. Repeated edges add up."""
        row, col = edge_index.cpu().numpy()
        if len(row) and not (edge_index.min() >= 0 and edge_index.max() < num_nodes):
            raise InputError(
                f"edge_index names a node outside 0 to {num_nodes - 1}.", option="edge_index"
            )
        values = (
            np.ones(len(row)) if edge_weight is None else edge_weight.double().numpy(force=True)
        )
        if not (np.isfinite(values).all() and (values >= 0).all()):
            raise InputError("A random walk needs edge weights that are finite and not negative.")
        matrix = sp.csr_array((values, (row, col)), (num_nodes, num_nodes))
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        weights = None if (matrix.data == 1).all() else matrix.data
        return cls(matrix.indptr.astype(np.int64), matrix.indices, weights)

    @property
    def num_nodes(self) -> int:
        """The number of nodes."""
        return len(self.indptr) - 1

    def walk(self, starts: Tensor, steps: int, p: float = 1.0, q: float = 1.0) -> Tensor:
        """One walk from each of `starts`, as int64 ``[len(starts), steps + 1]`` on the CPU.

        After a step from t, the weight of the next node is divided by `p` if it is t, and by
        `q` if it is not a successor of t either.
        """
        check_positive(p=p, q=q)
        graph = self.indptr, self.indices, self.cumulative
        return torch.from_numpy(_walk(*graph, self._nodes(starts), steps, 1 / p, 1 / q, _state()))

    def visits(self, starts: Tensor, num_walks: int, steps: int) -> tuple[Tensor, Tensor, Tensor]:
        """Count where `num_walks` walks from each of `starts` go, the start itself left out.

        Returns:
            Three int64 vectors: a position in `starts`, a node reached from it, and how often.
            They are sorted by position, then by node.
        """
        walks = self.walk(starts.repeat_interleave(num_walks), steps).numpy()
        reached = np.sort(walks[:, 1:].reshape(len(starts), num_walks * steps), axis=1)
        is_new = np.ones(reached.shape, bool)
        is_new[:, 1:] = reached[:, 1:] != reached[:, :-1]
        first = np.flatnonzero(is_new)
        return (
            torch.from_numpy(first // (num_walks * steps)),
            torch.from_numpy(reached.ravel()[first]),
            torch.from_numpy(np.diff(first, append=reached.size)),
        )

    def _nodes(self, starts: Tensor) -> np.ndarray:
        if len(starts) and not (starts.min() >= 0 and starts.max() < self.num_nodes):
            raise InputError(f"A walk must start at a node from 0 to {self.num_nodes - 1}.")
        return starts.long().contiguous().cpu().numpy()


def _state() -> np.ndarray:
    return np.array([int(torch.randint(2**62, ()))], np.uint64)


@compiled()
def _uniform(state: np.ndarray) -> float:
    """The next draw from [0, 1) of a SplitMix64 stream."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@compiled()
def _accumulate(indptr: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The running sum of the weights within each row."""
    cumulative = np.empty(len(weights))
    for node in range(len(indptr) - 1):
        total = 0.0
        for entry in range(indptr[node], indptr[node + 1]):
            total += weights[entry]
            cumulative[entry] = total
    return cumulative


@compiled()
def _first_above(values: np.ndarray, low: int, high: int, bound: float) -> int:
    """The first position from `low` whose value exceeds `bound`, or else ``high - 1``."""
    high -= 1
    while low < high:
        middle = (low + high) // 2
        if values[middle] > bound:
            high = middle
        else:
            low = middle + 1
    return low


@compiled()
def _bias(
    indptr: np.ndarray, indices: np.ndarray, previous: int, node: int, back: float, away: float
) -> float:
    if node == previous:
        return back
    entry = _first_above(indices, indptr[previous], indptr[previous + 1], node - 1)
    return 1.0 if indices[entry] == node else away


@compiled()
def _walk(
    indptr: np.ndarray,
    indices: np.ndarray,
    cumulative: np.ndarray,
    starts: np.ndarray,
    steps: int,
    back: float,
    away: float,
    state: np.ndarray,
) -> np.ndarray:
    walks = np.empty((len(starts), steps + 1), np.int64)
    weighted = len(cumulative) > 0
    biased = back != 1 or away != 1
    ceiling = max(back, away, 1.0)
    for row in range(len(starts)):
        walks[row, 0] = starts[row]
        for step in range(steps):
            node = walks[row, step]
            low, high = indptr[node], indptr[node + 1]
            if low == high:
                walks[row, step + 1] = node
                continue
            previous = walks[row, max(step - 1, 0)]
            for _ in range(_PROPOSALS):
                draw = _uniform(state)
                if weighted:
                    entry = _first_above(cumulative, low, high, draw * cumulative[high - 1])
                else:
                    entry = low + int(draw * (high - low))
                if step == 0 or not biased:
                    break
                bias = _bias(indptr, indices, previous, indices[entry], back, away)
                if _uniform(state) * ceiling < bias:
                    break
            else:
                total = 0.0
                for other in range(low, high):
                    weight = _bias(indptr, indices, previous, indices[other], back, away)
                    if weighted:
                        weight *= cumulative[other] - (cumulative[other - 1] if other > low else 0)
                    total += weight
                    if _uniform(state) * total < weight:
                        entry = other
            walks[row, step + 1] = indices[entry]
    return walks
