"""The procedure of every method that trains a model."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from pyagc.features.compressor import Compressor
from pyagc.graph import Graph, Matrix
from pyagc.methods.compression import fit_compressor
from pyagc.methods.encoders import build_encoder
from pyagc.methods.procedure import Output, Procedure
from pyagc.methods.registry import Method, list_methods
from pyagc.methods.trained_settings import (
    FORMER_DEFAULTS,
    LOOP_DEFAULTS,
    STAGE_SETTINGS,
    as_first_released,
    check_settings,
    hops,
)
from pyagc.models.base import ClusteringModel, LossOutput, TrainableModel, taken_by
from pyagc.training.batch_size import StepCost, choose_batch_size, measure_step
from pyagc.training.inference import Inference
from pyagc.training.loop import Trainer
from pyagc.training.resume import Checkpoint, graph_digest
from pyagc.training.seeding import seeded
from pyagc.training.stage import Feed, Stage, Turn
from pyagc.training.tensors import batch_loader, whole_graph
from pyagc.utils.digest import digest
from pyagc.utils.distributed import from_every_rank, world_size
from pyagc.utils.errors import InputError, warn
from pyagc.utils.memory import BLOCK_ROWS, blocks
from pyagc.utils.runtime import Runtime
from pyagc.utils.state import State


class Preprocessor(Protocol):
    """A fitted map of the features, saved with the model."""

    def transform(self, features: Matrix, memory_limit: int | None = None) -> Matrix:
        """The features that the model sees."""

    def state(self) -> State:
        """All that :meth:`transform` needs."""


class TrainedProcedure(Procedure):
    """Builds a model, trains it in the one loop, and embeds the graph.

    A subclass supplies :meth:`build`. The other hooks have defaults that suit a model with
    an encoder and one loss.

    Attributes:
        in_channels: The width of the preprocessed features.
        n_clusters: The number of clusters, if known.
        graph: The preprocessed graph while it is being fitted, else None.
        model: What :meth:`build` gave.
        batch_size: The seeds per batch, or None for the whole graph at once.
        sparse_features: Whether the model takes ``x`` as a CSR tensor if its encoder does.
        tied_to_graph: Whether the model fits only the graph that it was built for.
    """

    sparse_features = False
    tied_to_graph = False
    model: TrainableModel

    def __init__(self, settings: Mapping[str, Any], runtime: Runtime) -> None:
        super().__init__({**LOOP_DEFAULTS, **settings}, runtime)
        check_settings(self.settings)
        self.fan_out: list[int] = []
        if "fan_out" in self.settings:
            self.fan_out = hops(self.settings["fan_out"], self.settings.get("num_layers", 2))
        self.in_channels = 0
        self.n_clusters: int | None = None
        self.graph: Graph | None = None
        self.batch_size: int | None = None
        self.preprocessor: Preprocessor | None = None
        self._field_names: list[str] = []

    def build(self) -> TrainableModel:
        """A new model, from ``settings``, ``in_channels``, ``n_clusters`` and perhaps ``graph``."""
        raise NotImplementedError

    def stages(self) -> list[Stage]:
        """The stages of training, each made by :meth:`stage`."""
        warm = self.settings.get("warm_start")
        if warm and not hasattr(self.model, "_head"):
            warn("Ignored the setting warm_start: the model has no cluster head to start.")
            warm = self.settings["warm_start"] = False
        return [self.stage(before=self.initialize_centers if warm else None)]

    def fit_preprocessor(self, graph: Graph) -> Preprocessor | None:
        """A map of the features that is fitted to `graph`; by default, as ``compress`` asks."""
        return fit_compressor(self, graph)

    def load_preprocessor(self, state: State) -> Preprocessor:
        """The preprocessor that gave `state`."""
        return Compressor.from_state(state)

    def adapted(self, graph: Graph) -> Graph:
        """The preprocessed `graph` as the model sees it, given the ``batch_size`` of training."""
        return graph

    def whole(self, graph: Graph) -> Data:
        """The fields of a full-batch step."""
        return whole_graph(graph, self.runtime.device, self._keeps_sparse())

    def sampler(self, graph: Graph) -> Callable[[Tensor], Any]:
        """The function from seed nodes to a training batch.

        Without the setting ``fan_out``, a batch is the seeds and the edges between them; and a
        method that then overrides this always trains in batches.
        Randomness must come from the global generators, which the loop seeds for each batch.
        """
        kind = "directional" if self.fan_out else "induced"
        loader = batch_loader(graph, self.fan_out, link_seeds=True, subgraph_type=kind)
        return lambda nodes: loader.sample(nodes).to(self.runtime.device)

    def loss(self, batch: Any, **kwargs: Any) -> Tensor | LossOutput:
        """The model's loss on what :meth:`whole` or :meth:`sampler` gave."""
        if self.batch_size is None:
            return self.model.loss(**taken_by(self.model.loss, batch.to_dict()), **kwargs)
        return self.model.loss_batch(batch, **kwargs)

    def embed(self, graph: Graph) -> Tensor:
        """The model's embedding of every node; called in eval mode, without gradient."""
        return self._inference(graph).embedding()

    @property
    def width(self) -> int:
        """The width of the embedding."""
        return self.settings.get("out_channels") or self.settings["hidden_channels"]

    def make_encoder(self, out_channels: int | None = None) -> nn.Module:
        """A new encoder as the settings describe it, to `out_channels` or else :attr:`width`."""
        s = self.settings
        widths = self.in_channels, s["hidden_channels"], out_channels or self.width
        return build_encoder(s["encoder"], *widths, s["num_layers"], s["encoder_options"])

    def stage(
        self,
        loss_kwargs: Mapping[str, Any] | None = None,
        turns: Sequence[Turn] | None = None,
        **changes: Any,
    ) -> Stage:
        """A stage as the settings describe it, but for `changes` to its attributes."""
        values = {name: self.settings[name] for name in STAGE_SETTINGS}
        turns = turns or [Turn(partial(self.loss, **(loss_kwargs or {})))]
        return Stage(turns, **{**values, **changes})

    def initialize_centers(self) -> None:
        """Set the head's centres by k-means on the embedding: a stage's ``before`` hook."""
        assert self.graph is not None
        assert isinstance(self.model, ClusteringModel)
        z = self._embedding(self.graph)
        enough = max(16 * BLOCK_ROWS, self.n_clusters or 0)
        sample = z if len(z) <= enough else z[torch.randperm(len(z))[:enough]]
        self.model.fit_centers(sample.to(self.runtime.device))

    def fit(self, graph: Graph, n_clusters: int | None) -> Output:
        """Train on `graph` and embed it."""
        runtime = self.runtime
        self.n_clusters, self._field_names = n_clusters, sorted(graph.fields.arrays)
        checkpoint = self._checkpoint(graph)
        saved = None
        if checkpoint is not None and runtime.resume:
            saved = checkpoint.load(self._former_defaults())
            self.settings.update(checkpoint.adopted)
        try:
            with seeded(runtime.device, runtime.seed), torch.enable_grad():
                self.graph = graph = self._fit_preprocessed(graph)
                self.in_channels = graph.n_features
                notes = {} if checkpoint is None else checkpoint.notes
                # Free memory changes from run to run; a resumed one keeps its batches.
                self.batch_size = notes["batch_size"] if saved else self._plan(graph)
                notes["batch_size"] = self.batch_size
                self.graph = graph = self.adapted(graph)
                self._build()
                terms, steps, kept = self._train(graph, checkpoint, saved)
        finally:
            self.graph = None
        if self.batch_size is None:
            epochs = "1 epoch" if steps == 1 else f"{steps} epochs"
            summary = f"Trained for {epochs} on the whole graph."
        else:
            summary = f"Trained on {steps * world_size()} batches of up to {self.batch_size} seeds."
        if kept < len(terms):
            summary += f" Kept the weights of epoch {kept}, which had the lowest loss."
        details = {"epochs": len(terms), "kept_epoch": kept, "batch_size": self.batch_size}
        return replace(
            self._output(graph),
            history=[epoch["total"] for epoch in terms],
            loss_terms=terms,
            details={**details, "summary": summary},
        )

    def transform(self, graph: Graph) -> Output:
        """Embed `graph` with the trained model, in batches if it is too large for one."""
        graph = self.adapted(self._preprocessed(graph))
        planned = copy(self)  # Other threads may be using this procedure.
        if self.batch_size is None:
            planned.batch_size = copy(self)._plan(graph)
        return planned._output(graph)

    def state(self) -> State:
        """The weights, the preprocessor, and what :meth:`build` needs."""
        if self.tied_to_graph:
            return State()  # The embedding is all that was learned, and the estimator keeps that.
        names = "in_channels", "n_clusters", "batch_size"
        state = State({name: getattr(self, name) for name in names} | {"fields": self._field_names})
        weights = self.model.state_dict().items()
        state.put("weights", State(arrays={name: t.cpu().numpy().copy() for name, t in weights}))
        if self.preprocessor is not None:
            state.put("preprocessor", self.preprocessor.state())
        return state

    def load_state(self, state: State) -> None:
        """Become the procedure that gave `state`."""
        if self.tied_to_graph:
            return
        self._field_names = state.meta.get("fields", [])
        self.in_channels, self.n_clusters = state.meta["in_channels"], state.meta["n_clusters"]
        self.batch_size = state.meta["batch_size"]
        if "preprocessor" in state.meta:
            self.preprocessor = self.load_preprocessor(state.part("preprocessor"))
        try:
            self._build()
        except AttributeError as error:
            if error.obj is not self.graph:
                raise
            raise InputError(
                "The model is built from its graph, which a saved model does not hold. Register "
                "it with tied_to_graph=True, and load again."
            ) from error
        weights = {name: torch.tensor(a) for name, a in state.part("weights").arrays.items()}
        try:
            self.model.load_state_dict(weights)
        except RuntimeError as error:
            raise InputError(
                f"The saved weights do not fit the model. Fit again. {error}", kind="damaged"
            ) from error

    def _build(self) -> None:
        with seeded(self.runtime.device, self.runtime.seed, -2):
            self.model = self.build().to(self.runtime.device)

    def _fit_preprocessed(self, graph: Graph) -> Graph:
        self.preprocessor = self.fit_preprocessor(graph)
        return self._preprocessed(graph)

    def _preprocessed(self, graph: Graph) -> Graph:
        features = graph.features
        if self.preprocessor is not None and features is not None:
            features = self.preprocessor.transform(features, self.runtime.memory_limit)
        fields = graph.fields.only(self._field_names)
        if self.tied_to_graph or not self.fan_out:  # As in a batch, so that one code serves both.
            fields.node["n_id"] = np.arange(graph.n_nodes)
        return Graph(graph.adjacency, features, fields=fields)

    @property
    def _has_own_sampler(self) -> bool:
        return type(self).sampler is not TrainedProcedure.sampler

    def _plan(self, graph: Graph) -> int | None:
        """The batch size for `graph`, the same on every rank. This uses up a model."""
        wanted = self.settings["batch_size"]
        if not self.fan_out:
            size = min(wanted or graph.n_nodes, graph.n_nodes)
            return size if self._has_own_sampler or size < graph.n_nodes else None

        def sample(seeds: Tensor) -> Any:
            return self.sampler(Graph(graph.adjacency))(seeds)

        self._build()
        self.batch_size = None
        with seeded(self.runtime.device, self.runtime.seed, -3):
            cost = self._measured_cost(graph)
            if cost is None:  # Weights and inputs still count; only the user can ask for batches.
                cost = measure_step(self.model, lambda probe: None, graph)
                wanted = wanted or graph.n_nodes
            sizes = from_every_rank(choose_batch_size(graph, cost, wanted, sample, self.runtime))
        return min((size for size in sizes if size is not None), default=None)

    def _measured_cost(self, graph: Graph) -> StepCost | None:
        """What a step holds, or None if the loss cannot run on small stand-ins for `graph`."""

        def loss(probe: Graph) -> object:
            fields = graph.fields.rows(np.arange(probe.n_nodes), np.arange(2 * probe.n_edges))
            return self.loss(self.whole(replace(probe, fields=fields)))

        if self.tied_to_graph:
            return None
        self.model.before_epoch(1)
        try:
            return measure_step(self.model, loss, graph)
        except (RuntimeError, IndexError, ValueError):  # A real fault recurs on the real graph.
            return None

    def _train(
        self, graph: Graph, checkpoint: Checkpoint | None, saved: Any
    ) -> tuple[list[dict[str, float]], int, int]:
        """Each epoch's losses, the steps and the epoch kept. Returning frees the tensors."""

        def snapshot() -> tuple[np.ndarray, np.ndarray | None]:
            output = self._output(graph)
            return output.embedding, output.probabilities

        feed = self._feed(graph)
        trainer = Trainer(self.model, feed, self.runtime, checkpoint, self.callbacks, snapshot)
        trainer.fit(self.stages(), saved)
        return trainer.terms, trainer.steps, trainer.kept_epoch

    def _feed(self, graph: Graph) -> Feed:
        if self.batch_size is not None:
            early = not self._has_own_sampler
            return Feed(self.sampler(graph), graph.n_nodes, self.batch_size, early)
        data = self.whole(graph)
        return Feed(lambda _: data, graph.n_nodes, None)

    def _methods(self) -> list[Method]:
        return [method for method in list_methods() if method.procedure is type(self)]

    def _former_defaults(self) -> dict[str, Any]:
        """The first release's defaults, for those settings that stand at another default today."""
        return {
            name: value
            for method in self._methods()
            for name, value in FORMER_DEFAULTS.get(method.name, {}).items()
            if self.settings[name] == method.defaults[name]
        }

    def _checkpoint(self, graph: Graph) -> Checkpoint | None:
        runtime, settings = self.runtime, dict(self.settings)
        seconds = settings.pop("checkpoint_seconds")
        if runtime.checkpoint_dir is None:
            return None
        # A procedure that is not registered has only the name of its class.
        names = [*(method.name for method in self._methods()), type(self).__name__]
        run = {
            "seed": runtime.seed,
            "k": self.n_clusters,
            "ranks": world_size(),
            "method": names[0],
            "mixed_precision": runtime.mixed_precision,
        }

        # A file of the first release names neither of these, and goes with any value of them.
        unstated = {"keep_best": settings["keep_best"]}
        if arrays := graph.fields.arrays:
            unstated["fields"] = digest(arrays[name] for name in self._field_names)

        def identity() -> dict[str, Any]:
            return {**settings, **run, **unstated, "graph": graph_digest(graph)}

        assumed = as_first_released(names[0], settings) | unstated
        return Checkpoint(runtime.checkpoint_dir, identity, seconds, names, assumed)

    def _keeps_sparse(self) -> bool:
        encoder = getattr(self.model, "encoder", None)
        return self.sparse_features and getattr(encoder, "supports_sparse_features", False)

    def _inference(self, graph: Graph) -> Inference:
        batch_size = self.batch_size if self.fan_out else None
        sparse = self._keeps_sparse()
        return Inference(self.model, graph, self.runtime, batch_size, self.fan_out, sparse)

    @torch.no_grad()
    def _embedding(self, graph: Graph) -> Tensor:
        self.model.eval()
        return self.embed(graph).detach().to("cpu", torch.float32)

    @torch.no_grad()
    def _output(self, graph: Graph) -> Output:
        with seeded(self.runtime.device, self.runtime.seed, -1):
            z = self._embedding(graph)
            probabilities = self._inference(graph).probabilities(z, self.n_clusters)
        if any(z.data_ptr() == weight.data_ptr() for weight in self.model.parameters()):
            z = z.clone()  # a table of embeddings returns itself
        for block in blocks(len(z)):
            if not z[block].isfinite().all():
                raise InputError(
                    "The embedding is not finite. Lower lr or scale the features down."
                )
            z[block] = nn.functional.normalize(z[block], dim=1)
        return Output(z.numpy(), None if probabilities is None else probabilities.numpy())
