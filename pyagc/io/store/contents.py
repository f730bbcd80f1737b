"""A graph to the files of a store, and back."""

import os
import re
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from pyarrow import feather

from pyagc.features import values
from pyagc.features.transformer import FeatureTransformer
from pyagc.graph import Adjacency, Column, Graph, Matrix, ReadInfo
from pyagc.io.store.frames import read_frame, write_frame
from pyagc.io.store.manifest import MANIFEST, damaged, read_manifest, write_manifest
from pyagc.utils.arrays import save_array
from pyagc.utils.errors import InputError
from pyagc.utils.state import State

OWN_FILE = re.compile(
    r"(adjacency|features|matrix|labels|split|ids|transformer|table|raw_table)"
    rf"(\.\w+)?\.(npy|arrow)|{re.escape(MANIFEST)}"
)
_CSR_PARTS = ("data", "indices", "indptr", "shape")
_ADJACENCY = ("indptr", "indices", "weights")


def _matrix_arrays(name: str, matrix: Matrix | None) -> dict[str, Any]:
    if sp.issparse(matrix):
        return {f"{name}.{part}": getattr(matrix, part) for part in _CSR_PARTS}
    return {name: matrix}


def write_store(folder: Path, graph: Graph) -> None:
    """Write `graph` into `folder`. An array whose file is there already was streamed into it."""
    arrays = {f"adjacency.{part}": getattr(graph.adjacency, part) for part in _ADJACENCY}
    arrays |= {f"split.{name}": nodes for name, nodes in graph.splits.items()}
    arrays |= _matrix_arrays("features", graph.features) | {"labels": graph.labels}
    shared = graph.matrix is graph.features
    if not shared:
        arrays |= _matrix_arrays("matrix", graph.matrix)
    transformer = None
    if graph.transformer is not None:
        state = graph.transformer.state()
        arrays |= {f"transformer.{i}": array for i, array in enumerate(state.arrays.values())}
        transformer = {"meta": state.meta, "arrays": list(state.arrays)}
    if graph.ids is not None and graph.ids.dtype.kind in "iu":
        arrays["ids"] = graph.ids
    elif graph.ids is not None:
        ids = pa.table({"id": values.as_text(graph.ids)})
        feather.write_feather(ids, folder / "ids.arrow", compression="uncompressed")
    for name, array in arrays.items():
        if array is not None and not (folder / f"{name}.npy").exists():
            save_array(folder / f"{name}.npy", array)
    frames = {"table": graph.table, "raw_table": graph.raw_table}
    source = asdict(graph.info) | {"files": [path.name for path in graph.info.files]}
    del source["warned"]  # Whoever opens the store has not seen the warnings.
    description = {
        "n_nodes": graph.n_nodes,
        "n_edges": graph.n_edges,
        "label_names": graph.label_names,
        "matrix_names": graph.matrix_names,
        "matrix_is_features": shared,
        "splits": list(graph.splits),
        "tables": {
            name: write_frame(folder / f"{name}.arrow", frame)
            for name, frame in frames.items()
            if frame is not None
        },
        "transformer": transformer,
        "source": source,
    }
    write_manifest(folder, description)


def mapped(folder: Path, name: str) -> Any:
    """The array `name` as a read-only memory map, or None if the store has none."""
    path = folder / f"{name}.npy"
    return np.load(path, mmap_mode="r") if path.exists() else None


def mapped_adjacency(folder: Path) -> Adjacency:
    """The edges of a store."""
    return Adjacency(*(mapped(folder, f"adjacency.{part}") for part in _ADJACENCY))


def _matrix(folder: Path, name: str) -> Matrix | None:
    *parts, shape = (mapped(folder, f"{name}.{part}") for part in _CSR_PARTS)
    return mapped(folder, name) if shape is None else sp.csr_array(tuple(parts), tuple(shape))


def _ids(folder: Path, files: Collection[str]) -> np.ndarray | None:
    if "ids.arrow" not in files:
        return mapped(folder, "ids")
    return feather.read_table(folder / "ids.arrow")["id"].to_numpy()


def _transformer(folder: Path, saved: dict[str, Any]) -> FeatureTransformer:
    names = enumerate(saved["arrays"])
    arrays = {name: np.load(folder / f"transformer.{i}.npy") for i, name in names}
    return FeatureTransformer.from_state(State(saved["meta"], arrays))


def open_store(path: str | os.PathLike[str], verify: bool = True) -> Graph:
    """Open a store that :func:`convert` wrote. Its edges and features are mapped, not loaded.

    Args:
        path: The store's folder.
        verify: Whether to check every file's checksum, and not only its size.

    Raises:
        InputError: If the store is half written, damaged, or from a newer release.
    """
    folder = Path(path).expanduser()
    about = read_manifest(folder, verify)
    try:
        source, features = about["source"], _matrix(folder, "features")
        labels = mapped(folder, "labels")
        graph = Graph(
            mapped_adjacency(folder),
            features=features,
            ids=_ids(folder, about["files"]),
            labels=None if labels is None else np.array(labels),
            label_names=about["label_names"],
            splits={name: np.array(mapped(folder, f"split.{name}")) for name in about["splits"]},
            matrix=features if about["matrix_is_features"] else _matrix(folder, "matrix"),
            matrix_names=about["matrix_names"],
            transformer=about["transformer"] and _transformer(folder, about["transformer"]),
            info=ReadInfo(
                f"graph store ({source['format']})",
                [path for path in sorted(folder.iterdir()) if path.is_file()],
                source["notes"],
                source["counts"],
                [Column(**column) for column in source["columns"]],
            ),
            **{
                name: read_frame(folder / f"{name}.arrow", kept)
                for name, kept in about["tables"].items()
            },
        )
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, EOFError) as error:
        raise damaged(folder, f"its files cannot be read ({error})") from error
    return graph
