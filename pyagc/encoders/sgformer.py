"""SGFormer: simple global attention beside a GCN."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from pyagc.encoders.layers import Dropout, make_linear, reset_all
from pyagc.nn import GCNConv, LinearLayer
from pyagc.nn.norm import BatchNorm
from pyagc.ops import compact_features
from pyagc.ops.checks import check_batch, check_share
from pyagc.utils.errors import InputError


def _attend(q: Tensor, k: Tensor, u: Tensor) -> Tensor:
    """Attention among the nodes of one graph, on ``[n, heads, d]``, averaged over the heads."""
    k = k / len(k)  # Means instead of sums, which half precision could not hold.
    mixed = torch.einsum("nhd,hde->nhe", q, torch.einsum("nhd,nhe->hde", k, u)) + u
    return (mixed / ((q * k.sum(0)).sum(2, keepdim=True) + 1).clamp(min=1e-6)).mean(1)


class _Attention(nn.Module):
    def __init__(self, channels: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.q, self.k, self.v = (LinearLayer(channels, heads * channels, False) for _ in range(3))

    def forward(self, x: Tensor, batch: Tensor | None) -> Tensor:
        q, k, u = (lin(x).unflatten(1, (self.heads, -1)) for lin in (self.q, self.k, self.v))
        parts = normalize(q, dim=2), normalize(k, dim=2), u
        if batch is None:
            return _attend(*parts)
        order, sizes = batch.argsort(stable=True), batch.unique(return_counts=True)[1].tolist()
        graphs = zip(*(part[order].split(sizes) for part in parts), strict=True)
        return torch.cat([_attend(*graph) for graph in graphs])[order.argsort()]


class _Branch(nn.Module):
    """An input projection and `layers`, each to be followed by :meth:`post`."""

    def __init__(
        self,
        in_channels: int,
        channels: int,
        layers: list[nn.Module],
        norm: type[nn.Module],
        dropout: float,
    ) -> None:
        super().__init__()
        self.lin = make_linear(in_channels, channels)
        self.layers = nn.ModuleList(layers)
        self.norms = nn.ModuleList(norm(channels) for _ in range(len(layers) + 1))
        self.dropout = Dropout(dropout)

    def post(self, index: int, x: Tensor) -> Tensor:
        return self.dropout(self.norms[index](x).relu())


class _AttentionBranch(_Branch):
    def forward(self, x: Tensor, batch: Tensor | None) -> Tensor:
        x = self.post(0, self.lin(x))
        for i, attention in enumerate(self.layers, 1):
            x = self.post(i, (attention(x, batch) + x) / 2)
        return x


class _GraphBranch(_Branch):
    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None) -> Tensor:
        x = first = self.post(0, self.lin(x))
        for i, conv in enumerate(self.layers, 1):
            x = self.post(i, conv(x, edge_index, edge_weight)) + first
        return x


class SGFormer(nn.Module):
    """Linear global attention beside a GCN (`Wu et al., 2023 <https://arxiv.org/abs/2306.10759>`_).

    Args:
        in_channels: The width of the features.
        hidden_channels: The width of both branches, and of each attention head.
        out_channels: The width of the embeddings.
        trans_num_layers: The number of attention layers.
        trans_num_heads: The number of their heads.
        trans_dropout: Their dropout rate.
        gnn_num_layers: The number of GCN layers.
        gnn_dropout: Their dropout rate.
        graph_weight: The share of the GCN branch, if the branches are added.
        aggregate: ``add`` or ``cat``.
    """

    supports_edge_weight = True
    supports_sparse_features = True

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int,
        out_channels: int,
        trans_num_layers: int = 2,
        trans_num_heads: int = 1,
        trans_dropout: float = 0.5,
        gnn_num_layers: int = 3,
        gnn_dropout: float = 0.5,
        graph_weight: float = 0.5,
        aggregate: str = "add",
    ) -> None:
        super().__init__()
        if aggregate not in ("add", "cat"):
            raise InputError(
                f"Invalid aggregate type {aggregate!r}. Choose 'add' or 'cat'.", option="aggregate"
            )
        self.in_channels = in_channels
        self.hidden_channels = width = hidden_channels
        self.out_channels = out_channels
        self.trans_num_layers = trans_num_layers
        self.trans_num_heads = trans_num_heads
        self.trans_dropout = trans_dropout
        self.gnn_num_layers = gnn_num_layers
        self.gnn_dropout = gnn_dropout
        check_share(graph_weight=graph_weight)
        self.graph_weight = graph_weight
        self.aggregate = aggregate
        layers: list[nn.Module] = [
            _Attention(width, trans_num_heads) for _ in range(trans_num_layers)
        ]
        self.trans_conv = _AttentionBranch(in_channels, width, layers, nn.LayerNorm, trans_dropout)
        layers = [GCNConv(width, width) for _ in range(gnn_num_layers)]
        self.graph_conv = _GraphBranch(in_channels, width, layers, BatchNorm, gnn_dropout)
        self.fc = LinearLayer(2 * width if aggregate == "cat" else width, out_channels)

    @property
    def params1(self) -> list[nn.Parameter]:
        """The parameters of the attention branch, which may get their own weight decay."""
        return list(self.trans_conv.parameters())

    @property
    def params2(self) -> list[nn.Parameter]:
        """All other parameters."""
        return [*self.graph_conv.parameters(), *self.fc.parameters()]

    def reset_parameters(self) -> None:
        """Draw all weights again."""
        reset_all(self)

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        batch: Tensor | None = None,
        edge_weight: Tensor | None = None,
    ) -> Tensor:
        """Embed the nodes, as ``[n, out_channels]``. Attention stays in each graph of `batch`."""
        check_batch(batch, x.shape[0], edge_index)
        features = compact_features(x) if self.in_channels > 0 else x
        attention = self.trans_conv(features, batch)
        graph = self.graph_conv(features, edge_index, edge_weight)
        if self.aggregate == "cat":
            return self.fc(torch.cat([attention, graph], dim=1))
        return self.fc(self.graph_weight * graph + (1 - self.graph_weight) * attention)
