"""The methods ``polynormer`` and ``selector``: an encoder trained on what suits the graph."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyagc.graph import Graph
from pyagc.graph.neighbors import neighbor_graph
from pyagc.methods.auto.recipe import Recipe
from pyagc.methods.compression import FEATURE_DEFAULTS
from pyagc.methods.published import Published, dense_tensor, pick
from pyagc.methods.registry import Method
from pyagc.methods.trained_settings import ENCODER_DEFAULTS, LIKENESS, LOOP_DEFAULTS
from pyagc.models import NS4GC, Selector, TrainableModel
from pyagc.ops.propagation import propagate
from pyagc.training import Stage
from pyagc.transforms import GSSLTransform
from pyagc.utils.state import State

_CONTRAST = {"s": 0.7, "tau": 0.2, "lam": 1.0, "gam": 3.0, "num_samples": 256}
_DEFAULTS: dict[str, Any] = {
    **FEATURE_DEFAULTS,
    **ENCODER_DEFAULTS,
    **LOOP_DEFAULTS,
    **_CONTRAST,
    "encoder": "polynormer",
    "adapt": True,
    "likeness": LIKENESS,
    "epochs": 120,
    "lr": 2e-3,
    "p_feat_mask": 0.5,
    "fan_out": [5],
    "max_batches": 400,
    "p_edge_drop": None,
}
_LEAST_EDGE_DROP = 0.5
_NEIGHBOURS_KEPT = 4
_NEAREST = 8  # Where the edges join unlike nodes, each node is joined to so many like ones.


class Contrastive(Published):
    """NS4GC's objective, with sampled negatives.

    The loss is a noisy estimate whose lowest value marks a lucky draw, so the last epoch is kept.

    Attributes:
        recipe: With ``adapt``, what measures the graph and makes the encoder's inputs.
    """

    recipe: Recipe | None = None

    @property
    def plain_kmeans(self) -> bool:
        return self.recipe is None

    def state(self) -> State:
        state = super().state()
        if self.recipe is not None:
            state.put("recipe", self.recipe.state())
        return state

    def load_state(self, state: State) -> None:
        if "recipe" in state.meta:
            self.recipe = Recipe.from_state(state.part("recipe"), self.runtime)
        elif self.settings["compress"]:
            self.settings["adapt"] = False  # A model that was saved before the setting came.
        super().load_state(state)

    def _fit_preprocessed(self, graph: Graph) -> Graph:
        if not (self.settings["adapt"] and self.settings["compress"] > 0):
            return super()._fit_preprocessed(graph)
        self.recipe = Recipe(self.runtime, self.settings["compress"])
        return self._with_inputs(graph, self.recipe.fit_transform(graph, learned=0.0))

    def _preprocessed(self, graph: Graph) -> Graph:
        if self.recipe is None:
            return super()._preprocessed(graph)
        return self._with_inputs(graph, self.recipe.transform(graph))

    def _with_inputs(self, graph: Graph, x: np.ndarray) -> Graph:
        """`graph` with the features `x`. Edges that the recipe does not smooth along would blur."""
        assert self.recipe is not None
        edges = graph.adjacency if self.recipe.plan.hops else neighbor_graph(x, _NEAREST)
        return super()._preprocessed(replace(graph, adjacency=edges, features=x))

    def adapted(self, graph: Graph) -> Graph:
        """For mini-batches, average the features over all neighbours first, unless that is done.

        A few sampled neighbours cannot average the noise out of weak features. One exact product
        does, for less than a second hop would cost in every step.
        """
        if self.batch_size is None or self.recipe is not None:
            return graph
        edges, limit = graph.adjacency, self.runtime.memory_limit
        x = dense_tensor(graph.features, limit).numpy()
        x = propagate(edges.indptr, edges.indices, edges.weights, x, memory_limit=limit)
        return Graph(edges, x)

    def build(self) -> TrainableModel:
        return NS4GC(self.make_encoder(), self._view(), self._view(), **self._contrast())

    def _view(self) -> GSSLTransform:
        drop = self.settings["p_edge_drop"]
        if drop is None:
            # Two views that both keep many neighbours are nearly equal, and teach little.
            degree = 0 if self.graph is None else 2 * self.graph.n_edges / self.graph.n_nodes
            if self.batch_size is not None and self.fan_out and self.fan_out[0] > 0:
                degree = min(degree, self.fan_out[0])
            drop = max(_LEAST_EDGE_DROP, 1 - _NEIGHBOURS_KEPT / max(degree, 1))
        return GSSLTransform(self.settings["p_feat_mask"], drop)

    def _contrast(self) -> dict[str, Any]:
        likeness = 0.0 if self.recipe is None else self.settings["likeness"]
        return pick(self, *_CONTRAST) | {"likeness": likeness}


class WithSelector(Contrastive):
    """The same; then k-means places a selector head's prototypes, and both train together."""

    def build(self) -> TrainableModel:
        assert self.n_clusters is not None
        head = self.width, self.n_clusters, self.settings["alpha"], self.settings["temperature"]
        return Selector(self.make_encoder(), self._view(), self._view(), *head, **self._contrast())

    def stages(self) -> list[Stage]:
        return [
            self.stage({"pretrain": True}, epochs=self.settings["pretrain_epochs"]),
            self.stage(before=self.initialize_centers),
        ]


POLYNORMER = Method(
    "polynormer",
    Contrastive,
    "A polynomial graph transformer trained without labels; its embedding is clustered.",
    "Deng, Yue and Zhang, ICLR 2024, arXiv 2403.01232; the loss of NS4GC, arXiv 2408.03765.",
    _DEFAULTS,
    trainable=True,
)
METHODS = [
    Method(
        "selector",
        WithSelector,
        "An encoder and a SelectorZU head trained end to end; the head assigns the nodes.",
        "SelectorZU is from PyTorch Concepts; the loss of NS4GC, arXiv 2408.03765.",
        {**_DEFAULTS, "pretrain_epochs": 70, "epochs": 30, "alpha": 0.1, "temperature": 0.1},
        trainable=True,
        needs_k=True,
    ),
]
