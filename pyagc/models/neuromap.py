"""Neuromap: clusters that compress a random walk."""

from torch import nn

from pyagc.clusters import NeuromapClusterHead
from pyagc.models.pooling import PoolingModel


class Neuromap(PoolingModel):
    """Minimise the map equation of a soft partition: the loss is ``codelength + lam * collapse``.

    Blöcker, Tan and Scholtes, NeurIPS 2024, arXiv 2310.01144.

    Args:
        encoder: Maps ``(x, edge_index, ...)`` to ``[n, n_features]``.
        n_features: The width of the encoder's output.
        n_clusters: The number of clusters.
        lam: The weight of the penalty on unequal cluster sizes.
        alpha: The walk's rate of teleportation, which matters on directed graphs.
        n_iters: The most iterations that find the walk's flow.
    """

    _terms = "codelength", "collapse"

    def __init__(
        self,
        encoder: nn.Module,
        n_features: int,
        n_clusters: int,
        lam: float = 1.0,
        alpha: float = 0.15,
        n_iters: int = 100,
    ) -> None:
        super().__init__(encoder, NeuromapClusterHead(n_clusters, n_features, alpha, n_iters))
        self.lam, self.alpha, self.n_iters = lam, alpha, n_iters
