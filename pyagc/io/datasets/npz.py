"""Graphs in one ``.npz`` file: the gnn-benchmark and Yandex layouts, and SciPy's own."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from pyagc.graph import Matrix, ReadInfo
from pyagc.graph.labels import mask_splits, single_task
from pyagc.io.datasets.npz_archive import Npz
from pyagc.io.datasets.verification import checked, csr
from pyagc.io.parsed import Parsed
from pyagc.utils.arrays import checked_csr
from pyagc.utils.errors import InputError
from pyagc.utils.memory import check_loadable
from pyagc.utils.spelling import spell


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


def _splits(file: Npz, n_nodes: int) -> dict[str, np.ndarray]:
    masks = {
        split: file[key]
        for split, stem in (("train", "train"), ("valid", "val"), ("test", "test"))
        for key in (f"{stem}_mask", f"{stem}_masks")
        if key in file
    }
    return mask_splits(masks, n_nodes)


def _from_adjacency(matrix: Matrix, info: ReadInfo) -> Parsed:
    rows, columns = matrix.shape
    if rows != columns:
        raise InputError(
            f"{info.files[0]} holds a {rows} × {columns} matrix, but an adjacency matrix is "
            "square. If these are features, give the edges as the source and this as "
            f"{spell('features')}.",
            option="features",
        )
    entries = sp.coo_array(matrix)
    return Parsed(rows, entries.row, entries.col, entries.data.astype(np.float64), info=info)


def _gnn_benchmark(file: Npz) -> Parsed:
    parsed = _from_adjacency(_matrix(file, "adj"), ReadInfo("gnn-benchmark npz", [file.path]))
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
        parsed.labels = single_task(labels, parsed.info.notes)
    parsed.splits = _splits(file, parsed.n_nodes)
    return parsed


def _yandex(file: Npz) -> Parsed:
    features, edges = file.array("node_features", np.float32), file["edges"]
    if edges.ndim != 2 or edges.shape[1] != 2:
        raise ValueError(f"edges has shape {edges.shape} in place of two columns")
    n, info = len(features), ReadInfo("Yandex npz", [file.path])
    labels = single_task(file["node_labels"], info.notes) if "node_labels" in file else None
    (source, target), splits = edges.T, _splits(file, n)
    return Parsed(n, source, target, matrix=features, labels=labels, splits=splits, info=info)


def read_sparse(path: Path) -> Matrix:
    """The matrix that ``scipy.sparse.save_npz`` wrote, or the bare CSR parts of one."""
    with Npz(path) as file:
        if "format" not in file:
            return csr(file["data"], file["indices"], file["indptr"], file["shape"])
        for member in file.infolist():
            file.header(member.filename.removesuffix(".npy"))
        check_loadable(sum(member.file_size for member in file.infolist()), str(path))
    matrix = sp.load_npz(path)
    return checked_csr(matrix) if hasattr(matrix, "indptr") else matrix


def _benchmark_reader(file: Npz) -> Callable[[Npz], Parsed] | None:
    if "adj_indptr" in file or "adj_matrix" in file:
        return _gnn_benchmark
    return _yandex if "edges" in file and "node_features" in file else None


def is_benchmark(path: Path) -> bool:
    """Whether `path` holds a graph, and not a bare matrix that may as well be features."""
    with Npz(path) as file:
        return _benchmark_reader(file) is not None


def read_npz(path: Path) -> Parsed:
    """Read a graph in any of the one-file layouts."""
    with Npz(path) as file:
        if reader := _benchmark_reader(file):
            return checked(reader(file))
        if "shape" in file and "data" in file:
            return checked(_from_adjacency(read_sparse(path), ReadInfo("SciPy npz", [path])))
        held = ", ".join(name.removesuffix(".npy") for name in file.namelist()[:12])
    raise InputError(
        f"{path} holds no graph in a known layout; its arrays are: {held or 'none'}. "
        "Save the adjacency matrix with scipy.sparse.save_npz."
    )
