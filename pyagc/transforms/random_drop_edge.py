"""Dropping edges."""

import copy
from collections.abc import Sequence

from torch_geometric.data import Data, HeteroData
from torch_geometric.transforms import BaseTransform

from pyagc.ops.checks import check_share
from pyagc.transforms.functional import drop_edges, names


class RandomDropEdge(BaseTransform):
    """Drops each column of ``edge_index`` with probability `p`, so one direction may survive.

    Args:
        p: The chance that an edge is dropped.
        edge_attrs: The attributes whose rows go with their edges, as ``edge_weight`` always does.
        inplace: Whether the graph itself loses the edges, rather than a copy.
    """

    def __init__(
        self,
        p: float = 0.5,
        edge_attrs: Sequence[str] | None = ("edge_attr",),
        inplace: bool = False,
    ) -> None:
        check_share(p=p)
        self.p = p
        self.edge_attrs = names(edge_attrs)
        self.inplace = inplace

    def __call__(self, data: Data | HeteroData) -> Data | HeteroData:
        return self.forward(data)  # The base class would copy, in place or not.

    def forward(self, data: Data | HeteroData) -> Data | HeteroData:
        """The graph with fewer edges."""
        data = data if self.inplace else copy.copy(data)
        for store in data.edge_stores:
            store.update(drop_edges(store, self.p, self.edge_attrs))
        return data

    def __repr__(self) -> str:
        return f"{type(self).__name__}(p={self.p})"
