"""Rows that are no data: units or a rule under the header, and totals at the end."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from pyagc.features import headings, name_words, values
from pyagc.graph import ReadInfo
from pyagc.io.tables.table import Chunk, Table
from pyagc.utils.errors import quote

_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?totals?|totale|sum|summe|somme|suma|gesamt(?:summe|ergebnis)?|insgesamt"
    r"|mean|average|median|合计|总计|合計|итого)(?: ?\(.*\))?:?",
    re.IGNORECASE,
)
# What stands in a row of units under a column that has none.
_NO_UNIT = re.compile(r"[(\[].*[)\]]|#|units?:?|einheit|id|name|text|str(?:ing)?|int(?:eger)?")
_RULE = re.compile(r":?[-=]*:?")
_ROWS_TO_COMPARE = 100
# Sums may be followed by means and medians.
_MOST_TOTALS = 3


def is_total(cell: str | None) -> bool:
    """Whether a cell is a word that spreadsheets put before totals."""
    return cell is not None and _TOTAL.fullmatch(cell) is not None


def last_cells(column: pa.Array) -> list[str | None]:
    """The cells of the rows that may hold totals, with None for missing ones."""
    return values.present(column[-_MOST_TOTALS:]).to_pylist()


def without_totals(table: Table, chunk: Chunk, totals: list[bool], info: ReadInfo) -> Chunk:
    """`chunk` without those of its last rows that `totals` marks."""
    if not any(totals):
        return chunk
    left_out = np.zeros(len(chunk.lines), bool)
    left_out[-len(totals) :] = totals
    for line in chunk.lines[left_out]:
        note = f"{table.unit.title()} {line} of {table.title} holds totals and was left out."
        info.note(note, warning=True)
    return chunk.select(~left_out)


def without_units(table: Table, info: ReadInfo) -> Table:
    """`table` without a first row of units, or of dashes that underline the header."""
    if not table.has_header:
        return table

    def read() -> Iterator[Chunk]:
        chunks = table.read()
        for chunk in chunks:
            if len(chunk.lines):
                yield _without_first(table, chunk, info)
                break
        yield from chunks

    return replace(table, read=read)


def _without_first(table: Table, chunk: Chunk, info: ReadInfo) -> Chunk:
    columns = chunk.columns[: headings.MAX_NAMES]
    if len(chunk.lines) < 2 or any(values.is_numeric(column) for column in columns[:2]):
        return chunk
    row = [values.cell_text(column[0].as_py()) or "" for column in columns]
    row = [cell.strip().lower() for cell in row]
    where = f"{table.unit.title()} {chunk.lines[0]} of {table.title}"
    if any(row) and all(map(_RULE.fullmatch, row)):
        info.note(f"{where} holds only dashes and was left out.")
    elif _holds_units(table.names, row, columns):
        shown = quote(", ".join(filter(None, row)))
        info.note(f"{where} ({shown}) seems to hold units and was left out.", warning=True)
    else:
        return chunk
    return Chunk([column[1:] for column in chunk.columns], chunk.lines[1:])


def _holds_units(names: list[str], row: list[str], columns: list[pa.Array]) -> bool:
    """Whether a row has no ids and no numbers, but words where numbers follow below."""
    if any(map(values.is_number, row)):
        return False

    def is_unit(at: int) -> bool:
        if row[at] in values.MISSING:
            return False
        below = values.present(columns[at][1:_ROWS_TO_COMPARE]).drop_null().to_pylist()
        return bool(below) and all(map(values.is_number, below))

    ends = headings.endpoints(names)
    keys = ends or [next((i for i, name in enumerate(names[:2]) if name_words.id_rank(name)), 0)]
    blank = all(row[at] in values.MISSING or _NO_UNIT.fullmatch(row[at]) for at in keys)
    return blank and any(is_unit(at) for at in range(len(row)) if at not in keys)
