"""S2CAG and MS2CAG: spectral subspace clustering of smoothed features."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from pyagc.models.base import BaseModel
from pyagc.models.smoothing import Smoother, dense_floats, smoother
from pyagc.models.subspace import left_singular_vectors
from pyagc.ops.checks import check_not_negative, check_positive
from pyagc.utils.errors import InputError


def snem_scores(vectors: Tensor, labels: Tensor, n_clusters: int) -> Tensor:
    """How well each row of `vectors` fits each cluster of `labels`, ``[n, n_clusters]``."""
    sums = vectors.new_zeros(n_clusters, vectors.size(1)).index_add_(0, labels, vectors)
    sizes = labels.bincount(minlength=n_clusters).clamp(min=1)
    return vectors @ (sums / sizes.sqrt()[:, None]).T


@torch.no_grad()
def snem_rounding(vectors: Tensor, n_clusters: int, T: int = 100) -> Tensor:
    """Round spectral `vectors` ``[n, k]`` to labels, in at most `T` rounds of relabelling."""
    labels = vectors[:, :n_clusters].argmax(dim=1)
    for _ in range(T):
        labels, before = snem_scores(vectors, labels, n_clusters).argmax(dim=1), labels
        if torch.equal(labels, before):
            break
    return labels


class _SubspaceModel(BaseModel):
    def __init__(self, n_clusters: int, T: int, alpha: float, tau: int) -> None:
        super().__init__()
        check_positive(n_clusters=n_clusters)
        check_not_negative(T=T, alpha=alpha, tau=tau)
        self.n_clusters, self.T, self.alpha, self.tau = n_clusters, T, alpha, tau

    def forward(self, x: Tensor, edge_index: Tensor, **kwargs: Any) -> Tensor:
        """The same as :meth:`embed`."""
        return self.embed(x, edge_index, **kwargs)

    def _smooth(self, x: Tensor, graph: Smoother) -> Tensor:
        weights = torch.xlogy(torch.arange(self.T + 1.0), self.alpha).softmax(dim=0)
        return graph.polynomial(graph.unit(dense_floats(x)), weights.tolist(), "rw")


class S2CAG(_SubspaceModel):
    """Left singular vectors 2 to k + 1 of H, the unit features averaged over 0 to T hops.

    The graph is made undirected. :func:`snem_rounding` of the unit rows gives the clusters. Lin,
    Yang, Zheng and Ke, KDD 2025, arXiv 2411.11074.

    Args:
        n_clusters: The number of clusters k.
        T: The number of hops.
        alpha: Hop t weighs ``alpha ** t``. It may exceed 1.
        tau: The power iterations of the randomised SVD.
        oversampling: Its columns beyond k.
    """

    def __init__(
        self, n_clusters: int, T: int = 10, alpha: float = 0.9, tau: int = 7, oversampling: int = 10
    ) -> None:
        super().__init__(n_clusters, T, alpha, tau)
        check_not_negative(oversampling=oversampling)
        self.oversampling = oversampling

    @torch.no_grad()
    def embed(self, x: Tensor, edge_index: Tensor, **kwargs: Any) -> Tensor:
        """The embedding, ``[n, n_clusters]``."""
        h = self._smooth(x, smoother(edge_index, kwargs.get("edge_weight"), undirected=True))
        spare = max(self.oversampling - 1, 0)
        return left_singular_vectors(h, self.n_clusters + 1, spare, self.tau)[:, 1:]


class MS2CAG(_SubspaceModel):
    """The k leading eigenvectors of the modularity matrix of the cosines of :class:`S2CAG`'s H.

    Lin, Yang, Zheng and Ke, KDD 2025, arXiv 2411.11074.

    Args:
        n_clusters: The number of clusters k.
        T: The number of hops.
        alpha: Hop t weighs ``alpha ** t``. It may exceed 1.
        gamma: The resolution of the modularity.
        tau: The rounds of subspace iteration.
    """

    def __init__(
        self, n_clusters: int, T: int = 10, alpha: float = 0.9, gamma: float = 0.9, tau: int = 50
    ) -> None:
        super().__init__(n_clusters, T, alpha, tau)
        self.gamma = gamma

    @torch.no_grad()
    def embed(self, x: Tensor, edge_index: Tensor, **kwargs: Any) -> Tensor:
        """The embedding, ``[n, n_clusters]``."""
        if self.n_clusters > len(x):
            raise InputError(
                f"Cannot make {self.n_clusters} clusters of {len(x)} nodes.", option="n_clusters"
            )
        graph = smoother(edge_index, kwargs.get("edge_weight"), undirected=True)
        h = graph.unit(self._smooth(x, graph))
        # With ω = H Hᵀ 1, ω ωᵀ / Σω is H d dᵀ Hᵀ, where d is the direction of Hᵀ 1.
        direction = normalize(h.sum(dim=0), dim=0)[:, None]
        z = torch.linalg.qr(torch.randn(len(h), self.n_clusters, dtype=h.dtype, device=h.device)).Q
        alive = z.new_ones(self.n_clusters)
        for _ in range(self.tau):
            inner = h.T @ z
            z, r = torch.linalg.qr(h @ (inner - self.gamma * direction @ (direction.T @ inner)))
            alive = r.diagonal().abs() > len(h) * torch.finfo(h.dtype).eps * 10
        return z * alive  # Beyond the rank of H, a QR returns noise.
