"""Many quick partitions of a sample of an embedding, at all scales, each with its quality."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, product
from typing import Self

import numpy as np

from pyagc.ops.modes import side_by_side
from pyagc.ops.row_math import read_rows
from pyagc.partition.kmeans.restarts import kmeans, most_clusters
from pyagc.partition.leiden import leiden
from pyagc.partition.quality import Judge, separation
from pyagc.utils.arrays import sample_rows
from pyagc.utils.distributed import world_size
from pyagc.utils.runtime import Runtime
from pyagc.utils.state import State

_FEWEST_ROWS, _MOST_ROWS = 3_000, 6_000  # Of the sample; between them it is a tenth of the nodes.
_COUNTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 27, 33, 40, 50, 64)
_GROWTH = 1.4  # Of the counts beyond those, which are tried while the score rises.
_RESOLUTIONS = (1 / 32, 4.0)  # Leiden's, from a few communities to about a hundred.
# For each of the two embeddings: restarts of k-means per count, and runs of Leiden.
_RESTARTS = {"fast": 1, "default": 2, "best": 5}
_LEIDEN_RUNS = {"fast": 8, "default": 12, "best": 30}
# Groups nest, so that quality alone runs to ever finer cuts. A score is quality / count**this.
_THRIFT = 0.42
_WIDER_ROWS = 30_000
_CLEAR = separation(0.6)  # From this quality on, clusters are clear in themselves.


@dataclass(frozen=True, eq=False)
class Panel:
    """The nodes on which the clusters are decided.

    Attributes:
        rows: Their positions, ascending.
        wider: The positions of more nodes, on which the boundaries are then placed.
        second: The `rows` of an embedding made again with another seed, if they differ.
    """

    rows: np.ndarray
    wider: np.ndarray
    second: np.ndarray | None = None

    @classmethod
    def drawn(cls, nodes: np.ndarray, seed: int) -> Self:
        """A sample of `nodes`."""
        size = int(np.clip(len(nodes) // 10, _FEWEST_ROWS, _MOST_ROWS))
        return cls(*(nodes[sample_rows(len(nodes), rows, seed)] for rows in (size, _WIDER_ROWS)))

    def state(self) -> State:
        """What :meth:`from_state` needs."""
        return State({}, {name: array for name, array in vars(self).items() if array is not None})

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The panel that gave `state`."""
        return cls(**state.arrays)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A partition of the panel.

    Attributes:
        labels: From 0, with none unused.
        count: The number of clusters.
        quality: What a :class:`~pyagc.partition.quality.Judge` makes of it.
        by_leiden: Whether it comes from Leiden on the nearest neighbours, or else from k-means.
        half: 0 or 1. The two halves of the candidates share no random choice.
    """

    labels: np.ndarray
    count: int
    quality: float
    by_leiden: bool
    half: int

    @property
    def score(self) -> float:
        """The quality, less a price on the number of clusters."""
        return score(self.quality, self.count)


def score(quality: float, count: int) -> float:
    """The `quality` of `count` clusters, less a price on their number."""
    return quality / count**_THRIFT


class Candidates:
    """Partitions of a panel by k-means and by Leiden on its nearest neighbours.

    Attributes:
        judges: For each half, what scores a partition in its embedding.
        most: The most clusters that the panel can show.
        found: All candidates of two clusters or more.
    """

    def __init__(self, embedding: np.ndarray, panel: Panel, runtime: Runtime) -> None:
        drawn = [read_rows(embedding, panel.rows)]
        if panel.second is not None:
            drawn.append(read_rows(panel.second, slice(None)))
        judges = side_by_side(Judge, drawn)
        self.judges = judges[0], judges[-1]
        self._runtimes = [runtime.reseeded("candidates", half) for half in (0, 1)]
        self._restarts = _RESTARTS[runtime.effort]
        self.most = most_clusters(len(panel.rows))
        self.found: list[Candidate] = []
        self._tried: set[int] = set()
        self.try_counts(_COUNTS)
        for half in (0, 1):
            self._add_leiden(half, _LEIDEN_RUNS[runtime.effort])

    def try_counts(self, counts: Iterable[int]) -> None:
        """Add k-means at each of `counts` that is new and that the panel can show."""
        new = sorted({count for count in counts if count <= self.most} - self._tried)
        self._tried.update(new)

        def run(job: tuple[int, int]) -> list[Candidate]:
            count, half = job
            restarts = kmeans(self.judges[half].x, count, self._restarts, self._runtimes[half])[1]
            return [each for labels in restarts for each in self._judged(labels, False, half)]

        # Ranks share each run of k-means, so they must come to them in one order.
        spread = side_by_side if world_size() == 1 else map
        self.found += chain.from_iterable(spread(run, product(new, (0, 1))))

    def search_counts(self) -> None:
        """Add larger counts while each scores above the last, then close in on a clear peak."""
        while max(self._tried) < self.most and len(self._tried) > 1:
            before, last = sorted(self._tried)[-2:]
            if self._best_between(before, last) <= self._best_between(before / _GROWTH, before):
                break
            self.try_counts([min(round(last * _GROWTH), self.most)])
        while (best := max(self.found, key=lambda each: each.score)).quality >= _CLEAR:
            below = max((count for count in self._tried if count < best.count), default=1)
            above = min((count for count in self._tried if count > best.count), default=self.most)
            halfway = {(below + best.count + 1) // 2, (best.count + above) // 2}
            untried = {count for count in halfway - self._tried if count <= self.most}
            if not untried:
                break
            self.try_counts(untried)

    def _best_between(self, above: float, most: int) -> float:
        within = (each for each in self.found if above < each.count <= most and not each.by_leiden)
        return max((each.score for each in within), default=0.0)

    def _add_leiden(self, half: int, runs: int) -> None:
        graph, runtime = self.judges[half].neighbours, self._runtimes[half]

        def run(numbered: tuple[int, float]) -> list[Candidate]:
            number, resolution = numbered
            labels = leiden(graph.indptr, graph.indices, None, resolution, runtime.seed + number, 1)
            return self._judged(labels, True, half)

        ladder = enumerate(np.geomspace(*_RESOLUTIONS, runs))
        self.found += chain.from_iterable(side_by_side(run, ladder))

    def _judged(self, labels: np.ndarray, by_leiden: bool, half: int) -> list[Candidate]:
        """The candidate that `labels` make, or none if they are one cluster."""
        used, labels = np.unique(labels, return_inverse=True)
        if len(used) < 2:
            return []
        return [Candidate(labels, len(used), self.judges[half](labels), by_leiden, half)]
