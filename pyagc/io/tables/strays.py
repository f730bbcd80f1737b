"""Rows among the edges that look like none: the start of a second table, totals or a remark."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import headings, name_words, values
from pyagc.features.ids import as_integers
from pyagc.graph import ReadInfo
from pyagc.io.tables.header import form_of
from pyagc.io.tables.margins import is_total, outer_rows
from pyagc.io.tables.table import Chunk, Table
from pyagc.utils.errors import quote

_FIRST_NAMES = pa.array(
    [
        spelling
        for name in ("id", "node", "node_id", "source", "src", "from")
        for spelling in (name, name.title(), name.upper())
    ],
    pa.large_string(),
)
# More gaps or names than these are the manner of the file, and mark no new table.
_MOST_MARKS = 5
_LEAST_ROWS, _LEAST_NUMBERED_ROWS, _ROWS_TO_COMPARE = 3, 5, 1000
_GROWTH = 8
_MOST_ODD = 0.02  # Ids are regular if at most this share has a form of its own.
_WORD = re.compile(r"[^\W\d_]{3}")
_DIGIT = re.compile(r"\d")


def warn_of_strays(table: Table, chunk: Chunk, ends: tuple[int, int], info: ReadInfo) -> None:
    """Warn of the first row of `chunk` that is unlike the edges around it."""
    source, target = (chunk.columns[at] for at in ends)
    if not all(pa.types.is_large_string(end.type) for end in (source, target)):
        return
    gaps = np.flatnonzero(np.diff(chunk.lines) > 1) + 1
    named = np.flatnonzero(values.flags(pc.is_in(source, _FIRST_NAMES)))
    marked = {int(row) for rows in (gaps, named) if len(rows) <= _MOST_MARKS for row in rows}
    unmarked = _start_of_nodes(source, target)
    for row in sorted(marked.union(outer_rows(chunk).tolist(), unmarked)):
        if doubt := _doubt(source, target, row, row in (*marked, *unmarked) and row > 0):
            cells = ", ".join(_cells(source, target, row))
            where = f"{table.unit.title()} {chunk.lines[row]} of {table.title}"
            info.note(f"{where} ({quote(cells)}) {doubt}.", warning=True)
            return


def _start_of_nodes(source: pa.Array, target: pa.Array) -> list[int]:
    """The row, if any, from which on the nodes are listed with values that are no ids."""
    last = source[-_ROWS_TO_COMPARE:][::-1]
    while not len(repeats := np.flatnonzero(values.find(last, last) < np.arange(len(last)))):
        if len(last) == len(source):
            return []
        last = source[-_GROWTH * len(last) :][::-1]
    row = len(source) - int(repeats[0])
    if row < _LEAST_ROWS or values.find(target[:1], source[row:])[0] < 0:
        return []
    given = target[row:].drop_null().unique().to_pylist()
    are_classes = 1 < len(given) < len(source) - row and not _DIGIT.search("".join(given))
    is_unlike = _are_unlike(given, _ids_above(source, target, row))
    return [row] if (are_classes or is_unlike) and _lists_nodes(source, target, row) else []


def _ids_above(source: pa.Array, target: pa.Array, row: int) -> list[str]:
    ends = [end[:row][-_ROWS_TO_COMPARE:] for end in (source, target)]
    return pa.concat_arrays(ends).drop_null().unique().to_pylist()


def _form(cell: str) -> str:
    """``Ann Lee`` and ``Bo Day`` have one form, and ``Page 1`` another."""
    return re.sub(r"(.)\1", r"\1", form_of(cell.strip()))


def _are_unlike(cells: list[str], ids: list[str]) -> bool:
    """Whether none of the `ids` has the form of one of the `cells`."""
    return set(map(_form, cells)).isdisjoint(map(_form, ids))


def _cells(source: pa.Array, target: pa.Array, row: int) -> list[str]:
    return [(end[row].as_py() or "").strip() for end in (source, target)]


def _doubt(source: pa.Array, target: pa.Array, row: int, marked: bool) -> str | None:
    """What is odd about a row, which may be `marked` by a gap above it or by its first cell."""
    cells = _cells(source, target, row)

    def is_alone(cell: str) -> bool:
        return sum((values.find(end, [cell]) >= 0).sum() for end in (source, target)) == 1

    if marked and ((_is_header(cells) and is_alone(cells[0])) or _lists_nodes(source, target, row)):
        return (
            "seems to start another table, but it and the rows below were read as edges. "
            "Give each table a file of its own"
        )
    if _WORD.search(cells[0]) and _are_numbered(source[:row], target[:row]):
        doubt, own = "holds words where the rows above hold numbers", cells[:1]
    elif is_total(cells[0]) and (values.is_number(cells[1]) or is_alone(cells[1])):
        doubt, own = "seems to hold totals", cells[:1]
    elif row >= _LEAST_ROWS and _is_remark(cells, _ids_above(source, target, row), marked):
        doubt, own = "reads more like a remark than like the ids above", cells
    else:
        return None
    if not all(map(is_alone, own)):
        return None
    return f"{doubt}, but was read as an edge. If it is none, remove it"


def _lists_nodes(source: pa.Array, target: pa.Array, row: int) -> bool:
    """Whether the rows from `row` on give each of the nodes above a value that is no node."""
    ids, given = source[row:], target[row:]
    if len(ids) < 2 or len(ids.unique()) < len(ids):
        return False
    above = pa.concat_arrays([source[:row], target[:row]]).unique()
    are_numbers = np.isfinite(values.to_numbers_either_way(given)).all()
    if are_numbers and not pc.any(pc.match_substring_regex(above, r"^\W*\d")).as_py():
        return bool((values.find(ids, above) >= 0).any())
    if len(ids) < _LEAST_ROWS:
        return False
    return bool((values.find(above, ids) >= 0).all() and (values.find(given, above) < 0).all())


def _is_remark(cells: list[str], ids: list[str], marked: bool) -> bool:
    """Whether cells have more words than any of the `ids`, or break the forms that all keep."""
    words = max(len(cell.split()) for cell in cells)
    more = words - max((len(text.split()) for text in ids), default=words)
    own_digits = _DIGIT.search("".join(cells)) and not _DIGIT.search("".join(ids))
    if words > 1 and more > (0 if own_digits else 1):
        return True
    if not (_WORD.search(cells[0]) and _are_unlike(cells[:1], ids)):
        return False
    odd = sum(count == 1 for count in Counter(map(_form, ids)).values())
    return odd <= _MOST_ODD * len(ids) and (marked or words > 1 or _are_unlike(cells[1:], ids))


def _is_header(cells: list[str]) -> bool:
    no_digits = not _DIGIT.search("".join(cells))
    return headings.is_header(cells) or (no_digits and name_words.id_rank(cells[0]) > 0)


def _are_numbered(source: pa.Array, target: pa.Array) -> bool:
    if len(source) < _LEAST_NUMBERED_ROWS or not (source[0].as_py() or "").strip().isdecimal():
        return False
    return all(as_integers(values.as_text(end)) is not None for end in (source, target))
