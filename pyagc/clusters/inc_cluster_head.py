"""The head of interpretable neural clustering."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from pyagc.clusters.base_cluster_head import CenterHead
from pyagc.ops.checks import check_positive


class INCClusterHead(CenterHead):
    """Spherical k-means as a layer (`Peng et al., 2022 <https://arxiv.org/abs/1808.07292>`_).

    Args:
        n_clusters: The number of clusters.
        n_features: The width of the embeddings.
        alpha: Scales the soft assignments' logits and the centres' gradients.
    """

    def __init__(self, n_clusters: int, n_features: int, alpha: float = 0.001) -> None:
        super().__init__(n_clusters, n_features)
        check_positive(alpha=alpha)
        self.alpha = alpha

    def reset_cluster_centers(self, cluster_centers: Tensor | None = None) -> None:
        """Copy `cluster_centers` in, or draw new ones, and scale them to length one."""
        super().reset_cluster_centers(cluster_centers)
        self.normalize_cluster_centers()

    @torch.no_grad()
    def normalize_cluster_centers(self) -> None:
        """Scale the centres to length one, in place."""
        self.cluster_centers.copy_(self.compute_cluster_center())

    def compute_cluster_center(self) -> Tensor:
        """The centres at length one."""
        return normalize(self.cluster_centers)

    @torch.no_grad()
    def gradient_normalize(self) -> None:
        """Scale each centre's gradient to length 0.2 `alpha`. Call it before the step."""
        if (grad := self.cluster_centers.grad) is not None:
            grad.copy_(normalize(grad) * (0.2 * self.alpha))

    def logits(self, z: Tensor) -> Tensor:
        """2 `alpha` times the cosine between each row and each centre."""
        return 2 * self.alpha * self._cosines(z)

    def forward(self, z: Tensor) -> Tensor:
        """The mean squared distance, on the unit sphere, from a row to its nearest centre."""
        return 2 - 2 * self._cosines(z).max(1).values.mean()

    def _cosines(self, z: Tensor) -> Tensor:
        return normalize(z) @ self.compute_cluster_center().T
