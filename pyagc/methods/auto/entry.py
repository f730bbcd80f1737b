"""The registry entry of the default recipe."""

from numbers import Integral, Real

import numpy as np

from pyagc.graph import Graph
from pyagc.methods.auto.account import account, doubts
from pyagc.methods.auto.recipe import Recipe
from pyagc.methods.procedure import Output, Procedure
from pyagc.methods.registry import Method, get_method
from pyagc.ops.row_math import map_rows
from pyagc.utils.errors import InputError, warn
from pyagc.utils.memory import allocate
from pyagc.utils.state import State

# The settings, each with its greatest value. They override the recipe's own choices.
_CEILINGS = {"hops": 64, "pooling": 10, "learned": 10, "structure": 1}


class AutoProcedure(Procedure):
    """Runs :class:`~pyagc.methods.auto.recipe.Recipe`, whose embedding does not depend on k.

    A model of format 1 may have a Polynormer's embedding joined to the recipe's.
    """

    plain_kmeans = False
    polynormer: Procedure | None = None

    def fit(self, graph: Graph, n_clusters: int | None) -> Output:
        fixed = {name: value for name, value in self.settings.items() if value is not None}
        for name, value in fixed.items():
            kinds, kind = (Integral, "whole number") if name == "hops" else (Real, "number")
            if isinstance(value, bool) or not (
                isinstance(value, kinds) and 0 <= float(value) <= _CEILINGS[name]
            ):
                raise InputError(
                    f"The setting {name} must be a {kind} from 0 to {_CEILINGS[name]}, "
                    f"or unset for auto to choose it; got {value!r}.",
                    option="settings",
                )
            fixed[name] = int(float(value)) if name == "hops" else float(value)
        self.recipe = Recipe(self.runtime)
        embedding, panel = self.recipe.fit(graph, **fixed)
        details = account(self.recipe, graph, fixed)
        if idle := [name for name, value in fixed.items() if details[name] != value]:
            warn(
                f"Ignored the setting {', '.join(idle)}: it weighs features against edges, and "
                "this graph has only one of the two."
            )
        return Output(embedding, history=self.recipe.history, details=details, panel=panel)

    def doubts(self, output: Output, graph: Graph, labels: np.ndarray, chosen: bool) -> list[str]:
        return doubts(output.details, graph, labels, chosen)

    def transform(self, graph: Graph) -> Output:
        embedding = self.recipe.transform(graph)
        if self.polynormer is not None:
            embedding = self._joined(embedding, self.polynormer.transform(graph))
        return Output(embedding)

    def state(self) -> State:
        state = self.recipe.state()
        if self.polynormer is not None:
            state.put("polynormer", self.polynormer.state())
            state.meta["joined"] = {"weight": self.weight, "settings": self.polynormer.settings}
        return state

    def load_state(self, state: State) -> None:
        self.recipe = Recipe.from_state(state, self.runtime)
        if joined := state.meta.get("joined"):
            self.weight = joined["weight"]
            method = get_method("polynormer")
            self.polynormer = method.procedure(
                {**method.defaults, **joined["settings"]}, self.runtime
            )
            self.polynormer.load_state(state.part("polynormer"))

    def _joined(self, embedding: np.ndarray, other: Output) -> np.ndarray:
        def block(rows: slice) -> np.ndarray:
            parts = embedding[rows], self.weight * other.embedding[rows]
            return np.hstack(parts) / (1 + self.weight**2) ** 0.5

        shape = len(embedding), embedding.shape[1] + other.embedding.shape[1]
        return map_rows(block, allocate(shape, np.float32, self.runtime.memory_limit))


METHODS = [
    Method(
        "auto",
        AutoProcedure,
        summary="Weighs features against edges from the data; needs no tuning and no k.",
        citation="This library; it builds on SSGC (Zhu and Koniusz 2021), NS4GC and Leiden.",
        defaults=dict.fromkeys(_CEILINGS),
        needs_features=False,
    )
]
