"""Node attributes of any Python type: their columns, their vectors, and which only draw."""

import re
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

_DRAWING = re.compile(r"(pos|viz|graphics|labelgraphics)(\..*)?")
# Ordinary words, which count as drawing only beside the positions of a layout.
_STYLE = {"x", "y", "z", "size", "width", "height", "shape", "color", "colour", "fill", "alpha"}
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?|rgba?\(.*\)")


def number_or_nan(value: Any) -> float:
    """`value` as a float, or NaN if it is no number."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _plain(cell: Any) -> Any:
    if isinstance(cell, list | tuple | set):
        return [str(item) for item in cell]
    is_past_floats = isinstance(cell, int) and np.isnan(number_or_nan(cell))
    return str(cell) if is_past_floats else cell


def typed_column(cells: list[Any]) -> pd.Series:
    """A typed column where the values agree, with lists of text kept and the rest as text."""
    column = pd.Series(np.fromiter(map(_plain, cells), object, len(cells)))
    present = column.dropna()
    if all(isinstance(cell, list) for cell in present):
        return column
    if (typed := present.infer_objects()).dtype == object:
        if all(isinstance(cell, Real) and not np.isnan(number_or_nan(cell)) for cell in present):
            return column.astype(float)
        return column.map(lambda c: ";".join(c) if isinstance(c, list) else str(c), "ignore")
    if len(present) < len(column) and typed.dtype.kind in "biu":
        typed = typed.convert_dtypes()
    return typed.reindex(column.index)


def drawing_attributes(columns: dict[str, list[Any]], from_file: bool) -> list[str]:
    """The names of the attributes that only say how to draw a node."""
    names = {name.lower() for name in columns}
    style: set[str] = set()
    # In memory, x and y are as likely to be the user's measurements.
    if {"x", "y"} <= names and (from_file or {"size", "r"} <= names):
        style |= _STYLE
    if {"r", "g", "b"} <= names:
        style |= {"r", "g", "b", "a"}
    return [
        name
        for name, cells in columns.items()
        if name.lower() in style or _is_position(name, cells) or _is_colour(cells)
    ]


def _is_position(name: str, cells: list[Any]) -> bool:
    if name.lower() == "pos":  # As plain words, it is a part of speech or a player's position.
        return not any(isinstance(cell, str) and cell[:1].isalpha() for cell in cells)
    return bool(_DRAWING.fullmatch(name.lower()))


def _is_colour(cells: list[Any]) -> bool:
    return all(_COLOUR.fullmatch(str(cell)) for cell in cells if cell is not None)


def vector_attributes(columns: dict[str, list[Any]]) -> dict[str, np.ndarray]:
    """A matrix for each attribute that gives every node a numeric vector of one length."""
    blocks = {}
    for name, cells in columns.items():
        if all(np.iterable(cell) and not isinstance(cell, str | bytes) for cell in cells):
            try:
                block = np.array([np.asarray(cell) for cell in cells])
            except (TypeError, ValueError, RuntimeError):
                continue
            if block.ndim == 2 and block.shape[1] and block.dtype.kind in "biuf":
                blocks[name] = block
    return blocks
