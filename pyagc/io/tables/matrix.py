"""An adjacency matrix in a table: how it is known, and its edges."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import headings, values
from pyagc.features.ids import as_integers, first_of_run
from pyagc.features.values import find
from pyagc.graph import ReadInfo
from pyagc.io.options import ReadOptions
from pyagc.io.tables.edges import count_row_numbers
from pyagc.io.tables.margins import is_total, without_totals
from pyagc.io.tables.table import Chunk, Table, edges_and_nodes
from pyagc.utils.spelling import spell

# So many rows and columns tell whether a table is a matrix.
_CORNER = 50
_EDGE_COLUMNS = 4  # A table of edges may be this wide, and square by chance.


def names_both_sides(table: Table) -> bool:
    """Whether the first column holds names of the header, in any order, beside numbers."""
    top = values.as_text(table.sample.columns[0][:_CORNER]).to_pylist()
    top = top[:-1] if top and is_total(top[-1]) else top
    if not (table.has_header and len(table.names) > 2 and len(set(top)) == len(top) > 1):
        return False
    return set(top) <= set(table.names[1:])


def with_names_first(table: Table) -> Table:
    """`table`, with its last column in front if that names the rows of a matrix."""
    if not table.has_header or names_both_sides(table):
        return table

    def turned() -> Iterator[Chunk]:
        return (Chunk([c.columns[-1], *c.columns[:-1]], c.lines) for c in table.read())

    last = values.as_text(table.sample.columns[-1][:_CORNER]).to_pylist()
    if not set(last) <= set(table.names[:-1]) or as_integers(last) is not None:
        return table
    other = replace(table, names=[table.names[-1], *table.names[:-1]], read=turned)
    return other if names_both_sides(other) else table


def is_unnamed_matrix(table: Table) -> bool:
    """Whether a table whose sides do not share names is square, and its numbers like a graph's."""
    columns, n = table.sample.columns, len(table.sample.lines[:_CORNER])
    skip = min(count_row_numbers(table), 1)
    if not table.has_header and not np.isfinite(values.to_numbers_either_way(columns[0])).any():
        skip = 1  # the names of the rows
    elif not table.has_header and len(table.names) > _EDGE_COLUMNS:  # or their numbers
        skip = int(first_of_run(columns[0]) is not None and len(columns[0]) + 1 == len(columns))
    width = len(table.names) - skip
    named = table.has_header and headings.is_header(table.names[skip:])
    if named or width < 3 or n != min(width, _CORNER):
        return False
    corner = np.array([values.to_numbers_either_way(c[:n]) for c in columns[skip : skip + n]])
    loopless, symmetric = not corner.diagonal().any(), (corner == corner.T).all()
    if width == 3:  # as wide as weighted edges
        like_a_graph = loopless and (symmetric or np.isin(corner, (0, 1)).all())
    else:
        binary = np.isin(corner, (0, 1)).all() and not table.has_header
        like_a_graph = symmetric or binary or (loopless and (corner >= 0).all())
    return bool(like_a_graph) and sum(len(chunk.lines) for chunk in table.read()) == width


def _without_margins(table: Table, options: ReadOptions, info: ReadInfo) -> tuple[Table, Chunk]:
    """A matrix without a last row and a last column that sum the others, as in a pivot table."""
    whole = table.whole()

    def is_sum(name: str | None, cells: Sequence[pa.Array]) -> bool:
        if not (is_total(name) or name == "All"):
            return False
        sums = np.nan_to_num([values.to_numbers(c, options.decimal or ".") for c in cells])
        return np.allclose(sums[:-1].sum(axis=0), sums[-1])

    if table.has_header and len(table.names) > 2 and is_sum(table.names[-1], whole.columns[1:]):
        info.note(f"The last column of {table.title} holds totals and was left out.", warning=True)
        table, whole = (
            replace(table, names=table.names[:-1]),
            Chunk(whole.columns[:-1], whole.lines),
        )
    last = values.as_text(whole.columns[0][-1:]).to_pylist()
    extra = [name not in table.names and (is_total(name) or name == "All") for name in last]
    if table.has_header and any(extra):
        whole = without_totals(table, whole, np.array([-1]), info)
    return table, whole


def split_matrix(table: Table, options: ReadOptions, info: ReadInfo) -> tuple[Table, Table]:
    """The edges and the nodes of an adjacency matrix. An empty cell is no edge."""
    table, whole = _without_margins(table, options, info)
    n = len(whole.lines)
    named = len(table.names) == n + 1
    if not n or len(table.names) != n + named:
        problem = f"it has {n:,} rows and {len(table.names):,} columns, but a matrix is square"
        remedy = f"Check that it is not cut short, or give {spell('format', 'edges')}"
        raise table.error(None, problem, remedy, "format")
    own = table.names if table.has_header else np.arange(n)
    ids = values.as_text(whole.columns[0] if named else own)
    columns = values.as_text(table.names[1:]) if named and table.has_header else ids
    columns = columns if (find(columns, ids) >= 0).any() else ids  # R's V1, V2 above rows 1, 2
    body = whole.columns[1:] if named else whole.columns
    cells = values.present(pa.concat_arrays([values.as_text(column) for column in body]))
    decimal = options.decimal or values.decimal_mark(cells)[0] or "."
    numbers = values.to_numbers(cells, decimal)
    if not np.isfinite(numbers).any():  # True and False, or crosses
        crossed = values.flags(pc.equal(pc.utf8_lower(cells), "x"))
        numbers = np.where(crossed, 1, values.to_booleans(cells))
    at = np.flatnonzero(values.flags(cells.is_valid()) & (numbers != 0))
    parts = [ids.take(at % n), columns.take(at // n)]
    if (numbers[at] != 1).any():
        parts.append(cells.take(at))
    return edges_and_nodes(table, Chunk(parts, whole.lines[at % n]), ids)
