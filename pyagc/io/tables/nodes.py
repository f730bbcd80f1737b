"""Node tables: which column holds the ids, and how the rows join a graph's nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from pyagc.features import headings, name_words, values
from pyagc.features.id_column import guess_id_column
from pyagc.features.id_spaces import in_space, without_space
from pyagc.features.ids import (
    as_integers,
    examples,
    first_of_run,
    first_row_number,
    match,
)
from pyagc.features.values import find
from pyagc.graph import Column, ReadInfo
from pyagc.io.limits import file_error
from pyagc.io.options import ReadOptions
from pyagc.io.parsed import Parsed
from pyagc.io.tables.edges import read_ids
from pyagc.io.tables.folder import node_sheet
from pyagc.io.tables.foreign import container
from pyagc.io.tables.margins import (
    is_total,
    last_rows,
    warn_of_totals,
    without_footer,
    without_statistics,
    without_totals,
)
from pyagc.io.tables.sources import open_table
from pyagc.io.tables.table import Chunk, Source, Table, to_frame
from pyagc.utils.errors import InputError, quote
from pyagc.utils.spelling import spell

_LEAST_SHARED = 0.2
_FEW_ROWS, _FIRST_COLUMNS = 200, 50
_COUNTS = ("count", "Count", "COUNT")
# Formats whose nodes are rows, which one program counts from 0 and another from 1.
_MATRICES = ("mtx", "matlab", "adjacency matrix")


@dataclass
class Nodes:
    """The rows of a node table: their ids (None if they have none) and their other columns."""

    where: str
    ids: pa.Array | None
    frame: pd.DataFrame
    id_name: str = ""
    integers: bool = False


def open_nodes(
    source: Source, options: ReadOptions, info: ReadInfo, known: pa.Array | None
) -> Table:
    """Open a node table, using the `known` ids to tell a header from a first row."""
    if isinstance(source, Table):
        return source
    guess = replace(options, header=None)
    if isinstance(source, Path) and options.sheet is None and container(source) == "excel":
        guess = replace(guess, sheet=node_sheet(source, guess))
    table = open_table(source, guess, info)
    if options.delimiter and len(table.names) == 1:  # it was meant for the edges
        guess = replace(guess, delimiter=None)
        table = open_table(source, guess, info)
    if table.unit != "line" and table.sheet is None:
        return table
    if table.has_header and headings.is_header(table.names):
        return table
    columns = table.sample.columns
    first = table.names if table.has_header else [column[0].as_py().strip() for column in columns]
    header = options.header
    if _numbers_columns(first, columns[0] if table.has_header else columns[0][1:]):
        header = header is not False
    elif known is not None and match(values.as_text(first[:1]), without_space(known))[0] >= 0:
        header = False
    elif header is None and not table.has_header:
        recurs = any(find(c[:1], c[1:_FEW_ROWS])[0] >= 0 for c in columns[:_FIRST_COLUMNS])
        named = name_words.id_rank(first[0]) > 0 and not any(map(str.isdigit, first[0]))
        header = named or not (recurs or any(map(values.is_number, first)))
    if header in (None, table.has_header):
        return table
    return open_table(source, replace(guess, header=header), info)


def _numbers_columns(first: list[str], below: pa.Array) -> bool:
    """Whether a first row ``0,1,2`` is pandas' header: the cells `below` its 0 leave no node 0."""
    if len(first) < 2 or first != [str(i) for i in range(len(first))]:
        return False
    numbers = as_integers(below)
    return numbers is None or 0 in numbers


def _neo4j_columns(header: list[str], columns: list[pa.Array]) -> dict[str, pa.Array]:
    """Columns under their plain names, with Neo4j's arrays and labels as lists."""
    kept = []
    for name, column in zip(header, columns, strict=True):
        typed = name_words.NEO4J.fullmatch(name)
        kind = typed["type"].lower() if typed else ""
        if kind == "label" or (typed and typed["array"]) or name == "_labels":
            column = values.to_lists(column, ";" if typed else ":")
        if kind != "ignore":
            kept.append((headings.plain(name), column))
    return dict(zip(headings.distinct([n for n, _ in kept]), (c for _, c in kept), strict=True))


def _without_totals(table: Table, chunk: Chunk, known: pa.Array | None, info: ReadInfo) -> Chunk:
    """`chunk` without last rows that start with a word such as Total, which no edge names."""
    last = last_rows(chunk)
    cells = (values.present(column.take(last)).to_pylist() for column in chunk.columns[:2])
    labels = [next(filter(None, row), None) for row in zip(*cells, strict=True)]
    totals = [
        (is_total(label) or label in _COUNTS) and (known is None or find([label], known)[0] < 0)
        for label in labels
    ]
    run = last[[all(totals[at:]) for at in range(len(totals))]]
    return chunk if len(run) == len(chunk.lines) else without_totals(table, chunk, run, info)


def _distinct_rows(table: Table, chunk: Chunk) -> Chunk:
    """`chunk` without rows that repeat earlier ones. Row numbers beside ids do not count."""
    numbered = name_words.is_row_number(table.names[0]) and any(
        map(name_words.id_rank, table.names[1:2])
    )
    rows = np.arange(len(chunk.lines))
    first = np.zeros_like(rows)  # For each of `rows`, the first that equals it so far.
    for column in chunk.columns[numbered:]:
        cells = values.as_text(column.take(rows)).fill_null("")
        keys = first * len(rows) + find(cells, cells)
        _, at, group, sizes = np.unique(keys, True, True, True)
        tied = sizes[group] > 1
        rows, first = rows[tied], rows[at[group]][tied]
        if not len(rows):
            return chunk
    return chunk.select(~np.isin(np.arange(len(chunk.lines)), rows[rows != first]))


def _id_column(
    table: Table,
    chunk: Chunk,
    distinct: Chunk,
    options: ReadOptions,
    info: ReadInfo,
    known: pa.Array | None,
) -> int | None:
    """The column of ids. Only a column that is named as ids may be told by the `distinct` rows."""
    if options.id_column == "none":
        return None
    if options.id_column is not None:
        return headings.position(options.id_column, table.names, "id_column", table.where)
    header = table.names if table.has_header else None
    at = guess_id_column(header, distinct.columns, known)
    if distinct is not chunk and (at is None or not name_words.id_rank(table.names[at])):
        at = guess_id_column(header, chunk.columns, known)
    typed = at is not None and headings.match(table.names[at], [*options.types]) is not None
    if typed and known is None:
        return None  # A column that has a kind gives features.
    if at and not name_words.id_rank(table.names[at]):
        info.note(
            f"The ids of {table.title} were taken from column {quote(table.names[at])}. "
            f"Use {spell('id_column')} to name another.",
            warning=known is not None and as_integers(chunk.columns[at]) is not None,
        )
    return at


def read_nodes(table: Table, options: ReadOptions, info: ReadInfo, known: pa.Array | None) -> Nodes:
    """Read a node table that is to be joined to the `known` ids, or that stands alone."""
    if known is not None and [name.lower() for name in table.names[:2]] == ["source", "target"]:
        remedy = f"Pass the edges first, and the table of nodes with {spell('nodes')}"
        raise table.error(None, "it lists edges, but was given as the node table", remedy, "nodes")
    chunk = without_footer(table, table.whole(), known, info)
    chunk = _without_totals(table, without_statistics(table, chunk, info), known, info)
    if not len(chunk.lines):
        raise table.error(None, "it has a header but no rows", "Check that it was saved whole")
    if table.path is not None and table.path not in info.files:
        info.files.append(table.path)
    distinct = _distinct_rows(table, chunk)
    at = _id_column(table, chunk, distinct, options, info, known)
    repeats = len(chunk.lines) - len(distinct.lines)
    if repeats and at is not None:  # Without ids, equal rows are nodes that are alike.
        info.note(f"Merged {repeats:,} rows of {table.title} that repeat others exactly.")
        chunk = distinct
    n_rows = len(chunk.lines)
    others = [i for i in range(len(table.names)) if i != at]
    columns = _neo4j_columns([table.names[i] for i in others], [chunk.columns[i] for i in others])
    frame = to_frame(list(columns), list(columns.values()), n_rows)
    for name in table.coded & set(columns):
        frame[name] = columns[name].dictionary_encode().to_pandas()
    frame.attrs["delimiter"] = table.delimiter
    if at is None:
        return Nodes(table.where, None, frame)
    name, ids = table.names[at], read_ids(table, chunk, at)
    first = find(ids, ids)
    if len(clashes := np.flatnonzero(first != np.arange(n_rows))):
        row = int(clashes[0])
        raise table.error(
            chunk.lines[row],
            f"the id {quote(ids[row].as_py())} in column {quote(name)} is a duplicate of "
            f"{table.unit} {chunk.lines[first[row]]}, with other values "
            f"({len(clashes):,} duplicate ids in all)",
            f"Keep one row for each node, or name the column of ids with {spell('id_column')}",
            "id_column",
        )
    info.columns.append(Column(headings.plain(name), "id", "the id of each node"))
    integers = pa.types.is_integer(chunk.columns[at].type)
    return Nodes(table.where, ids, frame, name, integers)


def _no_ids(where: str, line: int | None, problem: str) -> InputError:
    remedy = f"Name the column of ids with {spell('id_column')}"
    return file_error(where, line, problem, remedy, option="id_column")


def stack(parts: Sequence[Nodes], spaced: bool) -> Nodes:
    """Several node tables as one. If `spaced`, ids are marked with their Neo4j id space."""
    if len(parts) == 1 and not spaced:
        return parts[0]
    frame = pd.concat([part.frame for part in parts], ignore_index=True)
    ids = []
    for part in parts:
        if part.ids is None:
            raise _no_ids(part.where, 1, "it has no column of ids")
        space = headings.space(part.id_name) if spaced else None
        ids.append(part.ids if space is None else in_space(part.ids, space))
    where, everyone = ", ".join(part.where for part in parts), pa.concat_arrays(ids)
    if len(repeats := np.flatnonzero(find(everyone, everyone) != np.arange(len(everyone)))):
        problem = f"they hold duplicate ids ({examples(everyone.take(repeats))})"
        raise file_error(where, None, problem, "Keep one row for each node")
    return Nodes(where, everyone, frame)


def match_rows(nodes: Nodes, known: pa.Array, info: ReadInfo) -> tuple[pa.Array, np.ndarray]:
    """The ids of the table's rows, and the row of each `known` id (-1 if it has none)."""
    n_rows, ids = len(nodes.frame), nodes.ids
    if ids is None:
        if (start := first_row_number(known, n_rows)) is None:
            own = examples(values.as_text(nodes.frame.iloc[:4, 0]))
            problem = (
                "the node table and the edges share hardly any ids. Its first column holds "
                f"{own}, and the ids of the edges look like {examples(known)}"
            )
            raise _no_ids(nodes.where, None, problem)
        info.note(
            f"{nodes.where} has no column of ids: its rows are the nodes {start}, ...", warning=True
        )
        ids = values.as_text(np.arange(start, start + n_rows))
    rows = match(known, ids)
    if len(respelt := known.filter(rows != find(known, ids))):
        info.note(
            f"{len(respelt):,} ids of the edges ({examples(respelt)}) were matched by their value: "
            "one of the files writes whole numbers as floats.",
            warning=True,
        )
    lost = known.filter(rows < 0)
    shared = len(known) - len(lost)
    if len(known) and shared <= _LEAST_SHARED * min(len(known), n_rows):
        raise file_error(
            nodes.where,
            None,
            f"the node table and the edges share hardly any ids ({shared:,}). Its ids look like "
            f"{examples(ids.filter(find(ids, known) < 0))}, and those of the edges like "
            f"{examples(lost)}",
            f"Check that the files belong together, or name the columns with {spell('id_column')}, "
            f"{spell('source_column')} and {spell('target_column')}",
            option="id_column",
        )
    info.counts |= {"nodes_only_in_edges": len(lost), "nodes_only_in_table": n_rows - shared}
    if len(lost):
        info.note(
            f"{len(lost):,} of the nodes appear only in the edges ({examples(lost)}) and are kept "
            "with missing attributes.",
            warning=True,
        )
    if n_rows > shared:
        info.note(f"{n_rows - shared:,} of the nodes have no edges and are kept as isolated.")
        warn_of_totals(ids.take(np.setdiff1d(np.arange(n_rows), rows)), info)
    return ids, rows


def join_nodes(parsed: Parsed, source: Source, options: ReadOptions) -> None:
    """Add a node table to a graph whose nodes keep their order. New nodes follow them."""
    info, n = parsed.info, parsed.n_nodes
    known = values.as_text(np.arange(n) if parsed.ids is None else parsed.ids)
    table = open_nodes(source, options, info, known)
    nodes = read_nodes(table, options, info, known)
    rows = _rows_by_position(parsed, nodes, known)
    if rows is not None:
        info.note(f"The graph only numbers its nodes, so they follow the order of {table.title}.")
        if nodes.ids is not None:
            parsed.ids = nodes.ids.take(rows).to_numpy(zero_copy_only=False)
    else:
        ids, rows = match_rows(nodes, known, info)
        if len(extra := np.setdiff1d(np.arange(len(ids)), rows)):
            rows = np.concatenate([rows, extra])
            own = np.arange(n) if parsed.ids is None else parsed.ids
            new = as_integers(ids.take(extra)) if own.dtype.kind == "i" else None
            if new is None:
                own, new = own.astype(object), ids.take(extra).to_numpy(zero_copy_only=False)
            parsed.ids = np.concatenate([own, new])
            parsed.n_nodes, parsed.n_listed = len(rows), n
    frame = nodes.frame.reindex(rows).reset_index(drop=True)
    if parsed.table is not None:
        if both := [quote(name) for name in frame if name in parsed.table]:
            info.note(f"The columns {', '.join(both)} of {table.title} replace the graph's own.")
        kept = parsed.table.drop(columns=frame.columns, errors="ignore").reset_index(drop=True)
        frame = pd.concat([kept.reindex(frame.index), frame], axis=1)
    frame.attrs["delimiter"] = table.delimiter
    parsed.table = frame


def _rows_by_position(parsed: Parsed, nodes: Nodes, known: pa.Array) -> np.ndarray | None:
    """The row of each node of a matrix, if the table has as many but does not use their numbers."""
    if len(nodes.frame) != len(known):
        return None
    if parsed.ids is not None and parsed.info.format not in _MATRICES:
        return None
    if (start := first_of_run(known)) is None:
        return None
    if nodes.ids is None or (match(nodes.ids, known) < 0).all():
        return np.arange(len(known))
    if first_of_run(nodes.ids) == 1 - start:
        return find(np.arange(len(known)) + 1 - start, nodes.ids)
    return None
