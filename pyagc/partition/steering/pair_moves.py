"""The best clusters for the nodes in pairs, among those that honour every pair."""

import numpy as np
import scipy.sparse as sp
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse.csgraph import connected_components

from pyagc.partition.overlap import UNKNOWN
from pyagc.partition.steering.hints import Hints

_MOST_SECONDS = 60


class Unsolvable(Exception):
    """No clusters were found that keep all of the pairs apart. `rows` are the nodes in them."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows


def honour(hints: Hints, scores: np.ndarray, may_add: bool) -> np.ndarray:
    """A cluster for each of ``hints.nodes``, with the highest sum of their `scores`.

    Args:
        hints: Known nodes go to the cluster with their group's number.
        scores: A row for each of the nodes, and a column per cluster.
        may_add: Whether further clusters may be opened where there is no other way.
    """
    nodes, bundle = hints.nodes, hints.bundles()
    gains = np.zeros((bundle.max() + 1, scores.shape[1]))
    np.add.at(gains, bundle, scores)
    fixed = np.full(len(gains), UNKNOWN)
    fixed[bundle[np.searchsorted(nodes, hints.rows)]] = hints.groups
    chosen = np.where(fixed == UNKNOWN, gains.argmax(1), fixed)

    ends = np.unique(np.sort(bundle[np.searchsorted(nodes, hints.apart)]), axis=0)
    links = sp.csr_array((np.ones(len(ends)), tuple(ends.T)), (len(gains), len(gains)))
    knot = connected_components(links, directed=False)[1]
    for number in np.unique(knot[ends[np.equal(*chosen[ends].T), 0]]):
        members = np.flatnonzero(knot == number)
        pairs = np.searchsorted(members, ends[knot[ends[:, 0]] == number])
        solution = _solve(gains[members], fixed[members], pairs, may_add)
        if solution is None:
            raise Unsolvable(nodes[np.isin(bundle, members)])
        chosen[members] = solution
    return chosen[bundle]


def _solve(
    gains: np.ndarray, fixed: np.ndarray, pairs: np.ndarray, may_add: bool
) -> np.ndarray | None:
    """An integer program with a variable for each bundle and each cluster that it may need."""
    degrees = np.bincount(pairs.ravel())
    gains = gains - gains.max(1, keepdims=True)
    if may_add:  # Each further cluster costs more than all else.
        dear = (gains.min(1).sum() - 1) * np.arange(1, degrees.max() + 1)
        gains = np.hstack([gains, np.tile(dear, (len(gains), 1))])
    # Its partners can block only as many clusters as they are.
    allowed = np.argsort(np.argsort(-gains, kind="stable")) <= degrees[:, None]
    is_fixed = fixed != UNKNOWN
    allowed[is_fixed] = np.arange(gains.shape[1]) == fixed[is_fixed, None]
    bundle, cluster = np.nonzero(allowed)
    variable = np.cumsum(allowed).reshape(allowed.shape) - 1
    count = len(bundle)
    one_each = sp.csr_array((np.ones(count), (bundle, np.arange(count))))
    pair, shared = np.nonzero(allowed[pairs].all(axis=1))
    columns = variable[pairs[pair], shared[:, None]].ravel()
    rows = np.arange(len(pair)).repeat(2)
    not_both = sp.csr_array((np.ones(len(rows)), (rows, columns)), (len(pair), count))
    found = milp(
        -gains[allowed],
        integrality=np.ones(count),
        bounds=Bounds(0, 1),
        constraints=[LinearConstraint(one_each, 1, 1), LinearConstraint(not_both, 0, 1)],
        options={"time_limit": _MOST_SECONDS},
    )
    return None if found.x is None else cluster[found.x > 0.5]
