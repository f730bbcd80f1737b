"""PyG's GraphSAGE and GIN layers as sparse products, with no message for each edge."""

from typing import Any, ClassVar

import torch_geometric.nn as pyg
from torch import Tensor
from torch.nn.functional import linear, normalize
from torch_geometric.typing import OptPairTensor

from pyagc.nn.conv import PROPAGATE, is_plain
from pyagc.ops import SparseMatrix, normalized_adjacency

# PyG reads this from the source of a class, but not through a subclass of the same name.
_PROPAGATED = {"x": OptPairTensor}


def _neighbours(conv: pyg.MessagePassing, x: Any, edge_index: Any) -> SparseMatrix | None:
    """The matrix that aggregates as `conv` does, or None if only PyG's own code can."""
    listed = isinstance(edge_index, Tensor) and not edge_index.is_floating_point()
    if not (listed and is_plain(conv, x, edge_index, aggrs=("add", "sum", "mean"))):
        return None
    norm: Any = "rw" if conv.aggr == "mean" else None
    return normalized_adjacency(
        edge_index, None, len(x), norm=norm, self_loops=False, dtype=x.dtype
    )


class SAGEConv(pyg.SAGEConv):
    """PyG's ``SAGEConv``, with the same arguments, parameters and results."""

    propagate_type: ClassVar = _PROPAGATED
    propagate = PROPAGATE

    def forward(self, x: Any, edge_index: Any, size: tuple[int, int] | None = None) -> Tensor:
        """Map ``[n, in_channels]`` to ``[n, out_channels]``."""
        neighbours = None if size else _neighbours(self, x, edge_index)
        if neighbours is None:
            return super().forward(x, edge_index, size)
        sent = self.lin(x).relu() if self.project else x
        if self.lin_l.in_channels > self.out_channels:  # Aggregate at the narrower width.
            out = neighbours @ linear(sent, self.lin_l.weight)
            out = out if self.lin_l.bias is None else out + self.lin_l.bias
        else:
            out = self.lin_l(neighbours @ sent)
        if self.root_weight:
            out = out + self.lin_r(x)
        return normalize(out, dim=-1) if self.normalize else out


class GINConv(pyg.GINConv):
    """PyG's ``GINConv``, with the same arguments, parameters and results."""

    propagate_type: ClassVar = _PROPAGATED
    propagate = PROPAGATE

    def forward(self, x: Any, edge_index: Any, size: tuple[int, int] | None = None) -> Tensor:
        """Apply the network to each node's sum with its neighbours."""
        neighbours = None if size else _neighbours(self, x, edge_index)
        if neighbours is None:
            return super().forward(x, edge_index, size)
        return self.nn((neighbours @ x).addcmul(1 + self.eps, x))
