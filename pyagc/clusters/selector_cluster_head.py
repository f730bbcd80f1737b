"""A cluster head whose soft assignment and prototypes are those of a SelectorZU."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from pyagc.clusters.base_cluster_head import BaseClusterHead, check_centers
from pyagc.nn import SelectorZU
from pyagc.ops import normalized_adjacency
from pyagc.ops.checks import check_at_least


class SelectorClusterHead(BaseClusterHead):
    """A :class:`~pyagc.nn.SelectorZU` with one output and a slot per cluster.

    The selector's weights S assign the unit rows of ``z``, and its slots are the prototypes.
    Calling the head gives two terms, whose sum trains it together with any encoder:

    * ``prototype``, the mean of 1 − cos between a node and its mixture of prototypes. It trains
      only the prototypes: an encoder could lower it by mapping all nodes to one point.
    * ``information``, log k less the mutual information between the clusters of an edge's two
      ends (of a node with itself, without edges). It is 0 for equal, sharp, unlinked clusters
      and largest when all nodes share one. It cannot refill an empty cluster, so while the
      smallest has a share p under 1/(2k), the term also holds 1 − 2kp times the cross-entropy to
      the nearest assignment with equal sizes (by Sinkhorn's iteration).

    Args:
        n_clusters: The number of clusters ``k``.
        n_features: The width of the embeddings.
        temperature: Divides the logits; lower values give sharper assignments.
    """

    def __init__(self, n_clusters: int, n_features: int, temperature: float = 0.1) -> None:
        super().__init__()
        check_at_least(1, n_clusters=n_clusters, n_features=n_features)
        self.n_clusters, self.n_features, self.temperature = n_clusters, n_features, temperature
        self.selector = SelectorZU(n_features, n_clusters, n_features, 1, temperature)
        self.reset_cluster_centers()

    @property
    def cluster_centers(self) -> Tensor:
        """The prototypes, ``[k, n_features]``."""
        return self.selector.slots[0]

    @torch.no_grad()
    def reset_cluster_centers(self, cluster_centers: Tensor | None = None) -> None:
        """Set the prototypes, or draw them, and make the selector pick the nearest by cosine."""
        if cluster_centers is None:
            cluster_centers = torch.randn_like(self.cluster_centers)
        check_centers(cluster_centers, self.cluster_centers)
        self.cluster_centers.copy_(normalize(cluster_centers, dim=1))
        first, last = (part for part in self.selector.modules() if isinstance(part, nn.Linear))
        # Unit rows plus one are never negative, so they pass the activation unchanged.
        nn.init.eye_(first.weight)
        nn.init.ones_(first.bias)
        last.weight.copy_(self.cluster_centers)
        last.bias.copy_(-self.cluster_centers.sum(dim=1))

    def reset_parameters(self) -> None:
        """Draw new prototypes."""
        self.reset_cluster_centers()

    def assign(self, z: Tensor) -> Tensor:
        """Soft assignments ``[n, k]`` with gradient, in at least float32."""
        weights = self.selector.weights(normalize(z, dim=1))[:, 0]
        return weights.to(torch.promote_types(weights.dtype, torch.float32))

    def forward(
        self, z: Tensor, edge_index: Tensor | None = None, edge_weight: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The terms ``(prototype, information)``."""
        s = self.assign(z)
        mixture = s.detach() @ self.cluster_centers
        prototype = 1 - nn.functional.cosine_similarity(z.detach(), mixture).mean()
        partners = s
        if edge_index is not None:
            walk = normalized_adjacency(edge_index, edge_weight, len(z), norm="rw", dtype=s.dtype)
            partners = walk @ s
        joint = (s.T @ partners).to(s.dtype) / len(z)
        joint = ((joint + joint.T) / 2).clamp(min=1e-12)
        log_sizes = joint.sum(dim=1).log()
        shared = (joint * (joint.log() - log_sizes[:, None] - log_sizes)).sum()
        return prototype, math.log(self.n_clusters) - shared + _refill(s)

    @torch.no_grad()
    def cluster(self, z: Tensor, soft: bool = False) -> Tensor:
        """Labels ``[n]``, or with `soft` assignments ``[n, k]`` whose rows sum to one."""
        s = self.assign(z)
        return s if soft else s.argmax(dim=1)


def _refill(s: Tensor) -> Tensor:
    """The pull toward equal sizes, which is 0 unless a cluster is nearly empty."""
    n, k = s.shape
    smallest = torch.bincount(s.argmax(dim=1), minlength=k).min() / n
    log_s = s.clamp(min=1e-30).log()
    target = 2 * log_s.detach()
    for _ in range(10):
        target = target.log_softmax(dim=0).log_softmax(dim=1)
    return -(1 - 2 * k * smallest).relu() * (target.exp() * log_s).sum() / n
