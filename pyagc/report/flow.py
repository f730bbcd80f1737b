"""The geometry of the flow of clusters through time: a bar for each, and ribbons between."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import pandas as pd

from pyagc.estimator.history import Tracking

STEP, BAR, HEIGHT, TOP = 104, 22, 300, 34
OTHERS = -1
_MOST_WINDOWS, _MOST_CLUSTERS = 120, 30
_GAPS = 0.2  # Of the height.
_THINNEST = 0.5


class Bar(NamedTuple):
    """A cluster in a window."""

    x: int
    y: float
    height: float
    cluster: int
    size: int


class Ribbon(NamedTuple):
    """The nodes that go from one cluster to another, or stay."""

    path: str
    source: int
    target: int
    size: int


@dataclass(frozen=True)
class Flow:
    """What to draw. `windows` has each one's place, number and start."""

    bars: list[Bar]
    ribbons: list[Ribbon]
    windows: list[tuple[int, int, str]]

    @classmethod
    def of(cls, tracking: Tracking) -> Self:
        """Of the latest windows. Small clusters are drawn as one, numbered ``OTHERS``."""
        windows = tracking.windows.tail(_MOST_WINDOWS)
        timeline = tracking.timeline[tracking.timeline["window"].isin(windows["window"])]
        largest = timeline["cluster"].value_counts().index[:_MOST_CLUSTERS]
        clusters = timeline["cluster"].where(timeline["cluster"].isin(largest), OTHERS)
        by_node = clusters.set_axis(pd.factorize(timeline["node"])[0])
        steps = [each for _, each in by_node.groupby(timeline["window"].to_numpy())]
        order, scale = _order(tracking, largest), (1 - _GAPS) * HEIGHT / max(map(len, steps))
        columns = [_column(at * STEP, step, order, scale) for at, step in enumerate(steps)]
        ribbons = [
            ribbon
            for pair, bars in zip(pairwise(steps), pairwise(columns), strict=True)
            for ribbon in _ribbons(*pair, *bars, scale)
        ]
        starts = map(_start, windows["start"])
        places = range(0, STEP * len(steps), STEP)
        named = list(zip(places, windows["window"].tolist(), starts, strict=True))
        return cls([bar for column in columns for bar in column.values()], ribbons, named)


def _start(time: Any) -> str:
    if isinstance(time, pd.Timestamp):
        return time.strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")
    return f"{time:.12g}"


def _order(tracking: Tracking, largest: pd.Index) -> list[int]:
    """Clusters from top to bottom, each beside the one that it splits off or merges into."""
    order = sorted(largest)
    for event in tracking.events.dropna().itertuples():
        if event.cluster in order and event.other in order:
            order.remove(event.cluster)
            order.insert(order.index(event.other) + 1, event.cluster)
    return [*order, OTHERS]


def _column(x: int, clusters: pd.Series, order: list[int], scale: float) -> dict[int, Bar]:
    sizes = clusters.value_counts()
    gap = _GAPS * HEIGHT / max(len(order) - 2, 4)
    bars, y = {}, TOP + (HEIGHT - scale * len(clusters) - gap * (len(sizes) - 1)) / 2
    for cluster in filter(sizes.__contains__, order):
        height = scale * sizes[cluster]
        bars[cluster] = Bar(x, round(y, 1), round(height, 1), cluster, sizes[cluster])
        y += height + gap
    return bars


def _ribbons(
    before: pd.Series, after: pd.Series, left: dict[int, Bar], right: dict[int, Bar], scale: float
) -> list[Ribbon]:
    sizes = pd.concat([before, after], axis=1, join="inner", keys=["from", "to"]).value_counts()
    leaving, arriving = ({c: bar.y for c, bar in side.items()} for side in (left, right))
    ribbons = []
    for source, target in sorted(sizes.index, key=lambda ends: (left[ends[0]].y, right[ends[1]].y)):
        thickness = scale * (size := int(sizes[source, target]))
        x, to_x, y, to_y = left[source].x + BAR, right[target].x, leaving[source], arriving[target]
        middle, low, to_low = (x + to_x) / 2, y + thickness, to_y + thickness
        leaving[source], arriving[target] = low, to_low
        upper = f"M{x} {y:.1f}C{middle} {y:.1f} {middle} {to_y:.1f} {to_x} {to_y:.1f}"
        lower = f"V{to_low:.1f}C{middle} {to_low:.1f} {middle} {low:.1f} {x} {low:.1f}Z"
        if thickness >= _THINNEST or source == target:
            ribbons.append(Ribbon(upper + lower, source, target, size))
    return ribbons
