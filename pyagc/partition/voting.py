"""One partition from many: how many clusters, and which rows belong together.

The second is evidence accumulation (Fred and Jain 2005). A row is described by its cluster in each
candidate, so no table of all pairs of rows is needed.
"""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from pyagc.partition.candidates import Candidate

_SHARPNESS = 6  # A vote on the count weighs as this power of the score: 11% less is half.
_NEARNESS = 0.3  # The spread, in the logarithm of the count, of what is near a count.
_BESIDE = 0.05  # Among many clusters, the best count this near the median replaces it.
# An open vote is among counts this near, each weighing as this power of its score. It joins two
# clusters while this share of it would: a little under half, since k-means cuts groups at random.
_OPEN_NEARNESS, _OPEN_SHARPNESS, _QUORUM = 0.9, 3, 0.4
_NEGLIGIBLE = 0.02  # Of the heaviest vote.
_LEAST_SCORE = 1e-30
_SWEEPS = 3


def voted_count(candidates: Sequence[Candidate], around: float | None = None) -> int:
    """The median count of `candidates`, weighted by score and by nearness to `around`.

    A median moves little when two scores change places, as they do from seed to seed.
    """
    ordered = sorted(candidates, key=lambda each: each.count)
    log_weights = _SHARPNESS * _log_scores(ordered)
    if around is not None:
        log_weights += _log_nearness(ordered, around, _NEARNESS)
    running = np.cumsum(np.exp(log_weights - log_weights.max()))
    median = ordered[np.searchsorted(running, running[-1] / 2)].count
    beside = (each for each in ordered if abs(each.count - median) <= _BESIDE * median)
    return max(beside, key=lambda each: each.score).count


class Vote:
    """The vote on `count` clusters, among the `candidates` that have about as many.

    Unless it is `exact`, the vote is open: it ends with as many clusters as it agrees on. That is
    steadier than a fixed count, which forces some doubtful cut or merge.
    """

    def __init__(self, candidates: Sequence[Candidate], count: int, exact: bool = True) -> None:
        self._fewest, self._quorum = (count, -np.inf) if exact else (2, _QUORUM)
        log_weights = _log_nearness(candidates, count, _NEARNESS if exact else _OPEN_NEARNESS)
        if not exact:
            log_weights += _OPEN_SHARPNESS * _log_scores(candidates)
        weights = np.exp(log_weights - log_weights.max())
        kept = np.flatnonzero(weights > _NEGLIGIBLE).tolist()
        counts = np.array([candidates[number].count for number in kept])
        starts = np.cumsum(counts) - counts
        columns = np.column_stack([candidates[number].labels for number in kept]) + starts
        self._choices = _indicator(columns, int(counts.sum()))
        self._weights = np.repeat(weights[kept] / weights[kept].sum(), counts).astype(np.float32)

    def decide(self, pieces: np.ndarray) -> np.ndarray:
        """The clusters that the vote makes of small `pieces`, whose rows it may move."""
        pieces = self._swept(pieces, 1)
        return self._swept(self.merge(pieces)[pieces], _SWEEPS)

    def merge(self, pieces: np.ndarray) -> np.ndarray:
        """A cluster for each of the `pieces`, by average linkage on the share of the votes."""
        profiles, sizes = self._profiles(pieces)
        together = (profiles * self._weights) @ profiles.T
        np.fill_diagonal(together, -np.inf)
        owner = np.arange(len(sizes))
        for _ in range(len(sizes) - self._fewest):
            first, second = divmod(int(together.argmax()), len(sizes))
            if together[first, second] < self._quorum:
                break
            pair = [first, second]
            together[first] = together[:, first] = np.average(together[pair], 0, sizes[pair])
            together[second] = together[:, second] = -np.inf
            sizes[first] += sizes[second]
            owner[owner == second] = first
        return np.unique(owner, return_inverse=True)[1]

    def _profiles(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The share of each cluster's rows in each cluster of each candidate, and its size."""
        sizes = np.bincount(labels).astype(np.float32)
        members = _indicator(labels[:, None], len(sizes))
        return (members.T @ self._choices).toarray() / sizes[:, None], sizes

    def _swept(self, labels: np.ndarray, sweeps: int) -> np.ndarray:
        """Move each row to the cluster that votes most like it, while enough clusters remain."""
        for _ in range(sweeps):
            profiles = self._profiles(labels)[0]
            weighted = profiles * self._weights
            agreement = self._choices @ weighted.T - (weighted * profiles).sum(1) / 2
            used, moved = np.unique(agreement.argmax(1), return_inverse=True)
            if len(used) < self._fewest:
                break
            labels = moved
        return labels


def _log_scores(candidates: Sequence[Candidate]) -> np.ndarray:
    return np.log([max(each.score, _LEAST_SCORE) for each in candidates])


def _log_nearness(candidates: Sequence[Candidate], count: float, spread: float) -> np.ndarray:
    return -((np.log([each.count / count for each in candidates]) / spread) ** 2) / 2


def _indicator(columns: np.ndarray, width: int) -> sp.csr_array:
    """A matrix with ones in the given `columns` of each row."""
    starts = np.arange(len(columns) + 1) * columns.shape[1]
    return sp.csr_array(
        (np.ones(columns.size, np.float32), columns.ravel(), starts), (len(columns), width)
    )
