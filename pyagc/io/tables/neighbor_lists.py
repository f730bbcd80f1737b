"""An adjacency list, whose rows each hold a node and its neighbours."""

import re
from collections.abc import Iterable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import headings, values
from pyagc.graph import ReadInfo
from pyagc.io.tables.delimited import TextTable, rows_to_chunk
from pyagc.io.tables.dialect import first_rows
from pyagc.io.tables.header import Row, trimmed, usual
from pyagc.io.tables.table import Table, edges_and_nodes
from pyagc.utils.errors import quote

# So many rows of unequal lengths, or edges that both their ends list, show one.
_FEWEST_LISTS, _ENOUGH_MUTUAL = 8, 50
_HEADER_ROWS = 5
_MOST_ALIKE = 0.7  # The share of lists that may be of one length.
_SAMPLE_ROWS, _FIRST_COLUMNS, _MOSTLY = 200, 20, 0.9


def _after_colon(row: list[str]) -> list[str]:
    """The ids in a row such as ``a: b, c``, which two separators have split."""
    head, first = row[0].split(":", 1)
    return trimmed([head, *",".join([first, *row[1:]]).split(",")])


def _list_rows(rows: Iterable[Row]) -> list[Row]:
    """The rows of an adjacency list, without a colon after each one's own node."""
    lists = [(line, trimmed(cells)) for line, cells in rows]
    if not all(re.match(r"[^:]+:(?: |$)", row[0]) for _, row in lists):
        return lists
    return [(line, _after_colon(row)) for line, row in lists]


def is_adjacency_list(file: TextTable) -> bool:
    """Whether each row must be a node and its neighbours: rows vary, or they name each other."""
    written = first_rows(file.dialect, file.lines)
    rows = [[cell for cell in row if cell] for _, row in _list_rows(written)]
    if len(rows) < 2 or any(headings.is_header(row) for row in rows[:_HEADER_ROWS]):
        return False
    if sum("" in trimmed(cells) for _, cells in written) > len(written) / 2:
        return False  # Cells between blanks are those of a table.
    widths, heads = [len(row) for row in rows], {row[0] for row in rows}
    if len(heads) < len(rows):
        return False
    arcs = {(row[0], cell) for row in rows for cell in row[1:]}
    among = {(head, cell) for head, cell in arcs if cell in heads and cell != head}
    mutual = all((cell, head) in among for head, cell in among)
    once = all(len(set(row)) == len(row) for row in rows)
    if (
        mutual
        and once
        and set(widths) != {2}
        and len(among) >= min(max(len(arcs), 1), _ENOUGH_MUTUAL)
    ):
        return True
    listed = [cell for row in rows for cell in row[1:]]
    alike = all(map(str.isdigit, [*heads, *listed])) or len(heads & set(listed)) >= len(heads) / 2
    has_colons = all(re.search(r":(?: |$)", cells[0].strip()) for _, cells in written)
    varied = len(rows) >= _FEWEST_LISTS and len(set(widths)) > 2 and usual(widths)[1] < _MOST_ALIKE
    return alike and (has_colons or varied)


def warn_of_neighbor_lists(frame: pd.DataFrame, ids: pa.Array, info: ReadInfo) -> None:
    """Warn if a column of a node table that came without edges lists each node's neighbours."""
    for name, column in frame.iloc[:_SAMPLE_ROWS, :_FIRST_COLUMNS].items():
        cells = values.as_text(column)
        if not values.any_holds(cells, ",;|"):
            continue
        listed = pc.list_flatten(
            values.to_lists(pc.replace_substring_regex(cells, "[;|]", ","), ",")
        )
        distinct = listed.unique()
        are_many = len(listed) > len(cells) and len(distinct) > len(cells) / 2
        if are_many and (values.find(distinct, ids) >= 0).mean() > _MOSTLY:
            info.note(
                f"Column {quote(name)} lists other nodes, but was read as an attribute. If it "
                "holds the edges, give each a row of its own, as DataFrame.explode does.",
                warning=True,
            )


def split_adjacency_list(file: TextTable) -> tuple[Table, Table]:
    """The edges and the nodes of rows that each hold a node and its neighbours."""
    rows = _list_rows(file.rows())
    edges = [(line, [row[0], other]) for line, row in rows for other in row[1:] if other]
    ids = dict.fromkeys([*(row[0] for _, row in rows), *(pair[1] for _, pair in edges)])
    table = Table(str(file.path), [], lambda: iter([]), file.path, unit="line")
    return edges_and_nodes(table, rows_to_chunk(edges, 2), pa.array(ids, pa.large_string()))
