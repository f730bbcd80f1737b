"""PyG's GCN and GAT layers on the tuned kernels."""

from typing import Any, ClassVar, get_args

import torch
import torch_geometric.nn as pyg
from torch import Tensor
from torch_geometric.typing import OptPairTensor, OptTensor

from pyagc.nn.linear import LinearLayer
from pyagc.ops import SparseMatrix, compact_features, gat_attention, normalized_adjacency
from pyagc.ops.adjacency import Edges
from pyagc.ops.torch_internals import transforming
from pyagc.utils.errors import InputError

# Registering one of these means that someone wants to see or change the message of each edge.
_HOOKS = ("propagate", "message", "aggregate", "message_and_aggregate", "edge_update")
_STEPS = ("message", "aggregate", "message_and_aggregate", "edge_update", "update")
_KNOWN = ("torch_geometric.", "pyagc.")
_EDGE_TYPES = get_args(Edges)  # In torch 2.6, `compile` fails on a union in `isinstance`.


def is_plain(
    conv: pyg.MessagePassing, x: Any, edge_index: Any, aggrs: tuple[str, ...] = ("add", "sum")
) -> bool:
    """Whether `conv` is one of `aggrs` over one graph's edges, which nobody watches or alters."""
    hooked = any(
        getattr(conv, f"_{step}_forward_{kind}")
        for step in _HOOKS
        for kind in ("pre_hooks", "hooks")
    )
    altered = any(not getattr(type(conv), step).__module__.startswith(_KNOWN) for step in _STEPS)
    return (
        (isinstance(x, SparseMatrix) or (isinstance(x, Tensor) and x.dim() == 2))
        and isinstance(edge_index, _EDGE_TYPES)
        and conv.aggr in aggrs
        and conv.flow == "source_to_target"
        and not (conv.explain or hooked or altered or transforming())
    )


def densify(x: Any) -> Any:
    """Sparse features made dense, for PyG's own code."""
    return x.to_dense() if isinstance(x, SparseMatrix | Tensor) else x


class _Projection(LinearLayer):
    """A :class:`LinearLayer` that is drawn as PyG draws a convolution's weights."""

    def reset_parameters(self) -> None:
        torch.nn.init.xavier_uniform_(self.weight)


def adopt(linear: Any) -> Any:
    """A :class:`LinearLayer` with the weight of PyG's `linear`, unless that is lazy or absent."""
    if linear is None or linear.in_channels <= 0:
        return linear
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

    def __init__(self, in_channels: int, out_channels: int, *args: Any, **kwargs: Any) -> None:
        super().__init__(in_channels, out_channels, *args, **kwargs)
        self.lin: torch.nn.Module = adopt(self.lin)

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


class GATConv(pyg.GATConv):
    """PyG's ``GATConv``, with the same arguments and parameters, without a message for each edge.

    Features may be sparse. Edge weights w, which PyG's layer lacks, add log w to the logits. They
    come from `edge_weight` or from a sparse adjacency's values. PyG's own code serves edge
    features, bipartite graphs, returned attention weights, hooks and explainers.
    """

    propagate_type: ClassVar = {"x": OptPairTensor, "alpha": Tensor}
    edge_updater_type: ClassVar = {"alpha": OptPairTensor, "edge_attr": OptTensor}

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
        special = self.lin is None or self.edge_dim or size or return_attention_weights is not None
        if special or not is_plain(self, x, edge_index):
            if edge_weight is not None:
                raise InputError(
                    "GATConv cannot use edge_weight with edge features, bipartite graphs, "
                    "returned attention weights, hooks or explainers. Pass it as edge_attr.",
                    option="edge_weight",
                )
            return super().forward(
                densify(x), edge_index, edge_attr, size, return_attention_weights
            )
        values = project(self.lin, x)
        adjacency = normalized_adjacency(
            edge_index,
            edge_weight,
            len(values),
            norm=None,
            self_loops=self.add_self_loops,
            dtype=values.dtype,
        )
        source, target = self.scores(values)
        p = self.dropout if self.training else 0.0
        attention = gat_attention(adjacency, source, target, self.negative_slope, p)
        out = attention @ values.unflatten(1, (self.heads, -1))
        out = out.flatten(1) if self.concat else out.mean(dim=1)
        if self.res is not None:
            out = out + project(self.res, x)
        return out if self.bias is None else out + self.bias

    def scores(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """What projected nodes add to a logit as source and as target, each ``[n, heads]``."""
        # One thin product with a block-diagonal matrix reads `values` once.
        blocks = [torch.block_diag(*att[0]) for att in (self.att_src, self.att_dst)]
        source, target = (values @ torch.cat(blocks).t()).chunk(2, dim=1)
        return source, target
