"""Attention over the neighbours of each node."""

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

from pyagc.ops.masks import dropout
from pyagc.ops.products import full_precision
from pyagc.ops.segment import segment_softmax
from pyagc.ops.sparse import SparseMatrix
from pyagc.ops.torch_internals import eager
from pyagc.utils.errors import InputError


@eager
def gat_attention(
    adjacency: SparseMatrix,
    source: Tensor,
    target: Tensor,
    negative_slope: float = 0.2,
    p: float = 0.0,
) -> SparseMatrix:
    """GAT's coefficients, as a matrix that multiplies ``[columns, heads, channels]``.

    Entry ``(i, j)`` of weight w gets the softmax, over row i, of
    ``leaky_relu(source[j] + target[i]) + log w``.

    Args:
        adjacency: The edge weights, not normalised.
        source: The score of each column, ``[columns, heads]``.
        target: The score of each row, ``[rows, heads]``.
        negative_slope: Of the leaky ReLU.
        p: The share of coefficients to drop.
    """
    pattern, weights = adjacency.pattern, adjacency.values
    dtype = full_precision(source.dtype)
    rows, cols = pattern.rows.long(), pattern.indices.long()

    def at(scores: Tensor, index: Tensor) -> Tensor:
        return scores.to(dtype).gather(0, index.unsqueeze(1).expand(-1, scores.size(1)))

    logits = leaky_relu(at(source, cols) + at(target, rows), negative_slope, inplace=True)
    if weights.requires_grad or (weights != 1).any():
        if (weights < 0).any():
            raise InputError("Attention takes the logarithm of edge weights. Make them positive.")
        absent = weights == 0
        bias = weights.masked_fill(absent, 1).log().masked_fill(absent, -torch.inf)
        logits = logits + bias.unsqueeze(1)
    return adjacency.with_values(dropout(segment_softmax(logits, rows, pattern.shape[0]), p))
