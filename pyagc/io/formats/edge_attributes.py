"""Which named attribute of the edges is their weight, and what that leaves unused."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from pyagc.features.attributes import number_or_nan
from pyagc.features.headings import WEIGHT, WEIGHT_IN_NAME, position, weight_rank
from pyagc.io.formats import stored_edges
from pyagc.io.formats.request import Request, listed
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

# What programs add for themselves.
_BOOKKEEPING = re.compile(r"id|key|suid|width|size|[rgb]|source|target|from|to|.*graphics.*")


def _name_rank(name: str) -> int:
    if name.lower() == "value":  # GML's and D3's usual name for the weight.
        return WEIGHT_IN_NAME
    return 0 if _BOOKKEEPING.fullmatch(name.lower()) else weight_rank(name)


def _is_quantity(cell: Any) -> bool:
    """Whether `cell` is a number or a vector of numbers."""
    if isinstance(cell, list | tuple) or getattr(cell, "ndim", 0):
        cell = next(iter(cell), None)
    return not isinstance(cell, bool | np.bool_) and bool(np.isfinite(number_or_nan(cell)))


class EdgeAttributes:
    """Collects the attributes of a graph's edges.

    Attributes:
        count: The number of edges.
        lines: The line of each, if they come from text.
        values: The values of each attribute, by row.
        defaults: The value of an attribute where an edge has none.
    """

    def __init__(self, request: Request) -> None:
        self.request = request
        self.count = 0
        self.lines: list[int] = []
        self.values: dict[str, dict[int, Any]] = defaultdict(dict)
        self.defaults: dict[str, Any] = {}

    def add(self, values: Mapping[Any, Any], line: int | None) -> int:
        """Add an edge and return its row. A value of None is blank."""
        for name, value in values.items():
            column = self.values[str(name)]
            if value is not None:
                column[self.count] = value
        if line is not None:
            self.lines.append(line)
        self.count += 1
        return self.count - 1

    def _numbers(self, name: str, absent: float) -> np.ndarray:
        stored, default = self.values[name], self.defaults.get(name)
        cells = (stored.get(row, default) for row in range(self.count))
        return np.array([absent if cell is None else number_or_nan(cell) for cell in cells], float)

    def _rank(self, name: str) -> int:
        """How surely an attribute is the weight, by its name and values; 0 if it is not."""
        rank, cells = _name_rank(name), self.values[name].values()
        if not (rank and cells):
            return 0
        if rank == WEIGHT:
            return rank
        if isinstance(next(iter(cells)), bool | np.bool_):
            return 0
        if rank == WEIGHT_IN_NAME:
            return rank if any(np.isfinite(number_or_nan(cell)) for cell in cells) else 0
        if len(cells) < self.count and name not in self.defaults:
            return 0
        values = self._numbers(name, np.nan)
        return int(((values > 0) & (values < np.finfo(np.float32).max)).all())

    def weights(self) -> np.ndarray | None:
        """The weight of each edge, if an attribute gives it."""
        request, wanted = self.request, self.request.options.weight_column
        if stored_edges.ignores_weights(request) or not self.count:
            return None
        names = list(self.values)
        if wanted is not None:
            found = [names[position(wanted, names, "weight_column", str(request.path))]]
        else:
            ranks = {name: rank for name in names if (rank := self._rank(name))}
            found = sorted(ranks, key=lambda name: -ranks[name])
        if found and wanted is None and (len(found) > 1 or found[0].lower() != "weight"):
            others = ", ".join([*map(quote, found[1:5]), "none"])
            request.info.note(
                f"The edge attribute {quote(found[0])} is the weight "
                f"(change with {spell('weight_column')}: {others})."
            )
        self._note_unused([name for name in names if name not in found], bool(found))
        if not found:
            return None
        name = found[0]
        absent = self.count - len(self.values[name])
        if absent and name not in self.defaults:
            sentence = f"{absent:,} of the edges have no {quote(name)} and weigh 1."
            request.info.note(sentence, warning=True)
        return stored_edges.checked_weights(request, self._numbers(name, 1), name, self.lines)

    def _note_unused(self, names: list[str], weighted: bool) -> None:
        names = [name for name in names if not _BOOKKEEPING.fullmatch(name.lower())]
        if lost := [] if weighted else list(filter(self._could_weigh, names)):
            self.request.info.note(
                f"Every edge weighs 1, since no attribute gives each a positive number: "
                f"{listed(lost)}. Choose one with {spell('weight_column')}, or pass "
                f"{spell('weight_column', 'none')}.",
                warning=True,
            )
        if others := [name for name in names if name not in lost]:
            self.request.info.note(f"Edge attributes that are not used: {listed(others)}.")

    def _could_weigh(self, name: str) -> bool:
        rank = _name_rank(name)
        if rank >= WEIGHT_IN_NAME:
            return True
        return bool(rank) and any(map(_is_quantity, self.values[name].values()))
