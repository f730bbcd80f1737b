"""``NAME_adj.npy``, ``NAME_feat.npy`` and ``NAME_label.npy``, as deep clustering papers ship."""

import re
from pathlib import Path

import numpy as np

from pyagc.graph import ReadInfo
from pyagc.io.datasets.npz import from_adjacency
from pyagc.io.datasets.npz_archive import map_npy
from pyagc.io.datasets.verification import checked, set_labels
from pyagc.io.parsed import Parsed

_PART = re.compile(r"(.+)_(?:adj|feat|label)\.npy")


def file_names(name: str) -> tuple[str, ...]:
    """The files of the edges, the features and the labels."""
    return tuple(f"{name}_{part}.npy" for part in ("adj", "feat", "label"))


def set_name(path: Path) -> str | None:
    """The NAME of the set that `path` belongs to, if its edges and one more part are there."""
    if not (match := _PART.fullmatch(path.name)):
        return None
    edges, *others = (path.with_name(name).is_file() for name in file_names(match[1]))
    return match[1] if edges and any(others) else None


def read_npy_set(path: Path) -> Parsed:
    """Read the set of which `path` is any file."""
    edges, features, labels = (path.with_name(name) for name in file_names(str(set_name(path))))
    info = ReadInfo("NumPy set", [file for file in (edges, features, labels) if file.is_file()])
    parsed = from_adjacency(map_npy(edges), info)
    if features.is_file():
        parsed.matrix = np.array(map_npy(features), np.float32, order="C")
    else:
        info.note(f"There is no {features.name}, so the nodes have no features.", warning=True)
    if labels.is_file():
        set_labels(parsed, np.array(map_npy(labels)))
    return checked(parsed)
