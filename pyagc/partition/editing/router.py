"""The rule that puts other nodes into clusters that were edited, steered or carried over."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pyagc.ops.row_math import read_rows
from pyagc.partition.boundaries import Boundaries
from pyagc.utils.arrays import sample_rows
from pyagc.utils.memory import blocks
from pyagc.utils.state import State

_SAMPLE_ROWS = 30_000
_BLOCK_ROWS = 65_536
# Fewer pinned nodes are exceptions. So many, moved between the same two clusters, are a rule.
_LEAST_RULE = 10


@dataclass(frozen=True, eq=False)
class Router:
    """The method puts a node into one of its own finest clusters, and this decides the rest.

    A cell is the part of such a cluster that lies in one of today's finest. Where no edit cut a
    cluster, it is one cell, so its nodes are predicted as before.

    Attributes:
        cells: The boundaries between the cells, whose parents are the method's clusters.
        owners: ``[levels, cells]``, the cluster that each cell is in.
    """

    cells: Boundaries
    owners: np.ndarray

    @classmethod
    def fit(
        cls,
        embedding: np.ndarray,
        found: np.ndarray,
        levels: Sequence[np.ndarray],
        pinned: np.ndarray,
    ) -> Self:
        """Learn from the clusters that the method `found`, today's `levels` and the `pinned`."""
        keys = found.astype(np.int64) * (int(levels[-1].max()) + 1) + levels[-1]
        _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
        sizes = np.bincount(cell)
        counts = (np.bincount(cell[pinned], minlength=len(sizes)) < sizes) | (sizes >= _LEAST_RULE)
        counts |= ~np.isin(found[first], found[first[counts]])
        rows = sample_rows(len(found), _SAMPLE_ROWS)
        rows = np.union1d(rows[counts[cell[rows]]], first[counts])
        cells = Boundaries.fit(read_rows(embedding, rows), cell[rows], found[rows])
        return cls(cells, np.stack([labels[first[counts]] for labels in levels]).astype(np.int64))

    def at(self, level: int) -> Boundaries:
        """The boundaries between the clusters of one level."""
        return self.cells.renumbered(self.owners[level])

    def assign(
        self, embedding: np.ndarray, found: np.ndarray, level: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The cluster and the confidence of rows that the method put into `found`."""
        labels = self.at(level).assign(embedding, found)[0]
        return labels, self.confidence(embedding, np.arange(len(labels)), labels, level)

    def confidence(
        self, embedding: np.ndarray, rows: np.ndarray, labels: np.ndarray, level: int
    ) -> np.ndarray:
        """The lead of some `rows`' `labels` over all other clusters; 0 where another is nearer."""
        boundaries, lead = self.at(level), np.empty(len(rows), np.float32)
        for block in blocks(len(rows), _BLOCK_ROWS):
            nearest, margin = boundaries.assign(embedding[rows[block]])
            lead[block] = np.where(nearest == labels[block], margin, 0)
        return lead

    def state(self) -> State:
        """What :meth:`from_state` needs."""
        state = State({}, {"owners": self.owners})
        state.put("cells", self.cells.state())
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The router that gave `state`."""
        return cls(Boundaries.from_state(state.part("cells")), state.arrays["owners"])
