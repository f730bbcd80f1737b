"""The head of MinCut pooling."""

import torch
from torch import Tensor

from pyagc.clusters.graph_head import GraphHead, degrees, pooled, ratio
from pyagc.ops import SparseMatrix
from pyagc.ops.checks import check_positive


class MinCutClusterHead(GraphHead):
    """Minimises a soft normalised cut (`Bianchi et al., 2020 <https://arxiv.org/abs/1907.00481>`_).

    ``head(z, edge_index, edge_weight)`` returns ``-tr(SᵀAS) / tr(SᵀDS)`` and the squared
    distance of the normalised SᵀS from ``I / √k``.

    Args:
        n_clusters: The number of clusters.
        n_features: The width of the embeddings.
        temperature: Divides the logits.
    """

    def __init__(self, n_clusters: int, n_features: int, temperature: float = 1.0) -> None:
        super().__init__(n_clusters, n_features)
        check_positive(temperature=temperature)
        self.temperature = temperature

    def logits(self, z: Tensor) -> Tensor:
        """The products with the centres, over the temperature."""
        return super().logits(z) / self.temperature

    def score(self, s: Tensor, adj_t: SparseMatrix) -> tuple[Tensor, Tensor]:
        """The cut term of `s`, and its orthogonality term."""
        cut = -ratio(pooled(s, adj_t).trace(), degrees(adj_t) @ s.square().sum(1))
        overlap = s.T @ s
        even = torch.eye(self.n_clusters).to(s) / self.n_clusters**0.5
        return cut, (overlap / overlap.norm() - even).square().sum()
