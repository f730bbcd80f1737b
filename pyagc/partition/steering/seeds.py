"""The nodes from which each cluster grows: the known ones, and stand-ins for the other groups."""

import numpy as np

from pyagc.partition.nested import Level
from pyagc.partition.overlap import overlap
from pyagc.partition.steering.hints import Hints
from pyagc.utils.arrays import sample_rows

_LEAST_STAND_INS = 3
# A cluster with two known nodes or more, and at least this part of its share, is taken.
_TAKEN = 0.5


def seeds(level: Level, hints: Hints, k: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and their groups. The clusters of `level` that no known group takes are further groups.

    With `k`, there are that many groups in all, if `level` has enough clusters.
    """
    rows, groups = [hints.rows], [hints.groups]
    is_open = np.ones(len(level.labels), bool)
    is_open[hints.nodes] = False
    density = len(hints.rows) / len(is_open)
    for number, cluster in enumerate(_free_clusters(level, hints, is_open, k), len(hints.names)):
        members = np.flatnonzero((level.labels == cluster) & is_open)
        members = members[level.confidence[members] >= np.median(level.confidence[members])]
        count = max(_LEAST_STAND_INS, round(2 * density * len(members)))
        rows.append(members[sample_rows(len(members), count)])
        groups.append(np.full(len(rows[-1]), number))
    return np.concatenate(rows), np.concatenate(groups)


def _free_clusters(level: Level, hints: Hints, is_open: np.ndarray, k: int | None) -> np.ndarray:
    sizes = np.bincount(level.labels)
    n_known = np.bincount(level.labels[hints.rows], minlength=len(sizes))
    is_home = np.zeros(len(sizes), bool)
    if len(hints.rows):
        seen = overlap(hints.groups, level.labels[hints.rows]).toarray()
        is_home[np.nonzero(seen == seen.max(1, keepdims=True))[1]] = True
    expected = sizes * len(hints.rows) / sizes.sum()
    is_taken = is_home | ((n_known > 1) & (n_known >= _TAKEN * expected))
    has_open = np.bincount(level.labels, is_open) > 0
    if k is None:
        return np.flatnonzero(has_open & ~is_taken)
    order = np.lexsort((n_known - expected, is_taken, is_home))
    return order[has_open[order]][: k - len(hints.names)]
