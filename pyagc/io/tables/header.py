"""Where a table starts, and whether its first row is a header."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pyagc.features import headings, name_words
from pyagc.features.values import MISSING, is_number
from pyagc.graph import ReadInfo
from pyagc.io import limits

Row = tuple[int, list[str]]
ENDS = 2  # columns
FEWEST_NODES = 3  # of a matrix
_MAX_TITLE_ROWS = 20
# A sure header is found below so many rows of any kind, or so many rows and a blank line.
_MAX_ROWS_ABOVE, _MAX_ROWS_ABOVE_GAP = 2, 5
_ROWS_FOR_WIDTH, _ROWS_FOR_WORDS = 5, 3
_VOTES_OF_A_MEASURE = 2
# So many rows show that ids all hold digits, or that they are all built alike.
_ROWS_FOR_DIGITS, _ROWS_FOR_FORMS = 5, 8
_IDS_PER_FORM = 3
_FORM_LETTERS = 50
_MOSTLY = 0.9
_BOOLEANS = {"true", "false"}
# A run 0,1,2… that is longer than this is no edge with its weight and time.
_MAX_EDGE_CELLS = 4
_WEIGHTED_EDGE_CELLS = 3


class Start(NamedTuple):
    """The header's cells (None if it has none), the count of columns and the first data line."""

    header: list[str] | None
    width: int
    line: int


def trimmed(cells: list[str]) -> list[str]:
    """The cells without outer spaces, and without the empty ones at the end."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def usual(widths: Sequence[int]) -> tuple[int, float]:
    """The most common width (the larger in a tie) and the share of rows that have it."""
    count, width = max((count, width) for width, count in Counter(widths).items())
    return width, count / len(widths)


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", cell))


def form_of(cell: str) -> str:
    """How an id is built: ``Ann``, ``ann``, ``a`` and ``a1`` all differ."""
    letters = ("A" if c.isupper() else "a" if c.isalpha() else c for c in cell[:_FORM_LETTERS])
    form = "".join("0" if c.isdigit() else c for c in letters)
    return re.sub(r"(.)\1+", r"\1\1", re.sub("0+", "0", form))


def _numbers_columns(first: list[str], body: list[list[str]]) -> bool:
    """Whether a row is pandas' ``0,1,2`` for columns without names."""
    if first != [str(i) for i in range(len(first))] or not body:
        return False
    ids = [cell for row in body for cell in row[:2]]
    square = len(first) >= FEWEST_NODES and all(len(row) == len(body) == len(first) for row in body)
    if square and not any(row[i].strip("0.") for i, row in enumerate(body)):
        return True  # a matrix without self loops
    above_words = len(first) > 1 and len(body) >= _ROWS_FOR_WORDS and not any(map(is_number, ids))
    return len(first) > _MAX_EDGE_CELLS or above_words or _is_no_edge(first, body)


def _is_no_edge(first: list[str], body: list[list[str]]) -> bool:
    """Whether ``0,1,2`` alone has a whole weight, or alone repeats an edge."""
    if len(first) != _WEIGHTED_EDGE_CELLS or len(body) < _ROWS_FOR_FORMS:
        return False
    pairs = {tuple(row[:2]) for row in body}
    repeats = tuple(first[:2]) in pairs and len(pairs) == len(body)
    return repeats or not any(row[-1].isdecimal() for row in body)


def _numbers_targets(first: list[str], body: list[list[str]]) -> bool:
    """Whether a row is a word and the numbers of a cross table's columns, as rows below lack."""
    if len(first) <= _MAX_EDGE_CELLS or is_number(first[0]) or not body:
        return False
    are_numbered = all(map(str.isdecimal, first[1:-1])) and len(set(first)) == len(first)
    return are_numbered and all(is_number(row[0]) for row in body[:_ROWS_FOR_DIGITS] if row)


def _names_rows(first: list[str], body: list[list[str]]) -> bool:
    """Whether a row names the nodes of a matrix, after its corner, as the rows below it do."""
    names, heads = set(first[1:]), {row[0] for row in body if row}
    return (
        len(first) > ENDS
        and len(heads) == len(body) > 1
        and first[0] not in heads
        and (heads == names or (heads < names and len(heads) > _MAX_TITLE_ROWS))
    )


def looks_like_header(first: list[str], body: list[list[str]]) -> bool:
    """Whether a row differs from those below it as a header does."""
    ends = {cell for row in body if row != first for cell in row[:2]}
    if headings.is_header(first):  # but in a graph of words, "name" and "key" may be nodes
        return headings.endpoints(first) is not None or len(ends & set(first[:2])) < ENDS
    if _numbers_columns(first, body) or (_names_rows(first, body) and not is_number(first[0])):
        return True
    if _numbers_targets(first, body):
        return True
    if len(first) > 1 and not first[0] and all(row and row[0] for row in body):
        return True  # the corner above row names
    votes = 0
    for i, cell in enumerate(first[: headings.MAX_NAMES]):
        below = [row[i] for row in body if i < len(row) and row[i].lower() not in MISSING]
        if not below or cell.lower() in MISSING:
            continue
        shapes = {_shape(other) for other in below}
        if cell in below:
            votes -= 1
        elif sum(map(is_number, below)) >= _MOSTLY * len(below):
            # One text id among numeric ids is less telling than a name above a measure.
            weight = 1 if i < ENDS else _VOTES_OF_A_MEASURE
            votes += -1 if is_number(cell) else weight
        elif _BOOLEANS.issuperset(map(str.lower, below)):
            votes += cell.lower() not in _BOOLEANS
        elif len(below) >= _ROWS_FOR_DIGITS and all("0" in shape for shape in shapes):
            votes += "0" not in _shape(cell)
    if ends & set(first[:2]):
        votes -= 1
    elif all(map(headings.is_generic, first[:2])):
        unlike = {re.sub(r"\d+", "", cell) for cell in ends}
        votes += not {re.sub(r"\d+", "", cell) for cell in first[:2]} & unlike
    elif len(body) >= _ROWS_FOR_FORMS and len(first) > 1 and not any(map(is_number, first[:2])):
        forms = set(map(form_of, ends))
        stems = {re.sub(r"\d+", "", cell) for cell in ends}
        regular = len(forms) <= len(ends) / _IDS_PER_FORM and forms.isdisjoint(
            map(form_of, first[:2])
        )
        twins = headings.endpoints(first) is not None and len(name_words.words(first[0])) > 1
        votes += regular or (twins and re.sub(r"\d+", "", first[0]) not in stems)
    return votes > 0


def _is_title(row: list[str], width: int) -> bool:
    filled = [cell for cell in row if cell]
    beside_corner = not row[0] and len(filled) == len(row) - 1 == width - 1
    return len(filled) < width and not beside_corner and not all(map(is_number, filled))


def find_start(rows: Sequence[Row], header: bool | None, where: str, info: ReadInfo) -> Start:
    """Find the header in the first rows that are not empty, skipping any title above it.

    Args:
        rows: The line number and cells of each row.
        header: Whether there is a header, if the user said so.
        where: What messages call the table.
        info: Receives a sentence if a title is skipped.
    """
    cells = [trimmed(row) for _, row in rows]
    width, _ = usual([len(row) for row in cells])
    limits.check_columns(where, rows[0][0], max(map(len, cells)))
    at = 0
    if header is not False:
        for i, row in enumerate(cells[:_MAX_TITLE_ROWS]):
            after_title = i > 0 and all(_is_title(above, len(row)) for above in cells[:i])
            after_gap = 0 < i <= _MAX_ROWS_ABOVE_GAP and rows[i][0] > rows[i - 1][0] + 1
            fits = len(row) >= width
            if headings.is_header(row) and (fits or (i == 0 and len(row) > 1)):
                certain = (
                    headings.endpoints(row) is not None
                    or name_words.id_rank(row[0]) == name_words.ID
                )
                if i == 0 or after_title or (certain and (after_gap or i <= _MAX_ROWS_ABOVE)):
                    at = i
                    if fits:
                        break
            elif after_title and fits and at == 0 and not headings.is_header(cells[0]):
                prose = all(sum(map(bool, above)) == 1 for above in cells[:i])
                if prose or looks_like_header(row, cells[i + 1 :]):
                    at = i
        numbers = all(len(row) == width and all(map(is_number, row)) for row in cells[1:])
        sentence = len(cells[0]) > width and not any(map(is_number, cells[0][:2]))
        if cells[1:] and numbers and sentence and not headings.is_header(cells[0]):
            at = 1  # the words of a title, above numbers between spaces
    if at:
        info.note(f"Skipped the title above line {rows[at][0]} of {where}.")
    body = cells[at + 1 :]
    if header or (header is None and looks_like_header(cells[at], body)):
        # Cells may stand under an unnamed last column, but a trailing separator makes none.
        named = len(cells[at])
        width = max(named, min(len(rows[at][1]), max(map(len, body), default=0)))
        line = rows[at][0] + 1 + sum(cell.count("\n") for cell in cells[at])
        return Start(cells[at] + [""] * (width - named), width, line)
    physical, _ = usual([len(row) for _, row in rows[at : at + _ROWS_FOR_WIDTH]])
    return Start(None, min(physical, max(map(len, cells[at:]))), rows[at][0])


def column_names(start: Start) -> list[str]:
    """The names of a table's columns."""
    return headings.distinct(start.header or [f"column{i + 1}" for i in range(start.width)])
