"""Benchmark graphs by name, as tensors, prepared as published results prepare them."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.transforms import NormalizeFeatures
from torch_geometric.utils import mask_to_index, subgraph

from pyagc.data.graphland import GraphLandDataset
from pyagc.graph import Adjacency
from pyagc.io.datasets import read_named
from pyagc.io.datasets.catalog import WITHOUT_TEMPORAL_SPLIT, lookup
from pyagc.utils.errors import InputError

_NORMALIZED = ("planetoid", "gnn-benchmark", "graphsaint", "reddit", "wikics")
_MOSTLY_UNLABELLED = "ogbn-papers100M"


def _undirected(source: np.ndarray, target: np.ndarray, n_nodes: int) -> Tensor:
    return torch.from_numpy(Adjacency.from_edges(source, target, None, n_nodes).edge_index())


def _graphland(name: str, root: str) -> tuple[Tensor, Tensor, Tensor, list[Tensor]]:
    data = GraphLandDataset(root, name, "RL" if name in WITHOUT_TEMPORAL_SPLIT else "TH")[0]
    splits = [mask_to_index(data[f"{part}_mask"]) for part in ("train", "val", "test")]
    source, target = data.edge_index.numpy()
    return data.x, _undirected(source, target, len(data.x)), data.y, splits


def _benchmark(name: str, root: str, family: str) -> tuple[Tensor, Tensor, Tensor, list[Tensor]]:
    parsed = read_named(name, root)
    n = parsed.n_nodes
    matrix = np.empty((n, 0), np.float32) if parsed.matrix is None else parsed.matrix
    x = torch.from_numpy(matrix.toarray() if isinstance(matrix, sp.sparray) else matrix)
    if family == "airports" and parsed.matrix is None:
        x = torch.eye(n)
    if family == "gnn-benchmark":
        x.masked_fill_(x > 0, 1)
    if family in _NORMALIZED:
        x = NormalizeFeatures()(Data(x=x)).x
    y = torch.tensor(np.full(n, -1) if parsed.labels is None else parsed.labels)
    splits = [torch.from_numpy(nodes) for nodes in parsed.splits.values()]
    return x, _undirected(parsed.source, parsed.target, n), y, splits


def get_dataset(name: str, root: str, return_splits: bool = False) -> tuple[Any, ...]:
    """Load a benchmark graph from under `root`, where it is downloaded if it is absent.

    Features are row-normalised for Planetoid, GraphSAINT, Reddit and WikiCS, and for Amazon,
    Coauthor and CoraFull, where they are set to 0 or 1 first, as in PyG.

    Args:
        name: A name such as ``cora``, ``photo``, ``arxiv`` or ``hm``, in any case.
        root: The folder that holds the datasets.
        return_splits: Whether to append the train, validation and test nodes of the first split.

    Returns:
        ``(x, edge_index, y)``: float32 features, both directions of each edge without self loops,
        and int64 labels, -1 where unlabelled. GraphLand and Papers100M have float labels, NaN
        where unlabelled. With splits, Papers100M adds a seventh item, the subgraph of labelled
        nodes as a dictionary of ``edge_index``, ``num_nodes`` and ``original_indices``.

    Raises:
        ValueError: If the name is unknown, or splits are asked of a dataset that has none.
    """
    entry = lookup(name)
    known, family = (entry.name, entry.family) if entry else (name, "")
    if family == "graphland":
        x, edge_index, y, splits = _graphland(known, root)
    else:
        x, edge_index, y, splits = _benchmark(name, root, family)
        y = y.float() if known == _MOSTLY_UNLABELLED else y.nan_to_num(-1).long()
    if not return_splits:
        return x, edge_index, y
    if len(splits) != 3:
        raise InputError(
            f"{name} has no public split. Leave out return_splits and draw your own.",
            option="return_splits",
        )
    if known != _MOSTLY_UNLABELLED:
        return x, edge_index, y, *splits
    nodes = mask_to_index(y >= 0)
    edges, _ = subgraph(nodes, edge_index, relabel_nodes=True, num_nodes=len(y))
    labelled = {"edge_index": edges, "num_nodes": len(nodes), "original_indices": nodes}
    return x, edge_index, y, *splits, labelled
