"""Clusters that keep their numbers from one window of time to the next.

A change counts only if the next window shows it too. So a lunch break that mixes everyone ends no
cluster, while a lasting change is reported in the very window where it shows.
"""

from dataclasses import dataclass, field

import numpy as np

from pyagc.partition.editing.matching import Matching
from pyagc.partition.nested import Partition
from pyagc.partition.overlap import UNKNOWN


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A fit of one window.

    Attributes:
        rows: The positions of its nodes, ascending.
        present: Whether each has an edge in this very window, and is not only remembered.
        embedding: A row for each.
        found: The fit's own clusters.
    """

    rows: np.ndarray
    present: np.ndarray
    embedding: np.ndarray
    found: Partition


@dataclass
class Follower:
    """Takes the windows in order.

    Attributes:
        labels: The latest cluster of every node, or ``UNKNOWN`` before it is first seen.
        next_number: The first number that was never used.
    """

    labels: np.ndarray
    next_number: int = 0
    _last: Snapshot | None = field(default=None, repr=False)

    def follow(self, now: Snapshot, ahead: Snapshot | None) -> Matching:
        """Match the window `now`. With none `ahead`, a change must stand out from the last."""
        matching = self._matching(now, self._last if ahead is None else None)
        is_old = matching.labels != UNKNOWN
        if not is_old.any():
            numbers = np.array([matching.bear() for _ in range(now.found.current.n_clusters)])
            matching.labels = numbers[now.found.current.labels]
        else:
            steady = np.zeros(0, int)
            if ahead is not None:
                steady, matching.partners = self._ahead(ahead)
            pinned = np.flatnonzero(is_old & (np.isin(now.rows, steady) | ~now.present))
            matching.run(now.found, pinned, (), at_its_level=True)
        for ended, host in matching.merges.items():
            self.labels[self.labels == ended] = host
        self.labels[now.rows], self.next_number = matching.labels, matching.next_number
        self._last = now
        return matching

    def _matching(self, now: Snapshot, last: Snapshot | None) -> Matching:
        labels = self.labels[now.rows]
        if last is None:
            old_rows = np.where(labels == UNKNOWN, UNKNOWN, now.rows)
            return Matching(None, now.embedding, old_rows, labels, self.next_number)
        old_rows = np.where(
            np.isin(now.rows, last.rows), np.searchsorted(last.rows, now.rows), UNKNOWN
        )
        return Matching(last.embedding, now.embedding, old_rows, labels, self.next_number)

    def _ahead(self, ahead: Snapshot) -> tuple[np.ndarray, dict[int, int]]:
        """The nodes that the next window would not move, and the merges that it would make."""
        trial, before = self._matching(ahead, None), self.labels[ahead.rows]
        if (before == UNKNOWN).all():
            return np.zeros(0, int), {}
        trial.run(ahead.found, np.zeros(0, int), (), at_its_level=True)
        # Of a cluster that splits, either part may be the one that keeps its number.
        stays = (trial.labels == before) & ~np.isin(before, list(trial.splits.values()))
        return ahead.rows[stays], trial.merges
