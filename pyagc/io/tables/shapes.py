"""What a table holds (edges, nodes, a matrix, neighbour lists or a whole export), as edge rows."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import headings, name_words, values
from pyagc.features.ids import as_integers
from pyagc.features.values import find
from pyagc.graph import ReadInfo
from pyagc.io.options import ReadOptions
from pyagc.io.tables.delimited import TextTable, rows_to_chunk
from pyagc.io.tables.dialect import first_rows
from pyagc.io.tables.edges import count_row_numbers
from pyagc.io.tables.header import trimmed, usual
from pyagc.io.tables.table import Chunk, Table
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

_APOC = ("_id", "_start", "_end")
_SAMPLE_ROWS = 5000
# The share of the second column's cells that must occur in the first, for both to hold ids.
_LEAST_OVERLAP = 0.3
_MAX_UNNAMED_EDGE_COLUMNS = 6
# So many rows and columns tell whether a table is a matrix.
_CORNER = 50


def _is_matrix(table: Table) -> bool:
    """Whether the table is square, and has the same names along both sides or is like a graph."""
    columns, width = table.sample.columns, len(table.names)
    top = values.as_text(columns[0][:_CORNER]).to_pylist()
    if table.has_header and width > 2 and len(top) > 1 and top == table.names[1 : _CORNER + 1]:
        return True
    skip = min(count_row_numbers(table), 1)
    n = width - skip
    named = table.has_header and headings.is_header(table.names[skip:])
    if named or n < 4 or len(top) != min(n, _CORNER):
        return False
    corner = np.array(
        [values.to_numbers(column[:_CORNER]) for column in columns[skip : skip + _CORNER]]
    )
    binary = np.isin(corner, (0, 1)).all() and not (table.has_header and corner.diagonal().any())
    square = binary or (corner == corner.T).all()
    return bool(square) and sum(len(chunk.lines) for chunk in table.read()) == n


def _is_measure(cells: pa.Array) -> bool:
    """Whether a column holds fractions, which ids such as arXiv's 0704.0001 are not."""
    numbers = values.to_numbers_either_way(cells)
    known = numbers[np.isfinite(numbers)]
    codes = values.flags(pc.match_substring_regex(cells, r"^\d{4}\.\d{4,5}$")).mean() > 0.9
    return len(known) > 0.8 * len(cells) and (known % 1 > 0).mean() > 0.3 and not codes


def _shape_by_values(table: Table) -> tuple[str, bool]:
    """``edges`` or ``nodes`` by the first two columns, and whether that is sure."""
    header = table.names
    at = count_row_numbers(table)
    first, second = (values.as_text(c[:_SAMPLE_ROWS]) for c in table.sample.columns[at : at + 2])
    if not len(first) or {"source", "target", "src", "dst"} & {n.lower() for n in header[:2]}:
        return "edges", True
    if _is_measure(first) or _is_measure(second):
        return "nodes", table.has_header or len(header) > 3
    unique = len(first.unique()) == len(first)
    overlap = (find(second, first) >= 0).mean() > _LEAST_OVERLAP
    if not table.has_header:
        narrow = len(header) <= _MAX_UNNAMED_EDGE_COLUMNS
        linked = overlap and len(first.unique()) > 20 and not unique
        return ("edges" if narrow or linked else "nodes"), narrow
    own, other = (name_words.id_rank(name) for name in header[at : at + 2])
    links = overlap and (as_integers(second) is None or other > name_words.NO_ID)
    if headings.endpoints(header) or (
        links and not (unique and own == name_words.ID and len(header) > 3)
    ):
        return "edges", True
    if unique and (own or len(header) > 2 or not overlap):
        return "nodes", own == name_words.ID or (own > name_words.NO_ID and not other) or len(
            header
        ) > 4
    if own == name_words.ID and not other:
        return "nodes", True  # with duplicate ids, which are then reported
    if own and other:
        return "edges", True
    # Columns of small counts overlap by chance.
    if len(header) - at > (8 if overlap else 4):
        return "nodes", False
    return "edges", overlap and len(header) - at == 2


def shape_of(
    table: Table, options: ReadOptions, info: ReadInfo | None = None, label: str | None = None
) -> str:
    """``edges``, ``nodes``, ``matrix`` or ``apoc``. A doubtful answer is reported to `info`."""
    header = table.names
    if set(_APOC) <= set(header):
        return "apoc"
    if options.source_column or options.target_column:
        return "edges"
    if _is_matrix(table):
        return "matrix"
    named = table.has_header and headings.is_header(header) and headings.endpoints(header)
    if named or len(header) < 2 or options.bipartite or options.weight_column:
        return "edges"
    of_nodes = [label, *(options.columns or ()), *options.drop, *options.types]
    asked = any(headings.match(str(name), header) is not None for name in of_nodes if name)
    if options.id_column or options.neighbors or asked:
        return "nodes"
    shape, sure = _shape_by_values(table)
    if not sure and info is not None:
        other = "nodes" if shape == "edges" else "edges"
        info.note(
            f"The rows of {table.title} were read as {shape}, by a guess from the columns "
            f"{', '.join(map(quote, header[:3]))}. If they are {other}, pass "
            f"{spell('format', other)}.",
            warning=True,
        )
    return shape


def _in_memory(table: Table, header: list[str], chunk: Chunk) -> Table:
    return replace(table, names=header, read=lambda: iter([chunk]), has_header=True)


def split_apoc(table: Table) -> tuple[Table, Table]:
    """The edges and the nodes of a Neo4j APOC export, which holds both."""
    whole, cut = table.whole(), table.names.index("_start")
    is_edge = values.flags(values.present(whole.columns[cut]).is_valid())
    edges, nodes = whole.select(is_edge), whole.select(~is_edge)
    return (
        _in_memory(table, table.names[cut:], Chunk(edges.columns[cut:], edges.lines)),
        _in_memory(table, table.names[:cut], Chunk(nodes.columns[:cut], nodes.lines)),
    )


def _edges_and_nodes(table: Table, edges: Chunk, ids: pa.Array) -> tuple[Table, Table]:
    header = ["source", "target", "weight"][: len(edges.columns)]
    nodes = Chunk([ids], np.arange(1, len(ids) + 1))
    return _in_memory(table, header, edges), _in_memory(table, ["id"], nodes)


def split_matrix(table: Table, options: ReadOptions) -> tuple[Table, Table]:
    """The edges and the nodes of an adjacency matrix. An empty cell is no edge."""
    whole = table.whole()
    n = len(whole.lines)
    named = len(table.names) == n + 1
    if not named and len(table.names) != n:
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
    at = np.flatnonzero(values.flags(cells.is_valid()) & (numbers != 0))
    parts = [ids.take(at % n), columns.take(at // n)]
    if (numbers[at] != 1).any():
        parts.append(cells.take(at))
    return _edges_and_nodes(table, Chunk(parts, whole.lines[at % n]), ids)


def is_adjacency_list(file: TextTable) -> bool:
    """Whether rows vary so much in length that each must be a node and its neighbours."""
    rows = [trimmed(cells) for _, cells in first_rows(file.dialect, file.lines)]
    if len(rows) < 8 or any(headings.is_header(row) for row in rows[:5]):
        return False
    widths, heads = [len(row) for row in rows], {row[0] for row in rows}
    listed = [cell for row in rows for cell in row[1:]]
    alike = all(map(str.isdigit, [*heads, *listed])) or len(heads & set(listed)) > len(heads) / 2
    return alike and len(heads) == len(rows) and len(set(widths)) > 2 and usual(widths)[1] < 0.7


def split_adjacency_list(file: TextTable) -> tuple[Table, Table]:
    """The edges and the nodes of rows that each hold a node and its neighbours."""
    rows = [(line, trimmed(cells)) for line, cells in file.rows()]
    edges = [(line, [row[0], other]) for line, row in rows for other in row[1:] if other]
    ids = dict.fromkeys([*(row[0] for _, row in rows), *(pair[1] for _, pair in edges)])
    table = Table(str(file.path), [], lambda: iter([]), file.path, unit="line")
    return _edges_and_nodes(table, rows_to_chunk(edges, 2), pa.array(ids, pa.large_string()))
