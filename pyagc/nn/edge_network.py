"""The layers of a network on edges, as steps of :class:`~pyagc.ops.messages.Messages`."""

from collections.abc import Sequence
from typing import Any

import torch
import torch_geometric.nn as pyg
from torch import Tensor, nn
from torch.nn.functional import linear, prelu

from pyagc.ops.messages import Messages
from pyagc.ops.torch_internals import is_unwatched

_LINEAR = (nn.Linear, pyg.Linear)
_POINTWISE = (
    *(nn.ReLU, nn.ReLU6, nn.LeakyReLU, nn.ELU, nn.CELU, nn.SELU, nn.GELU, nn.SiLU, nn.Mish),
    *(nn.Tanh, nn.Sigmoid, nn.Softplus, nn.Hardtanh, nn.Hardswish, nn.Identity),
)
_KNOWN = (*_LINEAR, *_POINTWISE, nn.PReLU, nn.BatchNorm1d)


def layers_of(network: Any) -> list[Any] | None:
    """The layers of `network`, the first one linear; or None unless all can work in chunks."""
    layers: list[Any] = []
    if type(network) is nn.Sequential:
        layers = list(network)
    elif type(network) is pyg.MLP and not any(network.dropout):
        for lin, norm in zip(network.lins, network.norms, strict=False):
            norm = norm.module if type(norm) is pyg.BatchNorm else norm
            layers += [lin, network.act, norm] if network.act_first else [lin, norm, network.act]
        layers += network.lins[-1:] if network.plain_last else []
    layers = [layer for layer in layers if layer is not None]
    known = layers and type(layers[0]) in _LINEAR and all(type(each) in _KNOWN for each in layers)
    return layers if known and is_unwatched(network) else None


def through(messages: Messages, layers: Sequence[Any]) -> Messages:
    """`messages` after `layers`, of those that :func:`layers_of` gives."""
    for layer in layers:
        if isinstance(layer, _LINEAR):
            bias = () if layer.bias is None else (layer.bias,)
            messages = messages.then(linear, layer.weight, *bias)
        elif isinstance(layer, nn.PReLU):
            messages = messages.then(prelu, layer.weight)
        elif isinstance(layer, nn.BatchNorm1d):
            messages = _normalized(messages, layer)
        elif getattr(layer, "inplace", False):
            messages = messages.then(torch.clone).then(layer.forward)
        else:
            messages = messages.then(layer.forward)
    return messages


def _normalized(messages: Messages, norm: nn.BatchNorm1d) -> Messages:
    """`messages` after `norm`, whose batch is all edges."""
    mean, variance, count = norm.running_mean, norm.running_var, messages.edge_index.size(1)
    if norm.training or mean is None or variance is None:
        mean = messages.reduce("sum")[0].sum(0) / count
        variance = messages.then(torch.sub, mean).reduce("squares")[0].sum(0) / count
        if norm.training and norm.track_running_stats:
            _track(norm, mean, variance * count / (count - 1))
    else:
        mean = mean.clone()  # Training may change it before the backward pass.
    scale = (variance + norm.eps).rsqrt()
    scale = scale if norm.weight is None else scale * norm.weight
    shift = torch.zeros_like(scale) if norm.bias is None else norm.bias
    return messages.then(_standardize, mean, scale, shift)


def _standardize(rows: Tensor, mean: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    return shift.addcmul(rows - mean, scale)


def _track(norm: Any, mean: Tensor, variance: Tensor) -> None:
    norm.num_batches_tracked += 1
    for running, value in ((norm.running_mean, mean), (norm.running_var, variance)):
        change = value.detach() - running
        running += (
            change / norm.num_batches_tracked if norm.momentum is None else change * norm.momentum
        )
