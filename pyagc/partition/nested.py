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
        labels: A cluster per node. A fit numbers them from the largest; edits may leave gaps.
        confidence: From 0 to 1, per node.
        stability: From 0 to 1, for each number that was ever used; NaN if it no longer is.
        boundaries: What assigns other nodes, unless the method or a router does that.
        names: The names that the user gave, by number.
        made: The names that were made from traits and shown, and so are kept.
    """

    labels: np.ndarray
    confidence: np.ndarray
    stability: np.ndarray
    boundaries: Boundaries | None = None
    names: dict[int, str] = field(default_factory=dict)
    made: dict[int, str] = field(default_factory=dict)

    @property
    def numbers(self) -> np.ndarray:
        """The numbers in use."""
        return np.flatnonzero(~np.isnan(self.stability))

    @property
    def n_clusters(self) -> int:
        """The number of clusters, none of which is empty."""
        return len(self.numbers)

    @property
    def next_number(self) -> int:
        """The number that a new cluster gets. One that has ended is never used again."""
        return len(self.stability)

    def state(self) -> State:
        """What :meth:`from_state` needs."""
        arrays = {"labels": self.labels, "confidence": self.confidence, "stability": self.stability}
        state = State({"names": list(self.names.items()), "made": list(self.made.items())}, arrays)
        if self.boundaries is not None:
            state.put("boundaries", self.boundaries.state())
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The level that gave `state`."""
        boundaries = None
        if "boundaries" in state.meta:
            boundaries = Boundaries.from_state(state.part("boundaries"))
        arrays = (state.arrays[name] for name in ("labels", "confidence", "stability"))
        labels, confidence, stability = arrays
        names, made = dict(state.meta["names"]), dict(state.meta["made"])
        return cls(labels, confidence, stability, boundaries, names, made)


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
        pinned: The nodes that the user placed, in ascending order.
    """

    levels: tuple[Level, ...]
    level: int = 0
    best: int = 0
    rival: int | None = None
    k_scores: dict[int, float] = field(default_factory=dict)
    pinned: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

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

    def with_current(self, **changes: Any) -> Self:
        """With some fields of the level in use replaced."""
        levels = list(self.levels)
        levels[self.level] = replace(self.current, **changes)
        return replace(self, levels=tuple(levels))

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
        state.arrays["pinned"] = self.pinned
        for number, level in enumerate(self.levels):
            state.put(f"level{number}", level.state())
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The partition that gave `state`."""
        meta = state.meta
        levels = [Level.from_state(state.part(f"level{n}")) for n in range(meta["n_levels"])]
        chosen = meta["level"], meta["best"], meta["rival"]
        return cls(tuple(levels), *chosen, dict(meta["k_scores"]), state.arrays["pinned"])
