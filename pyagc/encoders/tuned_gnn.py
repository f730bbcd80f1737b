"""The classic GNNs, with the options that make them strong baselines."""

import inspect
from collections.abc import Callable
from typing import Any

import torch_geometric.nn as pyg
from torch import Tensor

from pyagc.encoders.convs import GINConv, SAGEConv
from pyagc.encoders.tuned_base import TunedGNN
from pyagc.nn import GATConv, GCNConv
from pyagc.nn.edge_convs import EdgeConv, GATv2Conv, PNAConv
from pyagc.utils.errors import InputError, unknown_name, warn


def _mlp(gnn: TunedGNN, in_channels: int, out_channels: int) -> pyg.MLP:
    # Inside a convolution, a norm that works by graph could not tell the graphs apart.
    return pyg.MLP(
        [in_channels, out_channels, out_channels],
        act=gnn.act,
        act_first=gnn.act_first,
        norm=None if gnn.supports_norm_batch else gnn.norm,
        norm_kwargs=gnn.norm_kwargs,
    )


class TunedGCN(TunedGNN):
    """A :class:`TunedGNN` of GCN layers, which use edge weights."""

    supports_edge_weight = True
    supports_sparse_features = True

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: Any) -> pyg.MessagePassing:
        """Make a ``GCNConv``."""
        return GCNConv(in_channels, out_channels, **kwargs)


class TunedGraphSAGE(TunedGNN):
    """A :class:`TunedGNN` of GraphSAGE layers."""

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: Any) -> pyg.MessagePassing:
        """Make a ``SAGEConv``."""
        return SAGEConv(in_channels, out_channels, **kwargs)


class TunedGIN(TunedGNN):
    """A :class:`TunedGNN` of GIN layers."""

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: Any) -> pyg.MessagePassing:
        """Make a ``GINConv`` around a two-layer MLP."""
        return GINConv(_mlp(self, in_channels, out_channels), **kwargs)


class TunedGAT(TunedGNN):
    """A :class:`TunedGNN` of GAT layers, or with ``v2=True`` of GATv2 layers.

    The ``heads`` split a layer's width and are joined, but are averaged in a last layer that maps
    to an explicit `out_channels`. Attention is dropped at the rate `dropout`.
    """

    supports_edge_attr = True

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: Any) -> pyg.MessagePassing:
        """Make a ``GATConv`` or a ``GATv2Conv``."""
        v2, heads = kwargs.pop("v2", False), kwargs.pop("heads", 1)
        concat = kwargs.pop("concat", True) and not self._is_conv_to_out
        if heads < 1 or (concat and out_channels % heads):
            raise InputError(
                f"The width ({out_channels}) must be divisible by the number of heads ({heads}).",
                option="heads",
            )
        self.supports_sparse_features = not v2
        width = out_channels // heads if concat else out_channels
        conv = GATv2Conv if v2 else GATConv
        return conv(
            in_channels, width, heads=heads, concat=concat, dropout=self.dropout.p, **kwargs
        )


class TunedPNA(TunedGNN):
    """A :class:`TunedGNN` of PNA layers, which need ``aggregators``, ``scalers`` and ``deg``."""

    supports_edge_attr = True

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: Any) -> pyg.MessagePassing:
        """Make a ``PNAConv``."""
        return PNAConv(in_channels, out_channels, **kwargs)


class TunedEdgeCNN(TunedGNN):
    """A :class:`TunedGNN` of EdgeConv layers."""

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: Any) -> pyg.MessagePassing:
        """Make an ``EdgeConv`` around a two-layer MLP."""
        return EdgeConv(_mlp(self, max(2 * in_channels, -1), out_channels), **kwargs)


def _options(conv: type, *more: str) -> frozenset[str]:
    named = {*inspect.signature(conv).parameters, *more}
    return frozenset(named - {"in_channels", "out_channels", "nn", "kwargs"})


_TYPES: dict[str, tuple[type[TunedGNN], frozenset[str]]] = {
    "gcn": (TunedGCN, _options(pyg.GCNConv)),
    "sage": (TunedGraphSAGE, _options(pyg.SAGEConv)),
    "graphsage": (TunedGraphSAGE, _options(pyg.SAGEConv)),
    "gat": (TunedGAT, _options(pyg.GATConv, "v2")),
    "gatv2": (TunedGAT, _options(pyg.GATv2Conv, "v2")),
    "gin": (TunedGIN, _options(pyg.GINConv)),
    "pna": (TunedPNA, _options(pyg.PNAConv)),
    "edgecnn": (TunedEdgeCNN, _options(pyg.EdgeConv)),
}


def _conv_options(kind: str, given: dict[str, Any]) -> dict[str, Any]:
    """Those of the options `given` that the convolution `kind` takes."""
    known = _options(TunedGNN).union(*(options for _, options in _TYPES.values()))
    for name in given:
        if name not in known:
            raise unknown_name("encoder option", name, known, option=name)
    given = {name: value for name, value in given.items() if value is not None}
    if foreign := sorted(set(given) - _TYPES[kind][1]):
        warn(f"Ignoring options that a {kind} layer does not have: {', '.join(foreign)}.")
    own = {name: value for name, value in given.items() if name not in foreign}
    return own | {"v2": True} if kind == "gatv2" else own


def create_tuned_gnn(
    gnn_type: str,
    in_channels: int,
    hidden_channels: int,
    num_layers: int,
    out_channels: int | None = None,
    dropout: float = 0.0,
    act: str | Callable[..., Tensor] | None = "relu",
    act_first: bool = False,
    act_last: bool = False,
    act_kwargs: dict[str, Any] | None = None,
    norm: str | Callable[..., Tensor] | None = None,
    norm_kwargs: dict[str, Any] | None = None,
    residual: bool = False,
    pre_linear: bool = False,
    jk: str | None = None,
    **kwargs: Any,
) -> TunedGNN:
    """Make a tuned GNN by name. The arguments not listed here are those of :class:`TunedGNN`.

    Args:
        gnn_type: ``gcn``, ``sage``, ``graphsage``, ``gat``, ``gatv2``, ``gin``, ``pna`` or
            ``edgecnn``, in any case.
        **kwargs: Options of the convolution, where None means the default. One that only another
            convolution has is ignored with a warning, and one that none has is an error.

    Example:
        >>> create_tuned_gnn("gat", 8, 16, num_layers=2, heads=4, residual=True)
        TunedGAT(8, 16, num_layers=2)
    """
    kind = str(gnn_type).lower()
    if kind not in _TYPES:
        raise unknown_name("GNN type", gnn_type, _TYPES, option="gnn_type")
    if kind == "gat" and kwargs.get("v2"):
        kind = "gatv2"
    return _TYPES[kind][0](
        in_channels,
        hidden_channels,
        num_layers,
        out_channels,
        dropout=dropout,
        act=act,
        act_first=act_first,
        act_last=act_last,
        act_kwargs=act_kwargs,
        norm=norm,
        norm_kwargs=norm_kwargs,
        residual=residual,
        pre_linear=pre_linear,
        jk=jk,
        **_conv_options(kind, kwargs),
    )
