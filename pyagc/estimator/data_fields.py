"""The other fields of a PyG ``Data``, for a method that takes them. Labels are not among them."""

import copy
import re
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from pyagc.estimator.inputs import as_graph
from pyagc.features.transformer import FeatureTransformer
from pyagc.graph import Adjacency, Graph
from pyagc.graph.fields import Fields
from pyagc.io.formats.objects import object_kind
from pyagc.io.formats.pyg import as_array

_LABELS_AND_SPLITS = re.compile(
    r"(^|_)(y|labels?)($|_)|^(train|val|valid|test)_(mask|idx|index)$", re.IGNORECASE
)
_READ_ALREADY = {"x", "edge_index", "edge_weight", "weight", "adj", "adj_t", "node_ids"}
_SET_BY_LOADERS = {"num_nodes", "batch_size", "batch", "ptr", "n_id", "e_id", "input_id"}


def read_with_fields(
    source: Any, features: Any = None, transformer: FeatureTransformer | None = None
) -> Graph:
    """As :func:`as_graph`, and with the dense numeric fields of a `source` that has any."""
    if object_kind(source) != "PyG Data":
        return as_graph(source, features, transformer)
    arrays, rest = {}, copy.copy(source)
    for name, value in source.to_dict().items():
        if name in _READ_ALREADY | _SET_BY_LOADERS or _LABELS_AND_SPLITS.search(name):
            continue
        array = as_array(value) if isinstance(value, torch.Tensor | int | float) else value
        if isinstance(array, np.ndarray) and array.dtype.kind in "biuf":
            arrays[name] = array
            del rest[name]  # Or the reader would warn that it is not used.
    graph = as_graph(rest, features, transformer)
    n_edges = source.num_edges if "edge_index" in source else None
    node, edge, other = {}, {}, {}
    for name, array in arrays.items():
        # As in PyG, an `index` runs along its last axis, and a name settles a tie of lengths.
        rows = len(array) if array.ndim and "index" not in name else -1
        if rows == n_edges and (rows != graph.n_nodes or "edge" in name):
            edge[name] = array
        elif rows == graph.n_nodes:
            node[name] = array
        else:
            other[name] = array
    if edge:
        origins = _origins(graph.adjacency, as_array(source.edge_index))
        edge = {name: array[origins] for name, array in edge.items()}
    return replace(graph, fields=Fields(node, edge, other))


def _origins(adjacency: Adjacency, listed: np.ndarray) -> np.ndarray:
    """For each merged edge, the first column of `listed` that names it, or else its reverse."""

    def codes(ends: np.ndarray) -> np.ndarray:
        return ends[0].astype(np.int64) * adjacency.n_nodes + ends[1]

    known, first = np.unique(np.append(codes(listed), codes(listed[::-1])), return_index=True)
    return first[np.searchsorted(known, codes(adjacency.edge_index()))] % listed.shape[1]
