"""A whole graph as the tensors that models take."""

import warnings

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch_geometric.data import Data

from pyagc.graph import Graph, Matrix


def _features(matrix: Matrix, keep_sparse: bool) -> Tensor:
    if not isinstance(matrix, sp.csr_array):
        return torch.from_numpy(np.array(matrix, np.float32, order="C"))
    if not keep_sparse:
        return torch.from_numpy(matrix.toarray())
    rows, cols = (torch.from_numpy(a.astype(np.int64)) for a in (matrix.indptr, matrix.indices))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        values = torch.tensor(matrix.data)
        return torch.sparse_csr_tensor(rows, cols, values, matrix.shape, check_invariants=False)


def whole_graph(graph: Graph, device: str, keep_sparse: bool = False) -> Data:
    """Copies of the edges, weights and features on `device`; never the labels."""
    edges = graph.adjacency
    data = Data(edge_index=torch.from_numpy(edges.edge_index()), num_nodes=graph.n_nodes)
    if edges.weights is not None:
        data.edge_weight = torch.tensor(edges.weights)
    if graph.features is not None:
        data.x = _features(graph.features, keep_sparse and device != "mps")
    return data.to(device)
