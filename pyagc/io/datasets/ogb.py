"""The node-property layout of the Open Graph Benchmark, in its CSV and binary forms."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pyagc.graph import ReadInfo
from pyagc.graph.labels import positions
from pyagc.graph.merging import index_type
from pyagc.io.datasets.npz_archive import Allocate, Npz, in_memory
from pyagc.io.datasets.verification import checked, damaged, reading, set_labels
from pyagc.io.limits import check_expansion
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import InputError

NODE_COUNT, NODE_COUNTS_BY_KIND = "num-node-list.csv.gz", "num-node-dict.csv.gz"
_BLOCK = 2**22
# Deflate cannot pack tighter than this, so a count that needs more is wrong.
_MAX_RATIO = 1032


def _first_lines(path: Path, count: int) -> list[list[str]]:
    """The fields of the first `count` lines."""
    with reading(path), gzip.open(path, "rt") as file:
        lines = [file.readline(_BLOCK) for _ in range(count)]
    return [line.strip().split(",") for line in lines if line]


def _blocks(path: Path, dtype: Any) -> Iterator[np.ndarray]:
    """The rows of a headerless ``.csv.gz`` of numbers, a block at a time."""
    first = _first_lines(path, 1)
    if not first:
        return
    names = [str(column) for column in range(len(first[0]))]
    whole = np.dtype(dtype).kind == "i"
    with reading(path), pa.input_stream(str(path), compression="gzip") as stream:
        reader = pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK),
            # In a single column of labels, an empty line is a missing value.
            pyarrow.csv.ParseOptions(ignore_empty_lines=whole or len(names) > 1),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.from_numpy_dtype(dtype)),
                null_values=[] if whole else None,
            ),
        )
        cells = 0
        for batch in reader:
            cells += len(batch) * len(names)
            check_expansion(path, 2 * cells, path.stat().st_size)
            yield np.stack([column.to_numpy(zero_copy_only=False) for column in batch.columns], 1)


def _counted(blocks: Iterator[np.ndarray], count: int, path: Path) -> Iterator[np.ndarray]:
    """`blocks`, which must have `count` rows in all. Reading stops at the first one too many."""
    seen = 0
    for block in blocks:
        seen += len(block)
        if seen > count:
            raise damaged(path, f"it has more than the {count:,} rows that the dataset declares")
        yield block
    if seen < count:
        raise damaged(path, f"it has {seen:,} of the {count:,} rows that the dataset declares")


def _table(path: Path, n_rows: int, dtype: Any, allocate: Allocate | None = None) -> np.ndarray:
    first = _first_lines(path, 1)
    shape = n_rows, len(first[0]) if first else 1
    if shape[0] * shape[1] > _MAX_RATIO * path.stat().st_size:
        raise damaged(path, f"it cannot hold the {n_rows:,} rows that the dataset declares")
    out, start = (allocate or in_memory(str(path)))(shape, dtype), 0
    for block in _counted(_blocks(path, dtype), n_rows, path):
        out[start : start + len(block)] = block
        start += len(block)
    return out


def is_binary(path: Path) -> bool:
    """Whether a ``data.npz`` is OGB's."""
    with Npz(path) as file:
        return "edge_index" in file and "num_nodes_list" in file


class OgbFolder:
    """One dataset, whose edges can be read in pieces.

    Of a graph with several kinds of node, such as MAG, it gives the labelled kind and the edges
    among those nodes.

    Args:
        path: The file of node counts or of edges in the dataset's ``raw`` folder.
    """

    def __init__(self, path: Path) -> None:
        self.raw = raw = path.parent
        self.binary = path.suffix == ".npz"
        self.kind = ""
        self.info = ReadInfo("OGB binary" if self.binary else "OGB CSV")
        with reading(raw):
            if self.binary:
                with Npz(path) as file:
                    self.n_nodes = self._single(file["num_nodes_list"].ravel().tolist())
                    self.edge_files = {path: self._single(file["num_edges_list"].ravel().tolist())}
                    has_edge_features = "edge_feat" in file
            else:
                folders = self._choose_kind() if path.name == NODE_COUNTS_BY_KIND else [raw]
                if not self.kind:
                    self.n_nodes = self._count(raw / NODE_COUNT)
                self.edge_files = {
                    folder / "edge.csv.gz": self._count(folder / "num-edge-list.csv.gz")
                    for folder in folders
                }
                has_edge_features = any((f / "edge-feat.csv.gz").exists() for f in folders)
        if has_edge_features:
            self.info.note("The features of the edges are not read.", warning=True)
        self.n_edges = sum(self.edge_files.values())
        self.info.files += list(self.edge_files) or [path]

    def _single(self, counts: list[Any]) -> int:
        if len(counts) > 1:
            raise InputError(
                f"{self.raw} holds several graphs. Give a node-property dataset (ogbn-...)."
            )
        if not counts or int(counts[0]) < 0:
            raise ValueError("a count of nodes or edges is missing or negative")
        return int(counts[0])

    def _count(self, path: Path) -> int:
        return self._single([fields[0] for fields in _first_lines(path, 2) if fields[0]])

    def _choose_kind(self) -> list[Path]:
        """Settle on the labelled kind of node, and list the relations within it."""
        kinds, flags = _first_lines(self.raw / "nodetype-has-label.csv.gz", 2)
        self.kind = dict(zip(flags, kinds, strict=True))["True"]
        kinds, counts = _first_lines(self.raw / NODE_COUNTS_BY_KIND, 2)
        self.n_nodes = self._single([counts[kinds.index(self.kind)]])
        sentence = f"Only the {self.kind} nodes and the edges among them were read."
        self.info.note(sentence, warning=True)
        return [
            folder
            for folder in sorted((self.raw / "relations").iterdir())
            if folder.name.split("___")[::2] == [self.kind, self.kind]
        ]

    def _pairs(self, path: Path, count: int) -> Iterator[tuple[np.ndarray, ...]]:
        if not self.binary:
            for block in _counted(_blocks(path, np.int64), count, path):
                yield tuple(block.T)
            return
        with Npz(path) as file:
            shape, fortran, _ = file.header("edge_index")
            if shape != (2, count):
                raise ValueError(f"edge_index has shape {shape} for {count:,} edges")
            if fortran:
                yield from ((piece[::2], piece[1::2]) for piece in file.values("edge_index"))
            else:
                rows = (file.values("edge_index", start, count) for start in (0, count))
                yield from zip(*rows, strict=True)

    def edges(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The two ends of the edges as stored, a piece at a time."""
        for path, count in self.edge_files.items():
            with reading(path):
                for pair in self._pairs(path, count):
                    source, target = (positions(end, self.n_nodes, "an edge") for end in pair)
                    yield source, target

    def _node_array(self, name: str, allocate: Allocate | None = None) -> np.ndarray | None:
        """The features (``node-feat``) or labels (``node-label``), if there are any."""
        is_features = name == "node-feat"
        if self.binary:
            path = self.raw / ("data.npz" if is_features else f"{name}.npz")
        else:
            path = (self.raw / name / self.kind if self.kind else self.raw) / f"{name}.csv.gz"
        if not path.exists():
            return None
        if path not in self.info.files:
            self.info.files.append(path)
        if not self.binary:
            return _table(path, self.n_nodes, np.float32 if is_features else np.float64, allocate)
        with Npz(path) as file:
            if not is_features:
                return file["node_label"]
            return file.array("node_feat", np.float32, allocate) if "node_feat" in file else None

    def _splits(self) -> dict[str, np.ndarray]:
        found = sorted(self.raw.parent.glob(str(Path("split/*", self.kind, "train.csv.gz"))))
        if not found:
            return {}
        splits = {}
        for name in ("train", "valid", "test"):
            path = found[0].with_name(f"{name}.csv.gz")
            parts = [np.empty(0, np.int64)]
            for block in _blocks(path, np.int64):
                parts.append(block[:, 0])
                if sum(map(len, parts)) > self.n_nodes:
                    raise damaged(path, "it has more rows than the graph has nodes")
            splits[name] = np.concatenate(parts)
            self.info.files.append(path)
        return splits

    def nodes(self, allocate: Allocate | None = None) -> Parsed:
        """Everything but the edges. The features go into what `allocate` gives."""
        with reading(self.raw):
            parsed = Parsed(self.n_nodes, splits=self._splits(), info=self.info)
            parsed.matrix = self._node_array("node-feat", allocate)
            if (labels := self._node_array("node-label")) is not None:
                set_labels(parsed, labels)
            return checked(parsed)


def read_ogb(path: Path) -> Parsed:
    """Read a whole dataset, given a file as :class:`OgbFolder` takes it."""
    folder = OgbFolder(path)
    allocate = in_memory(f"The {folder.n_edges:,} edges of {folder.raw}")
    ends, start = allocate((2, folder.n_edges), index_type(folder.n_nodes)), 0
    for source, target in folder.edges():
        stop = start + len(source)
        ends[0, start:stop], ends[1, start:stop] = source, target
        start = stop
    parsed = folder.nodes()
    parsed.source, parsed.target = ends
    return parsed
