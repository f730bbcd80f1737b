"""PyG's GCN and GAT layers on the tuned kernels."""

from typing import Any, ClassVar, get_args

import torch
import torch_geometric.nn as pyg
from torch import Tensor
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.typing import OptPairTensor, OptTensor
from torch_geometric.utils import (
    add_remaining_self_loops,
    add_self_loops,
    remove_self_loops,
    to_edge_index,
)

from pyagc.nn.lazy import LazyLinearLayer
from pyagc.nn.linear import LinearLayer
from pyagc.ops import SparseMatrix, compact_features, dropout, gat_attention, normalized_adjacency
from pyagc.ops.adjacency import Edges, entry_features, is_edge_list
from pyagc.ops.attention import edge_attention
from pyagc.ops.torch_internals import transforming
from pyagc.utils.errors import InputError

# Registering one of these means that someone wants to see or change the message of each edge.
_HOOKS = [
    f"_{step}_forward_{kind}"
    for step in ("propagate", "message", "aggregate", "message_and_aggregate", "edge_update")
    for kind in ("pre_hooks", "hooks")
]
_STEPS = ("message", "aggregate", "message_and_aggregate", "edge_update", "update")
_KNOWN = ("torch_geometric.", "pyagc.")
_EDGE_TYPES = get_args(Edges)  # In torch 2.6, `compile` fails on a union in `isinstance`.
#: PyG gives a class a generated ``propagate`` that ignores explainers' masks, and keeps the one it
#: found for explaining. A subclass must therefore name this one, or it finds its parent's.
PROPAGATE = pyg.MessagePassing.propagate


def is_plain(
    conv: pyg.MessagePassing, x: Any, edge_index: Any, aggrs: tuple[str, ...] = ("add", "sum")
) -> bool:
    """Whether `conv` is one of `aggrs` over one graph's edges, which nobody watches or alters."""
    if transforming():
        return False
    hooked = any(getattr(conv, hooks) for hooks in _HOOKS)
    altered = any(not getattr(type(conv), step).__module__.startswith(_KNOWN) for step in _STEPS)
    return (
        (isinstance(x, SparseMatrix) or (isinstance(x, Tensor) and x.dim() == 2))
        and isinstance(edge_index, _EDGE_TYPES)
        and conv.aggr in aggrs
        and conv.flow == "source_to_target"
        and not (conv.explain or hooked or altered)
    )


def densify(x: Any) -> Any:
    """Sparse features made dense, for PyG's own code."""
    sparse = isinstance(x, SparseMatrix) or (isinstance(x, Tensor) and x.layout != torch.strided)
    return x.to_dense() if sparse else x


def edge_features(edge_index: Any, edge_attr: Tensor, edge_dim: int, dtype: torch.dtype) -> Tensor:
    """`edge_attr` as ``[edges, edge_dim]`` of `dtype`. A vector counts as one column."""
    if not is_edge_list(edge_index):
        raise InputError(
            "edge_attr needs edge_index as [2, edges], not a sparse matrix.", option="edge_attr"
        )
    features = edge_attr.unsqueeze(1) if edge_attr.dim() == 1 else edge_attr
    if features.shape != (edge_index.size(1), edge_dim):
        raise InputError(
            f"edge_attr must have the shape [{edge_index.size(1)}, {edge_dim}], a row for each "
            f"edge, not {list(edge_attr.shape)}.",
            option="edge_attr",
        )
    return features.to(dtype)


def _with_loops(edge_index: Tensor, edge_attr: Tensor, size: int, fill: Any = "mean") -> Tensor:
    """`edge_attr` in the order of PyG's ``add_remaining_self_loops``, with the loops' filled in."""
    edge_index, edge_attr = remove_self_loops(edge_index, edge_attr)
    return add_self_loops(edge_index, edge_attr, fill, size)[1]


class _Projection(LinearLayer):
    """A :class:`LinearLayer` that is drawn as PyG draws a convolution's weights."""

    def reset_parameters(self) -> None:
        torch.nn.init.xavier_uniform_(self.weight)


class _LazyProjection(LazyLinearLayer, _Projection):  # type: ignore[misc]
    cls_to_become = _Projection


def adopt(linear: Any) -> LinearLayer | None:
    """A :class:`LinearLayer` in place of PyG's `linear`, with the same weight."""
    if linear is None:
        return None
    if linear.in_channels <= 0:
        return _LazyProjection(linear.out_channels, bias=False)
    layer = _Projection(linear.in_channels, linear.out_channels, bias=False, device="meta")
    layer.weight = linear.weight
    return layer


def project(linear: torch.nn.Module, x: Tensor | SparseMatrix) -> Tensor:
    """`linear` of `x`, which stays sparse where the layer allows it."""
    return linear(compact_features(x) if isinstance(linear, LinearLayer) else densify(x))


class GCNConv(pyg.GCNConv):
    """PyG's ``GCNConv``, with the same arguments, parameters and results, as one sparse product.

    The normalised adjacency is kept between calls and follows changes to the graph, so `cached`
    is not needed and has no effect. Features may be sparse. PyG's own code serves `improved`,
    other aggregations and flows, hooks, explainers and subclasses with their own messages.
    """

    # PyG looks for these in the source of a class, and takes ours for its own of the same name.
    propagate_type: ClassVar = {"x": Tensor, "edge_weight": OptTensor}
    propagate = PROPAGATE

    def __init__(self, in_channels: int, out_channels: int, *args: Any, **kwargs: Any) -> None:
        super().__init__(in_channels, out_channels, *args, **kwargs)
        self.lin: Any = adopt(self.lin)

    def forward(self, x: Any, edge_index: Any, edge_weight: Tensor | None = None) -> Tensor:
        """Map ``[n, in_channels]`` to ``[n, out_channels]``."""
        if self.improved or not is_plain(self, x, edge_index):
            try:
                return super().forward(densify(x), edge_index, edge_weight)
            finally:
                self._cached_edge_index = self._cached_adj_t = None
        x = project(self.lin, x)
        adjacency = normalized_adjacency(
            edge_index,
            edge_weight,
            len(x),
            norm="sym" if self.normalize else None,
            self_loops=self.add_self_loops,
            dtype=x.dtype,
        )
        out = adjacency @ x
        return out if self.bias is None else out + self.bias


class EdgeGCNConv(GCNConv):
    """A GCN whose edges carry features e: a message is ``2σ(e·w) · x W + e W_e``, normalised.

    The edge's features thus both scale what the neighbour says, and speak for themselves.
    """

    propagate_type: ClassVar = {"x": Tensor, "edge_weight": OptTensor, "edge_attr": OptTensor}
    propagate = PROPAGATE

    def __init__(
        self, in_channels: int, out_channels: int, edge_dim: int, add_self_loops: bool, bias: bool
    ) -> None:
        super().__init__(in_channels, out_channels, add_self_loops=add_self_loops, bias=bias)
        self.edge_dim = edge_dim
        self.edge_gate = LinearLayer(edge_dim, 1, bias=False)
        self.lin_edge = LinearLayer(edge_dim, out_channels, bias=False)

    def reset_parameters(self) -> None:
        """Draw all weights afresh."""
        super().reset_parameters()
        if hasattr(self, "lin_edge"):  # PyG's constructor comes here first.
            self.edge_gate.reset_parameters()
            self.lin_edge.reset_parameters()

    def forward(
        self,
        x: Any,
        edge_index: Any,
        edge_weight: Tensor | None = None,
        edge_attr: Tensor | None = None,
    ) -> Tensor:
        """Map ``[n, in_channels]`` to ``[n, out_channels]``; as a plain GCN without `edge_attr`."""
        plain, loops = is_plain(self, x, edge_index), self.add_self_loops
        if plain and edge_attr is None:
            return super().forward(x, edge_index, edge_weight)
        x = project(self.lin, x)
        size = x.size(0)
        if edge_attr is not None:
            edge_attr = edge_features(edge_index, edge_attr, self.edge_dim, x.dtype)
        if plain and edge_attr is not None:
            adjacency = normalized_adjacency(
                edge_index, edge_weight, size, self_loops=loops, dtype=x.dtype
            )
            features = entry_features(edge_index, edge_attr, size, loops)
            adjacency, added = self.edge_terms(adjacency, features)
            out = adjacency @ x + added
        else:
            if loops and edge_attr is not None:
                edge_attr = _with_loops(edge_index, edge_attr, size)
            edge_index, edge_weight = gcn_norm(
                edge_index, edge_weight, size, add_self_loops=loops, dtype=x.dtype
            )
            out = self.propagate(edge_index, x=x, edge_weight=edge_weight, edge_attr=edge_attr)
        return out if self.bias is None else out + self.bias

    def edge_terms(self, adjacency: SparseMatrix, features: Tensor) -> tuple[SparseMatrix, Tensor]:
        """`adjacency` scaled by its entries' `features`, and what those add to each row."""
        weights = adjacency.values.unsqueeze(1)
        sums = adjacency.with_values(weights * features).row_sums()
        scaled = (weights * self._gate(features)).squeeze(1)
        return adjacency.with_values(scaled), self.lin_edge(sums.to(features.dtype))

    def message(  # type: ignore[override]
        self, x_j: Tensor, edge_weight: OptTensor, edge_attr: OptTensor
    ) -> Tensor:
        """What each edge carries."""
        if edge_attr is not None:
            x_j = self._gate(edge_attr) * x_j + self.lin_edge(edge_attr)
        return super().message(x_j, edge_weight)

    def _gate(self, features: Tensor) -> Tensor:
        return 2 * self.edge_gate(features).sigmoid()


class GATConv(pyg.GATConv):
    """PyG's ``GATConv``, with the same arguments and parameters, without a message for each edge.

    Features may be sparse. Edge weights w, which PyG's layer lacks, add log w to the logits. They
    come from `edge_weight` or from a sparse adjacency's values. Bipartite graphs, returned
    attention weights, hooks and explainers take PyG's way, with its messages.
    """

    propagate_type: ClassVar = {"x": OptPairTensor, "alpha": Tensor}
    edge_updater_type: ClassVar = {"alpha": OptPairTensor, "edge_attr": OptTensor}
    propagate = PROPAGATE

    def __init__(self, in_channels: Any, out_channels: int, *args: Any, **kwargs: Any) -> None:
        super().__init__(in_channels, out_channels, *args, **kwargs)
        self.lin: Any = adopt(self.lin)
        self.res: Any = adopt(self.res)

    def forward(
        self,
        x: Any,
        edge_index: Any,
        edge_attr: Tensor | None = None,
        size: tuple[int, int] | None = None,
        return_attention_weights: bool | None = None,
        edge_weight: Tensor | None = None,
    ) -> Any:
        """Map ``[n, in_channels]`` to ``[n, heads × out_channels]``, or the mean of the heads."""
        edge_attr = None if self.lin_edge is None else edge_attr
        one_graph = self.lin is not None and not size and isinstance(x, (Tensor, SparseMatrix))
        plain = one_graph and return_attention_weights is None and is_plain(self, x, edge_index)
        if plain and (self.lin_edge is None or self._scores_edges(edge_index)):
            return self._finish(x, self._by_product(x, edge_index, edge_weight, edge_attr))
        if one_graph and self.lin_edge is None and not return_attention_weights:
            edge_index, edge_weight = _listed(edge_index, edge_weight)
        if edge_weight is None:
            return super().forward(
                densify(x), edge_index, edge_attr, size, return_attention_weights
            )
        own_logits = type(self).edge_update is not pyg.GATConv.edge_update
        if own_logits or not (one_graph and is_edge_list(edge_index)):
            raise InputError(
                "GATConv cannot use edge_weight with a bipartite graph, a sparse adjacency or a "
                "subclass's edge_update. Set edge_dim=1 and pass the weights as edge_attr.",
                option="edge_weight",
            )
        out, attention = self._by_messages(x, edge_index, edge_weight, edge_attr)
        out = self._finish(x, out)
        return (out, attention) if return_attention_weights else out

    def scores(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """What projected nodes add to a logit as source and as target, each ``[n, heads]``."""
        # One thin product with a block-diagonal matrix reads `values` once.
        blocks = [torch.block_diag(*att[0]) for att in (self.att_src, self.att_dst)]
        source, target = (values @ torch.cat(blocks).t()).chunk(2, dim=1)
        return source, target

    def edge_scores(self, features: Tensor) -> Tensor:
        """What the `features` of edges add to their logits, ``[edges, heads]``."""
        # The projection is linear, so projecting the unit vectors spares projecting each edge.
        units = torch.eye(features.size(1), dtype=features.dtype, device=features.device)
        return features @ (self._split(self.lin_edge(units)) * self.att_edge).sum(2)

    def _scores_edges(self, edge_index: Any) -> bool:
        """Whether :func:`entry_features` lays out edge features as PyG would."""
        return is_edge_list(edge_index) and self.fill_value == "mean" and self.edge_dim > 0

    def _by_product(
        self, x: Any, edge_index: Any, edge_weight: Tensor | None, edge_attr: Tensor | None
    ) -> Tensor:
        values, loops, edge = project(self.lin, x), self.add_self_loops, None
        adjacency = normalized_adjacency(
            edge_index, edge_weight, len(values), norm=None, self_loops=loops, dtype=values.dtype
        )
        if edge_attr is not None:
            edge_attr = edge_features(edge_index, edge_attr, self.edge_dim, values.dtype)
            edge = self.edge_scores(entry_features(edge_index, edge_attr, len(values), loops))
        source, target = self.scores(values)
        p = self.dropout if self.training else 0.0
        attention = gat_attention(adjacency, source, target, self.negative_slope, p, edge=edge)
        return attention @ self._split(values)

    def _by_messages(
        self, x: Any, edge_index: Tensor, weights: Tensor, edge_attr: Tensor | None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """As :meth:`_by_product`, through PyG's ``propagate``; also the edges and their shares."""
        values = self._split(project(self.lin, x))
        size, weights = values.size(0), weights.flatten()
        if self.add_self_loops:
            if edge_attr is not None:
                edge_attr = _with_loops(edge_index, edge_attr, size, self.fill_value)
            edge_index, weights = add_remaining_self_loops(edge_index, weights, 1.0, size)
        edge = None
        if edge_attr is not None:
            edge = self.edge_scores(edge_attr.unsqueeze(1) if edge_attr.dim() == 1 else edge_attr)
        source, target = (values * self.att_src).sum(2), (values * self.att_dst).sum(2)
        forward = self.flow == "source_to_target"
        ends = (edge_index[0], edge_index[1]) if forward else (edge_index[1], edge_index[0])
        shares = edge_attention(ends, weights, source, target, edge, self.negative_slope)
        shares = dropout(shares, self.dropout, self.training).to(values.dtype)
        return self.propagate(edge_index, x=(values, values), alpha=shares), (edge_index, shares)

    def _finish(self, x: Any, by_head: Tensor) -> Tensor:
        out = by_head.flatten(1) if self.concat else by_head.mean(dim=1)
        if self.res is not None:
            out = out + project(self.res, x)
        return out if self.bias is None else out + self.bias

    def _split(self, x: Tensor) -> Tensor:
        return x.unflatten(1, (self.heads, -1))


def _listed(edge_index: Any, edge_weight: Tensor | None) -> tuple[Any, Tensor | None]:
    """A torch sparse adjacency as a list of edges with weights; anything else as it is."""
    if edge_weight is not None or not isinstance(edge_index, Tensor) or is_edge_list(edge_index):
        return edge_index, edge_weight
    entries, weights = to_edge_index(edge_index)
    return entries.flip(0), weights
