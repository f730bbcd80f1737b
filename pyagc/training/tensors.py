"""A graph, whole or in sampled batches, as the tensors that models take."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch_geometric.data import Data

from pyagc.data import NeighborLoader
from pyagc.graph import Graph, Matrix

# torch says this once in a process. During a fit, other threads could be changing the filters too.
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
    torch.zeros(1, 1, device="cpu").to_sparse_csr()
from pyagc.graph.fields import Fields


def _features(matrix: Matrix, keep_sparse: bool) -> Tensor:
    if not isinstance(matrix, sp.csr_array):
        return torch.from_numpy(np.array(matrix, np.float32, order="C"))
    if not keep_sparse:
        return torch.from_numpy(matrix.toarray())
    rows, cols = (torch.from_numpy(a.astype(np.int64)) for a in (matrix.indptr, matrix.indices))
    values = torch.tensor(matrix.data)
    return torch.sparse_csr_tensor(rows, cols, values, matrix.shape, check_invariants=False)


def _with_fields(data: Data, fields: Fields) -> Data:
    return data.update({name: torch.tensor(array) for name, array in fields.arrays.items()})


def whole_graph(graph: Graph, device: str, keep_sparse: bool = False) -> Data:
    """Copies of the edges, weights, features and fields on `device`; never the labels."""
    edges = graph.adjacency
    data = Data(edge_index=torch.from_numpy(edges.edge_index()), num_nodes=graph.n_nodes)
    if edges.weights is not None:
        data.edge_weight = torch.tensor(edges.weights)
    if graph.features is not None:
        data.x = _features(graph.features, keep_sparse and device != "mps")
    return _with_fields(data, graph.fields).to(device)


def batch_loader(graph: Graph, fan_out: Sequence[int], **options: Any) -> NeighborLoader:
    """A loader whose batches also hold their rows of the graph's fields."""
    if not graph.fields.arrays:
        return NeighborLoader(graph, fan_out, **options)
    # A sampled edge points towards the node in whose row it was found: it is that entry's reverse.
    reverse = np.argsort(graph.adjacency.indices, kind="stable") if graph.fields.edge else None

    def add_fields(batch: Data) -> Data:
        edges = batch.e_id.numpy() if reverse is None else reverse[batch.e_id.numpy()]
        return _with_fields(batch, graph.fields.rows(batch.n_id.numpy(), edges))

    return NeighborLoader(graph, fan_out, transform=add_fields, **options)
