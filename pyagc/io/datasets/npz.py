"""Graphs in one ``.npz`` file: the gnn-benchmark, Yandex and MUSAE layouts, and SciPy's own."""

import re
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from pyagc.graph import Matrix, ReadInfo
from pyagc.graph.labels import mask_splits
from pyagc.io.datasets.npz_archive import Npz
from pyagc.io.datasets.verification import checked, csr, set_labels
from pyagc.io.formats.request import listed
from pyagc.io.formats.stored_edges import widened
from pyagc.io.limits import check_declared
from pyagc.io.parsed import Parsed
from pyagc.utils.arrays import checked_csr
from pyagc.utils.errors import InputError
from pyagc.utils.memory import check_loadable
from pyagc.utils.spelling import spell

_GRAPH_DATA = re.compile("weight|feat|attr$|label|^[xy]$")
GNN_BENCHMARK, YANDEX, MUSAE = "gnn-benchmark npz", "Yandex npz", "MUSAE npz"
# The arrays of the features and of the labels, in the layouts that list their edges.
_NODE_ARRAYS = {YANDEX: ("node_features", "node_labels"), MUSAE: ("features", "target")}


def _matrix(file: Npz, name: str) -> Matrix | None:
    """The matrix stored as CSR parts or whole under `name`, if any."""
    if f"{name}_indptr" in file:
        return csr(*(file[f"{name}_{part}"] for part in ("data", "indices", "indptr", "shape")))
    return file.array(f"{name}_matrix", np.float32) if f"{name}_matrix" in file else None


def _names(file: Npz, name: str, count: int) -> list[str] | None:
    """The `count` distinct texts under `name`. Pickled ones are left unread."""
    if name not in file or file.header(name).dtype.kind != "U":
        return None
    names = file[name].ravel().tolist()
    return names if len(set(names)) == len(names) == count else None


def read_splits(file: Npz, n_nodes: int) -> dict[str, np.ndarray]:
    """The nodes of the first split, from masks such as ``train_mask``."""
    masks = {
        split: file[key]
        for split, stem in (("train", "train"), ("valid", "val"), ("test", "test"))
        for key in (f"{stem}_mask", f"{stem}_masks")
        if key in file
    }
    return mask_splits(masks, n_nodes)


def from_adjacency(matrix: Matrix, info: ReadInfo) -> Parsed:
    """The graph of a square matrix, dense or sparse."""
    rows, columns = matrix.shape
    if rows != columns:
        raise InputError(
            f"{info.files[0]} holds a {rows} × {columns} matrix, but an adjacency matrix is "
            "square. If these are features, give the edges as the source and this as "
            f"{spell('features')}.",
            option="features",
        )
    if isinstance(matrix, np.ndarray):
        source, target = matrix.nonzero()
        return Parsed(rows, source, target, np.array(matrix[source, target], float), info=info)
    entries = sp.coo_array(widened(matrix))
    if not getattr(matrix, "has_canonical_format", True):
        entries.sum_duplicates()
    return Parsed(rows, entries.row, entries.col, entries.data.astype(np.float64), info=info)


def _gnn_benchmark(file: Npz) -> Parsed:
    parsed = from_adjacency(_matrix(file, "adj"), ReadInfo(GNN_BENCHMARK, [file.path]))
    parsed.matrix = _matrix(file, "attr")
    if parsed.matrix is not None:
        parsed.matrix_names = _names(file, "attr_names", parsed.matrix.shape[-1])
    if ids := _names(file, "node_names", parsed.n_nodes):
        parsed.ids = np.array(ids, object)
    labels = file["labels"] if "labels" in file else _matrix(file, "labels")
    if isinstance(labels, sp.csr_array):
        check_loadable(4 * labels.shape[0] * labels.shape[1], f"The labels of {file.path}")
        labels = labels.toarray()
    if labels is not None:
        set_labels(parsed, labels)
    parsed.splits = read_splits(file, parsed.n_nodes)
    return parsed


def _listed_edges(file: Npz, layout: str) -> Parsed:
    features, labels = _NODE_ARRAYS[layout]
    matrix, edges = file.array(features, np.float32), file["edges"]
    if edges.ndim != 2 or edges.shape[1] != 2:
        raise ValueError(f"edges has shape {edges.shape} in place of two columns")
    n, info = len(matrix), ReadInfo(layout, [file.path])
    source, target = edges.T
    parsed = Parsed(n, source, target, matrix=matrix, splits=read_splits(file, n), info=info)
    if labels in file:
        set_labels(parsed, file[labels])
    return parsed


def read_sparse(path: Path) -> Matrix:
    """The matrix that ``scipy.sparse.save_npz`` wrote, or the bare CSR parts of one."""
    with Npz(path) as file:
        if "format" not in file:
            return csr(file["data"], file["indices"], file["indptr"], file["shape"])
        for member in file.infolist():
            file.header(member.filename.removesuffix(".npy"))
        check_loadable(sum(member.file_size for member in file.infolist()), str(path))
    matrix = sp.load_npz(path)
    check_declared(path, None, matrix.shape[0], "nodes")
    return checked_csr(matrix) if hasattr(matrix, "indptr") else matrix


def benchmark_layout(path: Path) -> str | None:
    """The layout of the graph in `path`. None for a bare matrix, which may as well be features."""
    with Npz(path) as file:
        if "adj_indptr" in file or "adj_matrix" in file:
            return GNN_BENCHMARK
        if "edges" in file and "node_features" in file:
            return YANDEX
        return MUSAE if "edges" in file and "features" in file and "target" in file else None


def read_npz(path: Path) -> Parsed:
    """Read a graph in any of the one-file layouts."""
    with Npz(path) as file:
        if layout := benchmark_layout(path):
            found = _gnn_benchmark(file) if layout == GNN_BENCHMARK else _listed_edges(file, layout)
            parsed = checked(found)
            if unread := file.unread():
                sentence = f"Arrays that are not read: {listed(unread)}."
                parsed.info.note(sentence, warning=any(map(_GRAPH_DATA.search, unread)))
            return parsed
        if "shape" in file and "data" in file:
            return checked(from_adjacency(read_sparse(path), ReadInfo("SciPy npz", [path])))
        held = ", ".join(name.removesuffix(".npy") for name in file.namelist()[:12])
    raise InputError(
        f"{path} holds no graph in a known layout; its arrays are: {held or 'none'}. "
        "Save the adjacency matrix with scipy.sparse.save_npz."
    )
