"""The nodes and edges of a matrix that a table holds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import values
from pyagc.features.id_spaces import in_space, shown
from pyagc.features.ids import first_of_run
from pyagc.features.values import as_text, find
from pyagc.graph import ReadInfo
from pyagc.io.options import ReadOptions
from pyagc.io.tables.margins import is_total, without_totals
from pyagc.io.tables.matrix import entries, has_row_names
from pyagc.io.tables.table import Chunk, Table, edges_and_nodes
from pyagc.utils.spelling import spell


def _without_margins(table: Table, options: ReadOptions, info: ReadInfo) -> tuple[Table, Chunk]:
    """A matrix without a last row and a last column that sum the others, as in a pivot table."""
    whole = table.whole()

    def is_sum(name: str, cells: Sequence[pa.Array]) -> bool:
        if not is_total(name):
            return False
        sums = np.nan_to_num([values.to_numbers(c, options.decimal or ".") for c in cells])
        return np.allclose(sums[:-1].sum(axis=0), sums[-1])

    if table.has_header and len(table.names) > 2 and is_sum(table.names[-1], whole.columns[1:]):
        info.note(f"The last column of {table.title} holds totals and was left out.", warning=True)
        table = replace(table, names=table.names[:-1])
        whole = Chunk(whole.columns[:-1], whole.lines)
    last = as_text(whole.columns[0][-1:]).to_pylist()
    if table.has_header and any(name not in table.names and is_total(name) for name in last):
        whole = without_totals(table, whole, np.array([-1]), info)
    return table, whole


def _one_side(rows: pa.Array, columns: pa.Array) -> pa.Array:
    """The ids of a square matrix whose sides share no name, such as R's V1 above the row 1."""
    are_words = not any(map(str.isdigit, "".join(columns.to_pylist())))
    return columns if are_words and first_of_run(rows) is not None else rows


def _lists_both_kinds(rows: pa.Array, columns: pa.Array, numbers: np.ndarray) -> bool:
    """Whether a matrix has all nodes on each side: it is symmetric and has no self loops."""
    is_mirrored = rows.equals(columns) and np.array_equal(numbers, numbers.T)
    return is_mirrored and not numbers.diagonal().any()


def _sides(
    table: Table, rows: pa.Array, columns: pa.Array, named: bool, two_mode: bool, info: ReadInfo
) -> tuple[pa.Array, pa.Array, pa.Array]:
    """The ids of the rows, of the columns and of all nodes. Both sides may be `named`."""
    n, shared = len(rows), find(columns, rows) >= 0
    size = f"{n:,} rows and {len(columns):,} columns"
    if n == len(columns) and not two_mode:
        ids = rows if shared.any() else _one_side(rows, columns)
        return ids, columns if shared.any() else ids, ids
    if n and (two_mode or (named and not shared.any())):
        info.note(f"The {size} of {table.title} are two kinds of node.", warning=not two_mode)
        ids = shown(pa.concat_arrays([in_space(rows, "source"), in_space(columns, "target")]))
        return ids[:n], ids[n:], ids
    remedy = (
        f"Check that it is not cut short, and pass {spell('bipartite', True)} if its rows and "
        "columns are two kinds of node"
    )
    if not named or rows.equals(columns[:n]):
        remedy += f", or {spell('format', 'edges')}"
        raise table.error(None, f"it has {size}, but a matrix is square", remedy, "format")
    info.note(f"A name on both sides of the {size} of {table.title} is one node. {remedy}.", True)
    return rows, columns, pa.concat_arrays([rows, columns.filter(~shared)])


def split_matrix(table: Table, options: ReadOptions, info: ReadInfo) -> tuple[Table, Table]:
    """The edges and the nodes of a matrix. An empty cell is no edge."""
    table, whole = _without_margins(table, options, info)
    n, named = len(whole.lines), has_row_names(table.names, whole, table.has_header)
    body = whole.columns[named:]
    columns = as_text(table.names[named:] if table.has_header else np.arange(len(body)))
    rows = as_text(whole.columns[0] if named else np.arange(n))
    if n == len(body) and not (named and table.has_header):
        rows = columns = rows if named else columns
    both = named and table.has_header
    cells, numbers = entries(body, options.decimal)
    two_mode = options.bipartite and not _lists_both_kinds(rows, columns, numbers)
    if options.bipartite and not two_mode:
        info.note(f"{table.title} is symmetric, so its rows and columns are the same nodes.")
    rows, columns, ids = _sides(table, rows, columns, both, two_mode, info)
    is_paired = both and rows is columns and (find(table.names[1:], whole.columns[0]) < 0).all()
    if is_paired and numbers.diagonal().any() and (numbers != numbers.T).any():
        info.note(
            f"The rows and columns of {table.title} have other names, but were read as the same "
            f"nodes. If they are two kinds of node, pass {spell('bipartite', True)}.",
            warning=True,
        )
    at = np.flatnonzero(numbers)
    source, target = rows.take(at % n), columns.take(at // n)
    # Words on the diagonal only fill the place of self loops.
    kept = ~(np.isnan(numbers.flat[at]) & values.flags(pc.equal(source, target)))
    parts = [source, target, cells.take(at)]
    edges = Chunk(parts[:2] if (numbers.flat[at][kept] == 1).all() else parts, whole.lines[at % n])
    return edges_and_nodes(table, edges.select(kept), ids)
