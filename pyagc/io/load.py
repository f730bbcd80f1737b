"""Find the reader for a source of any kind."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyagc.features.transformer import FeatureTransformer
from pyagc.graph import Graph
from pyagc.graph.typed import TypedGraph
from pyagc.io import archives, datasets, formats, tables
from pyagc.io.build import build_graph
from pyagc.io.datasets import layouts
from pyagc.io.formats.objects import object_kind
from pyagc.io.limits import file_error
from pyagc.io.options import ReadOptions
from pyagc.io.origin import Origin, node_ids
from pyagc.io.parsed import Parsed
from pyagc.io.store import is_store, open_store
from pyagc.io.typed.hetero import read_hetero
from pyagc.io.typed.layout import Layout, find_layout
from pyagc.io.typed.linked_tables import read_typed
from pyagc.utils.errors import InputError, unknown_name
from pyagc.utils.spelling import spell

Root = str | os.PathLike[str] | None
_MAX_SIBLINGS = 1000


def _as_table(source: Any) -> Any:
    """Paths as ``Path``, and Arrow tables or Polars frames as pandas frames."""
    if isinstance(source, str | os.PathLike):
        return Path(os.path.expanduser(source))
    return source.to_pandas() if hasattr(source, "to_pandas") else source


def as_tables(given: Any, option: str) -> Any:
    """One table, or each of a list or a mapping, as a DataFrame or a path that exists."""
    if isinstance(given, Mapping):
        return {name: as_tables(table, option) for name, table in given.items()}
    if isinstance(given, list | tuple) and all(map(_is_table, given)):
        listed = [as_tables(table, option) for table in given]
        return listed if len(listed) > 1 else next(iter(listed), None)
    if isinstance(table := _as_table(given), Path) and not os.path.exists(table):
        raise _absent(table, option)
    return table


def _is_table(given: Any) -> bool:
    return isinstance(given, str | os.PathLike | pd.DataFrame) or hasattr(given, "to_pandas")


def _absent(path: Path, option: str) -> InputError:
    siblings = map(str, islice(path.parent.glob("*"), _MAX_SIBLINGS))
    nearest = unknown_name("file", str(path), siblings).nearest
    remedy = f"Check the path: did you mean {nearest!r}?" if nearest else "Check the path"
    return file_error(path, None, "there is no such file or folder", remedy, "not_found", option)


def find_source(source: str | os.PathLike[str], root: Root = None) -> Path:
    """The file or folder that `source` is, or that holds the dataset of that name."""
    name, path = os.fspath(source), _as_table(source)
    if not name.strip():
        raise InputError("The source is empty. Give a file, a folder or the name of a dataset.")
    if os.path.exists(path):
        if not (path.is_file() or path.is_dir()):
            raise file_error(path, None, "it is a pipe or a device", "Save the data to a file")
        return path
    if root is not None and os.path.exists(Path(root, path)) and path.suffix:
        return Path(root, path)
    if datasets.is_name(name, root) or not (path.suffix or len(path.parts) > 1):
        return datasets.locate(name, root)
    raise _absent(path, "source")


def _read_path(path: Path, nodes: Any, label: str | None, options: ReadOptions) -> Parsed | None:
    """Read a benchmark layout or a graph format. None if the path holds tables."""
    name = options.format and options.format.lower()
    if name in tables.FORMATS:
        return None
    if name and name not in formats.FORMATS:
        raise unknown_name("format", name, [*formats.FORMATS, *tables.FORMATS], "format")
    if not name and (parsed := datasets.read_layout(path)) is not None:
        return parsed
    companion = nodes if isinstance(nodes, Path) else None
    file = formats.pair_folder(path) if path.is_dir() else path
    if file is None or not (name := name or formats.detect(file, companion)):
        return None
    parsed = formats.read(file, name, options, companion, label)
    if file != path and nodes is None:
        formats.warn_of_node_tables(path, parsed.info)
    return parsed


def _reopened(graph: Graph) -> Parsed:
    """A graph as a reader would return it, to be given other nodes, labels or features."""
    info = graph.info.copy()
    name = next((column.name for column in info.columns if column.role == "label"), None)
    info.columns = [column for column in info.columns if column.role == "id"]
    table = graph.table if graph.raw_table is None else graph.raw_table
    labels = graph.labels
    if labels is not None and graph.label_names is not None:
        labels = np.array([*graph.label_names, None], object)[labels]
    return Parsed(
        graph.n_nodes,
        ids=graph.ids,
        table=table,
        matrix=graph.features if table is None else graph.matrix,
        matrix_names=graph.matrix_names,
        labels=labels,
        label_name=name,
        splits=graph.splits,
        info=info,
        adjacency=graph.adjacency,
    )


def _read_object(source: Any, label: str | None, options: ReadOptions) -> Parsed | Graph:
    parsed = formats.from_object(source, options, label)
    if parsed is None:
        raise InputError(
            f"A {type(source).__name__} is no graph. Pass a path, a DataFrame, a SciPy matrix, a "
            "networkx or igraph graph, an AnnData or a PyG Data."
        )
    if parsed.ids is None:
        parsed.ids = node_ids(source, parsed.n_nodes)
    if not isinstance(origin := getattr(source, "_origin", None), Origin):
        return parsed
    origin.restore_edges(parsed)
    graph = build_graph(parsed)
    origin.restore(graph)
    return graph


def _read_typed(source: Any, nodes: Any, label: str | None, options: ReadOptions) -> Graph | None:
    """The graph, if `source` and `nodes` describe a typed one."""
    if object_kind(source) == "dataset" and len(source) == 1:
        source = source[0]
    is_read = isinstance(source, TypedGraph)
    if is_read or object_kind(source) == "heterogeneous":
        if nodes is not None or (is_read and (label is not None or options.choose_features)):
            raise InputError("This graph is typed already: give each type its own columns.")
        return source if is_read else read_hetero(source, label, options)
    if object_kind(source) == "matrix" and isinstance(source, Mapping):  # SciPy's DOK is a dict.
        source = source.tocoo()  # type: ignore[attr-defined]
    source = as_tables(source, "source") if isinstance(source, Mapping) else source
    layout = typed_layout(source, nodes, options)
    return None if layout is None else read_typed(layout, label, options)


def typed_layout(source: Any, nodes: Any, options: ReadOptions) -> Layout | None:
    """The tables from which :func:`load_graph` reads a typed graph, if it does."""
    is_folder = isinstance(source, Path) and source.is_dir()
    if is_folder and (is_store(source) or layouts.find_layout(source)):
        return None
    return find_layout(source, as_tables(nodes, "nodes"), options)


def load_graph(
    source: Any,
    nodes: Any = None,
    root: Root = None,
    label: str | None = None,
    options: ReadOptions = ReadOptions(),  # noqa: B008
    transformer: FeatureTransformer | None = None,
    read_edges: Callable[[tables.EdgeTables], Parsed] = tables.EdgeTables.whole,
) -> Graph:
    """Read a graph from any source, without torch. The source is left as it is.

    Args:
        source: A file, a folder, a dataset's name or a graph in memory. None stands for no edges.
        nodes: A table of node attributes: a file or a DataFrame. A typed graph has a list of
            files, or a mapping from the name of each type to its table.
        root: Where datasets are looked for, and downloaded to.
        label: The column that holds true classes. It is scored and never becomes a feature.
        options: What to do where a guess would be wrong.
        transformer: The transformer of a fitted model, to read the columns as it did.
        read_edges: What takes in the edges of tables. A store passes one that streams them.

    Raises:
        InputError: If the source cannot be read, with the cause and the remedy.

    Example:
        >>> edges = pd.DataFrame({"source": ["ann", "bo", "bo"], "target": ["bo", "ann", "cy"]})
        >>> people = pd.DataFrame({"id": ["ann", "bo", "cy"], "age": [31, 58, 24]})
        >>> graph = load_graph(edges, nodes=people)
        >>> graph.ids.tolist(), graph.n_edges, graph.n_features
        (['ann', 'bo', 'cy'], 2, 1)
    """
    nodes = as_tables(nodes, "nodes")
    if isinstance(nodes, Path) and nodes.suffix.lower() == ".npy" and options.features is None:
        nodes, options = None, replace(options, features=nodes)
    several = isinstance(nodes, Mapping) or (isinstance(nodes, list) and all(map(_is_table, nodes)))
    if not (nodes is None or several or _is_table(nodes)):
        raise InputError(
            f"nodes is a file or a DataFrame, not a {type(nodes).__name__}. Pass a matrix of "
            f"features with {spell('features')}.",
            option="nodes",
        )
    if source is None and nodes is None:
        raise InputError("There is nothing to read. Pass a source, a node table or both.")

    if transformer is not None and options.neighbors is None:
        options = replace(options, neighbors=transformer.neighbors)

    found: Parsed | Graph | None = None
    if isinstance(source, str | os.PathLike):
        source = find_source(source, root)
        if archives.is_archive(source):
            with archives.unpacked(source) as folder:
                graph = load_graph(folder, nodes, None, label, options, transformer, read_edges)
            graph.info.files = [source, *(f for f in graph.info.files if f.parent != folder)]
            return graph
    source = _as_table(source)
    if (typed := _read_typed(source, nodes, label, options)) is not None:
        return typed
    if isinstance(source, Path):
        found = (
            open_store(source) if is_store(source) else _read_path(source, nodes, label, options)
        )
    elif isinstance(source, Graph):
        found = source
    elif source is not None and not isinstance(source, pd.DataFrame):
        found = _read_object(source, label, options)
    if found is None:
        if transformer is not None:  # In a few rows, any of its columns could pass for the ids.
            kinds = {column.name: column.role for column in transformer.columns if column.used}
            options = replace(options, types=kinds)
        parsed = tables.read_tables(source, nodes, options, label, read_edges)
        return build_graph(parsed, label, options, transformer)

    if isinstance(found, Graph):
        changed = options.choose_features or options.weight_column is not None
        same = transformer is None or transformer is found.transformer
        if same and not changed and nodes is None and label is None:
            return found
        found = _reopened(found)
    consumed = isinstance(nodes, Path) and nodes.resolve() in map(Path.resolve, found.info.files)
    if nodes is not None and not consumed:
        tables.join_nodes(found, nodes, options)
    return build_graph(found, label, options, transformer)
