"""Nested clusters of a graph's nodes, with the level that is in use."""

from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from pyagc.partition.boundaries import Boundaries
from pyagc.utils.errors import InputError
from pyagc.utils.state import State


@dataclass(frozen=True, eq=False)
class Level:
    """One way to divide the nodes.

    Attributes:
        labels: A cluster per node, numbered from the largest.
        confidence: From 0 to 1, per node.
        stability: From 0 to 1, per cluster.
        boundaries: What assigns other nodes, unless the method does that itself.
    """

    labels: np.ndarray
    confidence: np.ndarray
    stability: np.ndarray
    boundaries: Boundaries | None = None

    @property
    def n_clusters(self) -> int:
        """The number of clusters, none of which is empty."""
        return len(self.stability)

    def state(self) -> State:
        """What :meth:`from_state` needs."""
        arrays = {"labels": self.labels, "confidence": self.confidence, "stability": self.stability}
        state = State({}, arrays)
        if self.boundaries is not None:
            state.put("boundaries", self.boundaries.state())
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The level that gave `state`."""
        boundaries = None
        if "boundaries" in state.meta:
            boundaries = Boundaries.from_state(state.part("boundaries"))
        arrays = state.arrays
        return cls(arrays["labels"], arrays["confidence"], arrays["stability"], boundaries)


@dataclass(frozen=True, eq=False)
class Partition:
    """One to four levels from coarse to fine, each nested in the one before.

    Attributes:
        levels: The levels.
        level: The number of the level in use.
        best: The level that was chosen, or that has the number of clusters asked for. Coarser
            levels merge its clusters, and finer ones divide them.
        rival: Another level that scored nearly as well as `best`, if the choice was close.
        k_scores: The best score of each number of clusters, if it had to be chosen.
    """

    levels: tuple[Level, ...]
    level: int = 0
    best: int = 0
    rival: int | None = None
    k_scores: dict[int, float] = field(default_factory=dict)

    @property
    def current(self) -> Level:
        """The level in use."""
        return self.levels[self.level]

    def at(self, level: Any) -> Self:
        """The same levels, with `level` in use."""
        whole = isinstance(level, Integral) and not isinstance(level, bool)
        if not (whole and 0 <= int(level) < len(self.levels)):
            offered = ", ".join(
                f"{number} ({each.n_clusters:,} clusters)"
                for number, each in enumerate(self.levels)
            )
            raise InputError(f"There is no level {level!r}. Choose from {offered}.", option="level")
        return replace(self, level=int(level))

    def assign(self, embedding: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cluster and the confidence of each row of `embedding`, at the level in use."""
        labels, confidence = np.zeros(len(embedding), np.int64), np.ones(len(embedding), np.float32)
        for level in self.levels[min(self.level, self.best) : self.level + 1]:
            assert level.boundaries is not None
            labels, margin = level.boundaries.assign(embedding, labels)
            confidence = np.minimum(confidence, margin)
        return labels, confidence

    def state(self) -> State:
        """What :meth:`from_state` needs."""
        scores = [[int(k), float(score)] for k, score in self.k_scores.items()]
        state = State({"level": self.level, "best": self.best, "rival": self.rival})
        state.meta |= {"n_levels": len(self.levels), "k_scores": scores}
        for number, level in enumerate(self.levels):
            state.put(f"level{number}", level.state())
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The partition that gave `state`."""
        meta = state.meta
        levels = [Level.from_state(state.part(f"level{n}")) for n in range(meta["n_levels"])]
        return cls(
            tuple(levels), meta["level"], meta["best"], meta["rival"], dict(meta["k_scores"])
        )
