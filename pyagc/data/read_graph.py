"""The user's own graph as a PyG ``Data``."""

import os
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.data import Data, HeteroData

from pyagc import io
from pyagc.graph import Graph
from pyagc.graph.typed import TypedGraph
from pyagc.io.origin import Origin
from pyagc.io.typed.hetero import TypedOrigin
from pyagc.utils.memory import check_fits

_MASKS = {"train": "train_mask", "valid": "val_mask", "test": "test_mask"}


def read_graph(
    source: Any,
    nodes: Any = None,
    root: str | os.PathLike[str] | None = None,
    label: str | None = None,
    **options: Any,
) -> Data | HeteroData:
    """Read a graph from files or from memory, and turn its node columns into features.

    The result remembers its table, so that a model fitted on it speaks in the user's own columns
    and can read new nodes alike. That holds for its clones and subgraphs, until ``x`` is changed.
    It also keeps the compact form of its edges and sparse features, which ``fit`` uses for as long
    as the tensors hold the same values.

    Args:
        source: An edge table, a graph file, a folder or a dataset's name; or a DataFrame, a SciPy
            matrix, a networkx or igraph graph, an AnnData or a ``Data``. A node table alone gives
            its nearest-neighbour graph.
        nodes: A table of node attributes, joined by id: a file or a DataFrame. A typed graph has
            a list of files, or a mapping from the name of each type to its table.
        root: Where datasets are looked for, and downloaded to.
        label: The column that holds true classes. It becomes ``y`` and never a feature.
        **options: The fields of :class:`~pyagc.io.ReadOptions`, such as ``weight_column``.

    Returns:
        A ``Data`` with ``edge_index`` (both directions of each edge) and ``node_ids`` (a list).
        Where the source has them, also float32 ``x``, ``edge_weight``, ``y`` (-1 if unlabelled),
        ``train_mask``, ``val_mask`` and ``test_mask``. A typed graph gives a ``HeteroData``.

    Raises:
        InputError: If the source cannot be read, with the cause and the remedy.

    Example:
        Files are read in the same way: ``read_graph("edges.csv", nodes="people.csv")``.

        >>> import pandas as pd
        >>> from pyagc import read_graph
        >>> edges = pd.DataFrame({"source": ["ann", "bo"], "target": ["bo", "cy"]})
        >>> people = pd.DataFrame(
        ...     {"id": ["ann", "bo", "cy"], "age": [31, 45, 28], "team": ["ops", "ops", "sales"]}
        ... )
        >>> data = read_graph(edges, nodes=people, label="team")
        >>> data.node_ids
        ['ann', 'bo', 'cy']
        >>> data.edge_index.tolist()
        [[0, 1, 1, 2], [1, 0, 2, 1]]
        >>> data.x.shape, data.y.tolist()
        (torch.Size([3, 1]), [0, 0, 1])
    """
    graph = io.load_graph(source, nodes, root, label, io.ReadOptions.from_keywords(options))
    if isinstance(graph, TypedGraph):
        return _as_hetero(graph)
    data = Data(edge_index=torch.from_numpy(graph.adjacency.edge_index()))
    if graph.adjacency.weights is not None:
        data.edge_weight = torch.from_numpy(np.array(graph.adjacency.weights))
    data._origin = Origin(graph, _fill_nodes(data, graph))
    return data


def _as_hetero(graph: TypedGraph) -> HeteroData:
    """Each relation comes in both directions, as from PyG's ``ToUndirected``."""
    data = HeteroData()
    for name, nodes in graph.types.items():
        _fill_nodes(data[name], nodes)
    for each in graph.relations:
        directions = {(each.source, each.name, each.target): each.links}
        if each.source == each.target:
            directions = dict.fromkeys(directions, each.links + each.links.T)
        else:
            directions[each.target, f"rev_{each.name}", each.source] = each.links.T
        for key, links in directions.items():
            entries = links.tocoo()
            data[key].edge_index = torch.from_numpy(np.array(entries.coords, np.int64))
            if each.weighted:
                data[key].edge_weight = torch.tensor(entries.data)
    data._origin = TypedOrigin(graph, data)
    return data


def _fill_nodes(data: Any, graph: Graph) -> np.ndarray | None:
    """Give `data` the fields of the nodes. Returns the array behind ``x``."""
    x = None
    if (features := graph.features) is not None:
        remedy = "Or pass pyagc.io.load_graph(...) to the estimator, which keeps features sparse."
        check_fits("A dense x", 4 * graph.n_nodes * graph.n_features, remedy=remedy)
        x = features.toarray() if isinstance(features, sp.csr_array) else np.array(features)
        data.x = torch.from_numpy(x)
    else:
        data.num_nodes = graph.n_nodes
    if graph.labels is not None:
        data.y = torch.from_numpy(np.array(graph.labels))
    for split, name in _MASKS.items():
        if split in graph.splits:
            data[name] = torch.from_numpy(np.isin(np.arange(graph.n_nodes), graph.splits[split]))
    data.node_ids = list(range(graph.n_nodes)) if graph.ids is None else graph.ids.tolist()
    return x
