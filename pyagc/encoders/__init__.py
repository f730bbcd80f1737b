"""Networks that map features and edges to node embeddings."""

from torch_geometric.nn.models.basic_gnn import GAT, GCN, GIN, PNA, BasicGNN, EdgeCNN, GraphSAGE

from pyagc.encoders.h2gcn import H2GCN, H2GCNConv
from pyagc.encoders.hetero_polynormer import HeteroPolynormer
from pyagc.encoders.polynormer import Polynormer
from pyagc.encoders.sgformer import SGFormer
from pyagc.encoders.tabencoder import TabularEncoder, TabularGraphEncoder
from pyagc.encoders.tuned_base import TunedGNN
from pyagc.encoders.tuned_gnn import (
    TunedEdgeCNN,
    TunedGAT,
    TunedGCN,
    TunedGIN,
    TunedGraphSAGE,
    TunedPNA,
    create_tuned_gnn,
)

__all__ = [
    "GAT",
    "GCN",
    "GIN",
    "H2GCN",
    "PNA",
    "BasicGNN",
    "EdgeCNN",
    "GraphSAGE",
    "H2GCNConv",
    "HeteroPolynormer",
    "Polynormer",
    "SGFormer",
    "TabularEncoder",
    "TabularGraphEncoder",
    "TunedEdgeCNN",
    "TunedGAT",
    "TunedGCN",
    "TunedGIN",
    "TunedGNN",
    "TunedGraphSAGE",
    "TunedPNA",
    "create_tuned_gnn",
]
