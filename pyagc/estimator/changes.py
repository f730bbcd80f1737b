"""What an update changed: node by node, in figures and in words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyagc.estimator.roster import Roster
from pyagc.explain.traits import percent
from pyagc.partition.editing.matching import Matching
from pyagc.partition.nested import Level
from pyagc.partition.overlap import UNKNOWN
from pyagc.utils.errors import quote

_LISTED = 6


@dataclass(frozen=True, eq=False)
class Changes:
    """The two graphs' nodes and clusters.

    Attributes:
        old: The earlier nodes.
        new: Today's.
        before: The earlier clusters.
        new_rows: For each earlier node its position today, or ``UNKNOWN``.
        matching: Today's clusters, and how they came about.
    """

    old: Roster
    new: Roster
    before: Level
    new_rows: np.ndarray
    matching: Matching

    def frame(self) -> pd.DataFrame:
        """``node``, ``before`` and ``after`` for each node that moved, came or left."""
        was = np.r_[self.before.labels, UNKNOWN][self.matching.old_rows]
        rows, gone = np.flatnonzero(was != self.matching.labels), self.new_rows == UNKNOWN
        before = np.r_[was[rows], self.before.labels[gone]]
        after = np.r_[self.matching.labels[rows], np.full(gone.sum(), UNKNOWN)]
        return pd.DataFrame(
            {
                "node": self.new.ids[rows].tolist() + self.old.ids[gone].tolist(),
                "before": pd.arrays.IntegerArray(before, before == UNKNOWN),
                "after": pd.arrays.IntegerArray(after, after == UNKNOWN),
            }
        )

    def figures(self, names: Mapping[int, str]) -> dict[str, Any]:
        """The entry ``update`` of the metrics. `names` are those of today's clusters."""
        labels, stayed = self.matching.labels, self.new_rows != UNKNOWN
        kept = int((labels[self.new_rows[stayed]] == self.before.labels[stayed]).sum())
        used = set(np.unique(labels).tolist())
        merges = self.matching.merges
        figures: dict[str, Any] = {
            "n_kept": kept,
            "n_moved": int(stayed.sum()) - kept,
            "n_new": len(labels) - int(stayed.sum()),
            "n_gone": int((~stayed).sum()),
            "born": [c for c in self.matching.born if c in used],
            "split": [[c, piece] for piece, c in self.matching.splits.items() if piece in used],
            "merged": [[c, into] for c, into in merges.items()],
            "ended": [c for c in self.before.numbers.tolist() if c not in used | set(merges)],
        }
        names = {**self.before.made, **self.before.names, **names}
        return {**figures, "summary": " ".join(_sentences(figures, names, np.bincount(labels)))}


def _sentences(
    figures: dict[str, Any], names: Mapping[int, str], sizes: np.ndarray
) -> Iterator[str]:
    def named(cluster: int) -> str:
        return f"{cluster} ({quote(names[cluster])})" if cluster in names else str(cluster)

    kept, moved = figures["n_kept"], figures["n_moved"]
    yield (
        f"Of the {kept + moved:,} nodes in both graphs, {percent(kept / (kept + moved))} are in "
        f"the same cluster and {moved:,} moved; {figures['n_new']:,} came and "
        f"{figures['n_gone']:,} left."
    )
    events = [f"Cluster {named(c)} is new, with {sizes[c]:,} nodes." for c in figures["born"]]
    events += [f"Cluster {named(new)} split off from {named(c)}." for c, new in figures["split"]]
    events += [f"Cluster {named(c)} merged into {named(into)}." for c, into in figures["merged"]]
    events += [f"Cluster {named(c)} has ended." for c in figures["ended"]]
    yield from events[:_LISTED] or ["No cluster was added or lost."]
    if len(events) > _LISTED:
        yield f"The metrics list {len(events) - _LISTED:,} more such changes."
