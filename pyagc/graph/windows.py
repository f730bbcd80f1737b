"""Dated edges, cut into windows of time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from numbers import Real
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from pyagc.graph.csr import Adjacency
from pyagc.graph.graph import Graph
from pyagc.utils.errors import InputError, quote
from pyagc.utils.spelling import spell

MOST_WINDOWS = 1000
_DAY = 86_400
_SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
_SECONDS |= {"d": _DAY, "day": _DAY, "w": 7 * _DAY, "week": 7 * _DAY}
_MONTHS = {"M": 1, "mo": 1, "month": 1, "q": 3, "quarter": 3, "y": 12, "year": 12}
_WIDTH = re.compile(r"(?P<count>[\d.]+(e\d+)?)?\s*(?P<unit>[a-zA-Z]*)")
_ROUNDING = 1e-9  # So that 0.3 lies in the fourth window of width 0.1.
_FORGOTTEN = 0.1
_THIN = 0.25


@dataclass(frozen=True)
class Width:
    """The length of a window: a `count` of the column's own unit, of seconds or of months."""

    count: float
    unit: str | None = None

    @classmethod
    def parse(cls, window: Any) -> Self:
        """From a number, a ``timedelta``, or text such as ``7D`` or ``3 months``."""
        if isinstance(window, np.timedelta64) and window.dtype.name[-3:] not in ("[M]", "[Y]"):
            window = window.astype("m8[s]").item()
        found = None
        if isinstance(window, timedelta):
            found = cls(window.total_seconds(), "seconds")
        elif isinstance(window, Real) and not isinstance(window, bool):
            found = cls(float(window))
        elif match := _WIDTH.fullmatch(str(window).strip()):
            found = cls._of(match["count"] or "1", match["unit"])
        if found is None or not 0 < found.count < np.inf:
            raise InputError(
                f"{spell('window')} is a positive number in the column's unit, or a duration such "
                f"as 30min, 12h, 7D, 2W, 1M (months) or 1Y; got {quote(window)}.",
                option="window",
            )
        return found

    @classmethod
    def _of(cls, count: str, unit: str) -> Self | None:
        if count.count(".") > 1 or count == ".":
            return None
        number, word = float(count), unit if unit == "M" else unit.lower()
        word = word.removesuffix("s") if len(word) > 2 else word
        if word in _MONTHS:
            months = number * _MONTHS[word]
            return cls(months, "months") if months.is_integer() else None
        if word in _SECONDS:
            return cls(number * _SECONDS[word], "seconds")
        return None if unit else cls(number)


@dataclass(frozen=True, eq=False)
class Window:
    """The edges from `start` to before `end`. Its `number` counts the empty windows too.

    It `is_thin` if it has far fewer edges than most, as when the data starts or stops inside it.
    """

    number: int
    start: Any
    end: Any
    edges: sp.csr_array
    is_thin: bool = False

    @property
    def nodes(self) -> np.ndarray:
        """The nodes that have an edge in it."""
        return np.unique(self.edges.indices)


@dataclass(frozen=True, eq=False)
class DatedGraph:
    """A graph with all its edges, and each row of its edge table with its time.

    Attributes:
        graph: All nodes, with their features.
        source: The position of each row's first end.
        target: That of its second.
        weights: Its weight, if the table has any.
        times: Numbers, or ``datetime64[s]``.
    """

    graph: Graph
    source: np.ndarray
    target: np.ndarray
    weights: np.ndarray | None
    times: np.ndarray

    def windows(self, width: Width) -> Iterator[Window]:
        """The windows that have edges, from the earliest time. Months follow the calendar."""
        times, step = self.times, width.count
        if width.unit == "months":
            times = times.astype("M8[M]")
        first = times.min()
        numbers = np.floor((times - first).astype(np.float64) / step + _ROUNDING)
        order = np.argsort(numbers, kind="stable")
        used, starts = np.unique(numbers[order], return_index=True)
        if len(used) > MOST_WINDOWS:
            raise InputError(
                f"The edges fall into {len(used):,} windows, and the limit is {MOST_WINDOWS:,}. "
                f"Choose a longer {spell('window')}.",
                kind="limit",
                option="window",
            )
        usual = np.median(np.diff(starts, append=len(order)))
        for number, rows in zip(used.tolist(), np.split(order, starts[1:]), strict=True):
            weights = None if self.weights is None else self.weights[rows]
            ends = self.source[rows], self.target[rows]
            adjacency = Adjacency.from_edges(*ends, weights, self.graph.n_nodes)
            if adjacency.n_edges:
                bounds = (self._after(first, n * step) for n in (number, number + 1))
                is_thin = bool(len(rows) < _THIN * usual)
                yield Window(int(number), next(bounds), next(bounds), adjacency.to_scipy(), is_thin)

    def _after(self, first: Any, span: float) -> Any:
        if self.times.dtype.kind == "M":
            return (first + round(span)).astype("M8[s]")
        time = round(float(first + span), 9)
        return int(time) if time.is_integer() else time


def remembered(windows: list[Window], at: int, memory: float) -> sp.csr_array:
    """The edges of one window, with those of each earlier one fainter by `memory`.

    A thin window also has all that the last full one had; or the first, if none came before.
    """
    edges = windows[at].edges
    if windows[at].is_thin:
        order = [*range(at - 1, -1, -1), *range(at + 1, len(windows))]
        full = next((other for other in order if not windows[other].is_thin), None)
        return edges if full is None else edges + remembered(windows, full, memory)
    for age, earlier in enumerate(reversed(windows[:at]), 1):
        if memory**age < _FORGOTTEN:
            break
        edges = edges + memory**age * earlier.edges
    return edges


def with_edges(graph: Graph, edges: sp.csr_array) -> tuple[Graph, np.ndarray]:
    """The graph of the nodes that have any of these `edges`, and their positions in `graph`."""
    rows = np.unique(edges.indices)
    entries = sp.triu(edges[rows][:, rows])
    weights = None if (entries.data == 1).all() else entries.data
    part = replace(
        graph, adjacency=Adjacency.from_edges(entries.row, entries.col, weights, len(rows))
    )
    part.ids, part.splits = rows if graph.ids is None else graph.ids[rows], {}
    for name in ("features", "matrix", "labels"):
        if (array := getattr(graph, name)) is not None:
            setattr(part, name, array[rows])
    for name in ("table", "raw_table"):
        if (table := getattr(graph, name)) is not None:
            setattr(part, name, table.iloc[rows].reset_index(drop=True))
    return part, rows
