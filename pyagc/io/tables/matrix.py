"""How a table is known to hold a matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import headings, name_words, values
from pyagc.features.ids import as_integers, first_of_run
from pyagc.io.tables.edges import count_row_numbers
from pyagc.io.tables.header import ENDS, FEWEST_NODES
from pyagc.io.tables.margins import is_total
from pyagc.io.tables.table import Chunk, Table

# So many rows and columns tell whether a table is a matrix.
_CORNER = 50
_EDGE_COLUMNS = 4  # A table of edges may be this wide, and square by chance.
_LEAST_SHARED = 0.3  # Of the rows of a cross table, those that are columns too.
# Most cells of a matrix of counts are 0, and few in a column of ends.
_LEAST_EMPTY, _MOST_ZERO_IDS = 0.5, 0.1
PAIRS_OF_TWO = 4  # So many rows of zeros and ones may be edges between the nodes 0 and 1.


def entries(columns: Sequence[pa.Array], decimal: str | None = None) -> tuple[pa.Array, np.ndarray]:
    """The cells column by column, and as numbers with a row for each: blanks 0, and words NaN."""
    cells = values.present(pa.concat_arrays([values.as_text(column) for column in columns]))
    numbers = values.to_numbers(cells, decimal or values.decimal_mark(cells)[0] or ".")
    if not np.isfinite(numbers).any():  # True and False, or crosses
        crossed = values.flags(pc.equal(pc.utf8_lower(cells), "x"))
        numbers = np.where(crossed, 1, values.to_booleans(cells))
    numbers = np.where(values.flags(cells.is_valid()), numbers, 0)
    return cells, numbers.reshape(len(columns), len(columns[0]))


def _corner(columns: Sequence[pa.Array]) -> np.ndarray:
    return entries([column[:_CORNER] for column in columns[:_CORNER]])[1]


def _holds_words(column: pa.Array) -> bool:
    return bool(np.isnan(_corner([column])).mean() > 0.5) if len(column) else False


def has_row_names(names: Sequence[str], chunk: Chunk, has_header: bool) -> bool:
    """Whether the first column of a matrix names its rows."""
    first = chunk.columns[0]
    if len(names) < 2 or len(values.as_text(first).unique()) < len(first):
        return len(names) > 1 and _holds_words(first)
    is_corner = name_words.is_row_number(names[0]) or (
        headings.is_generic(names[0]) and all(map(str.isdecimal, names[1:]))
    )
    is_corner |= name_words.id_rank(names[0]) >= name_words.ID_IN_NAME
    return _holds_words(first) or (has_header and is_corner) or len(names) == len(first) + 1


def ties(table: Table) -> str | None:
    """``marks`` if cells beside any names of rows are 0 or 1, ``counts`` if most are 0, or None."""
    sample = table.sample
    if len(table.names) <= ENDS or len(sample.lines) < 2:
        return None
    named = has_row_names(table.names, sample, table.has_header)
    corner = _corner(sample.columns[named:])
    if not (corner >= 0).all() or corner.all() or not corner.any():
        return None
    if len(corner) == ENDS and corner[-1].all() and table.names[0] != "index":
        return None  # a target, and a weight that is never 0
    if not named and len(corner) < _EDGE_COLUMNS and len(sample.lines) <= PAIRS_OF_TWO:
        return None
    if np.isin(corner, (0, 1)).all():
        return "marks" if _holds_words(sample.columns[0]) or len(corner) > 2 else None
    empty = (corner == 0).mean(axis=1)
    are_ends = empty[:2].min() < _MOST_ZERO_IDS
    is_sparse = len(corner) > _EDGE_COLUMNS and empty.mean() > _LEAST_EMPTY
    return "counts" if is_sparse and not are_ends else None


def is_cross_table(table: Table) -> bool:
    """Whether sources stand beside and targets above the cells, as ``pandas.crosstab`` has them."""
    if not table.has_header or len(table.names) <= ENDS or headings.endpoints(table.names[:2]):
        return False
    first = table.sample.columns[0][:_CORNER]
    shared = values.find(first, table.names[1:]) >= 0
    is_told = name_words.words(table.names[0])[:1] in (["source"], ["src"], ["from"])
    if shared.sum() < max(2, _LEAST_SHARED * len(first)) or not (is_told or _holds_words(first)):
        return False
    return len(first.unique()) == len(first) and bool(
        (_corner(table.sample.columns[1:]) >= 0).all()
    )


def names_both_sides(table: Table) -> bool:
    """Whether the first column holds names of the header, in any order, beside numbers."""
    top = values.as_text(table.sample.columns[0][:_CORNER]).to_pylist()
    top = top[:-1] if top and is_total(top[-1]) else top
    if not (table.has_header and len(table.names) > 2 and len(set(top)) == len(top) > 1):
        return False
    return set(top) <= set(table.names[1:])


def _with_columns(table: Table, order: Sequence[int]) -> Table:
    def read() -> Iterator[Chunk]:
        return (Chunk([c.columns[at] for at in order], c.lines) for c in table.read())

    return replace(table, names=[table.names[at] for at in order], read=read)


def with_names_first(table: Table) -> Table:
    """`table`, led by the names of a matrix's rows if they come last or after row numbers."""
    width = len(table.names)
    if not table.has_header:
        return table
    if width == len(table.sample.lines) + 2 and count_row_numbers(table):
        other = _with_columns(table, range(1, width))
        if names_both_sides(other):
            return other
    last = values.as_text(table.sample.columns[-1][:_CORNER]).to_pylist()
    are_names = set(last) <= set(table.names[:-1]) and as_integers(last) is None
    if not are_names or names_both_sides(table):
        return table
    other = _with_columns(table, range(-1, width - 1))
    return other if names_both_sides(other) else table


def is_unnamed_matrix(table: Table) -> bool:
    """Whether a table whose sides do not share names is square, and its numbers like a graph's."""
    columns, n = table.sample.columns, len(table.sample.lines[:_CORNER])
    skip = min(count_row_numbers(table), 1)
    if not table.has_header and _holds_words(columns[0]):
        skip = 1  # the names of the rows
    elif not table.has_header and len(table.names) > _EDGE_COLUMNS:  # or their numbers
        skip = int(first_of_run(columns[0]) is not None and len(columns[0]) + 1 == len(columns))
    width = len(table.names) - skip
    named = table.has_header and headings.is_header(table.names[skip:])
    if named or width < FEWEST_NODES or n != min(width, _CORNER):
        return False
    corner = _corner(columns[skip:])
    loopless, symmetric = not corner.diagonal().any(), (corner == corner.T).all()
    if width == FEWEST_NODES:  # as wide as weighted edges
        like_a_graph = loopless and (symmetric or np.isin(corner, (0, 1)).all())
    else:
        binary = np.isin(corner, (0, 1)).all() and not table.has_header
        like_a_graph = symmetric or binary or (loopless and (corner >= 0).all())
    return bool(like_a_graph) and sum(len(chunk.lines) for chunk in table.read()) == width
