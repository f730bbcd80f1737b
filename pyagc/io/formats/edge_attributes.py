"""Which named attribute of the edges is their weight, and what that leaves unused."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from pyagc.features.headings import WEIGHT, WEIGHT_IN_NAME, position, weight_rank
from pyagc.features.python_values import number_or_nan
from pyagc.features.values import as_text
from pyagc.io import limits
from pyagc.io.formats import stored_edges
from pyagc.io.formats.request import Request, listed
from pyagc.io.tables.weights import are_amounts, warn_if_inverse
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

_SAMPLE = 10_000
# What programs add for themselves.
_BOOKKEEPING = re.compile(r"id|key|suid|width|size|[rgb]|source|target|from|to|.*graphics.*")


def _name_rank(name: str) -> int:
    if name.lower() == "value":  # GML's and D3's usual name for the weight.
        return WEIGHT_IN_NAME
    return 0 if _BOOKKEEPING.fullmatch(name.lower()) else weight_rank(name)


def _first(cell: Any) -> Any:
    """The first item of a vector, or else the `cell` itself."""
    is_vector = isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0
    return next(iter(cell), None) if is_vector else cell


def _is_number(cell: Any) -> bool:
    return not isinstance(cell, bool | np.bool_) and math.isfinite(number_or_nan(cell))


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

    def _holds_amounts(self, name: str) -> bool:
        """Whether an attribute has numbers, or vectors of them, that are no times or codes."""
        cells = list(map(_first, islice(self.values[name].values(), _SAMPLE)))
        cells = [cell for cell in cells if _is_number(cell)]
        texts, numbers = as_text([str(cell) for cell in cells]), np.array([*map(float, cells)])
        return bool(cells) and are_amounts(name, texts, numbers, self.request.info)

    def _can_weigh(self, name: str) -> bool:
        """Whether the values will do. The plainer the name, the less is asked of them."""
        rank, cells = _name_rank(name), self.values[name].values()
        if rank == WEIGHT:
            return bool(cells)
        if rank == WEIGHT_IN_NAME:
            return any(map(_is_number, cells))
        if len(cells) < self.count and name not in self.defaults:
            return False
        values = self._numbers(name, np.nan)
        return bool(((values > 0) & (values < np.finfo(np.float32).max)).all())

    def _guess(self) -> tuple[list[str], list[str]]:
        """The attributes that could be the weight, best first, and those that only look so."""
        ranks = {name: _name_rank(name) for name in self.values}
        likely = [
            name
            for name, rank in ranks.items()
            if rank >= WEIGHT_IN_NAME or (rank and self._holds_amounts(name))
        ]
        found = sorted(filter(self._can_weigh, likely), key=lambda name: -ranks[name])
        return found, [name for name in likely if name not in found]

    def weights(self) -> np.ndarray | None:
        """The weight of each edge, if an attribute gives it."""
        request, wanted = self.request, self.request.options.weight_column
        if stored_edges.ignores_weights(request) or not self.count:
            return None
        names = list(self.values)
        limits.check_columns(request.path, None, len(names))
        if wanted is not None:
            found = [names[position(wanted, names, "weight_column", str(request.path))]]
            told = found
        else:
            found, unfit = self._guess()
            self._note_guess(found, unfit)
            told = found or unfit
        if unused := [n for n in names if n not in told and not _BOOKKEEPING.fullmatch(n.lower())]:
            request.info.note(f"Edge attributes that are not used: {listed(unused)}.")
        if not found:
            return None
        name = found[0]
        absent = self.count - len(self.values[name])
        if absent and name not in self.defaults:
            sentence = f"{absent:,} of the edges have no {quote(name)} and weigh 1."
            request.info.note(sentence, warning=True)
        return stored_edges.checked_weights(request, self._numbers(name, 1), name, self.lines)

    def _note_guess(self, found: list[str], unfit: list[str]) -> None:
        info, option = self.request.info, spell("weight_column")
        if found and [name.lower() for name in found] != ["weight"]:
            others = ", ".join([*map(quote, found[1:5]), "none"])
            info.note(
                f"The edge attribute {quote(found[0])} is the weight "
                f"(change with {option}: {others})."
            )
            warn_if_inverse(found[0], self.request.path.name, info)
        elif unfit and not found:
            info.note(
                "Every edge weighs 1, since no attribute gives each a positive number: "
                f"{listed(unfit)}. Choose one with {option}, or pass "
                f"{spell('weight_column', 'none')}.",
                warning=True,
            )
