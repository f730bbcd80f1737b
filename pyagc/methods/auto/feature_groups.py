"""Whether features form groups of their own, judged against the same features shuffled."""

import numpy as np
import scipy.sparse as sp

from pyagc.features.svd import leading_subspace
from pyagc.graph import Graph
from pyagc.utils.arrays import sample_rows

_MOST_ROWS, _LEAST_ROWS, _MOST_VALUES, _MOST_COLUMNS = 2_000, 200, 2**23, 1_500  # Of the sample.
_NARROW = 64  # Up to this many features, single columns and pairs are looked at too.
_AXES, _POWER_STEPS = 4, 6
_LEAD = 1.1  # Of the leading variance over that of the shuffled features, beside sampling error.
_ERRORS = 2  # Standard errors that a sign must pass, beyond the largest that chance gives.
_OUTLIER = 2.5  # Standard deviations. Two outliers in one row must not pass for a correlation.
_MEASURED = 30  # Distinct values, from which a column is a measurement and not a code.
_SIDE = 0.1  # The least share of the rows on each side of a gap, and of the range within it.
_LEAST_SIDE, _LEAST_INNER = 3, 8  # Rows.
_CHANCE_GAP = 10  # The widest gap that chance leaves, in mean gaps.


def features_have_groups(graph: Graph, seed: int) -> bool:
    """Whether the features vary together, or a few measurements fall into clumps.

    Shuffling each column alone keeps its values and removes all that ties columns together.
    """
    if graph.features is None or graph.n_features == 0:
        return False
    rng = np.random.default_rng(seed)
    size = min(_MOST_ROWS, _MOST_VALUES // graph.n_features + _LEAST_ROWS)
    x = graph.features[sample_rows(graph.n_nodes, size, seed)]
    columns = sample_rows(x.shape[1], _MOST_COLUMNS, seed)
    x = np.asarray(x[:, columns].toarray() if sp.issparse(x) else x[:, columns], np.float32)
    varies = x.max(0) > x.min(0)
    x = x[:, varies] - x[:, varies].mean(0)
    x /= x.std(0, dtype=np.float64).astype(np.float32)
    sources = _source_columns(graph)[columns][varies]
    if len(sources) <= _NARROW and (_clumped(x) or _some_pair_correlates(x, sources)):
        return True
    if len(sources) < 2:
        return False
    twin, needed = _shuffled(x, sources, rng), _LEAD + _ERRORS / len(x) ** 0.5
    return _leading_variance(x, rng) > needed * _leading_variance(twin, rng)


def _some_pair_correlates(x: np.ndarray, sources: np.ndarray) -> bool:
    tamed = x.clip(-_OUTLIER, _OUTLIER)
    scores = np.abs(tamed.T @ tamed)[sources[:, None] < sources] / len(x) ** 0.5
    largest_by_chance = (2 * np.log(len(scores) + 1)) ** 0.5
    return len(scores) > 0 and bool(scores.max() > largest_by_chance + _ERRORS)


def _source_columns(graph: Graph) -> np.ndarray:
    """A number per feature, shared by those that come from one column of a table."""
    sources = np.arange(graph.n_features)
    for span in graph.transformer.spans() if graph.transformer else []:
        if span.kind not in ("counts", "matrix"):
            sources[span.features] = span.features.start
    return sources


def _shuffled(x: np.ndarray, sources: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    twin = np.empty_like(x, order="F")
    for columns in np.split(np.arange(len(sources)), np.flatnonzero(np.diff(sources)) + 1):
        twin[:, columns] = x[rng.permutation(len(x))[:, None], columns]
    return twin


def _clumped(x: np.ndarray) -> bool:
    """Whether some column of many values has a wide gap with a fair share of rows on each side."""
    ordered, trim = np.sort(x, axis=0), max(int(_SIDE * len(x)), _LEAST_SIDE)
    distinct = (np.diff(ordered, axis=0) > 0).sum(0)
    inner = ordered[trim:-trim, distinct > min(len(x) // 2, _MEASURED)]
    if len(inner) < _LEAST_INNER or inner.size == 0:
        return False
    widest = np.diff(inner, axis=0).max(0)
    return bool((widest > (_SIDE + _CHANCE_GAP / len(inner)) * np.ptp(inner, axis=0)).any())


def _leading_variance(x: np.ndarray, rng: np.random.Generator) -> float:
    start = rng.standard_normal((x.shape[1], min(_AXES, x.shape[1] // 2)), np.float32)
    basis = leading_subspace(lambda basis: x.T @ (x @ basis), start, _POWER_STEPS)
    return float(np.square(x @ basis).sum())
