"""The methods that learn a vector for each node from random walks, and know only that graph."""

from collections.abc import Callable
from typing import Any, ClassVar

from torch import Tensor

from pyagc.graph import Graph
from pyagc.methods.compression import FEATURE_DEFAULTS
from pyagc.methods.procedure import Output
from pyagc.methods.published import Published, dense_tensor, pick
from pyagc.methods.registry import Method
from pyagc.methods.trained_settings import LOOP_DEFAULTS
from pyagc.models import S3GC, Node2Vec, TrainableModel
from pyagc.models.s3gc import precompute_features
from pyagc.models.smoothing import BlockSmoother
from pyagc.models.walking import WalkModel
from pyagc.ops.checks import check_choice
from pyagc.ops.walks import RandomWalker
from pyagc.training.batched_rows import rows_in_batches
from pyagc.utils.memory import BLOCK_ROWS, check_fits

_SMALLEST_BATCH, _LARGEST_BATCH = 8, 8192
_SPARSE_FROM = 1_000_000  # Below this many nodes, a batch touches much of the table anyway.
_WALKS = {"walks_per_node": 10, "num_negative_samples": 1, "p": 1.0, "q": 1.0}
_DEFAULTS = {
    **LOOP_DEFAULTS,
    **_WALKS,
    "hidden_channels": 64,
    "max_batches": None,
    "keep_best": True,
}


class _Walks(Published):
    """Unless ``batch_size`` is set, an epoch has `steps` steps, whatever the graph's size."""

    tied_to_graph = True
    steps: ClassVar[int]
    model: WalkModel

    def fit(self, graph: Graph, n_clusters: int | None) -> Output:
        if self.settings["batch_size"] is None:
            share = graph.n_nodes // self.steps
            self.settings["batch_size"] = min(max(share, _SMALLEST_BATCH), _LARGEST_BATCH)
        table = 4 * graph.n_nodes * self.width  # Then its gradient, two moments and a best copy.
        cumulative = 16 * graph.n_edges if graph.weighted else 0
        limit, remedy = self.runtime.memory_limit, "A smaller hidden_channels needs less."
        check_fits("A trained vector per node", 5 * table + cumulative, 0, limit, remedy)
        return super().fit(graph, n_clusters)

    def sampler(self, graph: Graph) -> Callable[[Tensor], Any]:
        return self.model.sample

    def embed(self, graph: Graph) -> Tensor:
        return rows_in_batches(self.model.embed, graph.n_nodes, BLOCK_ROWS, self.runtime)

    def _walker(self) -> RandomWalker:
        assert self.graph is not None
        edges = self.graph.adjacency
        return RandomWalker(edges.indptr, edges.indices, edges.weights)

    def _walks(self) -> dict[str, Any]:
        return pick(self, "walk_length", "context_size", *_WALKS)


class _Node2Vec(_Walks):
    steps = 16

    def build(self) -> TrainableModel:
        walker = self._walker()
        sparse = walker.num_nodes >= _SPARSE_FROM
        return Node2Vec(walker, self.width, **self._walks(), sparse=sparse)


class _S3GC(_Walks):
    steps = 4

    def build(self) -> TrainableModel:
        assert self.graph is not None
        check_choice("diffusion", self.settings["diffusion"], ("ppr", "heat"))
        n, limit = self.graph.n_nodes, self.runtime.memory_limit
        options = self._walks() | pick(self, "scale")
        model = S3GC(self._walker(), n, self.in_channels, self.width, **options)
        graph: Any = BlockSmoother(self.graph.adjacency, limit)
        diffusion = pick(self, "k_hop", "alpha", "t") | {"method": self.settings["diffusion"]}
        x = dense_tensor(self.graph.features, limit)
        model.set_precomputed_features(*precompute_features(x, graph, n, **diffusion))
        return model


_OWN_GRAPH: dict[str, Any] = {"trainable": True, "needs_edges": True, "generalises": False}

METHODS = [
    Method(
        "node2vec",
        _Node2Vec,
        "A free vector per node, learned from random walks, then k-means. Ignores features.",
        "Grover and Leskovec, KDD 2016, arXiv 1607.00653.",
        {**_DEFAULTS, "walk_length": 10, "context_size": 10, "epochs": 30, "lr": 0.05},
        uses_features=False,
        needs_features=False,
        **_OWN_GRAPH,
    ),
    Method(
        "s3gc",
        _S3GC,
        "Smoothed features plus a free vector per node, contrasted along walks, then k-means.",
        "Devvrit, Sinha, Dhillon and Jain, NeurIPS 2022, OpenReview ldl2V3vLZ5.",
        {**FEATURE_DEFAULTS, **_DEFAULTS, "walk_length": 4, "context_size": 4, "epochs": 50}
        | {"lr": 0.01, "scale": "auto", "diffusion": "ppr", "k_hop": 2, "alpha": 0.2, "t": 5.0}
        | {"max_batches": 200},  # One batch's windows reach most nodes of even a large graph.
        **_OWN_GRAPH,
    ),
]
