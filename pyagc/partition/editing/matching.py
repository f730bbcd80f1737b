"""Last time's clusters, carried onto a new fit of a graph that has changed.

Two fits of nearly the same graph differ by chance far more than the graph does. So nothing
changes only because the new fit says so: the new embedding must also show what the old did not.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import binom

from pyagc.ops.row_math import read_rows
from pyagc.partition.boundaries import Boundaries
from pyagc.partition.kmeans.restarts import recurrence
from pyagc.partition.nested import Partition
from pyagc.partition.overlap import UNKNOWN, gapless, overlap, plurality
from pyagc.utils.arrays import sample_rows
from pyagc.utils.memory import blocks

_LEAST_NODES = 5
_FEWER_OLD = 0.5  # A new group has under this part of the old nodes that are usual around it.
_CHANCE = 1e-3
_LEAST_PIECE = 0.2
_MOST_OF_ONE = 0.6  # A group with more of its old nodes from one cluster is a piece of that.
_TIMES = 3  # How much a separation must grow for a split, or shrink for a merge.
# Squared distance between two means over the variance along it. The halves of one Gaussian have 7.
_APART = 12
_MOVE = 0.15  # How much of its lead an old node must lose before it moves.
_SAMPLE_ROWS, _PAIR_ROWS, _BLOCK_COSTS = 30_000, 2_000, 2**21


@dataclass
class Matching:
    """Works out each node's cluster in the new graph.

    Attributes:
        old: The earlier embedding; or None, if the caller has another guard against chance.
        new: The new one.
        old_rows: For each node of the new graph its row in `old`, or ``UNKNOWN``.
        labels: The earlier cluster of each node or ``UNKNOWN``; after :meth:`run`, the new one.
        next_number: The first number that was never used.
        born: The numbers of the groups that are new.
        splits: For each number of a piece, the cluster that it left.
        merges: For each number that ended in a merge, the cluster that it joined.
        partners: If given, only clusters that it maps to the same number may merge.
    """

    old: np.ndarray | None
    new: np.ndarray
    old_rows: np.ndarray
    labels: np.ndarray
    next_number: int
    born: list[int] = field(default_factory=list)
    splits: dict[int, int] = field(default_factory=dict)
    merges: dict[int, int] = field(default_factory=dict)
    partners: dict[int, int] | None = None

    def run(
        self,
        fresh: Partition,
        pinned: np.ndarray,
        kept: Collection[int],
        at_its_level: bool = False,
    ) -> None:
        """Follow the `fresh` fit: `at_its_level` in use, or else at the one that agrees most.

        `pinned` nodes stay, and no two `kept` clusters are merged.
        """
        before, is_old = self.labels.copy(), self.old_rows != UNKNOWN
        is_free = is_old.copy()
        is_free[pinned] = False
        levels = [fresh.current] if at_its_level else fresh.levels
        found = max((level.labels for level in levels), key=self._agreement)
        self._merge(found, set(kept))
        self._gather(found, is_free)
        self._split(found, is_free)
        self._find_new(fresh)
        self._move(np.flatnonzero(is_free & (self.labels == before)), fresh.levels[-1].labels)
        self._place(fresh.levels[-1].labels)

    def bear(self) -> int:
        """The number for a new group."""
        self.born.append(self._number())
        return self.born[-1]

    def _agreement(self, found: np.ndarray) -> float:
        known = self.labels != UNKNOWN
        ours = gapless(self.labels[known])
        sizes = np.bincount(ours)
        return float(recurrence(ours, found[known][None], len(sizes)) @ sizes)

    def _merge(self, found: np.ndarray, kept: set[int]) -> None:
        """Join clusters that the new fit has as one, and that were apart and no longer are."""
        homes, sizes = plurality(self.labels, found), overlap(self.labels, found).sum(axis=1)
        largest: dict[int, int] = {}
        # Too few nodes cannot be tested. Where the caller confirms changes, the fit's word counts.
        least = _LEAST_NODES if self.old is not None else 1
        for cluster in np.argsort(-sizes, kind="stable")[: (sizes >= least).sum()].tolist():
            host = largest.setdefault(int(homes[cluster]), cluster)
            if host == cluster or {host, cluster} <= kept:
                continue
            if (to := self.partners) is not None and to.get(host, host) != to.get(cluster, cluster):
                continue
            then, now = self._separations(self.labels == host, self.labels == cluster)
            if now < _APART and (then is None or now < then / _TIMES):
                stays, ends = (cluster, host) if cluster in kept else (host, cluster)
                self.labels[self.labels == ends] = largest[int(homes[cluster])] = stays
                self.merges = {c: stays if to == ends else to for c, to in self.merges.items()}
                self.merges[ends] = stays

    def _gather(self, found: np.ndarray, is_free: np.ndarray) -> None:
        """Number the fresh clusters whose old nodes come from several, and that succeed none."""
        table, homes = overlap(found, self.labels), plurality(self.labels, found)
        largest = table.max(axis=1).toarray().ravel()
        is_mixed = largest < _MOST_OF_ONE * table.sum(axis=1)
        for cluster in np.setdiff1d(np.flatnonzero(is_mixed), homes):
            members = (found == cluster) & is_free
            sources = np.isin(self.labels, self.labels[members]) & (found != cluster)
            is_most = 2 * members.sum() > table[[cluster]].sum()
            if is_most and self._have_parted(sources, members):
                self.labels[members] = self.bear()

    def _have_parted(self, first: np.ndarray, second: np.ndarray) -> bool:
        then, now = self._separations(first, second)
        return now > max((then or 0) * _TIMES, _APART)

    def _split(self, found: np.ndarray, is_free: np.ndarray) -> None:
        """Number the large pieces that the new fit cuts off, if they have drawn apart."""
        for cluster, main, piece in list(_pieces(self.labels, found)):
            inside = self.labels == cluster
            leaving = inside & (found == piece) & is_free
            if leaving.sum() < _LEAST_NODES:
                continue
            if self._have_parted(inside & (found == main), leaving):
                number = self.labels[leaving] = self._number()
                self.splits[number] = cluster

    def _find_new(self, fresh: Partition) -> None:
        """Number the new nodes of each fresh cluster that has strikingly few old ones."""
        is_old = self.old_rows != UNKNOWN
        usual = np.full(len(is_old), is_old.mean())
        carried = np.where(is_old, self.labels, UNKNOWN)
        for level in fresh.levels:
            found = level.labels
            sizes, n_old = np.bincount(found), np.bincount(found, is_old)
            expected = np.bincount(found, usual) / sizes
            is_new = (n_old < _FEWER_OLD * expected * sizes) & (
                binom.cdf(n_old, sizes, expected) < _CHANCE
            )
            is_new |= n_old == 0
            is_new &= np.bincount(found, self.labels == UNKNOWN) >= _LEAST_NODES
            is_new &= ~_goes_on(found, carried)
            for cluster in np.flatnonzero(is_new):
                self.labels[(found == cluster) & (self.labels == UNKNOWN)] = self.bear()
            usual = np.minimum(usual, (n_old / sizes)[found])

    def _move(self, rows: np.ndarray, found: np.ndarray) -> None:
        """Move those of `rows` that now lie in another cluster, and clearly more than they did."""
        if not len(rows):
            return
        known = np.flatnonzero(self.labels != UNKNOWN)
        is_old = self.old_rows[known] != UNKNOWN
        now, rival = _leads(self.new, known, self.labels[known], rows, self.labels[rows])
        then = np.ones(len(rows))
        if self.old is not None:
            old = self.old_rows[known[is_old]], self.labels[known[is_old]]
            then, _ = _leads(self.old, *old, self.old_rows[rows], self.labels[rows])
        # The new fit must agree, by having the node among the rival's members.
        agrees = plurality(found, self.labels)[found[rows]] == rival
        moves = agrees & (now < np.minimum(then - _MOVE, 0))
        self.labels[rows[moves]] = rival[moves]

    def _place(self, found: np.ndarray) -> None:
        """Put each remaining node with the nearest of the others in its fresh cluster."""
        known, open_ = (np.flatnonzero((self.labels == UNKNOWN) == side) for side in (False, True))
        if not len(open_):
            return
        keys = found[known].astype(np.int64) * self.next_number + self.labels[known]
        cells, owners = _boundaries(self.new, known, keys, found[known])
        cells = cells.renumbered(owners % self.next_number)
        has_known = np.isin(found[open_], found[known])
        for rows, parents in (open_[has_known], found[open_[has_known]]), (open_[~has_known], None):
            self.labels[rows] = cells.assign(self.new[rows], parents)[0]

    def _number(self) -> int:
        self.next_number += 1
        return self.next_number - 1

    def _separations(self, first: np.ndarray, second: np.ndarray) -> tuple[float | None, float]:
        """How far apart the old nodes of two masks were, if that is known, and are."""
        sides = [np.flatnonzero(mask & (self.old_rows != UNKNOWN)) for mask in (first, second)]
        sides = [rows[sample_rows(len(rows), _PAIR_ROWS)] for rows in sides]
        if min(map(len, sides)) < _LEAST_NODES:
            return 0.0, 0.0
        now = _separation(*(read_rows(self.new, rows) for rows in sides))
        if (old := self.old) is None:
            return None, now
        return _separation(*(read_rows(old, self.old_rows[rows]) for rows in sides)), now


def _pieces(labels: np.ndarray, found: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """A cluster, the one of `found` that holds most of it, and another that holds much of it."""
    table = overlap(labels, found)
    main, sizes, pieces = table.argmax(axis=1).ravel(), table.sum(axis=1), table.tocoo()
    large = (pieces.data >= _LEAST_PIECE * sizes[pieces.row]) & (pieces.col != main[pieces.row])
    for cluster, piece in zip(pieces.row[large].tolist(), pieces.col[large].tolist(), strict=True):
        yield cluster, int(main[cluster]), piece


def _goes_on(found: np.ndarray, carried: np.ndarray) -> np.ndarray:
    """Per cluster of `found`, whether its old nodes and an old cluster are mostly the same."""
    table = overlap(found, carried)
    shared, most = table.max(axis=1).toarray().ravel(), table.argmax(axis=1).ravel()
    return 2 * shared > np.maximum(table.sum(axis=1), table.sum(axis=0)[most])


def _separation(first: np.ndarray, second: np.ndarray) -> float:
    axis = first.mean(0, dtype=np.float64) - second.mean(0, dtype=np.float64)
    spread = ((first @ axis).var() + (second @ axis).var()) / 2
    return float((axis @ axis) ** 2 / max(spread, np.finfo(np.float32).tiny))


def _boundaries(
    embedding: np.ndarray, rows: np.ndarray, labels: np.ndarray, parents: np.ndarray | None = None
) -> tuple[Boundaries, np.ndarray]:
    """Boundaries between the `labels` of some `rows`, and the label of each of their clusters."""
    numbers, first = np.unique(labels, return_index=True)
    some = np.union1d(sample_rows(len(rows), _SAMPLE_ROWS), first)
    x = read_rows(embedding, rows[some])
    return Boundaries.fit(x, labels[some], None if parents is None else parents[some]), numbers


def _leads(
    embedding: np.ndarray, known: np.ndarray, labels: np.ndarray, rows: np.ndarray, own: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From -1 to 1, the lead of each row's `own` cluster over its best rival; and that rival."""
    boundaries, numbers = _boundaries(embedding, known, labels)
    lead, rival = np.ones(len(rows)), own.copy()
    if len(numbers) > 1:
        for block in blocks(len(rows), max(_BLOCK_COSTS // len(numbers), 1)):
            costs = boundaries.costs(embedding[rows[block]])
            at = np.arange(len(costs)), np.searchsorted(numbers, own[block])
            mine, costs[at] = costs[at], np.inf
            other, rival[block] = costs.min(1), numbers[costs.argmin(1)]
            lead[block] = (other - mine) / np.maximum(other, mine).clip(min=1e-30)
    return lead, rival
