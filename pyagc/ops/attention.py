"""Attention over the neighbours of each node."""

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

from pyagc.ops.cache import read_once
from pyagc.ops.masks import dropout
from pyagc.ops.products import full_precision
from pyagc.ops.segment import unchecked_softmax
from pyagc.ops.sparse import SparseMatrix
from pyagc.ops.torch_internals import capturable, eager, transforming
from pyagc.utils.errors import InputError


@eager
def gat_attention(
    adjacency: SparseMatrix,
    source: Tensor,
    target: Tensor,
    negative_slope: float = 0.2,
    p: float = 0.0,
    *,
    edge: Tensor | None = None,
) -> SparseMatrix:
    """GAT's coefficients, as a matrix that multiplies ``[columns, heads, channels]``.

    Entry ``(i, j)`` of weight w gets the softmax, over row i, of
    ``leaky_relu(source[j] + target[i] + edge) + log w``.

    Args:
        adjacency: The edge weights, not normalised.
        source: The score of each column, ``[columns, heads]``.
        target: The score of each row, ``[rows, heads]``.
        negative_slope: Of the leaky ReLU.
        p: The share of coefficients to drop.
        edge: The score of each entry, ``[entries, heads]``; zero if None.
    """
    ends = adjacency.pattern.indices, adjacency.pattern.rows
    shares = edge_attention(ends, adjacency.values, source, target, edge, negative_slope)
    return adjacency.with_values(dropout(shares, p))


@capturable
def edge_attention(
    ends: tuple[Tensor, Tensor],
    weights: Tensor,
    source: Tensor,
    target: Tensor,
    edge: Tensor | None,
    negative_slope: float,
) -> Tensor:
    """The coefficients of :func:`gat_attention` for listed senders and receivers."""
    dtype = full_precision(source.dtype)
    senders, receivers = ends[0].long(), ends[1].long()

    def at(scores: Tensor, index: Tensor) -> Tensor:
        return scores.to(dtype).gather(0, index.unsqueeze(1).expand(-1, scores.size(1)))

    logits = at(source, senders) + at(target, receivers)
    logits = leaky_relu(logits if edge is None else logits + edge, negative_slope, inplace=True)
    weighted = transforming() or read_once(weights, "weighted", [weights], lambda: _differ(weights))
    if weighted or weights.requires_grad:
        absent = weights == 0
        bias = weights.masked_fill(absent, 1).log().masked_fill(absent, -torch.inf)
        logits = logits + bias.to(dtype).unsqueeze(1)
    return unchecked_softmax(logits, receivers, target.size(0))  # `gather` has checked them.


def _differ(weights: Tensor) -> bool:
    """Whether any of `weights` is other than 1. None may be negative."""
    differ = bool((weights != 1).any())
    if differ and (weights < 0).any():
        raise InputError("Attention takes the logarithm of edge weights. Make them positive.")
    return differ
