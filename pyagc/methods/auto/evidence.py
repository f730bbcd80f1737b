"""What the edges and the features say without labels, each measured against chance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pyagc.features.compressor import Compressor
from pyagc.graph import Adjacency, Graph, Span
from pyagc.methods.auto.chance import (
    REAL_COMMUNITIES,
    chance_modularity,
    excess_modularity,
    modularity,
)
from pyagc.methods.auto.column_weights import two_step_likeness
from pyagc.methods.auto.edge_roles import find_roles
from pyagc.methods.auto.edge_weights import with_tamed_weights
from pyagc.methods.auto.feature_groups import features_have_groups
from pyagc.methods.auto.trials import Trials, community_lead
from pyagc.ops.propagation import neighbour_means
from pyagc.ops.row_math import read_rows
from pyagc.partition.leiden import leiden
from pyagc.utils.arrays import sample_rows
from pyagc.utils.runtime import Runtime

_SAMPLE_ROWS = 50_000
_LEADING = 8  # Likeness is measured on this many of the compressed features.
_LEAST_LIKENESS, _ERRORS = 0.02, 3  # What it must pass to count: this, and standard errors.
# Effective columns from which features are rich. One category of a table makes many.
_RICH_MATRIX, _RICH_TABLE = 12, 30
_RICH_WIDTH = 16
# Features are crisp if their own clusters reach _FOLLOWED of the communities' modularity, and
# that share times their silhouette is _CRISP. From _NOISY effective columns on, they never are.
_FOLLOWED, _CRISP, _NOISY = 0.6, 0.41, 40
_LEAST_MODULARITY = 0.01


@dataclass
class Evidence:
    """What was measured on a graph that has both features and edges.

    Attributes:
        modularity: That of the Leiden communities.
        chance_modularity: That of Leiden communities in a rewired graph.
        neighbour_likeness: The correlation of a node's features with its neighbours' mean.
        effective_columns: How many equal columns would be as varied as the features.
        few_columns: Whether the features are a handful of attributes, not a rich description.
        feature_groups: Whether the features form groups of their own, where that matters.
        community_lead: How much more the clusters of the smoothed features resemble the
            communities than they resemble the clusters of the raw features, as a ratio of NMI.
        explained_modularity: The share of `modularity` that clusters of few columns can reach.
        crisp_features: Whether the raw features form separate clusters that follow the edges.
    """

    modularity: float
    chance_modularity: float
    neighbour_likeness: float
    effective_columns: float
    few_columns: bool
    feature_groups: bool | None = None
    community_lead: float | None = None
    explained_modularity: float | None = None
    crisp_features: bool = False

    @classmethod
    def measure(
        cls, graph: Graph, found: float, chance: float, x: np.ndarray, runtime: Runtime
    ) -> Self:
        """What the compressed features `x` show before any smoothing, beside two modularities."""
        columns = _effective_columns(read_rows(x, sample_rows(len(x), _SAMPLE_ROWS, runtime.seed)))
        rich = _RICH_MATRIX if graph.transformer is None else _RICH_TABLE
        likeness = neighbour_likeness(graph.adjacency, x, runtime)
        self = cls(found, chance, likeness, columns, columns < rich or x.shape[1] < _RICH_WIDTH)
        if likeness <= 0:
            self.feature_groups = features_have_groups(graph, runtime.seed)
        return self

    def compare(
        self,
        adjacency: Adjacency,
        communities: np.ndarray,
        x: np.ndarray,
        z: np.ndarray,
        runtime: Runtime,
    ) -> None:
        """Add what trial clusterings of the raw features `x` and the smoothed ones `z` show."""
        raw, whole = x[:, : z.shape[1]], max(self.modularity, _LEAST_MODULARITY)
        if self.few_columns:
            reached = max((found for _, found in Trials(z, adjacency, runtime)), default=0.0)
            self.explained_modularity = max(reached, 0) / whole
        if self.effective_columns < _NOISY:
            self.crisp_features = any(
                found / whole > _FOLLOWED and apart * min(found / whole, 1) > _CRISP
                for apart, found in Trials(raw, adjacency, runtime)
            )
        self.community_lead = community_lead(raw, z, communities, not self.few_columns, runtime)

    @property
    def excess(self) -> float:
        """The modularity above chance."""
        return excess_modularity(self.modularity, self.chance_modularity)


def neighbour_likeness(adjacency: Adjacency, x: np.ndarray, runtime: Runtime) -> float:
    """The correlation of a node's leading columns with its neighbours' mean; 0 if within chance.

    Where neighbours are not alike, nodes two steps apart may be, as in a two-mode graph.
    """
    linked = np.flatnonzero(np.diff(adjacency.indptr))
    if len(linked) < 2:
        return 0.0
    own = np.ascontiguousarray(x[:, :_LEADING])
    rows = linked[sample_rows(len(linked), _SAMPLE_ROWS, runtime.seed)]
    a, b = (z - z.mean(0) for z in (read_rows(own, rows), neighbour_means(adjacency, own, rows)))
    likeness = float((a * b).sum() / (np.linalg.norm(a) * np.linalg.norm(b) or 1))
    needed = _LEAST_LIKENESS + _ERRORS * (2 / (len(rows) * _effective_columns(a))) ** 0.5
    if likeness > needed:
        return likeness
    whole = [Span("", "matrix", slice(0, own.shape[1]))]
    farther = float(two_step_likeness(adjacency, own, whole, runtime.seed)[0])
    if farther > needed:
        return farther
    return likeness if likeness < -needed else 0.0


def _effective_columns(x: np.ndarray) -> float:
    """How many equal columns would be as varied as the uncorrelated columns of `x`."""
    variances = x.var(0, dtype=np.float64)
    return float(variances.sum() ** 2 / (variances**2).sum()) if variances.any() else 1.0


def groups_are_real(graph: Graph, labels: np.ndarray, runtime: Runtime) -> bool:
    """Whether `graph` holds groups that a random graph with random features would not.

    Any one sign is enough: features that vary together, communities or roles beyond those of a
    rewired graph, or linked nodes with like features.

    Args:
        graph: The graph; its own labels are not read.
        labels: The clusters that were found, which often settle the question at little cost.
        runtime: The seed and the memory limit.
    """
    seed, limit = runtime.seed, runtime.memory_limit
    if features_have_groups(graph, seed):
        return True
    if graph.n_edges == 0:
        return False
    adjacency = with_tamed_weights(graph, limit).adjacency
    chance = chance_modularity(adjacency, seed)
    if excess_modularity(modularity(adjacency, labels), chance) > REAL_COMMUNITIES:
        return True
    if graph.features is not None:
        compressor = Compressor(_LEADING, graph.transformer is None, seed).fit(graph.features)
        if neighbour_likeness(adjacency, compressor.transform(graph.features, limit), runtime) > 0:
            return True
    edges = adjacency.indptr, adjacency.indices, adjacency.weights
    found = leiden(*edges, seed=seed, memory_limit=limit)
    if excess_modularity(modularity(adjacency, found), chance) > REAL_COMMUNITIES:
        return True
    return find_roles(adjacency, runtime) is not None
