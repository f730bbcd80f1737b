"""The clusters that a method found, bent to the user's hints."""

from dataclasses import dataclass, replace

import numpy as np

from pyagc.graph import Matrix
from pyagc.ops.row_math import read_rows
from pyagc.partition.boundaries import numbers_by_size
from pyagc.partition.editing.nesting import relabelled
from pyagc.partition.editing.router import Router
from pyagc.partition.kmeans.restarts import recurrence
from pyagc.partition.nested import Level, Partition
from pyagc.partition.steering.hints import Hints
from pyagc.partition.steering.pair_moves import honour
from pyagc.partition.steering.seeds import seeds
from pyagc.partition.steering.spreading import Spreader, leads
from pyagc.partition.steering.taught import TaughtView

_FOLDS = 3
_MANY, _MANY_A_GROUP = 50, 10
_TAUGHT_WEIGHTS = (0.3, 1.0, 0.0, 10.0)  # Of equally good ones, the first is taken.


@dataclass(frozen=True, eq=False)
class Steered:
    """The result of :func:`steer`.

    Attributes:
        partition: The clusters, numbered from the largest and named after the known groups.
        taught: What was learnt from many known nodes.
        accuracy: With many known nodes, the share that is placed rightly when left out.
    """

    partition: Partition
    taught: TaughtView | None = None
    accuracy: float | None = None


def has_many(hints: Hints) -> bool:
    """Whether enough nodes are known to learn from them, and to test what was learnt."""
    return len(hints.names) > 1 and len(hints.rows) >= max(_MANY, _MANY_A_GROUP * len(hints.names))


def steer(
    found: Partition, spreader: Spreader, features: Matrix | None, hints: Hints, k: int | None
) -> Steered:
    """Follow `hints`, from the clusters that were `found` for `k`."""
    if k is None:
        broken = [hints.broken(level.labels) for level in found.levels]
        nearest = sorted(range(len(broken)), key=lambda level: abs(level - found.best))
        found = found.at(min(nearest, key=broken.__getitem__))
    found = replace(found, best=found.level, rival=None, pinned=hints.nodes)
    if not len(hints.rows):
        return Steered(_by_size(_with_pairs(found, spreader.embedding, hints, k)))

    rows, groups = seeds(found.current, hints, k)
    teach = has_many(hints)
    folds = _folds(groups)
    trials = [
        _Opinions.of(spreader, features, rows[folds != fold], groups[folds != fold], teach)
        for fold in range(_FOLDS)
    ]
    weight, accuracy = _best_weight(trials, hints, folds) if teach else (0.0, None)
    final = _Opinions.of(spreader, features, rows, groups, teach)
    scores = final.scores(weight)
    labels = scores.argmax(1)
    labels[rows] = groups
    labels[hints.nodes] = honour(hints, scores[hints.nodes], may_add=k is None)

    others = np.stack([trial.scores(weight).argmax(1) for trial in trials])
    stability = recurrence(labels, others, int(labels.max()) + 1)
    confidence = (1 - np.exp(-leads(scores))).astype(np.float32)
    level = Level(labels, confidence, stability, names=dict(enumerate(hints.names)))
    levels = list(relabelled(found, labels, spreader.embedding).levels)
    levels[found.level] = level
    return Steered(_by_size(replace(found, levels=tuple(levels))), final.taught, accuracy)


@dataclass(frozen=True, eq=False)
class _Opinions:
    spread: np.ndarray
    taught: TaughtView | None
    logits: np.ndarray | None

    @classmethod
    def of(
        cls,
        spreader: Spreader,
        features: Matrix | None,
        rows: np.ndarray,
        groups: np.ndarray,
        teach: bool,
    ) -> "_Opinions":
        spread = spreader.scores(rows, groups)
        if not teach:
            return cls(spread, None, None)
        taught = TaughtView.fit(spreader.embedding, features, rows, groups)
        return cls(spread, taught, taught.logits(spreader.embedding, features))

    def scores(self, weight: float, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        if self.logits is None:
            return self.spread[rows]
        return (self.spread[rows] + weight * self.logits[rows]) / (1 + weight)


def _folds(groups: np.ndarray) -> np.ndarray:
    """A fold for each seed, dealt out group by group. The only seed of a group is in none."""
    order = np.lexsort((np.random.default_rng(0).random(len(groups)), groups))
    folds = np.argsort(order) % _FOLDS
    return np.where(np.bincount(groups)[groups] > 1, folds, _FOLDS)


def _best_weight(trials: list[_Opinions], hints: Hints, folds: np.ndarray) -> tuple[float, float]:
    """The weight of the regression that places most left-out known nodes rightly, and how many."""
    left_out = [folds[: len(hints.rows)] == fold for fold in range(_FOLDS)]

    def accuracy(weight: float) -> float:
        right = [
            trial.scores(weight, hints.rows[out]).argmax(1) == hints.groups[out]
            for trial, out in zip(trials, left_out, strict=True)
        ]
        return float(np.concatenate(right).mean())

    best = max(_TAUGHT_WEIGHTS, key=accuracy)
    return best, accuracy(best)


def _with_pairs(found: Partition, embedding: np.ndarray, hints: Hints, k: int | None) -> Partition:
    """`found`, with as few and as doubtful nodes moved as the pairs need."""
    labels, nodes = found.current.labels.copy(), hints.nodes
    boundaries = Router.fit(embedding, labels, [labels], nodes[:0]).at(0)
    costs = boundaries.costs(read_rows(embedding, nodes))
    costs /= costs.mean() or 1
    own = np.arange(len(nodes)), labels[nodes]
    costs[own] = costs.min(1) - np.finfo(np.float16).eps  # No node moves without need.
    labels[nodes] = honour(hints, -costs, may_add=k is None)
    return relabelled(found, labels, embedding, np.flatnonzero(labels != found.current.labels))


def _by_size(partition: Partition) -> Partition:
    levels = []
    for level in partition.levels:
        numbers = numbers_by_size(level.labels, level.next_number)
        stability = level.stability[np.argsort(numbers)[(numbers < 0).sum() :]]
        names = {int(numbers[cluster]): name for cluster, name in level.names.items()}
        levels.append(Level(numbers[level.labels], level.confidence, stability, names=names))
    return replace(partition, levels=tuple(levels))
