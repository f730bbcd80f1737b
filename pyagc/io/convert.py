"""Any source into a store, streaming those that can be larger than memory."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pyagc.graph import Adjacency, Graph, ReadInfo
from pyagc.graph.typed import TypedGraph
from pyagc.graph.user_edges import note_merged
from pyagc.io.build import build_graph
from pyagc.io.datasets.layouts import find_layout
from pyagc.io.datasets.ogb import OgbFolder, read_ogb
from pyagc.io.load import Root, find_source, load_graph, typed_layout
from pyagc.io.options import ReadOptions
from pyagc.io.parsed import Parsed
from pyagc.io.store.contents import OWN_FILE, mapped, mapped_adjacency, open_store, write_store
from pyagc.io.store.manifest import is_store
from pyagc.io.store.spool import EdgeSpool
from pyagc.io.tables import EdgeTables
from pyagc.utils.atomic import atomic_folder
from pyagc.utils.errors import InputError
from pyagc.utils.memory import reserve
from pyagc.utils.progress import progress
from pyagc.utils.spelling import spell

_DEFAULTS = ReadOptions()
# Roughly the peak memory of loading, for each byte of a file.
_GROWTH, _PACKED_GROWTH = 3, 12
_PACKED = (".gz", ".bz2", ".xz", ".zip", ".parquet", ".pq")


def _on_disk(path: Path, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    array = np.lib.format.open_memmap(path, "w+", dtype, shape)
    with open(path, "r+b") as file:
        reserve(file.fileno(), path.stat().st_size, path)
    return array


class _Streamer:
    """Takes the edges and features of a source to disk, while the usual reader does the rest."""

    def __init__(self, scratch: Path, memory_limit: int | None) -> None:
        self.spool = EdgeSpool(scratch, memory_limit)
        self.features_file = scratch / "features.npy"
        self.features: np.ndarray | None = None
        self.feature_fields: list[str] = []
        self.streamed = False
        self.parsed: Parsed | None = None

    def _allocate(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        self.features = _on_disk(self.features_file, shape, dtype)
        return self.features

    def _stand_in(self, parsed: Parsed) -> Parsed:
        self.streamed = True
        parsed.adjacency = Adjacency(np.zeros(parsed.n_nodes + 1, np.int64), np.zeros(0, np.int32))
        return parsed

    def read_ogb(self, anchor: Path) -> Graph:
        folder = OgbFolder(anchor)
        with progress("Reading edges", folder.n_edges) as advance:
            for source, target in folder.edges():
                self.spool.add(source, target, None)
                advance(len(source))
        return build_graph(self._stand_in(folder.nodes(self._allocate)))

    def read_edges(self, tables: EdgeTables) -> Parsed:
        with progress("Reading edges", None):
            for source, target, weights in tables.chunks():
                self.spool.add(source, target, weights)
        self.parsed, positions = tables.parsed()
        # Each spooled node stands once in place of the edges, so any later renumbering shows.
        if positions is None:
            positions = np.arange(self.parsed.n_nodes, dtype=np.int32)
        self.parsed.source = self.parsed.target = positions
        return self._stand_in(self.parsed)

    def unmap(self, graph: Graph) -> Graph:
        """`graph` without the streamed features. Windows cannot move a file that is mapped."""
        features, self.features = self.features, None
        if features is None:
            return graph
        self.feature_fields = [n for n in ("features", "matrix") if getattr(graph, n) is features]
        emptied: dict[str, Any] = dict.fromkeys(self.feature_fields)
        return replace(graph, **emptied)

    def finish(self, folder: Path, graph: Graph) -> Graph:
        """Move what was streamed into `folder`, and return the whole graph."""
        if not self.streamed:
            return graph
        if self.feature_fields:
            name = self.feature_fields[0]
            self.features_file.rename(folder / f"{name}.npy")
            graph = replace(graph, **dict.fromkeys(self.feature_fields, mapped(folder, name)))
        positions = None if self.parsed is None else self.parsed.source
        note_merged(graph.info, self.spool.write(folder, graph.n_nodes, positions))
        return replace(graph, adjacency=mapped_adjacency(folder))


def _write(
    folder: Path,
    source: Any,
    nodes: Any,
    root: Root,
    label: str | None,
    options: ReadOptions,
    memory_limit: int | None,
) -> ReadInfo:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        streamer = _Streamer(Path(scratch), memory_limit)
        if isinstance(source, str | os.PathLike):
            source = find_source(source, root)
            layout = None if options.format or is_store(source) else find_layout(source)
            if layout is not None and layout.reader is read_ogb:
                source = streamer.read_ogb(layout.anchor)
        graph = load_graph(source, nodes, root, label, options, read_edges=streamer.read_edges)
        if isinstance(graph, TypedGraph):
            raise InputError("A store cannot hold a typed graph. Cluster its tables as they are.")
        del source  # It may be a graph that holds the map.
        graph = streamer.unmap(graph)
        graph = streamer.finish(folder, graph)
    write_store(folder, graph)
    return graph.info


def _check_target(store: Path, overwrite: bool) -> None:
    if store.resolve() == Path.cwd():
        raise InputError("A store cannot be the working folder. Name a new folder.", option="store")
    if not store.exists() or (store.is_dir() and not any(store.iterdir())):
        return
    if not is_store(store) or not all(map(OWN_FILE.fullmatch, os.listdir(store))):
        raise InputError(
            f"{store} holds something other than a store. Name a new folder.", option="store"
        )
    if not overwrite:
        message = f"{store} is a store already. Pass {spell('overwrite', True)} to replace it."
        raise InputError(message, option="overwrite")


def convert(
    source: Any,
    store: str | os.PathLike[str],
    nodes: Any = None,
    root: Root = None,
    label: str | None = None,
    options: ReadOptions = _DEFAULTS,
    overwrite: bool = False,
    memory_limit: int | None = None,
) -> None:
    """Write the graph that :func:`~pyagc.io.load_graph` would read as a memory-mapped store.

    The edges of OGB folders and of edge tables are never all in memory. The store appears whole
    or not at all.

    Args:
        source: A file, a folder, a dataset's name or a graph in memory.
        store: The folder to write.
        nodes: A table of node attributes.
        root: Where datasets are looked for, and downloaded to.
        label: The column that holds true classes.
        options: What to do where a guess would be wrong.
        overwrite: Whether to replace an earlier store. Nothing else is ever replaced.
        memory_limit: The bytes that the process may hold, which bound the pieces of the merge.
    """
    target = Path(store).expanduser()
    _check_target(target, overwrite)
    with atomic_folder(target) as draft:
        _write(draft, source, nodes, root, label, options, memory_limit)


def _loading_bytes(path: Path) -> int:
    """A generous guess at the memory that loading `path` takes."""
    files = [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]
    return sum(
        file.stat().st_size * (_PACKED_GROWTH if file.suffix.lower() in _PACKED else _GROWTH)
        for file in files
    )


@contextmanager
def spilled(
    source: Any,
    nodes: Any = None,
    root: Root = None,
    label: str | None = None,
    options: ReadOptions = _DEFAULTS,
    memory_limit: int | None = None,
) -> Iterator[Graph]:
    """Yield the graph of a source, mapped from a temporary store if it is large.

    It is large if loading may take more than a quarter of `memory_limit`, in bytes. The other
    arguments are those of :func:`~pyagc.io.load_graph`.
    """
    large = False
    if memory_limit is not None and isinstance(source, str | os.PathLike):
        source = find_source(source, root)
        others = [Path(p) for p in (nodes, options.features) if isinstance(p, str | os.PathLike)]
        size = sum(_loading_bytes(path) for path in (source, *others) if path.exists())
        large = not is_store(source) and size > memory_limit // 4
        large = large and typed_layout(source, nodes, options) is None
    if not large:
        yield load_graph(source, nodes, root, label, options)
        return
    with tempfile.TemporaryDirectory(prefix="pyagc-", ignore_cleanup_errors=True) as folder:
        info = _write(Path(folder), source, nodes, root, label, options, memory_limit)
        graph = replace(open_store(folder, verify=False), info=info)
        # Where mapped files may lose their names, not even a killed process leaves them behind.
        shutil.rmtree(folder, ignore_errors=True)
        yield graph
