"""What ``track`` found: who was where in each window, and what happened to the clusters."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from pyagc.estimator.clusterer import GraphClusterer
from pyagc.estimator.outcome import page_of
from pyagc.estimator.roster import Roster
from pyagc.explain.traits import percent
from pyagc.graph import Graph
from pyagc.graph.windows import Window
from pyagc.metrics import label_metrics
from pyagc.partition.editing.matching import Matching
from pyagc.partition.overlap import UNKNOWN
from pyagc.utils.errors import quote
from pyagc.utils.plural import counted

_EVENT_COLUMNS = {"window": int, "event": str, "cluster": int, "other": "Int64", "size": int}
_VERBS = {"birth": "is new", "end": "has ended", "merge": "merged into", "split": "split off"}
_LISTED = 12
_Event = tuple[int, str, int, int | None, int]


@dataclass(frozen=True, eq=False, repr=False)
class Tracking:
    """The answer of :func:`~pyagc.track`. Print it to read it.

    Attributes:
        timeline: ``window``, ``node`` and ``cluster``, for each node with an edge in a window.
        events: ``window``, ``event``, ``cluster``, ``other`` and ``size``. An event is a ``birth``,
            an ``end``, a ``merge`` of `cluster` into `other`, or a ``split`` of `cluster` off it.
        windows: ``window``, ``start``, ``end``, ``n_nodes``, ``n_edges``, ``n_clusters``, and
            ``kept``: the share of the nodes seen before that kept their number. With labels, also
            ``nmi``.
        names: The name of each cluster, from its first window.
        memory: How much each window's edges counted in the next.
        model: A fit of the last window, under the same numbers.
    """

    timeline: pd.DataFrame
    events: pd.DataFrame
    windows: pd.DataFrame
    names: dict[int, str]
    memory: float
    model: GraphClusterer

    def __repr__(self) -> str:
        lines = self.sentences()
        if (more := len(lines) - _LISTED) > 0:
            lines[_LISTED:] = [f"The events list {more:,} more."]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return page_of(self)

    def sentences(self) -> list[str]:
        """A summary, and then a sentence for each event."""
        clusters = counted(self.timeline["cluster"].nunique(), "cluster")
        first = f"Followed {clusters} through {counted(len(self.windows), 'window')}."
        if np.isfinite(kept := self.windows["kept"].mean()):
            first += f" From one to the next, {percent(kept)} of the nodes keep their number."
        events = [self._in_words(*event) for event in self.events.itertuples(index=False)]
        return [first, *(events or ["No cluster was born, ended, merged or split."])]

    def _in_words(self, window: int, event: str, cluster: int, other: Any, size: int) -> str:
        def named(number: int) -> str:
            return f"{number} ({quote(self.names[number])})"

        what = _VERBS[event] if pd.isna(other) else f"{_VERBS[event]} {named(other)}"
        return f"Window {window}: cluster {named(cluster)}, of {counted(size, 'node')}, {what}."


@dataclass(frozen=True, eq=False)
class Step:
    """One window: its own figures, the nodes that have an edge in it, and their clusters."""

    figures: dict[str, Any]
    rows: np.ndarray
    labels: np.ndarray
    splits: dict[int, int]
    merges: dict[int, int]
    is_thin: bool
    next_number: int

    @classmethod
    def of(cls, window: Window, labels: np.ndarray, matching: Matching) -> Self:
        """From the `labels` of all nodes, after the `matching` of this `window`."""
        rows = window.nodes
        figures = {"window": window.number, "start": window.start, "end": window.end}
        figures |= {"n_nodes": len(rows), "n_edges": window.edges.nnz // 2}
        changes = matching.splits, matching.merges
        return cls(figures, rows, labels[rows], *changes, window.is_thin, matching.next_number)


@dataclass
class History:
    """Collects the windows of a graph."""

    graph: Graph
    memory: float
    steps: list[Step] = field(default_factory=list)
    names: dict[int, str] = field(default_factory=dict)

    def tracking(self, model: GraphClusterer) -> Tracking:
        """All that was collected, as tables."""
        numbers = [step.figures["window"] for step in self.steps]
        timeline = {
            "window": np.repeat(numbers, [len(step.rows) for step in self.steps]),
            "node": Roster.of(self.graph).ids[np.concatenate([step.rows for step in self.steps])],
            "cluster": np.concatenate([step.labels for step in self.steps]),
        }
        events = pd.DataFrame(list(self._events()), columns=list(_EVENT_COLUMNS))
        frames = pd.DataFrame(timeline), events.astype(_EVENT_COLUMNS), pd.DataFrame(self._rows())
        return Tracking(*frames, self.names, self.memory, model)

    def _rows(self) -> Iterator[dict[str, Any]]:
        latest, truth = np.full(self.graph.n_nodes, UNKNOWN), self.graph.labels
        for step in self.steps:
            before, latest[step.rows] = latest[step.rows], step.labels
            same = (before == step.labels)[before != UNKNOWN]
            row = step.figures | {"n_clusters": len(np.unique(step.labels))}
            row["kept"] = same.mean() if len(same) else np.nan
            if truth is not None and (truth[step.rows] >= 0).any():
                row["nmi"] = label_metrics(truth[step.rows], step.labels, ["NMI"])["NMI"]
            yield row

    def _events(self) -> Iterator[_Event]:
        """A cluster that is only absent for a while, or from a thin window, has not ended."""
        last_seen = {c: at for at, step in enumerate(self.steps) for c in set(step.labels.tolist())}
        splits = {piece: c for step in self.steps for piece, c in step.splits.items()}
        sizes: dict[int, int] = {}
        n_first = self.steps[0].next_number
        for at, step in enumerate(self.steps):
            window = step.figures["window"]
            for cluster in [cluster for cluster in sizes if last_seen[cluster] < at]:
                if cluster in step.merges:
                    yield window, "merge", cluster, step.merges[cluster], sizes.pop(cluster)
                elif not step.is_thin:
                    yield window, "end", cluster, None, sizes.pop(cluster)
            numbers, counts = np.unique(step.labels, return_counts=True)
            for cluster, size in zip(numbers.tolist(), counts.tolist(), strict=True):
                if cluster not in sizes and cluster >= n_first:
                    event = "split" if cluster in splits else "birth"
                    yield window, event, cluster, splits.get(cluster), size
                sizes[cluster] = size
