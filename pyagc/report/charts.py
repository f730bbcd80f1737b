"""The geometry of the page's line charts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

LEFT, RIGHT, TOP, BOTTOM = 58, 424, 14, 196
_MOST_POINTS = 500


@dataclass(frozen=True)
class Chart:
    """A line, in the coordinates of its picture.

    Attributes:
        points: ``(x, y)`` in the picture, then the two values.
        x_ticks: A place and its text.
        y_ticks: The same, upward.
    """

    points: list[tuple[float, float, float, float]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def line_chart(xs: Sequence[int], ys: Sequence[float], log_x: bool = False) -> Chart | None:
    """The chart of `ys` over whole `xs`, or None if fewer than two values are finite."""
    finite = np.flatnonzero(np.isfinite(np.asarray(ys, float)))
    if len(finite) < 2:
        return None
    evenly = np.linspace(0, len(finite) - 1, min(len(finite), _MOST_POINTS))
    kept = finite[evenly.round().astype(int)]
    x, y = np.asarray(xs)[kept], np.asarray(ys, float)[kept]
    x_ticks = np.unique(_ticks(x[0], x[-1]).round())
    if log_x:
        x_ticks = np.outer(10 ** np.arange(7), [1, 2, 3, 5]).ravel()
    x_ticks = x_ticks[(x_ticks >= x[0]) & (x_ticks <= x[-1])]
    x_ticks = x_ticks if len(x_ticks) > 1 else x[[0, -1]]
    y_ticks = _ticks(y.min(), y.max())

    def across(values: np.ndarray) -> list[float]:
        scale = np.log if log_x else np.asarray
        return np.interp(scale(values), scale(x[[0, -1]]), [LEFT + 8, RIGHT - 8]).round(1).tolist()

    def up(values: np.ndarray) -> list[float]:
        return np.interp(values, y_ticks[[0, -1]], [BOTTOM, TOP]).round(1).tolist()

    return Chart(
        list(zip(across(x), up(y), x.tolist(), y.tolist(), strict=True)),
        list(zip(across(x_ticks), (f"{tick:,.0f}" for tick in x_ticks), strict=True)),
        list(zip(up(y_ticks), (f"{tick + 0:g}" for tick in y_ticks), strict=True)),
    )


def _ticks(low: float, high: float) -> np.ndarray:
    """Some round numbers that span a range. Not matplotlib's, so that a page never loads it."""
    rough = max(high - low, 1e-4 * abs(high)) / 5 or 1
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10, 20])
    step = steps[steps >= rough][0]
    first = np.floor(low / step)
    return step * np.arange(first, max(np.ceil(high / step), first + 1) + 1)
