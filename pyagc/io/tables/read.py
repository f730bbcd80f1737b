"""From a file, folder or frame of tables to a graph."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pyagc.features import name_words
from pyagc.features.ids import as_stored
from pyagc.graph import ReadInfo
from pyagc.graph.read_info import NODE_TABLE
from pyagc.io import text
from pyagc.io.options import ReadOptions
from pyagc.io.parsed import Parsed
from pyagc.io.tables import shapes
from pyagc.io.tables.delimited import TextTable
from pyagc.io.tables.folder import LABEL_WORDS, pair_files, pair_sheets
from pyagc.io.tables.foreign import container
from pyagc.io.tables.matrix import with_names_first
from pyagc.io.tables.matrix_edges import split_matrix
from pyagc.io.tables.neighbor_lists import (
    is_adjacency_list,
    split_adjacency_list,
    warn_of_neighbor_lists,
)
from pyagc.io.tables.nodes import join_nodes, open_nodes, read_nodes, stack
from pyagc.io.tables.pair import EdgeTables
from pyagc.io.tables.sources import open_table
from pyagc.io.tables.table import Source, Table, to_frame
from pyagc.io.tables.tuples import with_pairs_split
from pyagc.utils.spelling import spell

SHAPES = ("edges", "nodes", "adjlist", "matrix")
# Names of formats that say no more than "a table".
PLAIN = ("table", "csv", "tsv", "snap", "edgelist", "parquet", "excel", "gephi", "neo4j")


def read_frame(path: Path, options: ReadOptions) -> pd.DataFrame:
    """Any one table as a DataFrame. Cells of a text file stay text, as they were written."""
    table = open_table(path, options, ReadInfo())
    whole = table.whole()
    return to_frame(table.names, whole.columns, len(whole.lines))


def _nodes_alone(sources: list[Source], options: ReadOptions, info: ReadInfo) -> Parsed:
    info.format = NODE_TABLE
    tables = [open_nodes(source, options, info, None) for source in sources]
    nodes = stack([read_nodes(table, options, info, None) for table in tables], spaced=False)
    ids = None
    if nodes.ids is not None:
        ids = as_stored(nodes.ids, nodes.integers)
        warn_of_neighbor_lists(nodes.frame, nodes.ids, info)
    return Parsed(len(nodes.frame), ids=ids, table=nodes.frame, info=info, needs_edges=True)


def _is_unsplit(file: TextTable) -> bool:
    """Whether no separator was found. In an adjacency list, most rows may be a lone node."""
    return all(len(cells) == 1 for _, cells in file.rows())


def _self_contained(
    tables: tuple[Table, Table], nodes: list[Source], options: ReadOptions, info: ReadInfo
) -> Parsed:
    """The graph of a source that lists its own nodes."""
    own = replace(options, id_column=None, bipartite=False)
    parsed = EdgeTables(tables[:1], tables[1:], own, info).whole()
    for source in nodes:
        join_nodes(parsed, source, options)
    return parsed


def open_tables(
    source: Path | pd.DataFrame | None,
    nodes: Path | pd.DataFrame | None,
    options: ReadOptions,
    label: str | None = None,
) -> EdgeTables | Parsed:
    """Open the tables of a graph. Edge tables are left to be read; other shapes are read now."""
    info, shape = ReadInfo("edge table"), (options.format or "").lower()
    edges: list[Source] = [] if source is None else [source]
    found: list[Source] = []
    if isinstance(source, Path) and source.is_dir():
        files = pair_files(source, options, nodes if isinstance(nodes, Path) else None, info)
        edges, found = [*files[0]], [*files[1]]
        if options.features is None and (array := min(source.glob("*.npy"), default=None)):
            note = f"{array.name} is not used. If it holds features, {spell('features')} reads it."
            info.note(note, warning=True)
    first = edges[0] if len(edges) == 1 else None
    if isinstance(first, Path) and container(first) == "excel":
        sheets = pair_sheets(first, options, info)
        edges, found = [*sheets[0]], found or [*sheets[1]]
        if isinstance(nodes, Path) and found and nodes.resolve() == first.resolve():
            nodes = None
        options, first = replace(options, sheet=None), edges[0] if edges else None
    found = found if nodes is None else [nodes]
    if not edges:
        return _nodes_alone(found, options, info)
    if first is None:
        return EdgeTables(edges, found, options, info)

    if isinstance(first, Path) and container(first) == "text" and shape != "nodes":
        file = TextTable(first, options, info)
        listed = shape == "adjlist" or text.plain_name(first).endswith(".adjlist")
        if listed and options.delimiter is None and _is_unsplit(file):
            file = TextTable(first, replace(options, delimiter="space"), info)
        if listed or (shape not in SHAPES and is_adjacency_list(file)):
            info.format = "adjacency list"
            note = f"Each row of {first.name} was read as a node and its neighbours."
            info.note(note, warning=not listed)
            return _self_contained(split_adjacency_list(file), found, options, info)
        table = file.table()
    else:
        table = first if isinstance(first, Table) else open_table(first, options, info)
    if shape not in ("edges", "nodes"):
        table = with_names_first(table)
    if shape not in ("nodes", "matrix") and not (options.source_column or options.id_column):
        table = with_pairs_split(table, info)
    if shape not in SHAPES:
        shape = shapes.shape_of(table, options, info, label, beside_nodes=bool(found))
    if shape == "apoc":
        info.format = "Neo4j APOC export"
        return _self_contained(shapes.split_apoc(table), found, options, info)
    if shape == "transposed":
        note = f"Each column of {table.title} was read as an edge. If its rows are nodes, pass "
        info.note(f"{note}{spell('format', 'nodes')}.", warning=True)
        table = shapes.transposed(table)
    if shape == "two-mode" and not options.bipartite:
        note = f"Each mark in {table.title} was read as an edge. If its rows are nodes, pass "
        info.note(f"{note}{spell('format', 'nodes')}.", warning=True)
        options = replace(options, bipartite=True)
    if shape in ("matrix", "two-mode"):
        info.format = "adjacency matrix"
        return _self_contained(split_matrix(table, options, info), found, options, info)
    if shape == "nodes" and not found:
        return _nodes_alone([first], options, info)
    return EdgeTables([table], found, options, info)


def read_tables(
    source: Path | pd.DataFrame | None,
    nodes: Path | pd.DataFrame | None,
    options: ReadOptions,
    label: str | None = None,
    read_edges: Callable[[EdgeTables], Parsed] = EdgeTables.whole,
) -> Parsed:
    """Read the tables of a graph whole."""
    opened = open_tables(source, nodes, options, label)
    parsed = opened if isinstance(opened, Parsed) else read_edges(opened)
    table, files = parsed.table, parsed.info.files
    if nodes is not None or len(files) != 2 or table is None or table.shape[1] != 1:
        return parsed
    if set(name_words.words(files[1].name)) & LABEL_WORDS:
        parsed.info.note(f"{files[1].name} was taken to hold labels, which are only scored.")
        parsed.label_name, parsed.labels = table.columns[0], table.iloc[:, 0].to_numpy(object)
        parsed.table = None
    return parsed
