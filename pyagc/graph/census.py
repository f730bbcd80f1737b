"""What was understood of a graph, before any training."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from pyagc.graph.csr import Adjacency, entry_chunks
from pyagc.graph.graph import Graph
from pyagc.graph.typed import TypedGraph

_BLOCK_EDGES = 2**24


def component_sizes(adjacency: Adjacency) -> np.ndarray:
    """The size of each connected component. Edges are read a block at a time."""
    n = adjacency.n_nodes
    component, step = np.arange(n), max(_BLOCK_EDGES, n)
    for rows, columns, _ in entry_chunks(adjacency.indptr, adjacency.indices, None, step):
        once = rows < columns
        source, target = component[rows[once]], component[columns[once]]
        new = source != target
        links = sp.csr_array((np.ones(new.sum(), bool), (source[new], target[new])), (n, n))
        component = connected_components(links, directed=False)[1][component]
    sizes = np.bincount(component)
    return sizes[sizes > 0]


def summarize(graph: Graph) -> dict[str, Any]:
    """The counts, components, column roles and notes of a graph, as values that JSON can hold."""
    sizes, info = component_sizes(graph.adjacency), graph.info
    labelled = 0 if graph.labels is None else int((graph.labels >= 0).sum())
    return {
        "format": info.format,
        "files": [str(file) for file in info.files],
        "n_nodes": graph.n_nodes,
        "n_edges": graph.n_edges,
        "n_features": graph.n_features,
        "weighted": graph.weighted,
        "n_components": len(sizes),
        "largest_component": int(sizes.max()),
        "n_isolated": int((sizes == 1).sum()),
        "label": next((column.name for column in info.columns if column.role == "label"), None),
        "n_classes": len(graph.label_names or ()),
        "n_labelled": labelled,
        "columns": [{"name": c.name, "role": c.role, "reason": c.reason} for c in info.columns],
        "counts": {name: int(count) for name, count in info.counts.items()},
        "notes": list(info.notes),
        **(schema(graph) if isinstance(graph, TypedGraph) else {}),
    }


def schema(graph: TypedGraph) -> dict[str, Any]:
    """The ``types`` and the ``relations`` of a graph, with their counts."""
    types = [
        {
            "name": name,
            "n_nodes": nodes.n_nodes,
            "n_features": nodes.n_features,
            "columns": [column.name for column in nodes.info.columns if column.used],
        }
        for name, nodes in graph.types.items()
    ]
    relations = [
        {
            "name": each.name,
            "source": each.source,
            "target": each.target,
            "n_links": int(each.links.nnz),
            "weighted": each.weighted,
        }
        for each in graph.relations
    ]
    return {"types": types, "relations": relations}
