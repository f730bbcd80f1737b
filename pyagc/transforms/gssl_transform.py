"""The augmentation of graph self-supervised learning."""

from collections.abc import Sequence
from typing import Any

from torch_geometric.data import Data, HeteroData
from torch_geometric.transforms import BaseTransform

from pyagc.ops.checks import check_share
from pyagc.transforms.functional import drop_edges, mask_entries, names
from pyagc.utils.errors import InputError


class GSSLTransform(BaseTransform):
    """Zeroes single feature entries and drops edges. Nothing is rescaled.

    ``transform(data)`` returns a new graph with only ``edge_index``, ``edge_weight`` and the named
    attributes. ``transform(x, edge_index, **fields)`` returns an encoder's keywords: ``x``,
    ``edge_index``, the rows left of the edge attributes, and the other fields as they came.

    Args:
        p_feat_mask: The chance that an entry of the features, dense or sparse, is zeroed.
        p_edge_drop: The chance that a column of ``edge_index`` is dropped.
        node_attrs: The node attributes of a graph to mask and keep.
        edge_attrs: The attributes whose rows go with their edges, as ``edge_weight`` always does.
    """

    def __init__(
        self,
        p_feat_mask: float = 0.5,
        p_edge_drop: float = 0.5,
        node_attrs: Sequence[str] | None = ("x",),
        edge_attrs: Sequence[str] | None = ("edge_attr",),
    ) -> None:
        check_share(p_feat_mask=p_feat_mask, p_edge_drop=p_edge_drop)
        self.p_feat_mask, self.p_edge_drop = p_feat_mask, p_edge_drop
        self.node_attrs = names(node_attrs)
        self.edge_attrs = names(edge_attrs)

    def __call__(self, x: Any = None, edge_index: Any = None, **fields: Any) -> Any:
        graph = fields.get("data") if x is None else x
        if isinstance(graph, Data | HeteroData):
            return self.forward(graph)
        if edge_index is None:
            raise InputError("GSSLTransform takes a graph, or both x and edge_index.")
        x = mask_entries(x, self.p_feat_mask) if self.node_attrs else x
        fields = {"x": x, "edge_index": edge_index, **fields}
        return fields | drop_edges(fields, self.p_edge_drop, self.edge_attrs)

    def forward(self, data: Data | HeteroData) -> Data | HeteroData:
        """An augmented view of the graph."""
        mixed = isinstance(data, HeteroData)
        view = HeteroData() if mixed else Data()
        for store in data.node_stores:
            nodes = view[store._key] if mixed else view
            for key in self.node_attrs:
                if key in store:
                    nodes[key] = mask_entries(store[key], self.p_feat_mask)
            if "x" not in nodes:  # Otherwise the count would be guessed from the edges left.
                nodes.num_nodes = store.num_nodes
        for store in data.edge_stores:
            edges = view[store._key] if mixed else view
            edges.update(drop_edges(store, self.p_edge_drop, self.edge_attrs))
        return view

    def __repr__(self) -> str:
        rates = f"p_feat_mask={self.p_feat_mask}, p_edge_drop={self.p_edge_drop}"
        return f"{type(self).__name__}({rates})"
