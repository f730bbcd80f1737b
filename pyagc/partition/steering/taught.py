"""Further columns of the embedding, learnt from many known nodes."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from pyagc.graph import Matrix
from pyagc.ops.row_math import read_rows
from pyagc.utils.arrays import sample_rows
from pyagc.utils.memory import allocate, blocks
from pyagc.utils.process_state import warning_filter_lock
from pyagc.utils.state import State

_SAMPLE_ROWS = 10_000
_LOOSENESS = 10.0  # scikit-learn's C, for inputs whose rows have a variance of 1.
_STEPS = 200


@dataclass(frozen=True, eq=False)
class TaughtView:
    """A logistic regression of the groups on the embedding and on each node's own features.

    With the own features it can learn groups that the embedding has smoothed away.

    Attributes:
        weights: A row for each column of the embedding, then for each feature.
        bias: One per group.
        scale: Makes the probabilities count as much as the embedding does.
    """

    weights: np.ndarray
    bias: np.ndarray
    scale: float

    @classmethod
    def fit(
        cls, embedding: np.ndarray, features: Matrix | None, rows: np.ndarray, groups: np.ndarray
    ) -> Self:
        """Learn the `groups`, two or more, of some `rows`."""
        first = np.unique(groups, return_index=True)[1]
        some = np.union1d(sample_rows(len(rows), _SAMPLE_ROWS), first)
        parts = [read_rows(embedding, rows[some])]
        if features is not None:
            parts.append(features[rows[some]])
        # Sparse features stay sparse, and are near enough to centred.
        middles = [x.mean(0) if isinstance(x, np.ndarray) else np.zeros(x.shape[1]) for x in parts]
        parts = [x - m if m.any() else x for x, m in zip(parts, middles, strict=True)]
        spreads = [float(np.sqrt((x * x).sum() / len(some))) or 1.0 for x in parts]
        stack = sp.hstack if any(map(sp.issparse, parts)) else np.hstack
        x = stack([part / spread for part, spread in zip(parts, spreads, strict=True)])
        with (
            warning_filter_lock(),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ):
            model = LogisticRegression(C=_LOOSENESS, max_iter=_STEPS).fit(x, groups[some])
        weights, bias = model.coef_.T, model.intercept_
        if len(bias) == 1:  # Two groups get one column, for the second.
            weights, bias = weights * [-0.5, 0.5], bias * [-0.5, 0.5]
        weights = weights / np.repeat(spreads, [part.shape[1] for part in parts])[:, None]
        bias = bias - np.concatenate(middles) @ weights
        return cls(np.ascontiguousarray(weights, np.float32), bias.astype(np.float32), spreads[0])

    def logits(self, embedding: np.ndarray, features: Matrix | None) -> np.ndarray:
        """``[nodes, groups]``: the log probabilities, up to a constant in each row."""
        width, logits = embedding.shape[1], np.empty((len(embedding), len(self.bias)), np.float32)
        for rows in blocks(len(embedding)):
            logits[rows] = read_rows(embedding, rows) @ self.weights[:width] + self.bias
            if len(self.weights) > width:
                assert features is not None
                logits[rows] += features[rows] @ self.weights[width:]
        return logits

    def widen(
        self, embedding: np.ndarray, features: Matrix | None, limit: int | None
    ) -> np.ndarray:
        """`embedding`, and beside it a column per group."""
        columns = self.scale * softmax(self.logits(embedding, features), axis=1)
        return with_columns(embedding, columns, limit)

    def state(self) -> State:
        """What :meth:`from_state` needs."""
        return State({"scale": self.scale}, {"weights": self.weights, "bias": self.bias})

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The view that gave `state`."""
        return cls(**state.arrays, scale=state.meta["scale"])


def with_columns(embedding: np.ndarray, columns: np.ndarray, limit: int | None) -> np.ndarray:
    """`embedding` with more `columns`, on disk if the memory `limit` asks for that."""
    n, width = embedding.shape
    wide = allocate((n, width + columns.shape[1]), embedding.dtype, limit)
    wide[:, :width], wide[:, width:] = embedding, columns
    return wide
