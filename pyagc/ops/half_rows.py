"""Smoothing of float16 rows on the CPU, in one pass that asks for rows before it needs them.

A large graph's neighbours lie anywhere in memory. On narrow rows, this takes half the time of
torch's ``embedding_bag``. It rounds where that does, since saved models depend on it.
"""

import numpy as np

from pyagc.ops.machine import LINE, add_line, narrow, prefetch, widen
from pyagc.utils.jit import compiled

_AHEAD = 64  # Edges.


@compiled(fastmath={"contract"}, error_model="numpy")
def smooth_rows(
    start: int,
    stop: int,
    first: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    own: np.ndarray,
    x: np.ndarray,
    scale: np.float32,
    add: np.ndarray,
    add_scale: np.float32,
    out: np.ndarray,
) -> None:
    """``out = scale · (left · A · right + own) x + add_scale · add``, for rows from `first` on.

    `x`, `add` and `out` are the bits of float16, in rows of whole lines. `left`, `right` and `own`
    are diagonals. Empty `weights` or `right` stand for ones, and an empty `add` for zeros.
    """
    width, lines, last = x.shape[1], x.shape[1] // LINE, len(indices) - 1
    sums = np.empty(width, np.float32)
    for row in range(first + start, first + stop):
        sums[:], factor = 0, left[row]
        for edge in range(indptr[row], indptr[row + 1]):
            coming = indices[np.uint64(min(edge + _AHEAD, last))]
            other, value = indices[np.uint64(edge)], factor
            if len(right):
                prefetch(right, coming)
                value *= right[np.uint64(other)]
            if len(weights):
                value *= weights[np.uint64(edge)]
            value = widen(narrow(value))
            for line in range(lines):
                prefetch(x, coming * width + line * LINE)
                add_line(sums, line * LINE, x, other * width + line * LINE, value)
        for column in range(width):
            sums[column] = scale * (widen(narrow(sums[column])) + own[row] * widen(x[row, column]))
        if len(add):
            for column in range(width):
                sums[column] += add_scale * widen(add[row, column])
        for column in range(width):
            out[row, column] = narrow(sums[column])
