"""The agreement of two sets of overlapping groups."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import entr

from pyagc.utils.errors import InputError
from pyagc.utils.memory import blocks

_BLOCK_PAIRS = 2**20


def overlapping_nmi(first: Any, second: Any) -> float:
    """Overlapping NMI, from 0 to 1, normalised by the larger entropy.

    From McDaid, Greene and Hurley (2011), arXiv 1110.2515.

    Args:
        first: ``[nodes, groups]``, dense, sparse or a tensor, with a value above 0 for each
            membership; or a vector with a group per node, negative for none.
        second: The same, for the same nodes.

    Example:
        >>> circles = [[1, 0], [1, 0], [1, 1], [0, 1], [0, 1], [0, 0]]
        >>> overlapping_nmi(circles, np.fliplr(circles))
        1.0
    """
    x, y = _cover(first), _cover(second)
    if x.shape[0] != y.shape[0] or not x.shape[0]:
        raise InputError(
            f"The groups are of {x.shape[0]:,} and of {y.shape[0]:,} nodes. Give both a row for "
            "each of the same nodes."
        )
    x_entropy, y_entropy = _entropies(x).sum(), _entropies(y).sum()
    if not (x_entropy and y_entropy):
        return float(x_entropy == y_entropy and bool(x.nnz) == bool(y.nnz))
    shared = x_entropy - _unexplained(x, y) + y_entropy - _unexplained(y, x)
    return float(np.clip(shared / 2 / max(x_entropy, y_entropy), 0, 1).round(12))


def _cover(groups: Any) -> sp.csc_array:
    if hasattr(groups, "detach"):
        groups = groups.detach().cpu().to_dense().double().numpy()
    if not sp.issparse(groups) and (groups := np.asarray(groups)).ndim != 2:
        if groups.ndim != 1 or groups.dtype.kind not in "iuf":
            raise InputError("Groups are a matrix of [nodes, groups], or a vector of numbers.")
        rows = np.flatnonzero(groups >= 0)
        names, columns = np.unique(groups[rows], return_inverse=True)
        groups = sp.csc_array((np.ones(len(rows)), (rows, columns)), (len(groups), len(names)))
    return sp.csc_array(groups > 0, dtype=np.float64)


def _entropies(cover: sp.csc_array) -> np.ndarray:
    shares = cover.sum(axis=0) / cover.shape[0]
    return entr(shares) + entr(1 - shares)


def _unexplained(x: sp.csc_array, y: sp.csc_array) -> float:
    """The entropy that the groups of `x` keep, each given the group of `y` that tells it best."""
    n, own, theirs, total = x.shape[0], _entropies(x), _entropies(y), 0.0
    for part in blocks(x.shape[1], max(_BLOCK_PAIRS // y.shape[1], 1)):
        both = (x[:, part].T @ y).toarray()
        only_x, only_y = x[:, part].sum(axis=0)[:, None] - both, y.sum(axis=0) - both
        agree = entr(both / n) + entr((n - both - only_x - only_y) / n)
        differ = entr(only_x / n) + entr(only_y / n)
        # A group that is nearly the other's complement tells it too, but is no match.
        left = np.where(agree >= differ, agree + differ - theirs, own[part, None])
        total += left.min(axis=1).sum()
    return total
