"""k-means with scikit-learn's methods, on a chosen device."""

from typing import Self

import torch
from torch import Tensor

from pyagc.partition.kmeans.lloyd import nearest_center, residuals
from pyagc.partition.kmeans.torch_kmeans import TorchKMeans


class TritonKMeans(TorchKMeans):
    """:class:`TorchKMeans` on a chosen device, with ``fit``, ``transform`` and ``score``.

    The name is PyAGC's. It runs the same chunked torch code, and needs neither Triton nor a GPU.
    Arguments that are not listed here are those of :class:`TorchKMeans`.

    Args:
        metric: ``euclidean``, ``cosine``, or ``dot``, whose distance is minus the product with a
            centre of length one.
        dtype: Rows are cast to this type first. Sums are never less precise than float32.
        device: Where the work is done and the results are; by default, where the rows are.
    """

    _metrics = (*TorchKMeans._metrics, "dot")

    def __init__(
        self,
        metric: str = "euclidean",
        init: str | Tensor = "k-means++",
        random_state: int | None = None,
        n_clusters: int = 8,
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: bool = False,
        dtype: torch.dtype | None = None,
        device: str | torch.device | None = None,
        distributed: bool = False,
    ) -> None:
        super().__init__(
            metric, init, random_state, n_clusters, n_init, max_iter, tol, distributed, verbose
        )
        self.dtype = dtype
        self.device = device

    def fit(self, X: Tensor) -> Self:
        """Fit the centres to the rows of `X`."""
        self.fit_predict(X)
        return self

    def train(self, X: Tensor) -> Self:
        """Another name for :meth:`fit`."""
        return self.fit(X)

    def transform(self, X: Tensor) -> Tensor:
        """The distances ``[n, k]`` from each row to each centre."""
        return self._distances(*self._with_centers(X))

    def fit_transform(self, X: Tensor) -> Tensor:
        """:meth:`fit`, then :meth:`transform`."""
        return self.fit(X).transform(X)

    def score(self, X: Tensor) -> float:
        """Minus the inertia of `X`, so that more is better."""
        return -self.compute_inertia(X)

    def compute_inertia(self, X: Tensor | None = None) -> float:
        """The inertia of `X` about the fitted centres, or that of the fit."""
        if X is None:
            if self.inertia_ is None:
                raise RuntimeError("This k-means has no inertia yet: call fit first.")
            return self.inertia_
        x, centers = self._with_centers(X)
        return float(self._cost(residuals(x, centers, nearest_center(x, centers)).sum(), x))

    def _rows(self, X: Tensor) -> Tensor:
        return super()._rows(torch.as_tensor(X, dtype=self.dtype, device=self.device))
