"""The user's own graph as a PyG ``Data``."""

import os
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.data import Data

from pyagc import io
from pyagc.io.origin import Origin
from pyagc.utils.memory import check_fits

_MASKS = {"train": "train_mask", "valid": "val_mask", "test": "test_mask"}


def read_graph(
    source: Any,
    nodes: Any = None,
    root: str | os.PathLike[str] | None = None,
    label: str | None = None,
    **options: Any,
) -> Data:
    """Read a graph from files or from memory, and turn its node columns into features.

    The result remembers its table, so that a model fitted on it speaks in the user's own columns
    and can read new nodes alike. That holds for its clones and subgraphs, until ``x`` is changed.
    It also keeps the compact form of its edges and sparse features, which ``fit`` uses for as long
    as the tensors hold the same values.

    Args:
        source: An edge table, a graph file, a folder or a dataset's name; or a DataFrame, a SciPy
            matrix, a networkx or igraph graph, an AnnData or a ``Data``. A node table alone gives
            its nearest-neighbour graph.
        nodes: A table of node attributes, joined by id: a file or a DataFrame.
        root: Where datasets are looked for, and downloaded to.
        label: The column that holds true classes. It becomes ``y`` and never a feature.
        **options: The fields of :class:`~pyagc.io.ReadOptions`, such as ``weight_column``.

    Returns:
        A ``Data`` with ``edge_index`` (both directions of each edge) and ``node_ids`` (a list).
        Where the source has them, also float32 ``x``, ``edge_weight``, ``y`` (-1 if unlabelled),
        ``train_mask``, ``val_mask`` and ``test_mask``.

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
    data = Data(edge_index=torch.from_numpy(graph.adjacency.edge_index()))
    x = None
    if (features := graph.features) is not None:
        remedy = "Or pass pyagc.io.load_graph(...) to the estimator, which keeps features sparse."
        check_fits("A dense x", 4 * graph.n_nodes * graph.n_features, remedy=remedy)
        x = features.toarray() if isinstance(features, sp.csr_array) else np.array(features)
        data.x = torch.from_numpy(x)
    else:
        data.num_nodes = graph.n_nodes
    for name, values in (("edge_weight", graph.adjacency.weights), ("y", graph.labels)):
        if values is not None:
            data[name] = torch.from_numpy(np.array(values))
    for split, name in _MASKS.items():
        if split in graph.splits:
            data[name] = torch.from_numpy(np.isin(np.arange(graph.n_nodes), graph.splits[split]))
    data.node_ids = list(range(graph.n_nodes)) if graph.ids is None else graph.ids.tolist()
    data._origin = Origin(graph, x)
    return data
