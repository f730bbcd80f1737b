"""The weighing of features against edges, and the sentence that explains it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from pyagc.graph import Adjacency, Graph
from pyagc.methods.auto import evidence
from pyagc.methods.auto.evidence import REAL_COMMUNITIES
from pyagc.ops.row_math import read_rows
from pyagc.partition.choose_k import Trials
from pyagc.partition.kmeans.restarts import kmeans
from pyagc.utils.arrays import sample_rows, unit_rows
from pyagc.utils.process_state import warning_filter_lock
from pyagc.utils.runtime import Runtime

_HOPS, _LEARNED = 6, 0.7
_RICH = 40  # Effective columns.


@dataclass
class Plan:
    """How the embedding is put together.

    Attributes:
        hops: How far the features are smoothed.
        pooling: The weight of their community means, beside 1 for the smoothed features.
        learned: The weight of the learned view, likewise.
        structure: The share of the embedding that comes from the edges alone.
    """

    hops: int = 0
    pooling: float = 0.0
    learned: float = 0.0
    structure: float = 0.0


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
        cls, graph: Graph, communities: np.ndarray, x: np.ndarray, runtime: Runtime
    ) -> Self:
        """What can be told from the compressed features `x`, before any smoothing."""
        sample = read_rows(x, sample_rows(len(x), 10_000, runtime.seed))
        columns = evidence.effective_columns(sample)
        # One category of a table makes many columns, so a table needs more to count as rich.
        few = columns < (12 if graph.transformer is None else _RICH)
        self = cls(
            evidence.modularity(graph.adjacency, communities),
            evidence.chance_modularity(graph.adjacency, runtime.seed),
            evidence.neighbour_likeness(graph.adjacency, x, runtime),
            columns,
            few or x.shape[1] < 16,
        )
        if self.neighbour_likeness == 0:
            self.feature_groups = evidence.features_have_groups(graph, runtime)
        return self

    def compare(
        self,
        adjacency: Adjacency,
        communities: np.ndarray,
        x: np.ndarray,
        z: np.ndarray,
        runtime: Runtime,
    ) -> None:
        """Add what trial clusterings of the smoothed features `z` show."""
        rows = sample_rows(len(x), 4_000, runtime.seed)
        k = int(np.clip(len(x) // 8, 2, 16))
        raw = read_rows(x, rows)[:, : z.shape[1]]
        of_raw = kmeans(raw if self.few_columns else unit_rows(raw), k, 3, runtime)[1]
        of_smooth = kmeans(z[rows], k, 3, runtime)[1]
        to_raw = np.mean([_agreement(*pair) for pair in zip(of_smooth, of_raw, strict=True)])
        to_communities = np.mean([_agreement(labels, communities[rows]) for labels in of_smooth])
        self.community_lead = float(to_communities) / max(float(to_raw), 0.01)
        if self.few_columns:
            reached = max([0, *(modularity for _, modularity in _try(z, adjacency, runtime))])
            self.explained_modularity = reached / max(self.modularity, 0.01)
        if self.effective_columns < _RICH:
            trials = _try(x[:, : z.shape[1]], adjacency, runtime)
            self.crisp_features = any(s > 0.45 and q > 0.6 * self.modularity for s, q in trials)

    @property
    def excess(self) -> float:
        """The modularity above chance."""
        return evidence.excess_modularity(self.modularity, self.chance_modularity)

    @property
    def hops(self) -> int:
        """How far to smooth: not at all, unless linked nodes are alike or form communities."""
        if self.neighbour_likeness >= 0.3:
            return _HOPS
        if self.neighbour_likeness > 0:  # Pages of one site share some words, whatever their kind.
            needed = (1 if self.few_columns else 2) * REAL_COMMUNITIES
        elif self.neighbour_likeness == 0:  # Unrelated: only one of the two can be followed.
            needed = (4 if self.feature_groups else 1) * REAL_COMMUNITIES
        else:  # Linked nodes differ; only very strong communities outweigh that.
            needed = 8 * REAL_COMMUNITIES
        return _HOPS if self.excess > needed else 0

    def plan(self, hops: int) -> Plan:
        """The weights of the views, once :meth:`compare` has run if `hops` is not 0."""
        if self.community_lead is None:
            return Plan(hops)
        if self.neighbour_likeness <= 0:
            return Plan(hops, structure=1.0)
        trust = _ramp(self.excess, REAL_COMMUNITIES / 2, 2 * REAL_COMMUNITIES)
        hops = 1 if self.crisp_features else hops  # They have little noise to average out.
        if self.explained_modularity is not None:
            unexplained = 0 if self.crisp_features else _ramp(self.explained_modularity, 0.95, 0.6)
            share = max(0.1, unexplained, _ramp(self.community_lead, 1, 2))
            return Plan(hops, structure=trust * share)
        faint = 0.5 * _ramp(self.neighbour_likeness, 0.3, 0.15)
        pooling = trust * max(2 * _ramp(self.community_lead, 1.1, 1.9), faint)
        return Plan(hops, pooling, _LEARNED if pooling < 1 and not self.crisp_features else 0.0)

    def reason(self, plan: Plan) -> str:
        """Why `plan` follows from this evidence, as a clause."""
        alike = f"correlation {self.neighbour_likeness:.2f}"
        scores = f"modularity {self.modularity:.2f} against {self.chance_modularity:.2f} by chance"
        if plan.hops == 0:
            return (
                f"linked nodes are not much alike ({alike}) and the communities of the edges "
                f"are weak ({scores})"
            )
        if self.crisp_features and plan.structure < 0.5:
            return f"the features form clear groups of their own, and linked nodes agree ({alike})"
        if plan.structure > 0:
            return f"the communities are real ({scores}) and the features miss part of them"
        if plan.pooling > 0:
            return f"a node's communities ({scores}) say more about its group than its own features"
        return f"linked nodes are alike ({alike}) and the communities add little to that"


def describe(plan: Plan) -> str:
    """What an embedding made by `plan` rests on, as a phrase."""
    features = f"the features averaged over {plan.hops} step{'s' * (plan.hops > 1)} of neighbours"
    features = features if plan.hops else "each node's own features"
    features += " and over whole communities" if plan.pooling else ""
    if plan.structure in (0, 1):
        return "the communities of the edges" if plan.structure else features
    return f"the communities of the edges ({plan.structure:.0%}) and {features}"


def _try(x: np.ndarray, adjacency: Adjacency, runtime: Runtime) -> list[tuple[float, float]]:
    """The silhouette and the modularity of k-means on `x`, for a range of k."""
    trials = Trials(x, adjacency, runtime)
    return [trials.run(k, 1) for k in (2, 3, 4, 6, 8, 12, 18, 30, 50) if k <= trials.most]


def _agreement(a: np.ndarray, b: np.ndarray) -> float:
    """NMI, less what so many groups would share by chance."""
    with warning_filter_lock():
        chance = normalized_mutual_info_score(a, np.random.default_rng(0).permutation(b))
        return (normalized_mutual_info_score(a, b) - chance) / max(1 - chance, 1e-9)


def _ramp(value: float, start: float, end: float) -> float:
    """0 up to `start`, 1 from `end`, and a straight line in steps of 0.05 between them."""
    return round(20 * float(np.clip((value - start) / (end - start), 0, 1))) / 20
