"""Node vectors averaged over ever wider neighbourhoods, and their principal axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from pyagc.features.svd import leading_eigenpairs, principal_axes
from pyagc.graph import Adjacency
from pyagc.ops.propagation import neighbour_means, propagate
from pyagc.ops.row_math import map_rows, read_rows
from pyagc.utils.arrays import sample_rows, unit_rows
from pyagc.utils.memory import allocate
from pyagc.utils.runtime import Runtime
from pyagc.utils.state import State

_WHITENING = 0.3  # 0 keeps the spread of each axis, and 1 evens it out.
_FEWEST_AXES, MOST_AXES, _NODES_PER_AXIS = 16, 32, 12
_SAMPLE_ROWS, _NEIGHBOURHOODS = 50_000, 20_000


def stepper(adjacency: Adjacency, norm: str, runtime: Runtime) -> Callable[..., np.ndarray]:
    """One step of smoothing. A self loop weighs as the mean edge, whatever the weights' unit."""
    weights = adjacency.weights
    loop = 1.0 if weights is None or len(weights) == 0 else float(weights.mean(dtype=np.float64))
    edges = adjacency.indptr, adjacency.indices, weights
    limit, device = runtime.memory_limit, runtime.device
    return partial(propagate, *edges, norm=norm, self_loops=loop, memory_limit=limit, device=device)


def smooth(
    adjacency: Adjacency,
    x: np.ndarray,
    hops: Sequence[int],
    runtime: Runtime,
    norm: str = "sym",
) -> list[np.ndarray]:
    """The mean of x, Px, ..., Pᵗx for each t of the ascending `hops`, in the type of `x`."""
    step = stepper(adjacency, norm, runtime)
    views = [x] if 0 in hops else []
    mean, spare = x, None
    for t in range(1, hops[-1] + 1):
        wider = step(mean, spare, scale=t / (t + 1), add=x, add_scale=1 / (t + 1))
        still_needed = t == 1 or t - 1 in hops
        spare = None if still_needed else mean  # The next step writes into it.
        mean = wider
        if t in hops:
            views.append(mean)
    return views


@dataclass
class Projection:
    """A map onto the leading principal axes, between rows of unit length if `unit`."""

    mean: np.ndarray
    axes: np.ndarray
    unit: bool

    @classmethod
    def fit(cls, x: np.ndarray, unit: bool, whiten: bool, seed: int) -> Self:
        """Fit to a sample of `x`. `whiten` narrows the lead that smoothing gives the first axes."""
        sample = read_rows(x, sample_rows(len(x), _SAMPLE_ROWS, seed))
        sample = unit_rows(sample) if unit else sample
        mean = sample.mean(0, dtype=np.float64).astype(np.float32)
        # A few hundred nodes fix only a few axes; the rest would be noise.
        width = int(np.clip(len(x) // _NODES_PER_AXIS, _FEWEST_AXES, MOST_AXES))
        axes, variances = principal_axes(sample - mean, width)
        if len(variances) == 0:
            return cls(mean, np.zeros((len(mean), 1), np.float32), unit)
        gains = variances ** (-_WHITENING / 2 if whiten else 0)
        gains /= np.sqrt((variances * gains**2).sum())
        return cls(mean, (axes * gains).astype(np.float32), unit)

    @classmethod
    def ahead_of_smoothing(cls, adjacency: Adjacency, x: np.ndarray, seed: int) -> Self:
        """Onto the axes that smoothing will leave in the lead, judged by one step on a sample."""
        rows = sample_rows(len(x), _NEIGHBOURHOODS, seed)
        counts = np.diff(adjacency.indptr)[rows, None].astype(np.float32)
        sample = unit_rows(counts * neighbour_means(adjacency, x, rows) + read_rows(x, rows))
        axes = leading_eigenpairs(np.cov(sample.T), MOST_AXES)[0]
        return cls(np.zeros(len(axes), np.float32), np.ascontiguousarray(axes, np.float32), False)

    def __call__(
        self, x: np.ndarray, memory_limit: int | None, dtype: type = np.float32
    ) -> np.ndarray:
        """The projected rows of `x`."""

        def block(rows: slice) -> np.ndarray:
            if self.unit:
                return unit_rows((unit_rows(read_rows(x, rows)) - self.mean) @ self.axes)
            return (read_rows(x, rows) - self.mean) @ self.axes

        return map_rows(block, allocate((len(x), self.axes.shape[1]), dtype, memory_limit))

    def state(self) -> State:
        """What :meth:`from_state` needs."""
        return State({"unit": self.unit}, {"mean": self.mean, "axes": self.axes})

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The projection that gave `state`."""
        return cls(state.arrays["mean"], state.arrays["axes"], state.meta["unit"])
