"""What the models that are built around an encoder share."""

from inspect import Parameter, signature
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from pyagc.encoders.layers import reset_all
from pyagc.models.base import LossOutput, TrainableModel, count_seeds
from pyagc.ops.torch_internals import uncompiled
from pyagc.utils.misc import filter_kwargs

GRAPH_FIELDS = ("x", "edge_index", "edge_weight", "edge_attr")


def by_name(*args: Any, **fields: Any) -> dict[str, Any]:
    """`fields`, with arguments that came by position named after :data:`GRAPH_FIELDS`."""
    return {**dict(zip(GRAPH_FIELDS[: len(args)], args, strict=True)), **fields}


def encode(encoder: nn.Module, *args: Any, **fields: Any) -> Any:
    """Call `encoder` with those fields of a graph that its ``forward`` accepts.

    A ``**kwargs`` receives the features and the edges, never labels or masks.
    """
    forward = uncompiled(encoder).forward  # torch.compile hides the signature.
    if len(args) > 2:  # The third may be weights or attributes: the encoder knows.
        return encoder(*args, **filter_kwargs(forward, fields))
    fields = by_name(*args, **fields)
    parameters = signature(forward).parameters
    accepted = set(parameters)
    if any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters.values()):
        accepted.update(GRAPH_FIELDS)
    # Parameters such as `input` or `adj` stand for the features and the edges.
    leading = []
    for name, parameter in zip(GRAPH_FIELDS[:2], parameters.values(), strict=False):
        required = parameter.default is Parameter.empty and parameter.kind < Parameter.KEYWORD_ONLY
        if not required or name not in fields or parameter.name in set(fields) - {name}:
            break
        leading.append(fields.pop(name))
    keywords = {key: value for key, value in fields.items() if key in accepted}
    return encoder(*leading, **keywords)


def seed_edges(
    edge_index: Tensor, edge_weight: Tensor | None, n_seeds: int | None
) -> tuple[Tensor, Tensor | None]:
    """The edges between the first `n_seeds` nodes, with their weights. None keeps all."""
    if n_seeds is None:
        return edge_index, edge_weight
    keep = (edge_index[0] < n_seeds) & (edge_index[1] < n_seeds)
    if keep.all():  # The same tensor finds its cached sparse matrix.
        return edge_index, edge_weight
    return edge_index[:, keep], None if edge_weight is None else edge_weight[keep]


def mean(values: Tensor, weights: Tensor | None = None) -> Tensor:
    """The weighted mean of a vector, or 0 if it is empty."""
    if weights is None:
        return values.sum() / max(len(values), 1)
    weights = weights.to(values.dtype).view_as(values)
    return (values * weights).sum() / weights.sum().clamp(min=torch.finfo(values.dtype).tiny)


class EncoderModel(TrainableModel):
    """A model around any encoder, whose ``loss`` scores only the first ``n_seeds`` nodes if given.

    Args:
        encoder: Maps ``(x, edge_index, ...)`` to ``[n, d]``.
    """

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def reset_parameters(self) -> None:
        """Draw the weights of the encoder and of every other part again."""
        reset_all(self)

    def embed(self, *args: Any, **kwargs: Any) -> Tensor:
        """The encoder's output, ``[n, d]``."""
        return encode(self.encoder, *args, **kwargs)

    def loss_batch(self, batch: Data, **kwargs: Any) -> Tensor | LossOutput:
        """The loss of the batch's seed nodes. Their sampled neighbours only inform them."""
        return super().loss_batch(batch, n_seeds=count_seeds(batch), **kwargs)
