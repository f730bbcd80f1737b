"""Rows among the edges that look like none: the header of a second table, or words below ids."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import headings, name_words, values
from pyagc.features.ids import as_integers
from pyagc.graph import ReadInfo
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
_LAST_ROWS = 3
_LEAST_NUMBERED_ROWS = 5
_WORD = re.compile(r"[^\W\d_]{3}")


def warn_of_strays(table: Table, chunk: Chunk, ends: tuple[int, int], info: ReadInfo) -> None:
    """Warn of the first row of `chunk` that is unlike an edge, and whose source is in no other."""
    source, target = (chunk.columns[at] for at in ends)
    if not all(pa.types.is_large_string(end.type) for end in (source, target)):
        return
    gaps = np.flatnonzero(np.diff(chunk.lines) > 1) + 1
    named = np.flatnonzero(values.flags(pc.is_in(source, _FIRST_NAMES)))
    marked = {int(row) for rows in (gaps, named) if len(rows) <= _MOST_MARKS for row in rows}
    last = range(len(source))[-_LAST_ROWS:]
    for row in sorted(marked.union(last) - {0}):
        cells = [(end[row].as_py() or "").strip() for end in (source, target)]
        if row in marked and _is_header(cells):
            doubt = "seems to start another table, but it and the rows below were read as edges"
            remedy = "Give each table a file of its own"
        elif _WORD.search(cells[0]) and _are_numbered(source[:row], target[:row]):
            doubt = "holds words where the rows above hold numbers, but was read as an edge"
            remedy = "If it is none, remove it"
        else:
            continue
        if sum((values.find(end, cells[:1]) >= 0).sum() for end in (source, target)) == 1:
            where = f"{table.unit.title()} {chunk.lines[row]} of {table.title}"
            info.note(f"{where} ({quote(', '.join(cells))}) {doubt}. {remedy}.", warning=True)
            return


def _is_header(cells: list[str]) -> bool:
    no_digits = not any(map(str.isdigit, "".join(cells)))
    return headings.is_header(cells) or (no_digits and name_words.id_rank(cells[0]) > 0)


def _are_numbered(source: pa.Array, target: pa.Array) -> bool:
    if len(source) < _LEAST_NUMBERED_ROWS or not (source[0].as_py() or "").strip().isdecimal():
        return False
    return all(as_integers(values.as_text(end)) is not None for end in (source, target))
