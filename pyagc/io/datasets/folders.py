"""The small layouts that one dataset or one paper defines: GraphSAINT, Reddit and WikiCS."""

import json
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from pyagc.graph import ReadInfo
from pyagc.graph.labels import mask_splits, positions
from pyagc.io.datasets.npz import read_sparse
from pyagc.io.datasets.npz_archive import Npz, in_memory, map_npy
from pyagc.io.datasets.verification import checked, reading, set_labels
from pyagc.io.parsed import Parsed

GRAPHSAINT_FILES = ("adj_full.npz", "feats.npy", "class_map.json", "role.json")


def _json(path: Path) -> Any:
    with reading(path):
        return json.loads(path.read_bytes())


def _edges(path: Path) -> tuple[np.ndarray, np.ndarray]:
    with reading(path):
        entries = read_sparse(path).tocoo()  # type: ignore[union-attr]
    return entries.row, entries.col


def read_graphsaint(path: Path) -> Parsed:
    """Read the folder that holds `path`, its ``adj_full.npz``: Flickr, Reddit2 or Yelp."""
    files = [path.with_name(name) for name in GRAPHSAINT_FILES]
    with reading(files[1]):
        stored = map_npy(files[1])
        features = in_memory(str(files[1]))(stored.shape, np.float32)
        features[:] = stored
    n, info = len(features), ReadInfo("GraphSAINT", files)
    classes, roles = _json(files[2]), _json(files[3])
    values = np.array(list(classes.values()))
    labels = np.full((n, *values.shape[1:]), -1 if values.ndim == 1 else 0)
    labels[positions(np.array(list(classes), np.int64), n, files[2].name)] = values
    keys = {"train": "tr", "valid": "va", "test": "te"}
    splits = {name: np.sort(roles[key]) for name, key in keys.items()}
    parsed = Parsed(n, *_edges(path), matrix=features, splits=splits, info=info)
    set_labels(parsed, labels)
    return checked(parsed)


def read_reddit(path: Path) -> Parsed:
    """Read DGL's Reddit from the folder that holds `path`, its ``reddit_data.npz``."""
    graph = path.with_name("reddit_graph.npz")
    with Npz(path) as file:
        features, labels = file.array("feature", np.float32), file["label"]
        role = file["node_types"]
    n = len(features)
    splits = mask_splits({"train": role == 1, "valid": role == 2, "test": role == 3}, n)
    info = ReadInfo("Reddit", [path, graph])
    return checked(
        Parsed(n, *_edges(graph), matrix=features, labels=labels, splits=splits, info=info)
    )


def is_wikics(path: Path) -> bool:
    """Whether a ``data.json`` is WikiCS's, and not some other graph under that common name."""
    with reading(path):
        return b'"train_masks"' in path.read_bytes()


def read_wikics(path: Path) -> Parsed:
    """Read WikiCS's ``data.json``."""
    found = _json(path)
    links, n = found["links"], len(found["features"])
    keys = {"train": "train_masks", "valid": "val_masks", "test": "test_mask"}
    parsed = Parsed(
        n,
        np.repeat(np.arange(len(links)), [len(ends) for ends in links]),
        np.fromiter(chain.from_iterable(links), np.float64),
        matrix=np.array(found["features"], np.float32),
        labels=np.array(found["labels"], np.int64),
        splits=mask_splits({name: np.array(found[key]) for name, key in keys.items()}, n),
        info=ReadInfo("WikiCS", [path]),
    )
    return checked(parsed)
