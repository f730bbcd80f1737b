"""The head of Deep Embedded Clustering."""

import torch
from torch import Tensor

from pyagc.clusters.base_cluster_head import CenterHead
from pyagc.ops.checks import check_positive
from pyagc.utils.misc import pairwise_squared_distance


class DECClusterHead(CenterHead):
    """Sharpens Student's t assignments (`Xie et al., 2016 <https://arxiv.org/abs/1511.06335>`_).

    Args:
        n_clusters: The number of clusters.
        n_features: The width of the embeddings.
        alpha: The degrees of freedom.
    """

    _log_target: Tensor | None

    def __init__(self, n_clusters: int, n_features: int, alpha: float = 1.0) -> None:
        super().__init__(n_clusters, n_features)
        check_positive(alpha=alpha)
        self.alpha = alpha

    def reset_cluster_centers(self, cluster_centers: Tensor | None = None) -> None:
        """Copy `cluster_centers` in, or draw new ones, and forget the target."""
        super().reset_cluster_centers(cluster_centers)
        self.register_buffer("_log_target", None, persistent=False)

    @property
    def log_target(self) -> Tensor:
        """The logarithm of the sharpened assignments that the last call aimed at, ``[n, k]``."""
        if self._log_target is None:
            raise RuntimeError("The head has no target yet: call it on embeddings first.")
        return self._log_target

    def logits(self, z: Tensor) -> Tensor:
        """The logarithm of the t kernel between each row and each centre."""
        squared = pairwise_squared_distance(z, self.cluster_centers)
        return (squared / self.alpha).log1p() * (-(self.alpha + 1) / 2)

    def forward(self, z: Tensor, update_target: bool = True) -> Tensor:
        """The mean KL divergence of the assignments from their sharpened target.

        Args:
            z: Embeddings ``[n, n_features]``.
            update_target: If False, the last target serves again, provided that it has n rows.
        """
        log_q = self.logits(z).log_softmax(1)
        if update_target or self._log_target is None or len(self._log_target) != len(z):
            with torch.no_grad():
                self._log_target = (2 * log_q - log_q.logsumexp(0)).log_softmax(1)
        log_p = self._log_target.to(log_q)
        return (log_p.exp() * (log_p - log_q)).sum() / len(z)
