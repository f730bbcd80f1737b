"""Features that come many at once: a ready-made matrix, or a table's columns of word counts."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from pyagc.features.svd import main_directions
from pyagc.features.tfidf import inverse_frequency, tf_idf
from pyagc.graph import Column, Matrix
from pyagc.utils.arrays import sample_rows, unit_rows
from pyagc.utils.state import State

_LEAST_COUNT_COLUMNS = 50
_SPARSE = 0.25
_FIT_ROWS = 20_000
_NARROW = 128


def count_columns(table: pd.DataFrame, columns: list[Column]) -> list[str]:
    """The columns of a bag of words, if there are many that are mostly zero and never negative."""
    numeric = [column.name for column in columns if column.role in ("number", "boolean")]
    if len(numeric) < _LEAST_COUNT_COLUMNS:
        return []
    peaks, sparse = {}, []
    for name in numeric:
        x = table[name].to_numpy(np.float64, na_value=0)
        if x.min() >= 0 and x.max() < 1e30:
            peaks[name] = x.max()
            if np.count_nonzero(x) < _SPARSE * len(x):
                sparse.append(peaks[name])
    if len(sparse) < _LEAST_COUNT_COLUMNS:
        return []
    highest = max(sparse)
    return [name for name, peak in peaks.items() if peak <= highest]


def count_matrix(table: pd.DataFrame, names: list[str]) -> sp.csr_array:
    """Some numeric columns as a sparse matrix. A gap counts as zero."""
    rows, data = [], []
    for name in names:
        x = table[name].to_numpy(np.float32, na_value=0)
        rows.append(np.flatnonzero(x))
        data.append(x[rows[-1]])
    parts = np.concatenate(data), np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    return sp.csc_array(parts, (len(table), len(names))).tocsr()


def fit_wide(matrix: Matrix, n_others: int) -> State:
    """Learn to scale a matrix as a whole: TF-IDF if it holds counts, else centred if it is dense.

    Its variance is spread over many directions, so in all it gets the square root of its width,
    or as much as the `n_others` columns beside it if that is more.
    """
    sample, width = matrix[sample_rows(matrix.shape[0], _FIT_ROWS)], matrix.shape[1]
    state = State({"width": width, "scale": 1.0})
    stored = sample.data if isinstance(sample, sp.csr_array) else sample
    sparse = np.count_nonzero(stored) < _SPARSE * sample.shape[0] * width
    if sparse and stored.min(initial=0) >= 0:
        state.arrays["idf"] = inverse_frequency(sp.csr_array(sample))
    elif not sparse:
        state.arrays["mean"] = np.asarray(sample.mean(axis=0, dtype=np.float64), np.float32)
    x = transform_wide(sample, state).astype(np.float64)
    variance = float((x * x).sum() / x.shape[0] - (np.asarray(x.mean(axis=0)) ** 2).sum())
    share = min(width, max(n_others, width**0.5))
    state.meta["scale"] = (share / variance) ** 0.5 if variance > 1e-60 else 1.0
    return state


def transform_wide(matrix: Matrix, state: State) -> Matrix:
    """Scale a matrix as :func:`fit_wide` learnt."""
    if "mean" in state.arrays:
        dense = matrix.toarray() if isinstance(matrix, sp.csr_array) else matrix
        scaled = dense - state.arrays["mean"]
    else:
        scaled = sp.csr_array(matrix)
        scaled = tf_idf(scaled, state.arrays["idf"]) if "idf" in state.arrays else scaled
    return scaled * np.float32(state.meta["scale"])


def point_directions(features: Matrix) -> np.ndarray | None:
    """The main directions of features that are too wide to find neighbours by."""
    if features.shape[1] <= _NARROW:
        return None
    sample = unit_rows(features[sample_rows(features.shape[0], _FIT_ROWS)])
    return main_directions(sample, _NARROW, iterations="auto")


def as_points(features: Matrix, directions: np.ndarray | None) -> np.ndarray:
    """Dense rows to find neighbours by; of length 1 if they are taken along `directions`."""
    if directions is None:
        return features if isinstance(features, np.ndarray) else features.toarray()
    return unit_rows(features @ directions)
