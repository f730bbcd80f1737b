"""The say of each column: by how much it holds, and by how alike linked nodes are in it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pyagc.features.svd import leading_subspace
from pyagc.graph import Adjacency, Graph, Matrix, Span
from pyagc.utils.arrays import sample_rows

_FEW_FEATURES = 16  # Fewer ready-made features than this are measurements, each a column.
_WALKS = 5_000
_SAMPLE_VALUES = 2**24
_POWER_STEPS = 8
_CHANCE = 0.03  # The likeness that so many walks may show by accident.
_ALIKE = 0.15  # From here, one column's likeness shows that the edges can judge the others.
_LEAST_SAY = 0.02  # Of a column that the edges ignore, beside 1 for one that they follow exactly.


@dataclass(frozen=True, eq=False)
class ColumnWeights:
    """A factor for each feature, so that no column takes over and no useful one is drowned.

    Each column is first scaled so that its leading direction has variance 1, as in multiple factor
    analysis. A flag then counts as one direction, and a text as the many that it has.

    Attributes:
        spans: The columns.
        scales: The factor of each feature.
        shares: Each column's share of the variance, once scaled.
    """

    spans: list[Span]
    scales: np.ndarray
    shares: np.ndarray

    @classmethod
    def measure(cls, graph: Graph, by_edges: bool | None, seed: int) -> Self | None:
        """The weights, or None if the features are not made of columns.

        Args:
            graph: A graph with features.
            by_edges: Whether a column counts by the likeness of linked nodes in it. None means
                that it does if they are alike in any.
            seed: Draws the samples.
        """
        spans, features = _spans(graph), graph.features
        if not spans or features is None:
            return None
        stored = features.size / graph.n_nodes  # The size of a sparse matrix is what it stores.
        size = int(np.clip(_SAMPLE_VALUES / max(stored, 1), _WALKS // 10, _WALKS))
        x = features[sample_rows(graph.n_nodes, size, seed)].astype(np.float64)
        variances, leading = np.transpose([_spread(x[:, span.features]) for span in spans])
        says = np.ones(len(spans))
        if graph.n_edges and by_edges is not False:
            likeness = two_step_likeness(graph.adjacency, features, spans, seed, size)
            if by_edges or likeness.max() > _ALIKE:
                says = np.sqrt((likeness - _CHANCE).clip(min=0)).clip(min=_LEAST_SAY)
        asked = np.array([span.weight for span in spans])
        says = asked * np.maximum(says, (asked - 1).clip(0, 1))  # From 2, likeness has no say.
        # A table's column that varies less than it might, such as a rare flag, is not stretched.
        present = variances if graph.transformer is None else np.maximum(variances, asked)
        varies = leading > 0
        factors = np.zeros(len(spans))
        factors[varies] = (says * variances)[varies] / (leading * present)[varies]
        widths = [span.features.stop - span.features.start for span in spans]
        shares = factors * variances
        return cls(spans, np.repeat(np.sqrt(factors), widths), shares / (shares.sum() or 1))


def _spans(graph: Graph) -> list[Span]:
    """The columns of a table, and each of a few ready-made features."""
    if graph.transformer is None:
        spans = [Span("", "matrix", slice(0, graph.n_features))]
    else:
        spans = graph.transformer.spans()
    if spans and spans[-1].kind == "matrix":
        whole = spans[-1]
        places = range(whole.features.start, whole.features.stop)
        if len(places) >= _FEW_FEATURES:
            return [] if graph.transformer is None else spans
        names = graph.matrix_names or [f"feature {number}" for number in range(len(places))]
        spans[-1:] = [
            replace(whole, name=str(name), kind="number", features=slice(place, place + 1))
            for name, place in zip(names, places, strict=True)
        ]
    return spans


def _spread(x: Matrix) -> tuple[float, float]:
    """The whole variance of the rows `x`, and that along their leading direction."""
    if isinstance(x, np.ndarray):
        x = x - x[0]  # A constant column becomes exactly zero, however large it is.
    mean = np.asarray(x.mean(axis=0)).ravel()
    whole = float((x * x).sum() / x.shape[0] - mean @ mean)
    if x.shape[1] == 1 or whole <= 0:
        return max(whole, 0), max(whole, 0)
    start = np.random.default_rng(0).standard_normal((x.shape[1], 1))
    axis = leading_subspace(lambda v: x.T @ (x @ v - mean @ v), start, _POWER_STEPS)
    return whole, float(np.var(x @ axis))


def two_step_likeness(
    adjacency: Adjacency, features: Matrix, spans: list[Span], seed: int, walks: int = _WALKS
) -> np.ndarray:
    """For each span, the correlation of a node with those one and two steps away, averaged.

    The second step is for two-mode graphs. A column that tells their sides scores (−1 + 1) / 2,
    and one that only one side has is still seen.
    """
    rng, counts = np.random.default_rng(seed), np.diff(adjacency.indptr)

    def step(nodes: np.ndarray) -> np.ndarray:
        return adjacency.indices[adjacency.indptr[nodes] + rng.integers(counts[nodes])]

    start = rng.choice(np.flatnonzero(counts), walks)
    near = step(start)
    far = step(near)
    firsts = [span.features.start for span in spans]
    likeness = _correlations(features[start], features[near], firsts)
    if (onward := far != start).any():
        two_steps = _correlations(features[start[onward]], features[far[onward]], firsts)
        likeness = (likeness + two_steps) / 2
    return likeness


def _correlations(a: Matrix, b: Matrix, firsts: list[int]) -> np.ndarray:
    """The correlation of the rows of `a` and `b`, in the spans that begin at `firsts`."""
    a, b = a.astype(np.float64), b.astype(np.float64)

    def covariances(x: Matrix, y: Matrix) -> np.ndarray:
        each = (x * y).mean(axis=0) - x.mean(axis=0) * y.mean(axis=0)
        return np.add.reduceat(np.asarray(each).ravel(), firsts)

    # The mean of the two variances, so that a column is not judged by a side that lacks it.
    spread = (covariances(a, a) + covariances(b, b)) / 2
    return np.divide(covariances(a, b), spread, out=np.zeros(len(firsts)), where=spread > 0)
