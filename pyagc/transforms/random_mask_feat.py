"""Masking whole feature columns."""

import copy
from collections.abc import Sequence

from torch_geometric.data import Data, HeteroData
from torch_geometric.transforms import BaseTransform

from pyagc.ops.checks import check_share
from pyagc.transforms.functional import mask_columns, names


class RandomMaskFeat(BaseTransform):
    """Zeroes whole columns of the named attributes, each with probability `p`.

    Args:
        p: The chance that a column is zeroed. The others are not rescaled.
        node_attrs: The node attributes to mask, where the graph has them.
        edge_attrs: The edge attributes to mask.
        inplace: Whether the graph itself gets the masked attributes, rather than a copy.
    """

    def __init__(
        self,
        p: float = 0.5,
        node_attrs: Sequence[str] | None = ("x",),
        edge_attrs: Sequence[str] | None = (),
        inplace: bool = False,
    ) -> None:
        check_share(p=p)
        self.p = p
        self.node_attrs = names(node_attrs)
        self.edge_attrs = names(edge_attrs)
        self.inplace = inplace

    def __call__(self, data: Data | HeteroData) -> Data | HeteroData:
        return self.forward(data)  # The base class would copy, in place or not.

    def forward(self, data: Data | HeteroData) -> Data | HeteroData:
        """The graph with masked features."""
        data = data if self.inplace else copy.copy(data)
        groups = (data.node_stores, self.node_attrs), (data.edge_stores, self.edge_attrs)
        for stores, attrs in groups:
            for store in stores:
                for key in attrs:
                    if key in store:
                        store[key] = mask_columns(store[key], self.p)
        return data

    def __repr__(self) -> str:
        return f"{type(self).__name__}(p={self.p})"
