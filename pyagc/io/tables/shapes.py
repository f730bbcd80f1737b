"""What a table holds: edges, nodes, a matrix or a whole export."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import headings, name_words, node_kinds, values
from pyagc.features.ids import as_integers, first_of_run
from pyagc.features.values import find
from pyagc.graph import ReadInfo
from pyagc.io.options import ReadOptions
from pyagc.io.tables.edges import count_row_numbers
from pyagc.io.tables.header import ENDS
from pyagc.io.tables.matrix import (
    PAIRS_OF_TWO,
    is_cross_table,
    is_unnamed_matrix,
    names_both_sides,
    ties,
)
from pyagc.io.tables.table import Chunk, Table
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

_APOC = ("_id", "_start", "_end")
_SAMPLE_ROWS = 5000
_MOST_LISTED = 3
# The share of the second column's cells that must occur in the first, for both to hold ids.
_LEAST_OVERLAP = 0.3
# Wider tables are seldom of edges: by the header alone, without one, and where ids recur.
_MAX_EDGE_COLUMNS, _MAX_UNNAMED_EDGE_COLUMNS, _MAX_LINKED_EDGE_COLUMNS = 4, 6, 8
_WEIGHTED_EDGE_COLUMNS = 3
_MOST_CODES = 20  # A column of so few values overlaps with another by chance.
# A measure is mostly numbers, of which a fair share are fractions.
_LEAST_NUMBERS, _LEAST_FRACTIONS, _MOSTLY = 0.8, 0.3, 0.9


def _is_measure(cells: pa.Array) -> bool:
    """Whether a column holds fractions, which ids such as arXiv's 0704.0001 are not."""
    numbers = values.to_numbers_either_way(cells)
    known = numbers[np.isfinite(numbers)]
    if values.flags(pc.match_substring_regex(cells, r"^\d{4}\.\d{4,5}$")).mean() > _MOSTLY:
        return False
    return len(known) > _LEAST_NUMBERS * len(cells) and (known % 1 > 0).mean() > _LEAST_FRACTIONS


def _are_marks(columns: list[pa.Array]) -> bool:
    """Whether several columns hold only 0 and 1, or booleans, as where people meet events."""
    truths = (values.to_booleans(column[:_SAMPLE_ROWS]) for column in columns)
    return len(columns) > 1 and all(np.isfinite(column).all() for column in truths)


def _is_named_beside_numbers(table: Table) -> bool:
    """Whether pandas' index holds a name for each row, and the next columns hold numbers."""
    first, *others = (values.present(column[:_SAMPLE_ROWS]) for column in table.sample.columns[:3])
    if len(others) < ENDS or not 0 < len(first) == len(first.unique()):
        return False
    if any(map(str.isdigit, str(first[0]))):  # Such a name may be that of an edge.
        return False
    return all(np.isfinite(values.to_numbers_either_way(c.drop_null())).all() for c in others)


def _shape_by_values(table: Table) -> tuple[str, bool]:
    """``edges`` or ``nodes`` by the first two columns, and whether that is sure."""
    header = table.names
    at = count_row_numbers(table)
    first, second = (values.as_text(c[:_SAMPLE_ROWS]) for c in table.sample.columns[at : at + 2])
    if not len(first) or {"source", "target", "src", "dst"} & {n.lower() for n in header[:2]}:
        return "edges", True
    if _is_measure(first) or _is_measure(second):
        return "nodes", table.has_header or len(header) > _WEIGHTED_EDGE_COLUMNS
    if at and not headings.endpoints(header) and _is_named_beside_numbers(table):
        return "nodes", len(header) - at > _MAX_EDGE_COLUMNS and ties(table) is None
    are_flags = len(first) > PAIRS_OF_TWO and _are_marks([first, second])
    if are_flags and (table.has_header or len(header) > ENDS) and not headings.endpoints(header):
        return "nodes", False  # As edges, the rows would all join the same two nodes.
    unique = len(first.unique()) == len(first)
    named_rows = unique and as_integers(first) is None
    if named_rows and _are_marks(table.sample.columns[at + 1 : headings.MAX_NAMES]):
        return "nodes", True
    overlap = (find(second, first) >= 0).mean() > _LEAST_OVERLAP
    if not table.has_header:
        narrow = len(header) <= _MAX_UNNAMED_EDGE_COLUMNS
        linked = overlap and len(first.unique()) > _MOST_CODES and not unique
        return ("edges" if narrow or linked else "nodes"), narrow
    own, other = (name_words.id_rank(name) for name in header[at : at + 2])
    links = overlap and (as_integers(second) is None or other > name_words.NO_ID)
    has_own_ids = unique and own == name_words.ID and len(header) > _WEIGHTED_EDGE_COLUMNS
    if headings.endpoints(header) or (links and not has_own_ids):
        return "edges", True
    if unique and (own or len(header) > ENDS or not overlap):
        only_id = own == name_words.ID or (own > name_words.NO_ID and not other)
        return "nodes", only_id or len(header) > _MAX_EDGE_COLUMNS
    if own == name_words.ID and not other:
        return "nodes", True  # with duplicate ids, which are then reported
    if own and other:
        return "edges", True
    # Columns of small counts overlap by chance.
    if len(header) - at > (_MAX_LINKED_EDGE_COLUMNS if overlap else _MAX_EDGE_COLUMNS):
        return "nodes", False
    return "edges", overlap and len(header) - at == ENDS


def _is_transposed(table: Table) -> bool:
    """Whether the sources fill one row and the targets the next, as in a saved ``edge_index``."""
    columns, n_rows = table.sample.columns, len(table.sample.lines)
    if len(columns) <= _MAX_LINKED_EDGE_COLUMNS or not ENDS <= n_rows <= _WEIGHTED_EDGE_COLUMNS:
        return False
    if table.has_header and first_of_run(table.names[count_row_numbers(table) :]) != 0:
        return False
    cells = pa.concat_arrays([values.as_text(column) for column in columns[1 : headings.MAX_NAMES]])
    source, target, *weights = (cells[row::n_rows] for row in range(n_rows))
    if len(target.unique()) <= _MAX_EDGE_COLUMNS or _is_measure(source):
        return False
    are_amounts = all((values.to_numbers_either_way(row) >= 0).all() for row in weights)
    return are_amounts and (find(target, source) >= 0).mean() > _LEAST_OVERLAP


def transposed(table: Table) -> Table:
    """The table of edges whose columns are the rows of `table`."""
    columns, lines = table.whole()
    cells = pa.concat_arrays([values.as_text(column) for column in columns])
    first = cells[: len(lines)].to_pylist()
    named = headings.is_header(first)
    rows = [cells[named * len(lines) + row :: len(lines)] for row in range(len(lines))]
    chunk = Chunk(rows, np.arange(named, len(columns)) + 1)
    names = first if named else ["source", "target", "weight"][: len(rows)]
    return replace(table.with_rows(names, chunk), unit="column")


def shape_of(
    table: Table,
    options: ReadOptions,
    info: ReadInfo,
    label: str | None = None,
    beside_nodes: bool = False,
) -> str:
    """``edges``, ``nodes``, ``matrix``, ``two-mode``, ``transposed`` or ``apoc``.

    A table `beside_nodes` is never of nodes.
    """
    header = table.names
    if set(_APOC) <= set(header):
        return "apoc"
    if options.source_column or options.target_column:
        return "edges"
    if names_both_sides(table) or is_cross_table(table):
        return "matrix"
    if is_unnamed_matrix(table):
        info.note(
            f"{table.title} is square and was read as an adjacency matrix. If its rows are edges "
            f"or nodes, pass {spell('format', 'edges')} or {spell('format', 'nodes')}.",
            warning=len(header) == _WEIGHTED_EDGE_COLUMNS and not table.has_header,
        )
        return "matrix"
    named = table.has_header and headings.is_header(header) and headings.endpoints(header)
    cells = None if named or options.weight_column else ties(table)
    is_labelled = not named and header[0] == "index" and _is_named_beside_numbers(table)
    if (options.bipartite and (cells or is_labelled)) or (beside_nodes and cells == "marks"):
        return "two-mode"
    if beside_nodes and not named and _is_transposed(table):
        return "transposed"
    too_narrow = len(header) < ENDS and not options.neighbors
    if named or beside_nodes or too_narrow or options.bipartite or options.weight_column:
        return "edges"
    of_nodes = [label, *(options.columns or ()), *options.drop, *options.types]
    of_nodes += [*options.describe_only, *options.column_weight, options.known]
    names = [part for name in of_nodes if name for part in (str(name), *str(name).split(","))]
    asked = any(headings.match(name, header) is not None for name in names)
    if options.id_column or options.neighbors or asked:
        return "nodes"
    if not cells and _is_transposed(table):
        return "transposed"
    is_narrow = header[0] == "index" and len(header[1:]) <= _MAX_LINKED_EDGE_COLUMNS
    if cells == "marks" and is_narrow and as_integers(table.sample.columns[0]) is None:
        return "two-mode"  # More columns are as likely a bag of words.
    shape, sure = _shape_by_values(table)
    if cells == "marks" and shape == "edges":  # which could join only two nodes
        shape, sure = "nodes", False
    _note_guess(table, shape, sure, cells is not None, info)
    return shape


def _note_guess(table: Table, shape: str, sure: bool, may_be_matrix: bool, info: ReadInfo) -> None:
    """Say, in one warning at most, what else the rows that were read as `shape` could be."""
    header, doubts = table.names, []
    if shape == "nodes" and (pair := node_kinds.parties(header)):
        source, target = (header[at] for at in pair)
        doubts.append(
            f"The rows of {table.title} were read as nodes. If each joins a {quote(source)} to a "
            f"{quote(target)}, pass {spell('source_column', source)}, "
            f"{spell('target_column', target)} and {spell('bipartite', True)}; if not, "
            f"{spell('format', 'nodes')}."
        )
    elif not sure:
        other = "nodes" if shape == "edges" else "edges"
        doubts.append(
            f"The rows of {table.title} were read as {shape}, by a guess from the columns "
            f"{', '.join(map(quote, header[:_MOST_LISTED]))}. If they are {other}, pass "
            f"{spell('format', other)}."
        )
    is_doubtful = bool(doubts)
    if may_be_matrix and shape == "nodes":
        doubts.append(
            f"If the cells of {table.title} are edges, pass {spell('format', 'matrix')}, and "
            f"{spell('bipartite', True)} if its rows and columns are two kinds of node."
        )
    if doubts:
        info.note(" ".join(doubts), warning=is_doubtful)


def split_apoc(table: Table) -> tuple[Table, Table]:
    """The edges and the nodes of a Neo4j APOC export, which holds both."""
    whole, cut = table.whole(), table.names.index("_start")
    is_edge = values.flags(values.present(whole.columns[cut]).is_valid())
    edges, nodes = whole.select(is_edge), whole.select(~is_edge)
    return (
        table.with_rows(table.names[cut:], Chunk(edges.columns[cut:], edges.lines)),
        table.with_rows(table.names[:cut], Chunk(nodes.columns[:cut], nodes.lines)),
    )
