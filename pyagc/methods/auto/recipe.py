"""The default recipe: from a graph to an embedding, with every choice made from the data."""

from collections.abc import Callable
from copy import copy
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import torch

from pyagc.features.compressor import Compressor
from pyagc.graph import Graph
from pyagc.methods.auto.chance import (
    REAL_COMMUNITIES,
    chance_modularity,
    excess_modularity,
    modularity,
)
from pyagc.methods.auto.column_weights import ColumnWeights
from pyagc.methods.auto.communities import Memberships, pooled_view, settled_nodes
from pyagc.methods.auto.contrast import Contrast, train_each
from pyagc.methods.auto.edge_roles import find_roles
from pyagc.methods.auto.edge_weights import with_tamed_weights
from pyagc.methods.auto.evidence import Evidence
from pyagc.methods.auto.smoothed_view import MOST_AXES, Projection, smooth
from pyagc.methods.auto.weighing import Plan, choose_hops, choose_plan
from pyagc.ops.row_math import map_rows, read_rows
from pyagc.partition.candidates import Panel
from pyagc.partition.search import Search
from pyagc.utils.arrays import unit_rows
from pyagc.utils.distributed import world_size
from pyagc.utils.errors import InputError
from pyagc.utils.memory import allocate, check_fits
from pyagc.utils.progress import progress
from pyagc.utils.runtime import Runtime
from pyagc.utils.state import State

_STEPS = {"fast": 15, "default": 30, "best": 60}
_LARGE = 100_000  # Nodes. Above, the features are narrower and the second draw repeats less.
_MANY_EDGES = 1_000_000  # Above these too, it repeats less.
_WIDTH, _NARROW_WIDTH = 256, 128  # Smoothing finds signal far down the features' spectrum.
# The most that the edges take beside features that tell the roles too, or have a raised weight.
_SHARED = 0.5
# Bytes that a fit holds, as measured.
_PER_NODE, _PER_NODE_AND_THREAD, _PER_SAMPLED_ROW, _SAMPLED_ROWS = 60, 90, 4_000, 50_000
_SPILLED_PER_FEATURE, _SPILLED_PER_NODE, _SPILLED_PER_EDGE_AND_THREAD = 10, 900, 32


@dataclass
class _Views:
    """What has been computed of one graph so far.

    `smoothed` and `projected` go by their hops, and `trained` by its hops and seed. The network of
    a `second` draw, if one is to come, is trained beside the first.
    """

    graph: Graph
    second: Runtime | None = None
    x: np.ndarray | None = None
    smoothed: dict[int, np.ndarray] = field(default_factory=dict)
    projected: dict[int, tuple[Projection, np.ndarray]] = field(default_factory=dict)
    trained: dict[tuple[int, int], tuple[Contrast, list[float]]] = field(default_factory=dict)
    z: np.ndarray | None = None
    communities: np.ndarray | None = None
    pooled: np.ndarray | None = None
    members: np.ndarray | None = None


class Recipe:
    """Embeds a graph, and afterwards other graphs in the same space.

    Attributes:
        plan: The weights of the views.
        evidence: What the plan rests on, if the graph has both features and edges.
        columns: The say of each column, if the features are made of columns.
        n_stray: How many nodes were in components too small to have a say on the clusters.
        history: The loss of each step of the learned view.
        memberships: What makes the structural view, if the plan has one.
    """

    def __init__(self, runtime: Runtime, most_columns: int = _WIDTH) -> None:
        self.runtime, self._most_columns = runtime, most_columns
        self.plan = Plan()
        self.evidence: Evidence | None = None
        self.columns: ColumnWeights | None = None
        self.n_stray = 0
        self.history: list[float] = []
        self.memberships: Memberships | None = None
        self._modularity = self._chance = 0.0
        self._roles: np.ndarray | None = None
        self._tamed = True
        self._compressor: Compressor | None = None
        self._narrowing: Projection | None = None
        self._contrast: Contrast | None = None

    def fit(self, graph: Graph, **fixed: Any) -> tuple[np.ndarray, Panel]:
        """Learn from `graph`; `fixed` overrides fields of the plan.

        Returns:
            The embedding, and the nodes that are to decide the clusters. If another seed embeds
            those otherwise, the panel holds that too.
        """
        runtime = self.runtime
        with progress("Clustering", 4, runtime.progress) as advance:
            views = self._fit_views(graph, fixed, advance, runtime.reseeded("second draw"))
            wanted = np.arange(graph.n_nodes) if graph.deciding is None else graph.deciding
            voters = self._voters(views, wanted)
            panel, self.n_stray = Panel.drawn(voters, runtime.seed), len(wanted) - len(voters)
            second = self._drawn_again(views, fixed, panel.rows)
            embedding = self._assemble(views)
        same = np.array_equal(second, embedding[panel.rows])
        return embedding, panel if same else replace(panel, second=second)

    def fit_transform(self, graph: Graph, **fixed: Any) -> np.ndarray:
        """The embedding that :meth:`fit` gives, without the panel."""
        with progress("Measuring", 3, self.runtime.progress) as advance:
            return self._assemble(self._fit_views(graph, fixed, advance))

    def transform(self, graph: Graph) -> np.ndarray:
        """The embedding of `graph`; on the training graph, the very one that `fit` gave."""
        check_room(graph, self.runtime)
        limit = self.runtime.memory_limit
        graph = with_tamed_weights(graph, limit) if self._tamed else graph
        views = _Views(graph)
        if self._compressor is not None:
            views.x = self._compress(graph)
            views.z = self._projection(self._smoothed(views, self.plan.hops)[-1], limit)
            if self.plan.pooling:
                communities = self._search(graph.adjacency, limit)
                views.pooled = pooled_view(graph.adjacency, communities, views.z, self.runtime)
        if self.memberships is not None:
            carried = self.memberships.carry(graph, views.x, self._search, limit)
            views.members = self.memberships.view(graph.adjacency, carried, self.runtime)
        return self._assemble(views)

    def state(self) -> State:
        """What :meth:`from_state` needs."""
        meta = {"plan": asdict(self.plan), "search": asdict(self._search), "tamed": self._tamed}
        state = State(meta)
        if self._compressor is not None:
            state.put("compressor", self._compressor.state())
            state.put("projection", self._projection.state())
        if self._narrowing is not None:
            state.put("narrowing", self._narrowing.state())
        if self._contrast is not None:
            state.put("contrast", self._contrast.state())
        if self.memberships is not None:
            state.put("memberships", self.memberships.state())
        return state

    @classmethod
    def from_state(cls, state: State, runtime: Runtime) -> Self:
        """The recipe that gave `state`."""
        self = cls(runtime)
        self.plan, self._search = Plan(**state.meta["plan"]), Search(**state.meta["search"])
        self._tamed = state.meta.get("tamed", False)
        if "compressor" in state.meta:
            self._compressor = Compressor.from_state(state.part("compressor"))
            self._projection = Projection.from_state(state.part("projection"))
        if "narrowing" in state.meta:
            self._narrowing = Projection.from_state(state.part("narrowing"))
        if "contrast" in state.meta:
            self._contrast = Contrast.from_state(state.part("contrast"))
        if "memberships" in state.meta:
            self.memberships = Memberships.from_state(state.part("memberships"))
        return self

    def _fit_views(
        self,
        graph: Graph,
        fixed: dict[str, Any],
        advance: Callable[[int], object],
        second: Runtime | None = None,
    ) -> _Views:
        if graph.features is None and graph.n_edges == 0:
            raise InputError("The graph has neither edges nor features to cluster its nodes on.")
        check_room(graph, self.runtime)
        views = _Views(with_tamed_weights(graph, self.runtime.memory_limit), second)
        if graph.n_edges:
            self._chance = chance_modularity(views.graph.adjacency, self.runtime.seed)
        self._find_communities(views, all_runs=graph.features is None or _has_idle_core(graph))
        advance(1)
        self._fit_compressor(views, fixed)
        self._choose(views, fixed)
        advance(1)
        self._learn(views)
        advance(1)
        return views

    def _find_communities(self, views: _Views, all_runs: bool = False) -> None:
        """Run Leiden at resolution 1. The other runs can wait until a view needs them."""
        adjacency = views.graph.adjacency
        self._search = Search.within(adjacency, self.runtime)
        runs = slice(None if all_runs else 1)
        views.communities = self._search(adjacency, self.runtime.memory_limit, runs)
        self._modularity = modularity(adjacency, views.communities[0])

    def _fit_compressor(self, views: _Views, fixed: dict[str, Any]) -> None:
        graph, seed = views.graph, self.runtime.seed
        if graph.features is None:
            return
        real = self.excess > REAL_COMMUNITIES
        by_edges = False if fixed.get("hops") == 0 else real or None
        self.columns = ColumnWeights.measure(graph, by_edges, seed)
        width = min(_width(graph, self.runtime), self._most_columns)
        compressor = Compressor(width, graph.transformer is None, seed)
        compressor.fit(graph.features, None if self.columns is None else self.columns.scales)
        if not (compressor.constant and graph.n_edges):
            self._compressor = compressor
            views.x = self._compress(graph)
            if not self._search.thorough and compressor.out_channels > MOST_AXES:
                self._narrowing = Projection.ahead_of_smoothing(graph.adjacency, views.x, seed)

    def _choose(self, views: _Views, fixed: dict[str, Any]) -> None:
        """Settle the plan, smoothing the features on the way."""
        graph, runtime = views.graph, self.runtime
        self.plan, self._roles = Plan(structure=1.0 if views.x is None else 0.0), None
        if views.x is not None and graph.n_edges:
            assert views.communities is not None
            evidence = Evidence.measure(graph, self._modularity, self._chance, views.x, runtime)
            if hops := fixed.get("hops", choose_hops(evidence)):
                z = self._projected(views, hops)[1]
                evidence.compare(graph.adjacency, views.communities[0], views.x, z, runtime)
            self.evidence, self.plan = evidence, choose_plan(evidence, hops)
        unlike = self.evidence is not None and self.evidence.neighbour_likeness < 0
        no_communities = graph.n_edges > 0 and self.excess <= REAL_COMMUNITIES
        if no_communities and (unlike or not self.found_groups):
            self._roles = find_roles(graph.adjacency, runtime)
            if self._roles is not None and "hops" not in fixed:
                self.plan = Plan(structure=_SHARED if unlike else 1.0)
        if self.evidence and self.columns and any(span.weight > 1 for span in self.columns.spans):
            self.plan.structure = min(self.plan.structure, _SHARED)
        if self.evidence is not None:
            self.plan = replace(self.plan, **fixed)
        if views.x is not None:
            self._projection, views.z = self._projected(views, self.plan.hops)

    @property
    def excess(self) -> float:
        """The communities' modularity above chance, also where there is no `evidence`."""
        return excess_modularity(self._modularity, self._chance)

    @property
    def found_groups(self) -> bool:
        """Whether the fit met any sign of real groups."""
        evidence = self.evidence
        in_features = evidence and (evidence.neighbour_likeness > 0 or evidence.feature_groups)
        return bool(in_features) or self.excess > REAL_COMMUNITIES or self._roles is not None

    def _learn(self, views: _Views) -> None:
        """Make the views that the plan needs beside the smoothed one."""
        graph, plan, limit = views.graph, self.plan, self.runtime.memory_limit
        adjacency, communities = graph.adjacency, views.communities
        assert communities is not None
        self._fit_contrast(views)
        if self._contrast is None:
            views.smoothed = {}
        if plan.pooling or (plan.structure and self._roles is None):
            others = self._search(adjacency, limit, slice(len(communities), None))
            communities = views.communities = np.concatenate([communities, others])
        if plan.pooling and views.z is not None:
            views.pooled = pooled_view(adjacency, communities, views.z, self.runtime)
        self.memberships = None
        if plan.structure:
            roles = self._roles is not None
            groups = communities if self._roles is None else self._roles[None]
            self.memberships = Memberships.fit(graph, groups, views.x, self.runtime.seed, roles)
            views.members = self.memberships.view(adjacency, groups, self.runtime)

    def _fit_contrast(self, views: _Views) -> None:
        self._contrast = None
        if not self.plan.learned:
            return
        hops, runtime = self.plan.hops, self.runtime
        smoothed = self._smoothed(views, hops)
        if (hops, runtime.seed) not in views.trained:
            draws = {(hops, each.seed): each for each in (runtime, views.second or runtime)}
            adjacency, steps = views.graph.adjacency, _STEPS[runtime.effort]
            networks = train_each(adjacency, smoothed, steps, list(draws.values()))
            views.trained.update(zip(draws, networks, strict=True))
        self._contrast, self.history = views.trained[hops, runtime.seed]

    def _voters(self, views: _Views, wanted: np.ndarray) -> np.ndarray:
        """The nodes that decide the clusters. Stray ones have no place in the structural view."""
        assert views.communities is not None
        if self.plan.structure and self._roles is None:
            settled = settled_nodes(views.graph.adjacency, views.communities[0])
            if len(voters := wanted[np.isin(wanted, settled, kind="table")]):
                return voters
        return wanted

    def _drawn_again(self, views: _Views, fixed: dict[str, Any], rows: np.ndarray) -> np.ndarray:
        """Some `rows` of the embedding that another seed gives, from the same compressed features.

        A large graph keeps its plan, and repeats only the training and the first Leiden run.
        """
        assert views.second is not None
        twin, graph = copy(self), views.graph
        twin.runtime = views.second
        if graph.n_nodes <= _LARGE and graph.n_edges <= _MANY_EDGES and self._search.thorough:
            again = replace(views, pooled=None, members=None)
            twin._find_communities(again)
            twin._choose(again, fixed)
            twin._learn(again)
            return twin._joined(again, rows)
        twin._fit_contrast(views)
        if self.memberships is None or self._roles is not None:
            return twin._joined(views, rows)
        again = replace(views)
        twin._find_communities(again)
        assert views.communities is not None
        assert again.communities is not None
        groups = np.concatenate([again.communities, views.communities[1:]])
        memberships = Memberships.fit(Graph(graph.adjacency), groups, None, twin.runtime.seed)
        again.members = memberships.codes(groups, self.runtime.memory_limit)
        return twin._joined(again, rows)

    def _projected(self, views: _Views, hops: int) -> tuple[Projection, np.ndarray]:
        """The projection of the widest view, and its result. Both draws share them."""
        assert self._compressor is not None
        if hops not in views.projected:
            widest, unit = self._smoothed(views, hops)[-1], self._compressor.unit
            projection = Projection.fit(widest, unit, unit and hops > 1, self.runtime.seed)
            views.projected[hops] = projection, projection(widest, self.runtime.memory_limit)
        return views.projected[hops]

    def _compress(self, graph: Graph) -> np.ndarray:
        assert self._compressor is not None
        if graph.features is None:
            raise InputError("The model was fitted on node features, and this graph has none.")
        features, compressor = graph.features, self._compressor
        shape = graph.n_nodes, compressor.out_channels
        out = allocate(shape, np.float16, self.runtime.memory_limit)
        return map_rows(lambda rows: compressor.transform(features[rows]), out)

    def _smoothed(self, views: _Views, hops: int) -> list[np.ndarray]:
        """A near, a middle and a wide view, which replace those of any other `hops`."""
        assert self._compressor is not None
        reaches = sorted({min(1, hops), (hops + 1) // 2, hops})
        views.smoothed = {t: view for t, view in views.smoothed.items() if t in reaches}
        if len(views.smoothed) < len(reaches):
            # The symmetric norm damps hubs, but scales rows by their degree, which unit rows undo.
            norm = "sym" if self._compressor.unit else "rw"
            x = self._to_smooth(views, hops)
            found = smooth(views.graph.adjacency, x, reaches, self.runtime, norm)
            views.smoothed = dict(zip(reaches, found, strict=True))
        return list(views.smoothed.values())

    def _to_smooth(self, views: _Views, hops: int) -> np.ndarray:
        """The compressed features; on a large graph, only the axes that smoothing will favour."""
        assert self._compressor is not None
        assert views.x is not None
        x, limit = views.x, self.runtime.memory_limit
        if x.shape[1] < self._compressor.out_channels:
            x = self._compress(views.graph)
        if not hops or self._narrowing is None:
            return x
        # Nothing else reads more than the leading columns, so the others' memory is given back.
        leading = allocate((len(x), MOST_AXES), x.dtype, limit)
        leading[:] = x[:, :MOST_AXES]
        views.x = leading
        return self._narrowing(x, limit, np.float16)

    def _assemble(self, views: _Views) -> np.ndarray:
        """The embedding of all nodes."""
        views.x, views.projected = None, {}
        if self._contrast is None:
            views.smoothed = {}
        shape = views.graph.n_nodes, self._joined(views, slice(1)).shape[1]
        out = allocate(shape, np.float32, self.runtime.memory_limit)
        return map_rows(lambda rows: self._joined(views, rows), out)

    def _joined(self, views: _Views, rows: slice | np.ndarray) -> np.ndarray:
        """Some rows of the views, side by side and weighted as the plan says."""
        plan, parts = self.plan, []
        if views.z is not None and plan.structure < 1:
            part = views.z[rows]
            if views.pooled is not None:
                part = unit_rows(part + plan.pooling * unit_rows(read_rows(views.pooled, rows)))
            if self._contrast is not None:
                inputs = [read_rows(view, rows) for view in views.smoothed.values()]
                learned = self._contrast.embed(inputs)
                part = np.hstack([part, plan.learned * learned.numpy()])
                part /= (1 + plan.learned**2) ** 0.5
            parts.append((1 - plan.structure) ** 0.5 * part)
        if views.members is not None:
            parts.append(plan.structure**0.5 * unit_rows(read_rows(views.members, rows)))
        return np.hstack(parts)


def _has_idle_core(graph: Graph) -> bool:
    """Whether further runs of Leiden, which the plan may not need, would cost no waiting."""
    return graph.n_edges > Search.LARGE and torch.get_num_threads() > 1 and world_size() == 1


def _width(graph: Graph, runtime: Runtime) -> int:
    """How many columns the features keep."""
    return _NARROW_WIDTH if runtime.effort == "fast" or graph.n_nodes > _LARGE else _WIDTH


def check_room(graph: Graph, runtime: Runtime, name: str = "auto") -> None:
    """Refuse a graph whose per-node vectors and samples cannot fit, or whose views cannot spill."""
    n, threads = graph.n_nodes, min(torch.get_num_threads(), Search.MOST_THREADS)
    samples = min(n, _SAMPLED_ROWS) * _PER_SAMPLED_ROW
    resident = n * (_PER_NODE + _PER_NODE_AND_THREAD * threads) + samples
    width = min(graph.n_features, _width(graph, runtime))
    for_views = n * (_SPILLED_PER_FEATURE * width + _SPILLED_PER_NODE)
    for_leiden = _SPILLED_PER_EDGE_AND_THREAD * threads * graph.n_edges
    remedy = "A store from `pyagc convert` keeps the graph itself out of memory."
    job = f"Running {name} on {n:,} nodes"
    check_fits(job, resident, max(for_views, for_leiden), runtime.memory_limit, remedy)
