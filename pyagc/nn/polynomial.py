"""The local and the global layer of Polynormer."""

from typing import Any

import torch
from torch import Tensor, nn

from pyagc.nn.attention import LinearAttention
from pyagc.nn.conv import GATConv, GCNConv, densify
from pyagc.nn.lazy import layer_norm, linear_layer
from pyagc.nn.linear import LinearLayer
from pyagc.nn.norm import BatchNorm, deferred, may_defer, normalized
from pyagc.ops import SparseMatrix
from pyagc.ops.adjacency import Edges
from pyagc.ops.gating import polynomial_gate
from pyagc.ops.sums import fan_out
from pyagc.ops.torch_internals import may_overwrite


def _plus(layer: LinearLayer, x: Tensor | SparseMatrix, term: Tensor) -> Tensor:
    """``layer(x) + term``, in place where nobody would notice."""
    out = layer(x)
    return out.add_(term) if may_overwrite(layer) else (out + term).to(out.dtype)


class Beta(nn.Module):
    """A layer's β for each channel: fixed, learned, or, if negative, learned through a sigmoid."""

    def __init__(self, channels: int, beta: float, learned: bool) -> None:
        super().__init__()
        self.channels, self.beta = channels, beta
        self.weight = nn.Parameter(torch.empty(channels)) if learned or beta < 0 else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Return to the setting, or to one half if that is negative."""
        if self.weight is not None:
            nn.init.constant_(self.weight, max(self.beta, 0))

    def forward(self, like: Tensor) -> Tensor:
        """``[channels]``; a fixed β takes its type and device from `like`."""
        if self.weight is None:
            return like.new_full((self.channels,), self.beta)
        return self.weight.sigmoid() if self.beta < 0 else self.weight


class LocalLayer(nn.Module):
    """A graph convolution, multiplied by a projection of its own input."""

    def __init__(
        self, conv: GCNConv | GATConv, beta: Beta, dropout: float, pre_ln: bool, post_bn: bool
    ) -> None:
        super().__init__()
        in_channels, channels = conv.in_channels, beta.channels
        self.pre_norm = layer_norm(in_channels) if pre_ln else None
        self.conv = conv
        self.factor = linear_layer(in_channels, channels)
        self.skip = linear_layer(in_channels, channels, bias=not post_bn)
        self.batch_norm = BatchNorm(channels) if post_bn else None
        self.norm = nn.LayerNorm(channels)
        self.beta = beta
        self.dropout = dropout

    def forward(
        self,
        x: Tensor | SparseMatrix,
        edge_index: Edges,
        edge_weight: Tensor | None = None,
        edge_attr: Tensor | None = None,
    ) -> Tensor:
        """Map ``[n, in_channels]`` to ``[n, channels]``."""
        for_conv, for_skip, for_factor = fan_out(self.prepare(x), 3)
        features = {} if edge_attr is None else {"edge_attr": edge_attr}
        messages = self.conv(for_conv, edge_index, edge_weight=edge_weight, **features)
        return self._gate(for_skip, for_factor, messages)

    def prepare(self, x: Tensor | SparseMatrix) -> Tensor | SparseMatrix:
        """What the layer's three projections read."""
        return x if self.pre_norm is None else self.pre_norm(densify(x))

    def combine(self, x: Tensor | SparseMatrix, messages: Tensor) -> Tensor:
        """The output for some nodes, from their prepared input and the convolution's result."""
        return self._gate(x, x, messages)

    def _gate(self, for_skip: Any, for_factor: Any, messages: Tensor) -> Tensor:
        z, columns = _plus(self.skip, for_skip, messages), None
        if self.batch_norm is not None:
            if may_defer(self.batch_norm, z):
                columns = deferred(self.batch_norm, z)
            else:
                z = self.batch_norm(z)
        norm, p = self.norm, self.dropout if self.training else 0.0
        h, beta = self.factor(for_factor), self.beta(norm.weight)
        return polynomial_gate(h, z, norm.weight, norm.bias, beta, p, norm.eps, columns)


class GlobalLayer(nn.Module):
    """Linear attention, multiplied by a projection of its own input."""

    def __init__(self, beta: Beta, heads: int, qk_shared: bool, qkv_bias: bool) -> None:
        super().__init__()
        self.attention = LinearAttention(beta.channels, heads, qk_shared, bias=qkv_bias)
        self.factor = LinearLayer(beta.channels, beta.channels)
        self.norm = nn.LayerNorm(beta.channels)
        self.beta = beta

    def forward(
        self, x: Tensor, batch: Tensor | None = None, summary: Tensor | None = None
    ) -> Tensor:
        """``LayerNorm(G) ⊙ (H + β)``. With a graph's `summary`, `x` may be any of its nodes."""
        x, for_factor = fan_out(x, 2)
        attended = self.attention(x, batch) if summary is None else self.attention.read(x, summary)
        return normalized(self.norm, attended, self.factor(for_factor), self.beta(self.norm.weight))
