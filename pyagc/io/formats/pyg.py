"""A PyG ``Data`` object, read through its attributes so that torch is never imported."""

import re
from typing import Any

import numpy as np
import scipy.sparse as sp

from pyagc.io.formats import stored_edges
from pyagc.io.formats.request import Request, listed
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import unknown_name
from pyagc.utils.spelling import spell

_MASKS = {"train": "train_mask", "valid": "val_mask", "test": "test_mask"}
# Fields that number, group or split the nodes and edges, and say nothing about them.
_BOOKKEEPING = re.compile(r"(.*_)?(masks?|ids?|idx|index|names?)|batch|ptr|num_.*|y|_.*")


def as_array(value: Any) -> Any:
    """A tensor of any layout, on any device, as a NumPy array or SciPy matrix."""
    if sp.issparse(value):
        return stored_edges.widened(value)
    if hasattr(value, "sparse_sizes") and hasattr(value, "coo"):  # torch_sparse.SparseTensor
        rows, columns, values = value.coo()
        data = np.ones(len(rows)) if values is None else as_array(values)
        ends = as_array(rows), as_array(columns)
        return stored_edges.widened(sp.coo_array((data, ends), value.sparse_sizes()))
    if not hasattr(value, "detach"):
        return np.asarray(value)
    tensor = (value.as_tensor() if hasattr(value, "as_tensor") else value).detach().cpu()
    if tensor.is_floating_point() and tensor.element_size() < 4:
        tensor = tensor.float()
    if str(tensor.layout) == "torch.strided":
        return tensor.numpy()
    tensor = tensor.to_sparse_coo()
    tensor = (tensor if tensor.is_floating_point() else tensor.double()).coalesce()
    return sp.coo_array((tensor.values().numpy(), tuple(tensor.indices().numpy())), tensor.shape)


def read_data(request: Request, data: Any) -> Parsed:
    """Read `data`, which is left as it is."""
    # A field is taken out of this once it has been used.
    stored = {key: data[key] for key in data.keys()}  # noqa: SIM118
    features = None
    if "x" in stored:
        x = as_array(stored.pop("x"))
        features = stored_edges.numeric_matrix(request, x.reshape(-1, 1) if x.ndim == 1 else x, "x")
    n_nodes = stored.get("num_nodes", None if features is None else features.shape[0])
    matrix = next((key for key in ("adj_t", "adj") if key in stored), None)
    if matrix is not None and "edge_index" not in stored:
        parsed = stored_edges.matrix_graph(request, as_array(stored.pop(matrix)), matrix)
    else:
        parsed = _edge_index(request, stored, n_nodes)
    if features is not None and features.shape[0] != parsed.n_nodes:
        problem = f"x has {features.shape[0]:,} rows for {parsed.n_nodes:,} nodes"
        raise request.error(None, problem, "Give x a row per node")
    parsed.matrix = features

    name = request.label or "y"
    if name in stored:
        values = as_array(stored.pop(name))
        parsed.labels = stored_edges.class_labels(request, values, name, parsed.n_nodes)
        parsed.label_name = None if parsed.labels is None else name
    for split, key in _MASKS.items():
        if key in stored and (mask := as_array(stored[key])).shape == (parsed.n_nodes,):
            parsed.splits[split] = np.flatnonzero(mask)
    _warn_of_unused(request, stored, parsed)
    return parsed


def _length(value: Any) -> int | None:
    if isinstance(value, list | tuple):
        return len(value)
    return next(iter(getattr(value, "shape", ())), None)


def _warn_of_unused(request: Request, left: dict[str, Any], parsed: Parsed) -> None:
    """Name the fields with a value for each node or edge that are `left` after reading."""
    lengths = {key: _length(left[key]) for key in sorted(left) if not _BOOKKEEPING.fullmatch(key)}
    of_nodes = [key for key in lengths if lengths[key] == parsed.n_nodes and "edge" not in key]
    of_edges = [
        key for key in lengths if lengths[key] == len(parsed.source) and key not in of_nodes
    ]
    if of_nodes:
        sentence = f"Node data that is not used: {listed(of_nodes)}. Features go in x."
        request.info.note(sentence, warning=True)
    if of_edges:
        request.info.note(
            f"Edge data that is not used: {listed(of_edges)}. "
            f"A weight goes in edge_weight, or is named with {spell('weight_column')}.",
            warning=request.options.weight_column is None,
        )


def _edge_index(request: Request, stored: dict[str, Any], n_nodes: int | None) -> Parsed:
    index = as_array(stored["edge_index"]) if "edge_index" in stored else np.empty((2, 0))
    if index.size == 0:
        index = np.empty((2, 0), np.int64)
    if sp.issparse(index) or index.ndim != 2 or len(index) != 2 or index.dtype.kind not in "iu":
        problem = f"edge_index holds {index.dtype} values in the shape {list(index.shape)}"
        raise request.error(None, problem, "Pass integers in the shape [2, num_edges]")
    lowest, highest = (int(index.min()), int(index.max())) if index.size else (0, -1)
    if n_nodes is None:
        labelled = len(stored["y"]) if getattr(stored.get("y"), "ndim", 0) else 0
        n_nodes = max(highest + 1, labelled)
    if lowest < 0 or highest >= n_nodes:
        problem = f"edge_index runs from {lowest} to {highest}, but there are {n_nodes:,} nodes"
        raise request.error(None, problem, "Number the nodes from 0, with a row of x for each")
    weights = _weights(request, stored, index.shape[1])
    return Parsed(int(n_nodes), index[0], index[1], weights, info=request.info)


def _weights(request: Request, stored: dict[str, Any], n_edges: int) -> np.ndarray | None:
    if stored_edges.ignores_weights(request):
        return None
    name = request.options.weight_column
    if name is not None and name not in stored:
        raise unknown_name("edge attribute", name, stored, "weight_column")
    name = name or next((key for key in ("edge_weight", "weight") if key in stored), None)
    if name is None:
        return None
    values = as_array(stored.pop(name))
    if values.shape not in ((n_edges,), (n_edges, 1)) or values.dtype.kind not in "biuf":
        problem = f"{name} has the shape {list(values.shape)} for {n_edges:,} edges"
        raise request.error(None, problem, "Give it one number per edge")
    return stored_edges.checked_weights(request, values.ravel(), name)
