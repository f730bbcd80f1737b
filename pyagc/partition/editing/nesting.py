"""New clusters at one level, with the other levels adjusted so that all still nest."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pyagc.ops.row_math import group_means, read_rows
from pyagc.partition.boundaries import Boundaries
from pyagc.partition.nested import Level, Partition
from pyagc.partition.overlap import UNKNOWN, overlap, plurality

_OWN_CLUSTER = 0.25  # The share of a finer cluster from which a piece of it gets a number.
_SAME_NAME = 0.8  # The Jaccard overlap from which a name made from traits still holds.


def relabelled(
    partition: Partition,
    labels: np.ndarray,
    embedding: np.ndarray,
    loose: np.ndarray | None = None,
    stability: np.ndarray | None = None,
) -> Partition:
    """`partition` with `labels` at its level in use. The confidence is left as it was.

    Args:
        partition: The clusters so far, in which new nodes are ``UNKNOWN``.
        labels: The new cluster of each node.
        embedding: A row per node.
        loose: The nodes that moved singly. They follow their new cluster, and have no say on it.
        stability: Per node, what a new one adds to its cluster's stability.
    """
    levels, at = partition.levels, partition.level
    said = [level.labels.copy() for level in levels]
    if loose is not None:
        for earlier in said:
            earlier[loose] = UNKNOWN
    nested = {at: labels}
    for n in reversed(range(at)):
        nested[n] = _coarser(nested[n + 1], said[n], levels[n].next_number)
    for n in range(at + 1, len(levels)):
        nested[n] = _finer(nested[n - 1], said[n], levels[n].next_number, embedding)
    revised = (_revised(level, nested[n], said[n], stability) for n, level in enumerate(levels))
    return replace(partition, levels=tuple(revised))


def _coarser(finer: np.ndarray, earlier: np.ndarray, next_number: int) -> np.ndarray:
    """Each finer cluster goes whole to where most of it was, or stands alone if it is new."""
    parents = plurality(finer, earlier)
    orphans = np.flatnonzero((parents == UNKNOWN) & (np.bincount(finer) > 0))
    parents[orphans] = next_number + np.arange(len(orphans))
    return parents[finer]


def _finer(
    coarser: np.ndarray, earlier: np.ndarray, next_number: int, embedding: np.ndarray
) -> np.ndarray:
    """Of a cluster that `coarser` cuts up, the largest piece keeps the number.

    Other large pieces get new numbers, and the nodes of small ones join the nearest sibling.
    """
    pieces = overlap(coarser, earlier).tocoo()
    order = np.argsort(-pieces.data, kind="stable")
    parent, child, size = pieces.row[order], pieces.col[order], pieces.data[order]
    is_heir = ~pd.Index(child).duplicated()
    is_needed = ~pd.Index(parent).duplicated() & ~np.isin(parent, parent[is_heir])
    is_large = size >= _OWN_CLUSTER * np.bincount(child, size)[child]
    is_new = ~is_heir & (is_needed | is_large)
    numbers = np.where(is_heir, child, UNKNOWN).astype(np.int64)
    numbers[is_new] = next_number + np.arange(is_new.sum())
    next_number += int(is_new.sum())

    labels, known = np.full(len(coarser), UNKNOWN), earlier != UNKNOWN
    # A table's entries are in the order of these keys.
    keys = np.ravel_multi_index((pieces.row, pieces.col), pieces.shape)
    wanted = np.ravel_multi_index((coarser[known], earlier[known]), pieces.shape)
    labels[known] = numbers[np.argsort(order)][np.searchsorted(keys, wanted)]
    for cluster in np.unique(coarser[labels == UNKNOWN]):
        members = np.flatnonzero(coarser == cluster)
        placed, open_ = (members[(labels[members] == UNKNOWN) == side] for side in (False, True))
        if len(placed):
            labels[open_] = _nearest(embedding, placed, labels[placed], open_)
        else:
            labels[open_], next_number = next_number, next_number + 1
    return labels


def _nearest(
    embedding: np.ndarray, placed: np.ndarray, labels: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """For each of `rows`, the cluster among the `placed` nodes' `labels` whose mean is nearest."""
    numbers, codes = np.unique(labels, return_inverse=True)
    centers = group_means(embedding[placed], codes, len(numbers))
    return numbers[Boundaries.around(centers).assign(read_rows(embedding, rows))[0]]


def _revised(
    level: Level, labels: np.ndarray, said: np.ndarray, of_new_nodes: np.ndarray | None
) -> Level:
    """`level` with `labels`. A cluster is as stable as those that its members came from."""
    if np.array_equal(labels, level.labels) and np.isin(level.numbers, labels).all():
        return level
    count = max(level.next_number, int(labels.max()) + 1)
    used = np.bincount(labels, minlength=count) > 0
    inherited = level.stability[level.labels]
    if of_new_nodes is not None:
        inherited = np.where(level.labels == UNKNOWN, of_new_nodes, inherited)
    table = overlap(labels, said, (count, count))
    has_say = (said != UNKNOWN) | (table.sum(axis=1) == 0)[labels]
    sums, sizes = (np.bincount(labels, x, count) for x in (inherited * has_say, has_say))
    stability = np.where(used, sums / sizes.clip(min=1), np.nan).astype(np.float32)
    shared = table.diagonal()
    is_alike = shared >= _SAME_NAME * (table.sum(axis=0) + table.sum(axis=1) - shared)
    names = {c: name for c, name in level.names.items() if used[c]}
    made = {c: name for c, name in level.made.items() if used[c] and is_alike[c]}
    return Level(labels, level.confidence, stability, names=names, made=made)
