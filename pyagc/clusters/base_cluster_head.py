"""What every cluster head offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from pyagc.ops.checks import check_at_least
from pyagc.partition.kmeans.lloyd import block_rows
from pyagc.utils.errors import InputError


def check_centers(given: Tensor, own: Tensor) -> None:
    """Raise unless the `given` centres can take the place of a head's `own`."""
    if given.shape != own.shape:
        message = f"cluster_centers must have shape {list(own.shape)}, not {list(given.shape)}."
        raise InputError(message, option="cluster_centers")


class BaseClusterHead(nn.Module, ABC):
    """Turns embeddings into clusters. Calling a head gives its loss."""

    def __init__(self) -> None:
        super().__init__()

    @abstractmethod
    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """The loss, or its terms."""

    @abstractmethod
    def cluster(self, *args: Any, **kwargs: Any) -> Tensor:
        """Labels ``[n]``, or with ``soft=True`` assignments ``[n, k]``, without gradient."""

    @property
    def predict(self) -> Callable[..., Tensor]:
        """Another name for :meth:`cluster`."""
        return self.cluster


class CenterHead(BaseClusterHead):
    """A head that learns a centre per cluster, and assigns by the softmax of :meth:`logits`.

    Args:
        n_clusters: The number of clusters ``k``.
        n_features: The width of the embeddings.
    """

    def __init__(self, n_clusters: int, n_features: int) -> None:
        super().__init__()
        check_at_least(1, n_clusters=n_clusters, n_features=n_features)
        self.n_clusters = n_clusters
        self.n_features = n_features
        self.cluster_centers = nn.Parameter(torch.empty(n_clusters, n_features))
        self.reset_cluster_centers()

    @torch.no_grad()
    def reset_cluster_centers(self, cluster_centers: Tensor | None = None) -> None:
        """Copy `cluster_centers` in, or draw new ones (Xavier-uniform)."""
        if cluster_centers is None:
            nn.init.xavier_uniform_(self.cluster_centers)
        else:
            check_centers(cluster_centers, self.cluster_centers)
            self.cluster_centers.copy_(torch.as_tensor(cluster_centers))

    def reset_parameters(self) -> None:
        """Draw new centres."""
        self.reset_cluster_centers()

    def logits(self, z: Tensor) -> Tensor:
        """How well each row of `z` suits each cluster, ``[n, k]``."""
        return z @ self.cluster_centers.T

    def assign(self, z: Tensor) -> Tensor:
        """Soft assignments ``[n, k]`` with gradient, in at least float32."""
        logits = self.logits(z)
        return logits.softmax(1, dtype=torch.promote_types(logits.dtype, torch.float32))

    @torch.no_grad()
    def cluster(self, z: Tensor, soft: bool = False) -> Tensor:
        """Labels ``[n]``, or with `soft` assignments ``[n, k]`` whose rows sum to one."""
        if soft:
            return self.assign(z)
        labels = z.new_empty(len(z), dtype=torch.long)
        size = block_rows(self.cluster_centers)
        for block, out in zip(z.split(size), labels.split(size), strict=True):
            out.copy_(self.logits(block).argmax(1))
        return labels

    def extra_repr(self) -> str:
        return f"n_clusters={self.n_clusters}, n_features={self.n_features}"
