"""The default recipe: from a graph to an embedding, with every choice made from the data."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import torch

from pyagc.features.compressor import Compressor
from pyagc.graph import Graph
from pyagc.methods.auto.communities import Memberships, pooled_view
from pyagc.methods.auto.contrast import Contrast
from pyagc.methods.auto.smoothed_view import Projection, smooth
from pyagc.methods.auto.weighing import Evidence, Plan, describe
from pyagc.ops.row_math import map_rows, read_rows
from pyagc.partition.search import Search
from pyagc.utils.arrays import unit_rows
from pyagc.utils.errors import InputError
from pyagc.utils.memory import allocate, check_fits
from pyagc.utils.progress import progress
from pyagc.utils.runtime import Runtime
from pyagc.utils.state import State

_STEPS = {"fast": 25, "default": 60, "best": 120}


@dataclass
class _Views:
    """What has been computed of one graph so far."""

    graph: Graph
    x: np.ndarray | None = None
    smoothed: list[np.ndarray] = field(default_factory=list)
    z: np.ndarray | None = None
    communities: np.ndarray | None = None


class Recipe:
    """Embeds a graph, and afterwards other graphs in the same space.

    Attributes:
        plan: The weights of the views.
        details: The plan, the evidence for it and a ``summary``, as JSON values.
        history: The loss of each step of the learned view.
    """

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.plan = Plan()
        self.details: dict[str, Any] = {}
        self.history: list[float] = []
        self._compressor: Compressor | None = None
        self._contrast: Contrast | None = None
        self._memberships: Memberships | None = None

    def fit(self, graph: Graph, **fixed: Any) -> np.ndarray:
        """Learn from `graph` and return its embedding. `fixed` overrides fields of the plan."""
        runtime = self.runtime
        if graph.features is None and graph.n_edges == 0:
            raise InputError("The graph has neither edges nor features to cluster its nodes on.")
        check_room(graph, runtime)
        with progress("Clustering", 4, runtime.progress) as advance:
            self._search = Search.within(graph.adjacency, runtime)
            communities = self._search(graph.adjacency, runtime.memory_limit)
            views = _Views(graph, communities=communities)
            advance(1)
            if graph.features is not None:
                width = _width(graph, runtime)
                compressor = Compressor(width, graph.transformer is None, runtime.seed)
                if not (compressor.fit(graph.features).constant and graph.n_edges):
                    self._compressor = compressor
            self._choose(views, communities[0], fixed)
            advance(1)
            if self.plan.learned:
                self._contrast = Contrast(views.smoothed[0].shape[1], runtime.seed)
                steps = _STEPS[runtime.effort]
                self.history = self._contrast.fit(graph.adjacency, views.smoothed, steps, runtime)
            if self.plan.structure:
                self._memberships = Memberships.fit(graph, communities, views.x, runtime.seed)
            advance(1)
            return self._assemble(views, communities)

    def transform(self, graph: Graph) -> np.ndarray:
        """The embedding of `graph`; on the training graph, the very one that `fit` gave."""
        check_room(graph, self.runtime)
        views, carried, limit = _Views(graph), None, self.runtime.memory_limit
        if self.plan.pooling:
            views.communities = self._search(graph.adjacency, limit)
        if self._compressor is not None:
            views.x = self._compress(graph)
            views.smoothed = self._smooth(graph, views.x, self.plan.hops)
            views.z = self._projection(views.smoothed[-1], limit)
        if self._memberships is not None:
            carried = self._memberships.carry(graph, views.x, self._search, limit)
        return self._assemble(views, carried)

    def state(self) -> State:
        """What :meth:`from_state` needs."""
        state = State({"plan": asdict(self.plan), "search": asdict(self._search)})
        if self._compressor is not None:
            state.put("compressor", self._compressor.state())
            state.put("projection", self._projection.state())
        if self._contrast is not None:
            state.put("contrast", self._contrast.state())
        if self._memberships is not None:
            state.put("memberships", self._memberships.state())
        return state

    @classmethod
    def from_state(cls, state: State, runtime: Runtime) -> Self:
        """The recipe that gave `state`."""
        self = cls(runtime)
        self.plan, self._search = Plan(**state.meta["plan"]), Search(**state.meta["search"])
        if "compressor" in state.meta:
            self._compressor = Compressor.from_state(state.part("compressor"))
            self._projection = Projection.from_state(state.part("projection"))
        if "contrast" in state.meta:
            self._contrast = Contrast.from_state(state.part("contrast"))
        if "memberships" in state.meta:
            self._memberships = Memberships.from_state(state.part("memberships"))
        return self

    def _choose(self, views: _Views, communities: np.ndarray, fixed: dict[str, Any]) -> None:
        """Settle the plan and its details, smoothing the features on the way."""
        graph, runtime, evidence = views.graph, self.runtime, None
        if self._compressor is None:
            self.plan, why = Plan(structure=1.0), "no feature tells the nodes apart"
        else:
            x, why = self._compress(graph), "the graph has no edges"
            if graph.n_edges:
                evidence = Evidence.measure(graph, communities, x, runtime)
            hops = fixed.get("hops", evidence.hops) if evidence else 0
            z = self._fit_linear(views, x, hops)
            if evidence:
                if hops:
                    evidence.compare(graph.adjacency, communities, x, z, runtime)
                self.plan = replace(evidence.plan(hops), **fixed)
                why = "the settings say so" if fixed else evidence.reason(self.plan)
            if self.plan.hops != hops:
                self._fit_linear(views, x, self.plan.hops)
        self.details = {
            "summary": f"Clustered on {describe(self.plan)}, because {why}.",
            **asdict(self.plan),
            "evidence": asdict(evidence) if evidence else {},
        }

    def _fit_linear(self, views: _Views, x: np.ndarray, hops: int) -> np.ndarray:
        """Smooth `x`, and fit and apply the projection of the widest view."""
        assert self._compressor is not None
        views.x, views.smoothed = x, []  # Frees the views of an earlier try first.
        views.smoothed, unit = self._smooth(views.graph, x, hops), self._compressor.unit
        self._projection = Projection.fit(
            views.smoothed[-1], unit, unit and hops > 1, self.runtime.seed
        )
        views.z = self._projection(views.smoothed[-1], self.runtime.memory_limit)
        return views.z

    def _compress(self, graph: Graph) -> np.ndarray:
        assert self._compressor is not None
        if graph.features is None:
            raise InputError("The model was fitted on node features, and this graph has none.")
        return self._compressor.transform(graph.features, self.runtime.memory_limit, np.float16)

    def _smooth(self, graph: Graph, x: np.ndarray, hops: int) -> list[np.ndarray]:
        """A near, a middle and a wide view."""
        assert self._compressor is not None
        # The symmetric norm damps hubs, but scales rows by their degree, which unit rows undo.
        norm = "sym" if self._compressor.unit else "rw"
        reaches = sorted({min(1, hops), (hops + 1) // 2, hops})
        return smooth(graph.adjacency, x, reaches, self.runtime.memory_limit, norm)

    def _assemble(self, views: _Views, carried: np.ndarray | None) -> np.ndarray:
        """Join the views. `carried` holds each node's communities of the training graph."""
        plan, limit, adjacency = self.plan, self.runtime.memory_limit, views.graph.adjacency
        z, pooled, members = views.z, None, None
        if self._contrast is None:
            views.x, views.smoothed = None, []
        if plan.pooling and z is not None and views.communities is not None:
            pooled = pooled_view(adjacency, views.communities, z, limit)
        if self._memberships is not None and carried is not None:
            members = self._memberships.view(adjacency, carried, limit)

        def of_features(part: np.ndarray, rows: slice) -> np.ndarray:
            if pooled is not None:
                part = unit_rows(part + plan.pooling * unit_rows(read_rows(pooled, rows)))
            if self._contrast is None:
                return part
            learned = self._contrast.embed([read_rows(view, rows) for view in views.smoothed])
            return np.hstack([part, plan.learned * learned.numpy()]) / (1 + plan.learned**2) ** 0.5

        def block(rows: slice) -> np.ndarray:
            parts = []
            if z is not None and plan.structure < 1:
                parts.append((1 - plan.structure) ** 0.5 * of_features(z[rows], rows))
            if members is not None:
                parts.append(plan.structure**0.5 * unit_rows(read_rows(members, rows)))
            return np.hstack(parts)

        width = block(slice(1)).shape[1]
        return map_rows(block, allocate((adjacency.n_nodes, width), np.float32, limit))


def _width(graph: Graph, runtime: Runtime) -> int:
    """How many columns the features keep. Smoothing finds signal far down their spectrum."""
    return 128 if runtime.effort == "fast" or graph.n_nodes > 100_000 else 256


def check_room(graph: Graph, runtime: Runtime, name: str = "auto") -> None:
    """Refuse a graph whose per-node vectors and samples cannot fit, or whose views cannot spill."""
    n, threads = graph.n_nodes, min(torch.get_num_threads(), Search.MOST_THREADS)
    resident = n * (60 + 90 * threads) + min(n, 50_000) * 4_000
    spillable = max(
        n * (10 * min(graph.n_features, _width(graph, runtime)) + 900), 32 * threads * graph.n_edges
    )
    remedy = "A store from `pyagc convert` keeps the graph itself out of memory."
    job = f"Running {name} on {n:,} nodes"
    check_fits(job, resident, spillable, runtime.memory_limit, remedy)
