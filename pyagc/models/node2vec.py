"""node2vec: a free vector per node that predicts its company on random walks."""

from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.functional import softplus

from pyagc.models.base import LossOutput
from pyagc.models.walking import NodeTable, WalkModel
from pyagc.ops.walks import RandomWalker


class Node2Vec(WalkModel):
    """Skip-gram with negative sampling on biased random walks. Features are not used.

    Grover and Leskovec, KDD 2016, arXiv 1607.00653.

    Args:
        edge_index: The graph's edges, or a ready ``RandomWalker``.
        embedding_dim: The width of each node's vector.
        walk_length: The nodes in a walk. The attribute holds its steps, which are one fewer.
        context_size: The nodes in a window.
        walks_per_node: The walks from each start node.
        p: Divides the chance of stepping straight back.
        q: Divides the chance of stepping away from the previous node's neighbours.
        num_negative_samples: The windows of uniform nodes for each window of a walk.
        num_nodes: By default the largest id in `edge_index`, plus one.
        sparse: Whether the table's gradient is sparse, as ``SparseAdam`` needs.
        cpu_embedding: Whether the table stays in host memory, and only looked-up rows move.
        edge_weight: Walks take edges in proportion to it.
    """

    def __init__(
        self,
        edge_index: Tensor | RandomWalker,
        embedding_dim: int,
        walk_length: int,
        context_size: int,
        walks_per_node: int = 1,
        p: float = 1.0,
        q: float = 1.0,
        num_negative_samples: int = 1,
        num_nodes: int | None = None,
        sparse: bool = False,
        cpu_embedding: bool = False,
        edge_weight: Tensor | None = None,
    ) -> None:
        walks = walk_length, context_size, walks_per_node, num_negative_samples, p, q
        super().__init__(edge_index, num_nodes, edge_weight, *walks)
        self.embedding_dim, self.sparse, self.cpu_embedding = embedding_dim, sparse, cpu_embedding
        self.embedding = NodeTable(self.num_nodes, embedding_dim, sparse, cpu_embedding)

    def reset_parameters(self) -> None:
        """Draw the table again."""
        self.embedding.reset_parameters()

    def to(self, device: Any = None, *args: Any, **kwargs: Any) -> Self:  # type: ignore[override]
        """Move the model to `device`; with `cpu_embedding` the table stays behind."""
        return super().to(device, *args, **kwargs)

    def embed(self, batch: Tensor | None = None, device: torch.device | None = None) -> Tensor:
        """The vectors of the nodes in `batch`, or of all, on `device` or else the model's."""
        if device is None:
            on_host = batch is None and self.cpu_embedding
            device = self.embedding.weight.device if on_host else self._here.device
        return self.embedding.rows(batch, device)

    def loss(self, pos_rw: Tensor, neg_rw: Tensor) -> LossOutput:
        """The cross-entropy of the windows, with the components ``pos`` and ``neg``."""
        together, apart = self._products(pos_rw, neg_rw)
        pos, neg = softplus(-together).mean(), softplus(apart).mean()
        return LossOutput.of(pos + neg, pos=pos, neg=neg)
