"""Export a clustered graph: where it may go, in which format, and Parquet."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pyagc.graph import Adjacency, Graph
from pyagc.io.export.cells import column_text, edge_chunks
from pyagc.io.export.exported import (
    Columns,
    Drawing,
    Explanation,
    label_column,
    member_columns,
    result_columns,
    summary_columns,
    user_columns,
)
from pyagc.io.export.workbook import check_workbook, write_workbook
from pyagc.io.export.xml_graphs import write_gexf, write_graphml
from pyagc.utils.atomic import atomic_file
from pyagc.utils.errors import InputError
from pyagc.utils.spelling import spell

_TAKEN = ("node", "id")


def check_export_path(
    path: str | os.PathLike[str],
    overwrite: bool = True,
    inputs: Iterable[str | os.PathLike[str]] = (),
    graph: Graph | None = None,
) -> None:
    """Raise ``InputError`` unless :func:`export_graph` can write `path`. Nothing is written.

    Args:
        path: A name that ends in ``.gexf``, ``.graphml``, ``.parquet`` or ``.xlsx``.
        overwrite: Whether an existing file may be replaced.
        inputs: Files that are never replaced.
        graph: The graph, if it is read already.
    """
    path = Path(path)
    if path.suffix.lower() not in (".gexf", ".graphml", ".parquet", ".xlsx"):
        raise InputError(
            f"Cannot tell which format to export to {path}. "
            "End the name in .gexf, .graphml, .parquet or .xlsx."
        )
    if path.suffix.lower() == ".xlsx":
        check_workbook(*(() if graph is None else (graph.n_nodes, len(graph.info.columns))))
    existing = [source for source in inputs if os.path.exists(source)]
    for file in [path, _edge_file(path)] if path.suffix.lower() == ".parquet" else [path]:
        if os.path.isdir(file):
            raise InputError(f"Cannot export to {file}: it is a folder. Choose another name.")
        if os.path.exists(file) and any(file.samefile(source) for source in existing):
            raise InputError(f"Cannot export to {file}: it is an input. Choose another name.")
        if os.path.exists(file) and not overwrite:
            remedy = f"Pass {spell('overwrite', True)} or export to another name."
            raise InputError(f"{file} exists. {remedy}", option="overwrite")
    folder = next(parent for parent in path.resolve().parents if os.path.exists(parent))
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(
            f"Cannot export to {path}: {folder} is not a folder that you can write to. "
            "Choose another place."
        )


def export_graph(
    path: str | os.PathLike[str],
    graph: Graph,
    clusters: np.ndarray,
    confidence: np.ndarray,
    explanation: Explanation | None = None,
) -> None:
    """Write a graph with its ids, columns, weights and clusters, whole or not at all.

    Args:
        path: Its extension chooses GEXF, GraphML, Parquet or Excel. ``name.parquet`` holds the
            nodes, and ``name.edges.parquet`` beside it the edges. A workbook has no edges.
        graph: The graph that was clustered.
        clusters: The cluster of each node.
        confidence: A number from 0 to 1 for each node.
        explanation: Names, levels and more, as :func:`pyagc.report.export_model` gives them.
    """
    path = Path(path)
    check_export_path(path, inputs=graph.info.files)
    ids = np.arange(graph.n_nodes) if graph.ids is None else np.asarray(graph.ids)
    results, suffix = result_columns(clusters, confidence, explanation), path.suffix.lower()
    columns = user_columns(graph, [*_TAKEN, *results]) | results
    with atomic_file(path) as draft:
        if suffix == ".parquet":
            with atomic_file(_edge_file(path)) as edge_draft:
                _write_parquet(draft, edge_draft, ids, columns, graph.adjacency)
        elif suffix == ".xlsx":
            sheets = {"members": member_columns(graph, clusters, confidence, explanation)}
            if explanation is not None and explanation.description is not None:
                sheets["summary"] = summary_columns(explanation.description)
            write_workbook(draft, sheets)
        elif suffix == ".gexf":
            _write_gexf(draft, graph, ids, results, explanation.drawing if explanation else None)
        else:
            with open(draft, "wb") as file:
                write_graphml(file, ids, columns, graph.adjacency)


def _edge_file(path: Path) -> Path:
    return path.with_suffix(".edges" + path.suffix)


def _write_gexf(
    path: Path, graph: Graph, ids: np.ndarray, results: Columns, drawing: Drawing | None
) -> None:
    """A column called label captions the nodes, unless it holds the classes that are scored."""
    is_scored = (label_column(graph) or "").lower() == "label"
    taken = [*_TAKEN, "label"] if is_scored else _TAKEN
    columns = user_columns(graph, [*taken, *results]) | results
    with open(path, "wb") as file:
        write_gexf(file, ids, columns, graph.adjacency, drawing)


def _arrow(column: pd.Series) -> pa.Array:
    """The column with its type, or as text if its values share none."""
    try:
        return pa.array(column)
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return column_text(column)


def _write_parquet(
    node_file: Path,
    edge_file: Path,
    ids: np.ndarray,
    columns: dict[str, pd.Series],
    adjacency: Adjacency,
) -> None:
    nodes = pa.array(ids) if ids.dtype.kind in "iu" else column_text(ids)
    typed = {name: _arrow(column) for name, column in columns.items()}
    pq.write_table(pa.table({"node": nodes} | typed), node_file)
    weight = [] if adjacency.weights is None else [("weight", pa.float32())]
    schema = pa.schema([("source", nodes.type), ("target", nodes.type), *weight])
    with pq.ParquetWriter(edge_file, schema) as writer:
        for source, target, weights in edge_chunks(adjacency):
            arrays = [nodes.take(source), nodes.take(target), weights]
            writer.write_table(pa.table(arrays[: len(schema)], schema=schema))
