"""Graphs in memory, told apart by their class names so that no library has to be imported."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from pyagc.graph import ReadInfo
from pyagc.io.formats import stored_edges
from pyagc.io.formats.annotated import from_anndata
from pyagc.io.formats.collecting import Records
from pyagc.io.formats.pyg import as_array, read_data
from pyagc.io.formats.request import Request
from pyagc.io.options import ReadOptions
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import InputError

# The first class that an object derives from gives its kind.
_KINDS = {
    "torch_geometric.HeteroData": "heterogeneous",
    "torch_geometric.Data": "PyG Data",
    "torch_geometric.Dataset": "dataset",
    "networkx.Graph": "networkx graph",
    "igraph.Graph": "igraph graph",
    "anndata.AnnData": "AnnData",
    "numpy.ndarray": "matrix",
    "torch.Tensor": "matrix",
    "torch_sparse.SparseTensor": "matrix",
}


def object_kind(obj: Any) -> str | None:
    classes = {f"{cls.__module__.partition('.')[0]}.{cls.__name__}" for cls in type(obj).__mro__}
    kinds = (kind for name, kind in _KINDS.items() if name in classes)
    return "matrix" if sp.issparse(obj) else next(kinds, None)


def from_object(obj: Any, options: ReadOptions, label: str | None = None) -> Parsed | None:
    """Read a matrix, a networkx or igraph graph, an AnnData or a PyG ``Data``, leaving it as it is.

    Args:
        obj: Any object.
        options: The user's keywords.
        label: The attribute that holds the labels.

    Returns:
        The graph, or None if `obj` is none of these.
    """
    kind = object_kind(obj)
    if kind == "dataset" or (isinstance(obj, list | tuple) and obj and object_kind(obj[0])):
        if len(obj) == 1:
            return from_object(obj[0], options, label)
        raise InputError(
            f"This {type(obj).__name__} holds {len(obj)} items, and one graph is clustered at a "
            "time. Pass one of them, such as graphs[0]; features go in the keyword `features`."
        )
    if kind == "PyG Data" and getattr(obj, "num_graphs", 1) > 1:
        raise InputError(
            f"This Batch holds {obj.num_graphs} graphs, and one graph is clustered at a time. "
            "Pass batch[0], or Data(x=batch.x, edge_index=batch.edge_index) to treat them as one."
        )
    if kind in (None, "heterogeneous"):
        return None
    read = {
        "PyG Data": read_data,
        "networkx graph": _from_networkx,
        "igraph graph": _from_igraph,
        "AnnData": from_anndata,
        "matrix": _from_matrix,
    }[kind]
    return read(Request(Path(kind), options, label=label, info=ReadInfo(kind)), obj)


def _from_matrix(request: Request, matrix: Any) -> Parsed:
    return stored_edges.matrix_graph(request, as_array(matrix), "the array")


def _flat(values: dict[Any, Any]) -> dict[Any, Any]:
    """Attributes with single tensors and arrays as plain numbers."""
    return {
        name: value.item() if getattr(value, "shape", None) == () else value
        for name, value in values.items()
    }


def _from_networkx(request: Request, graph: Any) -> Parsed:
    records = Records(request)
    for node, values in graph.nodes(data=True):
        records.add_node(node, _flat(values))
    for source, target, values in graph.edges(data=True):
        records.add_edge(source, target, values)
    return _with_integer_ids(records.finish())


def _from_igraph(request: Request, graph: Any) -> Parsed:
    records = Records(request)
    for vertex in graph.vs:
        records.add_node(vertex.index, _flat(vertex.attributes()))
    for edge in graph.es:
        records.add_edge(edge.source, edge.target, edge.attributes())
    return _with_integer_ids(records.finish(["name", "_nx_name"]))


def _with_integer_ids(parsed: Parsed) -> Parsed:
    ids = np.asarray(parsed.ids)
    if all((type(n) is int or isinstance(n, np.integer)) and abs(int(n)) < 2**63 for n in ids):
        parsed.ids = ids.astype(np.int64)
    return parsed
