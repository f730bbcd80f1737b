"""Tables as the sheets of an Excel workbook, in which text stays text."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyagc.io.export.cells import chunks, column_text
from pyagc.io.export.exported import Columns
from pyagc.io.export.xml_graphs import CONTROL_PICTURES
from pyagc.utils.errors import InputError, quote, require, warn

# Excel's limits.
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT, _EXACT_BELOW = 2**20 - 1, 2**14, 2**15 - 1, 10**15
_FIRST_DATE = pd.Timestamp(1900, 3, 1)
_NARROWEST, _WIDEST, _MEASURED_ROWS = 8, 60, 100


def check_workbook(n_rows: int = 0, n_columns: int = 0) -> Any:
    """openpyxl, if it is there and a sheet can hold so much."""
    if n_rows > _MOST_ROWS or n_columns > _MOST_COLUMNS:
        raise InputError(
            f"A sheet holds {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} columns, and these nodes need "
            f"{n_rows:,} of {n_columns:,}. Export to .parquet, or use members.csv."
        )
    return require("openpyxl", "pyagc[excel]", "Writing an Excel file")


def write_workbook(path: Path, sheets: Mapping[str, Columns]) -> None:
    """Write a sheet for each table, under a header that stays in view."""
    for columns in sheets.values():
        openpyxl = check_workbook(len(next(iter(columns.values()))), len(columns))
    book = openpyxl.Workbook(write_only=True)
    for title, columns in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for number, (name, column) in enumerate(columns.items(), 1):
            longest = max(map(len, [name, *map(str, column.iloc[:_MEASURED_ROWS])]))
            letter = openpyxl.utils.get_column_letter(number)
            sheet.column_dimensions[letter].width = min(max(longest + 2, _NARROWEST), _WIDEST)
        for row in _rows(columns):
            cells = [openpyxl.cell.WriteOnlyCell(sheet, value) for value in row]
            for cell, value in zip(cells, row, strict=True):
                if isinstance(value, str):
                    cell.data_type = "s"  # Else =1+1 is a formula, and #N/A an error.
            sheet.append(cells)
    with open(path, "wb") as file:
        book.save(file)


def _rows(columns: Columns) -> Iterator[tuple[Any, ...]]:
    yield tuple(name.translate(CONTROL_PICTURES) for name in columns)
    is_typed = {name: _fits_a_cell(column) for name, column in columns.items()}
    for rows in chunks(len(next(iter(columns.values())))):
        cells = [
            _values(name, column.iloc[rows], is_typed[name]) for name, column in columns.items()
        ]
        yield from zip(*cells, strict=True)


def _fits_a_cell(column: pd.Series) -> bool:
    """Whether Excel has a type that holds all of the column's values exactly."""
    values, kind = column.dropna(), column.dtype.kind
    if kind == "M":
        return column.dt.tz is None and bool((values >= _FIRST_DATE).all())
    if kind in "iu":
        return bool((values.astype(np.float64).abs() < _EXACT_BELOW).all())
    return kind == "b" or (kind == "f" and bool(np.isfinite(values).all()))


def _values(name: str, column: pd.Series, is_typed: bool) -> list[Any]:
    if is_typed:
        return column.astype(object).where(column.notna(), None).tolist()
    texts = column_text(column, CONTROL_PICTURES).to_pylist()
    if any(len(text or "") > _LONGEST_TEXT for text in texts):
        warn(f"Texts in column {quote(name)} are cut to the {_LONGEST_TEXT:,} letters of a cell.")
    return [text and text[:_LONGEST_TEXT] for text in texts]
