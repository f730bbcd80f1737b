"""H2GCN, for graphs whose edges join unlike nodes."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.nn.resolver import activation_resolver
from torch_geometric.typing import OptTensor
from torch_geometric.utils import spmm

from pyagc import ops
from pyagc.encoders.layers import make_linear, reset_all
from pyagc.nn.conv import is_plain
from pyagc.ops.checks import check_at_least
from pyagc.utils.errors import InputError


class H2GCNConv(MessagePassing):
    """Maps ``[n, d]`` to ``[N X, N² X]``, where N is the normalised adjacency. It has no weights.

    Args:
        cached: Has no effect: N is always kept, and follows changes to the graph.
        add_self_loops: Whether self loops are added before normalising.
        normalize: Whether N is ``D^-½ A D^-½``, or else A.
        **kwargs: Passed to ``MessagePassing``.
    """

    def __init__(
        self,
        cached: bool = False,
        add_self_loops: bool = False,
        normalize: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"aggr": "add", **kwargs})
        self.cached = cached
        self.add_self_loops = add_self_loops
        self.normalize = normalize

    def forward(self, x: Tensor, edge_index: Any, edge_weight: Tensor | None = None) -> Tensor:
        """Propagate over `edge_index`, or over a transposed sparse adjacency matrix."""
        if isinstance(x, tuple | list):
            raise InputError(
                "H2GCNConv received a tuple of node features, but does not support bipartite "
                "message passing. Pass one tensor.",
                option="x",
            )
        n, loops = x.shape[self.node_dim], self.normalize and self.add_self_loops
        if is_plain(self, x, edge_index):
            norm: Any = "sym" if self.normalize else None
            matrix = ops.normalized_adjacency(
                edge_index, edge_weight, n, norm=norm, self_loops=loops, dtype=x.dtype
            )
            near = matrix @ x
            return torch.cat([near, matrix @ near], dim=-1)
        if self.normalize:
            edge_index, edge_weight = gcn_norm(
                edge_index, edge_weight, n, False, loops, self.flow, x.dtype
            )
        # propagate_type: (x: Tensor, edge_weight: OptTensor)
        near = self.propagate(edge_index, x=x, edge_weight=edge_weight)
        far = self.propagate(edge_index, x=near, edge_weight=edge_weight)
        return torch.cat([near, far], dim=-1)

    def message(self, x_j: Tensor, edge_weight: OptTensor) -> Tensor:
        """The sender's features, weighted."""
        return x_j if edge_weight is None else edge_weight.view(-1, 1) * x_j

    def message_and_aggregate(self, adj_t: Tensor, x: Tensor) -> Tensor:
        """One hop over a sparse adjacency matrix."""
        return spmm(adj_t, x, reduce=self.aggr)


class H2GCN(nn.Module):
    """Keeps a node apart from its hops (`Zhu et al., 2020 <https://arxiv.org/abs/2006.11468>`_).

    Each layer doubles the width, and the last linear layer reads the outputs of them all.

    Args:
        in_channels: The width of the features.
        hidden_channels: The width of their first embedding.
        out_channels: The width of the result.
        num_layers: The number of :class:`H2GCNConv` layers.
        dropout: The dropout rate.
        act: The first embedding's activation, or its name in PyG.
        act_kwargs: Arguments of the named activation.
        cached: Has no effect.
        add_self_loops: As in :class:`H2GCNConv`.
        normalize: As in :class:`H2GCNConv`.
        bias: Whether the linear layers have biases.
    """

    supports_edge_weight = True
    supports_sparse_features = True

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int,
        out_channels: int,
        num_layers: int,
        dropout: float = 0.5,
        act: str | Callable[..., Tensor] | None = "relu",
        act_kwargs: dict[str, Any] | None = None,
        cached: bool = False,
        add_self_loops: bool = False,
        normalize: bool = True,
        bias: bool = True,
    ) -> None:
        super().__init__()
        check_at_least(1, num_layers=num_layers)
        self.in_channels = in_channels
        self.hidden_channels = hidden_channels
        self.out_channels = out_channels
        self.num_layers = num_layers
        self.dropout = dropout
        self.act = activation_resolver(act, **(act_kwargs or {}))
        self.act_kwargs = act_kwargs
        self.cached = cached
        self.add_self_loops = add_self_loops
        self.normalize = normalize
        self.bias = bias
        self.embed = make_linear(in_channels, hidden_channels, bias)
        self.convs = nn.ModuleList(
            H2GCNConv(cached, add_self_loops, normalize) for _ in range(num_layers)
        )
        width = hidden_channels * (2 ** (num_layers + 1) - 1)
        self.transform = make_linear(width, out_channels, bias)

    @property
    def classifier(self) -> nn.Module:
        """Another name for `transform`, the last linear layer."""
        return self.transform

    def reset_parameters(self) -> None:
        """Draw all weights again."""
        reset_all(self)

    def forward(self, x: Tensor, edge_index: Any, edge_weight: Tensor | None = None) -> Tensor:
        """Embed the nodes, as ``[n, out_channels]``."""
        x = self.embed(ops.compact_features(x) if self.in_channels > 0 else x)
        hops = [ops.dropout(x if self.act is None else self.act(x), self.dropout, self.training)]
        for conv in self.convs:
            x = conv(hops[-1], edge_index, edge_weight)
            hops.append(ops.dropout(x, self.dropout, self.training))
        return self.transform(torch.cat(hops, dim=-1))

    def __repr__(self) -> str:
        widths = f"{self.in_channels}, {self.out_channels}"
        return f"{type(self).__name__}({widths}, num_layers={self.num_layers})"
