"""One type's vectors, handed on to the nodes of the other types."""

import numpy as np
import scipy.sparse as sp

from pyagc.utils.arrays import unit_rows

_STEPS = 3


def spread(edges: sp.csr_array, span: slice, x: np.ndarray, unit: bool = True) -> np.ndarray:
    """`x` in the rows `span`, and for each other node the mean of its nearest that have one.

    Were the others left at zero, the features would tell the types apart and nothing else.
    """
    filled = np.zeros((edges.shape[0], x.shape[1]), np.float32)
    filled[span] = x
    has = np.count_nonzero(filled, axis=1) > 0
    for _ in range(_STEPS):
        weights = edges @ has.astype(np.float32)
        if not len(reached := np.flatnonzero(~has & (weights > 0))):
            break
        sums = edges[reached] @ filled
        filled[reached] = unit_rows(sums) if unit else sums / weights[reached, None]
        has[reached] = True
    return filled
