"""Any method, on a typed graph."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from pyagc.graph import Graph
from pyagc.graph.typed import TypedGraph
from pyagc.methods.procedure import Output, Procedure
from pyagc.methods.registry import Method
from pyagc.methods.typed.flat import Flat
from pyagc.methods.typed.relation_weights import weigh
from pyagc.methods.typed.shared_features import Block, fit_blocks
from pyagc.training.callbacks import Callback, Event
from pyagc.utils.errors import InputError, quote, unknown_name, warn
from pyagc.utils.runtime import Runtime
from pyagc.utils.spelling import spell
from pyagc.utils.state import State

_MOST_WEIGHT = 1000
_SPARSE_DEGREE = 8


class TypedProcedure(Procedure):
    """Weighs the relations, runs the method on all the nodes, and keeps the rows that are wanted.

    Args:
        method: The method.
        settings: Its settings.
        runtime: The seed, the device and the limits.
        fixed: The user's weights of some relations.

    Attributes:
        inner: The method's own procedure.
        focus: The type that is clustered, or None for all.
        schema: The name of each type; and of each relation, with its two types.
        weights: The weight of each relation.
        blocks: What makes the features.
        unsteady: Whether all rests on a few links for each node. Runs of Leiden then differ much,
            and the default effort takes as many runs and votes as the best.
    """

    inner: Procedure

    def __init__(
        self,
        method: Method,
        settings: Mapping[str, Any],
        runtime: Runtime,
        fixed: Mapping[str, float] | None = None,
    ) -> None:
        super().__init__(settings, runtime)
        self.method, self.fixed = method, fixed or {}
        self.focus: str | None = None
        self.schema: dict[str, Any] = {}
        self.weights: dict[str, float] = {}
        self.blocks: list[Block] = []
        self.unsteady = False

    @property
    def plain_kmeans(self) -> bool:
        return self.inner.plain_kmeans

    @property
    def cutting(self) -> Runtime:
        is_raised = self.unsteady and self.runtime.effort == "default"
        return replace(self.runtime, effort="best") if is_raised else self.runtime

    def fit(self, graph: Graph, n_clusters: int | None) -> Output:
        assert isinstance(graph, TypedGraph)
        _check_weights(self.fixed, graph)
        weighing = weigh(graph, {name: float(w) for name, w in self.fixed.items()}, self.runtime)
        self.focus, self.weights = graph.focus, weighing.weights
        relations = {each.name: [each.source, each.target] for each in graph.relations}
        self.schema = {"types": list(graph.types), "relations": relations}
        shares: dict[str, float] = {}
        if len(graph.types) > 1:
            self.blocks, shares = fit_blocks(graph, weighing, self.runtime.seed)
        flat = self._flat(graph)
        is_sparse = 2 * flat.graph.n_edges < _SPARSE_DEGREE * flat.graph.n_nodes
        self.unsteady = self.method.name == "auto" and flat.graph.features is None and is_sparse
        self._make_inner()
        if self.method.typed is None:
            self.method.check(flat.graph)
        self.inner.callbacks = [partial(_call_on, flat.rows, each) for each in self.callbacks]
        output = flat.narrowed(self.inner.fit(flat.graph, n_clusters))
        self.inner.callbacks, self.settings = (), self.inner.settings
        details = {**output.details, "node_type": graph.focus, "relation_weights": self.weights}
        if len(graph.types) > 1:
            details["column_shares"] = shares
        details["summary"] = " ".join(filter(None, [self._summary(), details.get("summary")]))
        return replace(output, details=details)

    def transform(self, graph: Graph) -> Output:
        flat = self._flat(self._as_fitted(graph))
        return flat.narrowed(self.inner.transform(flat.graph))

    def doubts(self, output: Output, graph: Graph, labels: np.ndarray, chosen: bool) -> list[str]:
        return self.inner.doubts(output, graph, labels, chosen)

    def state(self) -> State:
        names = "focus", "schema", "weights", "unsteady"
        state = State(
            {name: getattr(self, name) for name in names} | {"n_blocks": len(self.blocks)}
        )
        for number, block in enumerate(self.blocks):
            state.put(f"block{number}", block.state())
        state.put("inner", self.inner.state())
        return state

    def load_state(self, state: State) -> None:
        meta = state.meta
        self.focus, self.unsteady = meta["focus"], meta["unsteady"]
        self.schema, self.weights = meta["schema"], meta["weights"]
        self.blocks = [Block.from_state(state.part(f"block{n}")) for n in range(meta["n_blocks"])]
        self._make_inner()
        self.inner.load_state(state.part("inner"))

    def _make_inner(self) -> None:
        if self.method.typed is None:
            self.inner = self.method.procedure(self.settings, self.cutting)
        else:
            self.inner = self.method.typed(self.settings, self.runtime, self.schema)

    def _flat(self, graph: TypedGraph) -> Flat:
        with_types = self.method.typed is not None or self.method.uses_fields
        return Flat.of(graph, self.weights, self.blocks, self.runtime, with_types)

    def _as_fitted(self, graph: Graph) -> TypedGraph:
        """`graph` with the types and relations of the fit, in their order and direction."""
        types, relations = self.schema["types"], self.schema["relations"]
        assert isinstance(graph, TypedGraph)
        found = {each.name: each for each in graph.relations}
        counting = [name for name in relations if self.weights[name] > 0]
        missing = [name for name in types if name not in graph.types] + [
            name
            for name in counting
            if name not in found or {found[name].source, found[name].target} != {*relations[name]}
        ]
        if missing:
            raise InputError(
                f"The model was fitted with {', '.join(map(quote, missing))}, which this graph "
                "lacks. Give it the same types and relations, or use update."
            )
        if unknown := [name for name in found if name not in relations]:
            warn(f"The model does not know {', '.join(map(quote, unknown))}, which is ignored.")
        if graph.focus is None and list(graph.types) != types:
            raise InputError(f"The model knows only the types {', '.join(types)}. Use update.")
        ordered = {name: graph.types[name] for name in types}
        return replace(graph, types=ordered, relations=[found[name] for name in counting])

    def _summary(self) -> str:
        order = sorted(self.weights, key=lambda name: -self.weights[name])
        listed = ", ".join(
            f"{quote(name)} {self.weights[name]:g}{' (as set)' if name in self.fixed else ''}"
            for name in order
        )
        sentences = [f"The relations weigh {listed}; {spell('relation_weight')} changes that."]
        if self.blocks:
            sources = [
                f"the links {quote(b.relation)}" if b.relation else f"the {b.node_type} nodes' own"
                for b in self.blocks
            ]
            sentences.append(f"The features are {' and '.join(sources)}.")
        return " ".join(sentences)


def _call_on(rows: np.ndarray, callback: Callback, event: Event) -> None:
    """Call back with an event that has only the `rows` of the nodes that are clustered."""

    def snapshot() -> tuple[np.ndarray, np.ndarray | None]:
        soft = event.probabilities()
        return event.embed()[rows], None if soft is None else soft[rows]

    callback(narrow := replace(event, _snapshot=snapshot))
    if narrow.stopped:
        event.stop()


def _check_weights(fixed: Any, graph: TypedGraph) -> None:
    names = [each.name for each in graph.relations]
    if not isinstance(fixed, Mapping):
        example = spell("relation_weight", {names[0]: 2})
        raise InputError(f"Weights go by relation, as in {example}.", option="relation_weight")
    for name, weight in fixed.items():
        if name not in names:
            raise unknown_name("relation", str(name), names, "relation_weight")
        if not (isinstance(weight, Real) and 0 <= float(weight) <= _MOST_WEIGHT):
            given = spell("relation_weight", {name: weight})
            message = f"{given} needs a number from 0 to {_MOST_WEIGHT:,}."
            raise InputError(message, option="relation_weight")
    if all(fixed.get(name) == 0 for name in names):
        raise InputError("Every relation has the weight 0. Keep one.", option="relation_weight")
