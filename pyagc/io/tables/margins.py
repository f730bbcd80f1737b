"""Rows that are no data: units or a rule under the header, and totals or a footer at the end."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import headings, name_words, values
from pyagc.graph import ReadInfo
from pyagc.io.tables.table import Chunk, Table
from pyagc.utils.errors import quote

_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?totals?|totale|sum|summe|somme|suma|gesamt(?:summe|ergebnis)?|insgesamt"
    r"|(?-i:All)|total (?:count|rows|records)|mean|average|median"
    r"|合计|总计|合計|итого)(?: ?\(.*\))?:?",
    re.IGNORECASE,
)
_FOOTER = re.compile(
    r"\(?(?:\d[\d,. ]* (?:rows?|records?|edges|entries)(?:\(s\))?"
    r"(?: (?:affected|selected|returned|exported|in set\b.*))?\.?\)?$"
    r"|(?:report |data |last )?(?:exported|generated|created|printed|downloaded|retrieved|updated)"
    r"(?::| on| at| by| from| with| \d+\S*)(?: |$)"
    r"|(?:(?:data )?sources?|notes?|quelle|fuente): "
    r"|end of (?:file|report|data|export)\W*$|© ?\S|copyright (?:©|\(c\)|\d{4}))",
    re.IGNORECASE,
)
# What stands in a row of units under a column that has none.
_NO_UNIT = re.compile(r"[(\[].*[)\]]|#|units?:?|einheit|id|name|text|str(?:ing)?|int(?:eger)?")
_RULE = re.compile(r":?[-=]*:?")
_DESCRIBED = ["count", "mean", "std", "min", "25%", "50%", "75%", "max"]
_ROWS_TO_COMPARE = 100
# Sums may be followed by means and medians.
_MOST_TOTALS = 3
_MOST_FOOTER_ROWS = 5
_MOST_FOOTER_CELLS = 4


def is_total(cell: str | None) -> bool:
    """Whether a cell is a word that spreadsheets put before totals."""
    return cell is not None and _TOTAL.fullmatch(cell) is not None


def is_footer(cell: str) -> bool:
    """Whether a cell reads as the remarks under a table do."""
    return _FOOTER.match(cell.strip()) is not None


def is_rule(line: str) -> bool:
    """Whether a line is one that databases draw across a table, such as ``---+---``."""
    return re.fullmatch(r"\s*\+?-+(?:\+-+)+\+?\s*", line) is not None


def warn_of_totals(ids: pa.Array, info: ReadInfo) -> None:
    """Warn if one of the `ids` of nodes without edges is a word such as Subtotal."""
    if not len(ids):
        return
    found = ids.filter(pc.match_substring_regex(ids, f"(?i)^(?:{_TOTAL.pattern})$"))
    if len(found):
        info.note(
            f"{quote(found[0].as_py())} has no edges and was kept as a node. If its row holds "
            "totals, remove it.",
            warning=True,
        )


def last_rows(chunk: Chunk) -> np.ndarray:
    """The positions of the last rows, which may hold totals."""
    return np.array(range(len(chunk.lines))[-_MOST_TOTALS:], np.int64)


def outer_rows(chunk: Chunk) -> np.ndarray:
    """The positions of the first row and of the last ones."""
    last = last_rows(chunk)
    return np.union1d(np.zeros_like(last), last)


def without_totals(table: Table, chunk: Chunk, totals: np.ndarray, info: ReadInfo) -> Chunk:
    """`chunk` without the rows at the positions `totals`."""
    if not len(totals):
        return chunk
    left_out = np.zeros(len(chunk.lines), bool)
    left_out[totals] = True
    for line in chunk.lines[left_out]:
        note = f"{table.unit.title()} {line} of {table.title} holds totals and was left out."
        info.note(note, warning=True)
    return chunk.select(~left_out)


def without_statistics(table: Table, chunk: Chunk, info: ReadInfo) -> Chunk:
    """`chunk` without the rows of ``DataFrame.describe`` at its end."""
    end = len(chunk.lines) - len(_DESCRIBED)
    if end < 1 or values.as_text(chunk.columns[0][end:]).to_pylist() != _DESCRIBED:
        return chunk
    where = f"{table.unit.title()}s {chunk.lines[end]} to {chunk.lines[-1]} of {table.title}"
    info.note(f"{where} hold statistics and were left out.", warning=True)
    return Chunk([column[:end] for column in chunk.columns], chunk.lines[:end])


def without_footer(table: Table, chunk: Chunk, known: pa.Array | None, info: ReadInfo) -> Chunk:
    """`chunk` without last rows such as ``Source: census``, unless they hold a `known` id."""
    end = len(chunk.lines)
    while end > 1 and _is_footer(chunk, end - 1, known):
        end -= 1
        if len(chunk.lines) - end > _MOST_FOOTER_ROWS:
            return chunk
    if end == len(chunk.lines):
        return chunk
    above = values.as_text(chunk.columns[0][max(0, end - _ROWS_TO_COMPARE) : end]).drop_null()
    if any(map(is_footer, above.to_pylist())):
        return chunk  # The ids themselves read so.
    for row in range(end, len(chunk.lines)):
        where = f"{table.unit.title()} {chunk.lines[row]} of {table.title}"
        shown = quote(" ".join(_filled(chunk, row)))
        info.note(f"{where} ({shown}) seems to be a footer and was left out.", warning=True)
    return Chunk([column[:end] for column in chunk.columns], chunk.lines[:end])


def _filled(chunk: Chunk, row: int) -> list[str]:
    columns = chunk.columns[: headings.MAX_NAMES]
    cells = (column[row].as_py() for column in columns if pa.types.is_large_string(column.type))
    return [cell.strip() for cell in cells if cell and cell.strip()]


def _is_footer(chunk: Chunk, row: int, known: pa.Array | None) -> bool:
    if not pa.types.is_large_string(chunk.columns[0].type):
        return False
    cells = _filled(chunk, row)
    if not 0 < len(cells) <= _MOST_FOOTER_CELLS:
        return False
    # In rows that spaces split, only its punctuation tells a footer from an edge between words.
    is_split = cells[0].startswith("(") or cells[0].endswith(":")
    if not is_footer(" ".join(cells) if is_split else cells[0]):
        return False
    if known is not None:
        return not (values.find(cells, known) >= 0).any()
    ids = [chunk.columns[0][:row], *chunk.columns[1:2]]
    return not any((values.find(column, cells[:1]) >= 0).any() for column in ids)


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
