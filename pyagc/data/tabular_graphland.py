"""GraphLand with its columns as they are, for the encoders of PyTorch Frame."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch_geometric.data import Data

from pyagc.data.graphland import GraphLandBase
from pyagc.io.datasets.catalog import WITHOUT_TEMPORAL_SPLIT, lookup
from pyagc.io.datasets.graphland import GraphLandFiles
from pyagc.utils.errors import InputError, require, warn


def _counts(codes: np.ndarray, train: np.ndarray) -> tuple[list[int], list[int]]:
    """Each code and its count among the training rows, the most frequent first.

    Codes that only other rows have count 0, so that an embedding table has a row for them.
    """
    counts = np.bincount(codes[train & (codes >= 0)], minlength=codes.max() + 1)
    order = np.argsort(-counts, kind="stable")
    return order.tolist(), counts[order].tolist()


class GraphLandTensorFrameDataset(GraphLandBase):
    """A graph of GraphLand whose ``x`` is a raw ``TensorFrame``. Needs ``pytorch-frame``.

    Missing numbers are NaN and missing categories -1. Each graph carries ``tf_col_stats``, the
    statistics of the training rows. Targets are as published. The arguments and splits are those
    of :class:`GraphLandDataset`.
    """

    def get(self, idx: int) -> Data:
        """The graph at `idx`, with the column statistics."""
        data = super().get(idx)
        data.tf_col_stats = self._stats
        return data

    def _encode(
        self, files: GraphLandFiles, train: np.ndarray
    ) -> tuple[Any, torch.Tensor, dict[str, Any]]:
        frame = require("torch_frame", "pytorch-frame", "A TensorFrame dataset")
        stats = frame.data.stats
        numbers = files.columns["numerical"] + files.columns["fraction"]
        values, codes = files.features[numbers].to_numpy(np.float32), files.codes()
        self._stats = {
            name: stats.compute_col_stats(pd.Series(column[train]), frame.numerical)
            for name, column in zip(numbers, values.T, strict=True)
        } | {
            name: {stats.StatType.COUNT: _counts(column, train)}
            for name, column in zip(files.columns["categorical"], codes.T, strict=True)
        }
        names = {frame.numerical: numbers, frame.categorical: files.columns["categorical"]}
        blocks = {frame.numerical: values, frame.categorical: codes}
        kinds = [kind for kind in names if names[kind]]
        x = frame.TensorFrame(
            {kind: torch.tensor(blocks[kind]).contiguous() for kind in kinds},
            {kind: names[kind] for kind in kinds},
        )
        return x, torch.from_numpy(files.target.to_numpy(np.float32)), {}


def get_tabular_graphland_dataset(name: str, root: str, split: str = "TH") -> Data:
    """Load a graph of GraphLand, undirected, with a ``TensorFrame`` as ``x``.

    Args:
        name: ``hm``, ``pokec``, ``webtopic``, or any full GraphLand name.
        root: The folder that holds the datasets.
        split: ``RL``, ``RH`` or ``TH``. A graph that has no ``TH`` takes ``RL``, with a warning.
    """
    if split == "THI":
        raise InputError(
            "The split THI has three graphs. Use GraphLandTensorFrameDataset.", option="split"
        )
    if split == "TH" and (entry := lookup(name)) and entry.name in WITHOUT_TEMPORAL_SPLIT:
        warn(f"{entry.name} has no temporal split, so the random split RL is used.")
        split = "RL"
    return GraphLandTensorFrameDataset(root, name, split, to_undirected=True)[0]
