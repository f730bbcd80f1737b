"""Layers that take the width of their input from their first call."""

from typing import Any

import torch
from torch import nn
from torch.nn.modules.lazy import LazyModuleMixin

from pyagc.nn.linear import LinearLayer

#: The width that asks for a lazy layer, as in PyG.
LAZY = -1


class LazyLinearLayer(nn.LazyLinear, LinearLayer):  # type: ignore[misc]
    """Becomes a :class:`LinearLayer`."""

    cls_to_become: Any = LinearLayer


class LazyLayerNorm(LazyModuleMixin, nn.LayerNorm):  # type: ignore[misc]
    """Becomes a ``LayerNorm`` over the last dimension."""

    cls_to_become: Any = nn.LayerNorm

    def __init__(self) -> None:
        super().__init__(0)
        self.weight: Any = nn.UninitializedParameter()
        self.bias: Any = nn.UninitializedParameter()

    def reset_parameters(self) -> None:
        """Return to the identity, once the width is known."""
        if not self.has_uninitialized_params():  # type: ignore[misc]
            super().reset_parameters()

    def initialize_parameters(self, x: torch.Tensor) -> None:  # type: ignore[override]
        """Take the width from `x`, unless loaded weights have given it."""
        if self.has_uninitialized_params():  # type: ignore[misc]
            self.weight.materialize(x.shape[-1:])
            self.bias.materialize(x.shape[-1:])
            self.reset_parameters()
        self.normalized_shape = tuple(self.weight.shape)


def linear_layer(in_channels: int, out_channels: int, bias: bool = True) -> LinearLayer:
    """A :class:`LinearLayer`, which is lazy if `in_channels` is -1."""
    if in_channels == LAZY:
        return LazyLinearLayer(out_channels, bias)
    return LinearLayer(in_channels, out_channels, bias)


def layer_norm(channels: int) -> nn.LayerNorm:
    """A ``LayerNorm``, which is lazy if `channels` is -1."""
    return LazyLayerNorm() if channels == LAZY else nn.LayerNorm(channels)
