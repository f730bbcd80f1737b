"""Adding edges."""

import copy
from collections.abc import Sequence

import torch
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from pyagc.ops.checks import check_not_negative
from pyagc.transforms.functional import check_one_kind, names, new_pairs


class RandomAddEdge(BaseTransform):
    """Links random pairs of nodes that had no edge, each in both directions.

    A new edge weighs the mean of ``edge_weight``, and its other attributes are zeros.

    Args:
        p: The new columns of ``edge_index``, as a share of those that it has. It may exceed 1.
        edge_attrs: The attributes that get a row for each new edge, where the graph has them.
    """

    def __init__(self, p: float = 0.5, edge_attrs: Sequence[str] | None = ("edge_attr",)) -> None:
        check_not_negative(p=p)
        self.p = p
        self.edge_attrs = names(edge_attrs)

    def forward(self, data: Data) -> Data:
        """A copy of the graph, with the new edges after the old."""
        check_one_kind(data, self)
        data = copy.copy(data)
        pairs = new_pairs(data.edge_index, data.num_nodes, round(self.p * data.num_edges / 2))
        data.edge_index = torch.cat([data.edge_index, pairs, pairs.flip(0)], dim=1)
        for key in {*self.edge_attrs, "edge_weight"} & set(data.keys()):
            old = data[key]
            new = old.new_zeros(2 * pairs.size(1), *old.shape[1:])
            data[key] = torch.cat([old, new + old.float().mean() if key == "edge_weight" else new])
        return data

    def __repr__(self) -> str:
        return f"{type(self).__name__}(p={self.p})"
