"""The raw files of the GraphLand benchmark."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from pyagc.graph import ReadInfo
from pyagc.graph.labels import mask_splits, positions
from pyagc.io.datasets.verification import checked, damaged, reading
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import InputError, unknown_name

FILES = ("info.yaml", "features.csv", "targets.csv", "edgelist.csv")
SPLITS = ("RL", "RH", "TH")


@dataclass
class GraphLandFiles:
    """One dataset as published. Rows are nodes in order, whatever their index says.

    Attributes:
        folder: Where the files are.
        task: ``regression``, or a kind of classification.
        columns: The names of the ``numerical``, ``fraction`` and ``categorical`` features.
        features: Those columns, in that order.
        target: A float per node, NaN where unlabelled.
        edges: int64 ``[2, m]``, as directed.
    """

    folder: Path
    task: str
    columns: dict[str, list[str]]
    features: pd.DataFrame
    target: pd.Series
    edges: np.ndarray

    @classmethod
    def read(cls, folder: Path) -> "GraphLandFiles":
        """Read the dataset in `folder`."""
        info_file, features_file, targets_file, edges_file = (folder / name for name in FILES)
        with reading(info_file):
            try:
                info = yaml.safe_load(info_file.read_bytes())
            except yaml.YAMLError as error:
                raise damaged(info_file, "it is not YAML") from error
            columns = {
                kind: [str(name) for name in info.get(f"{kind}_features_names") or ()]
                for kind in ("numerical", "fraction", "categorical")
            }
            columns["numerical"] = [c for c in columns["numerical"] if c not in columns["fraction"]]
            task, target_name = str(info["task"]), str(info["target_name"])
        with reading(features_file):
            features = pd.read_csv(features_file, index_col=0).reset_index(drop=True)
            features = features[[c for names in columns.values() for c in names]].astype(float)
        with reading(targets_file):
            target = pd.read_csv(targets_file, index_col=0)[target_name].astype(float)
            if len(target) != len(features):
                raise ValueError(f"it has {len(target)} rows for {len(features)} nodes")
        with reading(edges_file):
            pairs = pd.read_csv(edges_file, engine="pyarrow").to_numpy()
            edges = positions(np.stack([pairs[:, 0], pairs[:, 1]]), len(features), "an edge")
            edges = edges.astype(np.int64, copy=False)
        return cls(folder, task, columns, features, target, edges)

    def codes(self) -> np.ndarray:
        """The categorical columns as int64, -1 where missing."""
        return self.features[self.columns["categorical"]].fillna(-1).to_numpy(np.int64)

    def masks(self, split: str) -> dict[str, np.ndarray]:
        """The ``train``, ``val`` and ``test`` masks of `split`."""
        if split not in SPLITS:
            raise unknown_name("split", split, SPLITS, "split")
        path = self.folder / f"split_masks_{split}.csv"
        if not path.exists():
            message = f"{path} is missing: not every dataset has this split. Try RL or RH."
            raise InputError(message, kind="not_found", option="split")
        with reading(path):
            table = pd.read_csv(path, index_col=0)
            if len(table) != len(self.features):
                raise ValueError(f"it has {len(table)} rows for {len(self.features)} nodes")
            return {name: table[name].to_numpy(float) > 0 for name in ("train", "val", "test")}


def read_graphland(path: Path) -> Parsed:
    """Read the folder that holds `path`, with the first split that it has."""
    files = GraphLandFiles.read(path.parent)
    n = len(files.features)
    info = ReadInfo("GraphLand", [path.with_name(name) for name in FILES])
    table = files.features
    for name in files.columns["categorical"]:
        table[name] = table[name].astype("Int64").astype("string").astype("category")
    parsed = Parsed(n, files.edges[0], files.edges[1], table=table, info=info)
    if files.task == "regression":
        sentence = f"{files.target.name} is a quantity and no class, so it is not scored."
        info.note(sentence, warning=True)
    else:
        parsed.labels, parsed.label_name = files.target.to_numpy(), str(files.target.name)
    for split in SPLITS:
        if (file := path.with_name(f"split_masks_{split}.csv")).exists():
            masks = dict(zip(("train", "valid", "test"), files.masks(split).values(), strict=True))
            parsed.splits = mask_splits(masks, n)
            info.files.append(file)
            break
    return checked(parsed)
