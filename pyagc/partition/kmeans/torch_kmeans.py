"""k-means on any torch device."""

from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from pyagc.partition.kmeans.first_centers import greedy_plus_plus, random_rows
from pyagc.partition.kmeans.lloyd import cluster_sizes, lloyd, nearest_center
from pyagc.partition.kmeans.lloyd_cpu import lloyd_cpu
from pyagc.utils.distributed import my_share, sharing, sum_over_ranks
from pyagc.utils.errors import InputError, unknown_name, warn
from pyagc.utils.misc import pairwise_squared_distance

_SEEDINGS = {"k-means++": greedy_plus_plus, "random": random_rows}


def _stream(seed: int | None, restart: int) -> np.random.Generator:
    return np.random.default_rng(
        np.random.SeedSequence(int(seed or 0) % 2**64, spawn_key=[restart])
    )


class TorchKMeans:
    """k-means with greedy k-means++ and restarts, on the device of its input.

    Memory does not grow as rows × clusters. A cluster that empties moves to the row farthest
    from its centre. The global random state is neither used nor changed.

    Args:
        metric: ``euclidean``, or ``cosine``, whose distance is one minus the cosine.
        init: ``k-means++``, ``random``, or the ``[k, d]`` centres of a single run.
        random_state: The seed, from which each restart derives its own stream. None means 0.
        n_clusters: The number of clusters ``k``.
        n_init: The number of restarts, of which that with the lowest inertia is kept.
        max_iter: The most iterations of a restart.
        tol: A restart ends when the centres' squared movement is at most this share of the mean
            column variance.
        distributed: Whether the ranks of a process group, which all pass the same rows, share
            the restarts. All get the best.
        verbose: Whether to print each restart's inertia.

    Attributes:
        cluster_centers_: ``[k, d]``, or None before a fit.
        labels_: The cluster of each row of the last fit.
        inertia_: The sum of those rows' squared (or cosine) distances to their centres.
        stats: The stacked centres (``state``), ``inertia`` and ``label`` of every restart.
    """

    _metrics: tuple[str, ...] = ("euclidean", "cosine")

    def __init__(
        self,
        metric: str = "euclidean",
        init: str | Tensor = "k-means++",
        random_state: int | None = None,
        n_clusters: int = 8,
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        distributed: bool = False,
        verbose: bool = False,
    ) -> None:
        if metric not in self._metrics:
            raise unknown_name("metric", metric, self._metrics)
        if isinstance(init, str) and init not in _SEEDINGS:
            raise unknown_name("init", init, _SEEDINGS)
        if min(n_clusters, n_init) < 1 or min(max_iter, tol) < 0:
            raise InputError(
                f"n_clusters ({n_clusters}) and n_init ({n_init}) must be at least 1, "
                f"and max_iter ({max_iter}) and tol ({tol}) at least 0."
            )
        self.metric = metric
        self.init = init
        self.random_state = 0 if random_state is None else random_state
        self.n_clusters = n_clusters
        self.n_init = n_init if isinstance(init, str) else 1
        self.max_iter = max_iter
        self.tol = tol
        self.distributed = distributed
        self.verbose = verbose
        self.cluster_centers_: Tensor | None = None
        self.labels_: Tensor | None = None
        self.inertia_: float | None = None
        self.stats: dict[str, Tensor] = {}

    def initialize(self, X: Tensor, random_state: int | None) -> Tensor:
        """The ``[k, d]`` centres from which a fit with this seed starts its first restart."""
        x, origin = self._centered(X)
        return self._starts(x, origin, [_stream(random_state, 0)])[0] + origin

    def fit_predict(self, X: Tensor) -> Tensor:
        """Fit the centres to the rows of `X` and return each row's cluster."""
        with sharing() if self.distributed else nullcontext():
            labels = self._fit(X)
        used = int(cluster_sizes(labels, self.n_clusters).count_nonzero())
        if used < self.n_clusters:
            warn(f"k-means used only {used} of {self.n_clusters} clusters: too few rows differ.")
        return labels

    def _fit(self, X: Tensor) -> Tensor:
        """:meth:`fit_predict` without its warning, and shared only where other work is already."""
        x, origin = self._centered(X)
        centers = x.new_zeros(self.n_init, self.n_clusters, x.size(1))
        labels = x.new_zeros(self.n_init, len(x), dtype=torch.long)
        inertia = x.new_zeros(self.n_init)
        restarts = my_share(self.n_init) if self.distributed else range(self.n_init)
        with torch.autocast(x.device.type, enabled=False):
            for restart, run in zip(restarts, self._runs(x, origin, restarts), strict=True):
                centers[restart], labels[restart], inertia[restart] = run
        if self.distributed:
            centers, labels, inertia = map(sum_over_ranks, (centers, labels, inertia))
        best = int(inertia.argmin())
        self.stats = {"state": centers + origin, "inertia": self._cost(inertia, x), "label": labels}
        self.cluster_centers_ = self.stats["state"][best].clone()
        self.labels_ = labels[best].clone()
        self.inertia_ = float(self.stats["inertia"][best])
        if self.verbose:
            for restart, value in enumerate(self.stats["inertia"].tolist()):
                print(f"k-means restart {restart}: inertia {value:.6g}")
        return self.labels_

    def predict(self, X: Tensor, soft: bool = False) -> Tensor:
        """Each row's nearest centre, or with `soft` the softmax of minus its distances."""
        x, centers = self._with_centers(X)
        return (-self._distances(x, centers)).softmax(1) if soft else nearest_center(x, centers)

    @property
    def _spherical(self) -> bool:
        """Whether centres have length one, which makes the nearest that of the largest product."""
        return self.metric != "euclidean"

    def _rows(self, X: Tensor) -> Tensor:
        x = torch.as_tensor(X).detach().to_dense()
        if x.dim() != 2 or not x.size(1):
            raise InputError(f"k-means needs a matrix [rows, columns], not shape {list(x.shape)}.")
        x = x if x.dtype == torch.float64 else x.float()
        if x.numel() and not torch.stack(x.aminmax()).isfinite().all():
            bad = (~x.isfinite().all(1)).nonzero().flatten()
            raise InputError(
                f"k-means needs finite values, but {len(bad)} rows hold NaN or infinity "
                f"(the first is row {int(bad[0])})."
            )
        return normalize(x) if self.metric == "cosine" else x

    def _centered(self, X: Tensor) -> tuple[Tensor, Tensor]:
        """The rows about an origin near them, so that expanded distances keep their digits."""
        x = self._rows(X)
        if len(x) < self.n_clusters:
            raise InputError(f"Cannot make {self.n_clusters} clusters from only {len(x)} rows.")
        if self._spherical:
            return x.contiguous(), x.new_zeros(x.size(1))
        origin = x.mean(0)
        return (x - origin).contiguous(), origin

    def _starts(self, x: Tensor, origin: Tensor, streams: list[np.random.Generator]) -> Tensor:
        if isinstance(self.init, str):
            starts = x[_SEEDINGS[self.init](x, self.n_clusters, streams)]
        else:
            given, shape = self._rows(self.init).to(x), [self.n_clusters, x.size(1)]
            if list(given.shape) != shape:
                raise InputError(f"init must have shape {shape}, not {list(given.shape)}.")
            starts = (given - origin)[None]
        return normalize(starts, dim=2) if self._spherical else starts

    def _runs(
        self, x: Tensor, origin: Tensor, restarts: range
    ) -> Sequence[tuple[Tensor, Tensor, float]]:
        if not restarts:
            return []
        starts = self._starts(x, origin, [_stream(self.random_state, r) for r in restarts])
        variance = x.norm(dim=1).square().mean() / x.size(1) - x.mean(0).square().mean()
        options = self.max_iter, self.tol * max(float(variance), 0), self._spherical
        if x.is_cpu:
            return lloyd_cpu(x, starts, *options)
        return [lloyd(x, start, *options) for start in starts]

    def _with_centers(self, X: Tensor) -> tuple[Tensor, Tensor]:
        if self.cluster_centers_ is None:
            raise RuntimeError("This k-means has no centres yet: call fit_predict first.")
        x, width = self._rows(X), self.cluster_centers_.size(1)
        if x.size(1) != width:
            raise InputError(f"The centres have {width} columns, but X has {x.size(1)}.")
        centers = self.cluster_centers_.to(x)
        return x, normalize(centers) if self._spherical else centers

    def _distances(self, x: Tensor, centers: Tensor) -> Tensor:
        if not self._spherical:
            return pairwise_squared_distance(x, centers).sqrt_()
        return (1 - x @ centers.T).clamp_(min=0) if self.metric == "cosine" else -(x @ centers.T)

    def _cost(self, squared: Tensor, x: Tensor) -> Tensor:
        """The inertia under `metric`, from the sum of squared distances to the centres."""
        if not self._spherical:
            return squared
        excess = (x.norm(dim=1).square() - 1).sum()
        return (squared - excess) / 2 - (len(x) if self.metric == "dot" else 0)
