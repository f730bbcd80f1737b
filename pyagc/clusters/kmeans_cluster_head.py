"""k-means as a cluster head."""

from typing import Any, NoReturn

import torch
from torch import Tensor

from pyagc.clusters.base_cluster_head import BaseClusterHead
from pyagc.partition.kmeans.torch_kmeans import TorchKMeans
from pyagc.utils.errors import InputError
from pyagc.utils.process_state import one_blas_thread, warning_filter_lock

_BACKENDS = ("torch", "triton", "sklearn")


class KMeansClusterHead(BaseClusterHead):
    """Clusters embeddings by k-means. It has no loss and nothing to train.

    Args:
        n_clusters: The number of clusters.
        backend: ``torch`` or ``triton`` for :class:`TorchKMeans`, or ``sklearn``.
        n_init: The number of restarts.
        max_iter: The most iterations of a restart.
        random_state: The seed. None means 0.

    Attributes:
        cluster_centers: A buffer ``[k, d]``, empty before a fit.
    """

    cluster_centers: Tensor

    def __init__(
        self,
        n_clusters: int,
        backend: str = "torch",
        n_init: int = 10,
        max_iter: int = 300,
        random_state: int | None = None,
    ) -> None:
        super().__init__()
        if backend not in _BACKENDS:
            raise InputError(f"Invalid backend {backend!r}. The choices are: {_BACKENDS}.")
        self.n_clusters = n_clusters
        self.backend = backend
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state
        self.register_buffer("cluster_centers", torch.empty(0))

    def forward(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise ``NotImplementedError``: k-means has no loss."""
        raise NotImplementedError("KMeansClusterHead has no loss: use fit_predict or cluster.")

    def fit_predict(self, z: Tensor) -> Tensor:
        """Fit the centres to `z` and return its labels, on its device."""
        options: dict[str, Any] = {
            "n_clusters": self.n_clusters,
            "n_init": self.n_init,
            "max_iter": self.max_iter,
            "random_state": self.random_state or 0,
        }
        if self.backend == "sklearn":
            from sklearn.cluster import KMeans

            kmeans = KMeans(**options)
            # scikit-learn sets the same limit, but not safely among threads.
            with warning_filter_lock(), one_blas_thread():
                labels = kmeans.fit_predict(z.numpy(force=True))
        else:
            kmeans = TorchKMeans(**options)
            labels = kmeans.fit_predict(z)
        self.cluster_centers = torch.as_tensor(kmeans.cluster_centers_, device=z.device)
        return torch.as_tensor(labels, dtype=torch.long, device=z.device)

    def cluster(self, z: Tensor, soft: bool = False) -> Tensor:
        """Each row's nearest centre, or with `soft` the softmax of minus its distances."""
        kmeans = TorchKMeans(n_clusters=self.n_clusters)
        kmeans.cluster_centers_ = self.cluster_centers if self.cluster_centers.numel() else None
        return kmeans.predict(z, soft)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:  # type: ignore[override]
        # The width of the centres is known only from a fit, so take it from the saved ones.
        saved = state_dict.get(f"{prefix}cluster_centers")
        if saved is not None and len(saved) in (0, self.n_clusters):
            self.cluster_centers = torch.empty_like(saved, device=self.cluster_centers.device)
        super()._load_from_state_dict(state_dict, prefix, *args)

    def extra_repr(self) -> str:
        return f"n_clusters={self.n_clusters}, backend={self.backend!r}"
