"""The layouts that list their edges as text: Geom-GCN, PANE's attributed graphs and struc2vec."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from pyagc.graph import Matrix, ReadInfo
from pyagc.graph.labels import positions
from pyagc.io import limits, text
from pyagc.io.datasets.npz import read_sparse, read_splits
from pyagc.io.datasets.npz_archive import Npz
from pyagc.io.datasets.verification import checked, reading
from pyagc.io.formats.stored_edges import widened
from pyagc.io.parsed import Parsed
from pyagc.utils.arrays import checked_csr

GEOM_GCN_FILES = ("out1_node_feature_label.txt", "out1_graph_edges.txt")
ATTRIBUTED_FILES = ("attrs.npz", "edgelist.txt", "labels.txt")
AIRPORT_EDGES = "-airports.edgelist"
# Where the header has this, as Actor's does, a row lists the numbers of the node's words.
_NUMBERED_WORDS = "feature_amount"


def airport_files(edges: str) -> tuple[str, str]:
    """The names of a graph's two files, given that of its edges."""
    return edges, f"labels-{edges.removesuffix('.edgelist')}.txt"


def _lines(path: Path) -> Iterator[str]:
    return (line for _, line in text.lines(path) if line.strip())


def _pairs(path: Path) -> np.ndarray:
    """Two whole numbers from each line, below any header."""
    with reading(path):
        rows = [re.split(r"[\s,]+", line.strip()) for line in _lines(path)]
        rows = rows[1:] if rows and rows[0][0].startswith("node") else rows
        if not rows or any(len(row) != 2 for row in rows):
            raise ValueError("each line should hold two numbers")
        return np.array([(int(first), int(second)) for first, second in rows], np.int64)


def _order(nodes: list[str]) -> np.ndarray:
    """The row of each node, where the rows name the nodes from 0 in any order."""
    numbers = positions(np.array([int(node) for node in nodes]), len(nodes), "a row")
    if len(np.unique(numbers)) < len(nodes):
        raise ValueError("two rows name the same node")
    return np.argsort(numbers)


def _words(path: Path, cells: list[str]) -> sp.csr_array:
    rows = [sorted({int(word) for word in cell.split(",") if word.strip()}) for cell in cells]
    indices = [word for row in rows for word in row]
    width = max(indices) + 1
    limits.check_columns(path, None, width)
    parts = np.ones(len(indices), np.float32), indices, np.cumsum([0, *map(len, rows)])
    return checked_csr(sp.csr_array(parts, (len(rows), width)))


def read_geom_gcn(path: Path) -> Parsed:
    """Read WebKB, Actor or a Wikipedia network from the folder that holds `path`."""
    files = [path.with_name(name) for name in GEOM_GCN_FILES]
    with reading(files[0]):
        header, *lines = _lines(files[0])
        rows = [line.split("\t") for line in lines]
        if any(len(row) != 3 for row in rows):
            raise ValueError("each row should hold a node, its features and its label")
        rows = [rows[row] for row in _order([node for node, _, _ in rows])]
        cells = [cell for _, cell, _ in rows]
        features: Matrix = (
            _words(files[0], cells)
            if _NUMBERED_WORDS in header
            else np.stack([np.array(cell.split(","), np.float32) for cell in cells])
        )
        labels = np.array([int(label) for _, _, label in rows], np.int64)
    source, target = _pairs(files[1]).T
    info = ReadInfo("Geom-GCN", files)
    parsed = Parsed(len(rows), source, target, matrix=features, info=info)
    parsed.labels, parsed.label_name = labels, "label"
    if first := min(path.parent.glob("*_split_*_0.npz"), default=None):
        with Npz(first) as file:
            parsed.splits = read_splits(file, len(rows))
        info.files.append(first)
    return checked(parsed)


def read_attributed(path: Path) -> Parsed:
    """Read Wiki, BlogCatalog or the like from the folder that holds `path`, its ``attrs.npz``."""
    files = [path.with_name(name) for name in ATTRIBUTED_FILES]
    with reading(files[0]):
        features = read_sparse(files[0])
        features = sp.csr_array(widened(features), dtype=np.float32)
    source, target = _pairs(files[1]).T
    info = ReadInfo("PANE attributed graph", files)
    parsed = Parsed(features.shape[0], source, target, matrix=features, info=info)
    with reading(files[2]):
        rows = [line.split() for line in _lines(files[2])]
        if any(len(row) > 2 for row in rows):
            info.note("A node may have several labels, so none is scored.", warning=True)
            return checked(parsed)
        classes = [int(row[1]) if len(row) > 1 else None for row in rows]
        nodes = [row[0] for row in rows]
        codes = pd.factorize(np.array(classes, object), sort=True)[0]
        # PyG goes by the order of the rows alone, so they need not be numbered from 0.
        parsed.labels = codes[_order(nodes)] if "0" in nodes else codes
    return checked(parsed)


def read_airports(path: Path) -> Parsed:
    """Read the graph whose edges are in `path`. Nodes come in the order of its labels."""
    files = [path.with_name(name) for name in airport_files(path.name)]
    edges, (ids, labels) = _pairs(files[0]), _pairs(files[1]).T
    nodes = pd.Index(ids)
    if not nodes.is_unique or not np.isin(edges, ids).all():
        raise ValueError(f"{files[1].name} does not list each airport once")
    source, target = (nodes.get_indexer(ends) for ends in edges.T)
    info = ReadInfo("struc2vec airports", files)
    parsed = Parsed(len(ids), source, target, ids=ids, labels=labels, label_name="label", info=info)
    return checked(parsed)
