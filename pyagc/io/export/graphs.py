"""Export a clustered graph: where it may go, which columns it has, and Parquet."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pyagc.graph import Adjacency, Graph
from pyagc.io.export.cells import XML_TYPES, column_text, edge_chunks, value_text
from pyagc.io.export.xml_graphs import write_gexf, write_graphml
from pyagc.utils.atomic import atomic_file
from pyagc.utils.errors import InputError
from pyagc.utils.spelling import spell


def check_export_path(
    path: str | os.PathLike[str],
    overwrite: bool = True,
    inputs: Iterable[str | os.PathLike[str]] = (),
) -> None:
    """Raise ``InputError`` unless :func:`export_graph` can write `path`. Nothing is written.

    Args:
        path: A name that ends in ``.gexf``, ``.graphml`` or ``.parquet``.
        overwrite: Whether an existing file may be replaced.
        inputs: Files that are never replaced.
    """
    path = Path(path)
    if path.suffix.lower() not in (".gexf", ".graphml", ".parquet"):
        raise InputError(
            f"Cannot tell which format to export to {path}. "
            "End the name in .gexf, .graphml or .parquet."
        )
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
    path: str | os.PathLike[str], graph: Graph, clusters: np.ndarray, confidence: np.ndarray
) -> None:
    """Write a graph with its ids, columns, weights and clusters, whole or not at all.

    Args:
        path: Its extension chooses GEXF, GraphML or Parquet. ``name.parquet`` holds the nodes,
            and ``name.edges.parquet`` beside it the edges.
        graph: The graph that was clustered.
        clusters: The cluster of each node.
        confidence: A number from 0 to 1 for each node.
    """
    path = Path(path)
    check_export_path(path, inputs=graph.info.files)
    ids = np.arange(graph.n_nodes) if graph.ids is None else np.asarray(graph.ids)
    columns = _columns(graph, clusters, confidence)
    with atomic_file(path) as draft:
        if path.suffix.lower() == ".parquet":
            with atomic_file(_edge_file(path)) as edge_draft:
                _write_parquet(draft, edge_draft, ids, columns, graph.adjacency)
        else:
            write = write_gexf if path.suffix.lower() == ".gexf" else write_graphml
            with open(draft, "wb") as file:
                write(file, ids, columns, graph.adjacency)


def _edge_file(path: Path) -> Path:
    return path.with_suffix(".edges" + path.suffix)


def _user_columns(graph: Graph) -> dict[Any, pd.Series]:
    """Every column as the user wrote it, but with numbers, booleans and dates typed."""
    columns = {} if graph.raw_table is None else dict(graph.raw_table.items())
    typed = {} if graph.table is None else dict(graph.table.items())
    for name, column in typed.items():
        if name not in columns or column.dtype.kind in (*XML_TYPES, "M"):
            columns[name] = column
    label = next((column.name for column in graph.info.columns if column.role == "label"), None)
    if label is not None and graph.labels is not None and graph.label_names is not None:
        columns[label] = pd.Series(pd.Categorical.from_codes(graph.labels, graph.label_names))
    return columns


def _columns(graph: Graph, clusters: np.ndarray, confidence: np.ndarray) -> dict[str, pd.Series]:
    """The user's columns and ours. A name that we need is kept with ``input_`` in front."""
    results = {
        "cluster": pd.Series(clusters, dtype=np.int64),
        "confidence": pd.Series(confidence, dtype=np.float64).round(6),
    }
    columns: dict[str, pd.Series] = {}
    for key, column in _user_columns(graph).items():
        name = value_text(key)
        while name.lower() in ("node", "id", *results) or name in columns:
            name = "input_" + name
        columns[name] = column
    return columns | results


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
