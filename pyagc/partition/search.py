"""Leiden communities at several resolutions, and how firmly a node sits in its own."""

from dataclasses import dataclass
from itertools import cycle, islice
from typing import ClassVar, Self

import numpy as np
import torch

from pyagc.graph import Adjacency
from pyagc.ops.propagation import degrees, edge_blocks
from pyagc.partition.leiden import leiden
from pyagc.utils.distributed import my_share, sum_over_ranks
from pyagc.utils.runtime import Runtime
from pyagc.utils.threads import in_threads

_RESOLUTIONS = (1.0, 4.0, 0.5, 2.0, 0.25, 8.0)
_RUNS = {"fast": 3, "default": 6, "best": 18}


@dataclass
class Search:
    """Leiden runs at several resolutions, of which the first is 1."""

    resolutions: list[float]
    thorough: bool
    seed: int

    LARGE: ClassVar[int] = 3_000_000  # Edges.
    MOST_THREADS: ClassVar[int] = 6  # Each run holds coarser copies of the graph.

    @classmethod
    def within(cls, adjacency: Adjacency, runtime: Runtime) -> Self:
        """As many runs as the effort allows. A large graph gets a third, without refinement."""
        large = adjacency.n_edges > cls.LARGE
        runs = max(_RUNS[runtime.effort] // (3 if large else 1), 2)
        return cls(list(islice(cycle(_RESOLUTIONS), runs)), not large, runtime.seed)

    def __call__(
        self, adjacency: Adjacency, memory_limit: int | None, runs: slice = slice(None)
    ) -> np.ndarray:
        """A row of labels for each of the `runs`, which are spread over ranks and threads."""
        edges = adjacency.indptr, adjacency.indices, adjacency.weights
        resolutions = self.resolutions[runs]
        seeds = np.random.SeedSequence(self.seed).generate_state(len(self.resolutions))[runs]
        out = np.zeros((len(resolutions), adjacency.n_nodes), adjacency.indices.dtype)

        def run(number: int) -> None:
            resolution, seed = resolutions[number], seeds[number]
            iterations = 2 if self.thorough else 1
            out[number] = leiden(*edges, resolution, seed, iterations, memory_limit, self.thorough)

        in_threads(run, my_share(len(out)), min(torch.get_num_threads(), self.MOST_THREADS))
        return sum_over_ranks(torch.from_numpy(out)).numpy() if len(out) else out


def own_share(adjacency: Adjacency, labels: np.ndarray) -> np.ndarray:
    """The share of each node's edge weight that stays in its community; 0 for a lone node."""
    indptr, weights = adjacency.indptr, adjacency.weights
    inside = np.zeros(len(labels))
    for rows in edge_blocks(indptr):
        edges, size = slice(indptr[rows.start], indptr[rows.stop]), rows.stop - rows.start
        owner = np.repeat(np.arange(size), np.diff(indptr[rows.start : rows.stop + 1]))
        same = labels[rows][owner] == labels[adjacency.indices[edges]]
        inside[rows] = np.bincount(owner, same if weights is None else same * weights[edges], size)
    return (inside / degrees(indptr, weights).clip(min=1e-300)).astype(np.float32)
