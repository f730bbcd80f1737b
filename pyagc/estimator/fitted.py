"""All that a fit produces: how it is made, applied to another graph and stored."""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

import numpy as np

from pyagc.estimator.assignment import Assignment
from pyagc.estimator.curation import Curation
from pyagc.estimator.data_fields import read_with_fields
from pyagc.estimator.inputs import as_graph, fingerprint, has_constant_features, without_labels
from pyagc.estimator.known_rows import KnownRows
from pyagc.estimator.preflight import make_runtime
from pyagc.estimator.roster import NoIds, Roster
from pyagc.estimator.storage import read_model
from pyagc.estimator.strangers import warn_of_strangers
from pyagc.estimator.typed_input import as_fitted, transformers_of, under_names
from pyagc.features.transformer import FeatureTransformer
from pyagc.graph import Graph
from pyagc.graph.typed import TypedGraph
from pyagc.methods import Method, Output, Procedure, get_method
from pyagc.methods.auto.evidence import groups_are_real
from pyagc.methods.typed.procedure import TypedProcedure
from pyagc.ops.modes import threads_for
from pyagc.partition.candidates import Panel
from pyagc.partition.nested import Partition
from pyagc.partition.overlap import UNKNOWN, gapless
from pyagc.training.callbacks import Callback
from pyagc.utils.errors import InputError, warn
from pyagc.utils.runtime import Runtime
from pyagc.utils.spelling import spell
from pyagc.utils.state import State


@dataclass
class Fitted:
    """A trained method with its clusters.

    Attributes:
        method: The registry's entry.
        procedure: The trained procedure, which holds the settings and the runtime.
        output: What it made of the training graph.
        assignment: The clusters that it found.
        curation: The clusters as the user has them.
        transformer: What turns a node table into features, if the graph had one.
        n_features: The width of the training graph's features.
        digest: The fingerprint of the training graph.
        weighted: Whether its edges had weights, if that is known.
        known_rows: What places new rows, if it was a node table alone.
        type_transformers: For a typed graph, what turns each type's table into features.
    """

    method: Method
    procedure: Procedure
    output: Output
    assignment: Assignment
    curation: Curation
    transformer: FeatureTransformer | None
    n_features: int
    digest: str
    weighted: bool | None
    known_rows: KnownRows | None = None
    type_transformers: dict[str, FeatureTransformer] = field(default_factory=dict)

    @classmethod
    def train(
        cls,
        method: Method,
        settings: dict[str, Any],
        runtime: Runtime,
        graph: Graph,
        k: int | None,
        callbacks: Sequence[Callback] = (),
        relation_weight: Mapping[str, float] | None = None,
    ) -> "Fitted":
        """Run `method` on `graph`, whose labels it never sees."""
        graph, k_scores = without_labels(graph), {}
        if k is None and method.needs_k:
            auto = get_method("auto")
            chooser = replace(runtime, checkpoint_dir=None, resume=False)
            chosen = cls.train(
                auto, auto.settings({}), chooser, graph, None, (), relation_weight
            ).partition
            k, k_scores = chosen.current.n_clusters, chosen.k_scores
        is_typed = isinstance(graph, TypedGraph)
        if is_typed:
            procedure: Procedure = TypedProcedure(method, settings, runtime, relation_weight)
        else:
            procedure = method.procedure(settings, runtime)
        procedure.callbacks = callbacks
        with _threads(graph) if method.name == "auto" else nullcontext():
            output = procedure.fit(graph, k)
        procedure.callbacks = ()
        _check_finite(method, output)
        with _threads(graph):
            assignment = Assignment.fit(output, k, procedure.plain_kmeans, procedure.cutting)
        if k_scores:
            scored = replace(assignment.partition, k_scores=k_scores)
            assignment = replace(assignment, partition=scored)
        output = replace(output, probabilities=None, labels=None, confidence=None)
        transformer = cast(FeatureTransformer | None, None if is_typed else graph.transformer)
        return cls(
            method,
            procedure,
            output,
            assignment,
            Curation(assignment.partition, output.embedding, Roster.of(graph)),
            transformer,
            graph.n_features,
            fingerprint(graph),
            graph.weighted,
            KnownRows.of(graph) if method.generalises else None,
            transformers_of(graph),
        )

    @property
    def partition(self) -> Partition:
        """The clusters of the training graph."""
        return self.curation.partition

    @property
    def roster(self) -> Roster:
        """The ids of the training graph's nodes."""
        if self.curation.roster is None:
            raise NoIds(
                "This model was saved without the ids of its nodes. Give it the graph that it was "
                "fitted on: GraphClusterer.load(path, graph).",
                option="graph",
            )
        return self.curation.roster

    def with_ids_of(self, graph: Graph) -> "Fitted":
        """Naming nodes as the training `graph` does, if it has ids or the model has none."""
        if graph.ids is None and self.curation.roster is not None:
            return self
        return replace(self, curation=replace(self.curation, roster=Roster.of(graph)))

    def for_scoring(self, graph: Graph) -> Graph:
        """`graph` without the labels of the known nodes, which were not the model's to find."""
        hints, roster = self.curation.hints, self.curation.roster
        if hints is None or roster is None or graph.labels is None:
            return graph
        rows = hints.rows if graph.ids is None else Roster.of(graph).find(roster.ids[hints.rows])
        labels = np.array(graph.labels)
        labels[rows[(rows != UNKNOWN) & (rows < len(labels))]] = -1
        return replace(graph, labels=labels)

    def reclustered(self, k: int | None) -> "Fitted":
        """The same embedding, cut into `k` clusters, with no hints or edits."""
        plain, runtime = self.procedure.plain_kmeans, self.procedure.cutting
        assignment = Assignment.fit(self.output, k, plain, runtime)
        curation = Curation(assignment.partition, self.output.embedding, self.curation.roster)
        return replace(self, assignment=assignment, curation=curation)

    def at_level(self, level: int) -> "Fitted":
        """The same fit, with another level in use."""
        return replace(self, curation=replace(self.curation, partition=self.partition.at(level)))

    def doubts(self, graph: Graph, asked: int | None) -> list[list[str]]:
        """For each level, the reasons not to take the training `graph`'s clusters at face value."""
        labels, found = self.assignment.labels, self.partition.current.n_clusters
        graph, runtime = without_labels(graph), self.procedure.runtime
        doubts = []
        if asked is not None and found < asked:
            doubts.append(
                f"Only {found} of the {asked} clusters asked for are used: the method "
                f"{self.method.name} could not tell more groups apart."
            )
        if (
            not isinstance(graph, TypedGraph)
            and self.method.needs_features
            and has_constant_features(graph)
        ):
            doubts.append(
                f"All nodes have the same features, and the method {self.method.name} relies on "
                "them. Do not rely on these clusters; the method auto follows the edges."
            )
        known_real = asked == 1 or self.output.details.get("real_groups")
        if not (known_real or groups_are_real(graph, labels, runtime)):
            doubts.append(
                "Found no real groups: the graph shows no more structure than a random one "
                "would. Do not rely on these clusters."
            )
        chosen = asked is None
        return [
            doubts + self.procedure.doubts(self.output, graph, gapless(level.labels), chosen)
            for level in self.partition.levels
        ]

    def read(self, source: Any, features: Any = None) -> Graph:
        """`source` with the kind of features that the training graph had, and no others."""
        reader = read_with_fields if self.method.uses_fields else as_graph
        graph = reader(source, features, self.transformer)
        if isinstance(self.procedure, TypedProcedure):
            graph = under_names(graph, self.procedure.schema)
            return as_fitted(graph, self.procedure.focus, self.type_transformers)
        if isinstance(graph, TypedGraph):
            raise InputError("The model was fitted on a graph without types. Fit it on this one.")
        if self.transformer is not None or graph.n_features == self.n_features:
            return graph
        matrix = graph.matrix if self.n_features else None
        if (0 if matrix is None else matrix.shape[1]) != self.n_features:
            return graph
        extra = "node columns" if self.n_features else "node features"
        warn(f"The model was fitted without {extra}, so those of this graph are ignored.")
        bare = replace(graph, table=None, raw_table=None, transformer=None)
        return as_graph(replace(bare, features=matrix, matrix=matrix))

    def apply(self, graph: Graph) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The embedding, the cluster and the confidence of each node of `graph`."""
        method, curation, level = self.method, self.curation, self.partition.current
        found = curation.embedding, level.labels.copy(), level.confidence.copy()
        is_curated = curation.router is not None or len(self.partition.pinned) > 0
        if is_curated and fingerprint(graph) == self.digest:
            return found
        if not method.generalises:
            if fingerprint(graph) != self.digest:
                raise InputError(
                    f"The method {method.name} cannot generalise: it knows only the graph it was "
                    "fitted on, with the nodes in the same order. Fit it on this graph, or use a "
                    "method that predicts, such as auto (`pyagc methods` lists them).",
                    option="method",
                )
            return found
        if (method.uses_features or self.known_rows) and graph.n_features != self.n_features:
            raise InputError(
                f"The model was fitted on {self.n_features} features, and this graph has "
                f"{graph.n_features}. Give it the same kind of node table or features.",
                option="features",
            )
        if graph.info.made_edges and self.known_rows is not None and graph.features is not None:
            if fingerprint(graph) == self.digest:
                return found
            return curation.with_pins(graph, *self.known_rows.place(graph.features, *found))
        if graph.info.made_edges and graph.n_nodes == 1:
            raise InputError(
                "This model cannot place a single row, since it keeps no rows to compare it with. "
                "Pass the row with the training table, or fit again on a node table alone."
            )
        if method.uses_weights and graph.n_edges and self.weighted not in (None, graph.weighted):
            then, now = ("with", "none") if self.weighted else ("without", "them")
            warn(
                f"The model was fitted {then} edge weights, and this graph has {now}, so its "
                f"nodes may be assigned differently. See {spell('weight_column')}."
            )
        with _threads(graph) if method.name == "auto" else nullcontext():
            output = self.procedure.transform(without_labels(graph))
        _check_finite(method, output)
        warn_of_strangers(self.output.embedding, curation.roster, graph, output.embedding)
        return curation.with_pins(graph, *self._assign(output, graph))

    def _assign(self, output: Output, graph: Graph) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        embedding, level = output.embedding, self.partition.level
        if (taught := self.curation.taught) is not None:
            embedding = taught.widen(embedding, graph.features, self.procedure.runtime.memory_limit)
        if (router := self.curation.router) is None:
            return embedding, *self.assignment.assign(output, level)
        finest, _ = self.assignment.assign(output, len(self.assignment.partition.levels) - 1)
        return embedding, *router.assign(embedding, finest, level)

    def state(self) -> State:
        """What :meth:`from_state` reads."""
        meta = {
            "method": self.method.name,
            "settings": self.procedure.settings,
            "n_features": self.n_features,
            "graph_sha256": self.digest,
            "weighted": self.weighted,
            "typed": isinstance(self.procedure, TypedProcedure),
            "types_with_tables": list(self.type_transformers),
            "details": self.output.details,
            "loss_terms": self.output.loss_terms,
        }
        history = np.asarray(self.output.history, dtype=np.float64)
        state = State(meta, {"embedding": self.output.embedding, "history": history})
        state.put("assignment", self.assignment.state())
        state.put("curation", self.curation.state(self.assignment.partition))
        if self.output.panel is not None:
            state.put("panel", self.output.panel.state())
        state.put("procedure", self.procedure.state())
        if self.transformer is not None:
            state.put("transformer", self.transformer.state())
        for number, transformer in enumerate(self.type_transformers.values()):
            state.put(f"transformer{number}", transformer.state())
        if self.known_rows is not None:
            state.put("known_rows", self.known_rows.state())
        return state

    @classmethod
    def from_state(cls, state: State, runtime: Runtime) -> "Fitted":
        """The fit that gave `state`. Settings added since it was saved take their defaults."""
        meta, arrays = state.meta, state.arrays
        try:
            method = get_method(meta["method"])
        except InputError as error:
            raise InputError(
                f"The model uses the method {meta['method']!r}, which is not registered. Run the "
                "code that registers it before loading, or upgrade pyagc.",
                kind="unknown_name",
            ) from error
        build = partial(TypedProcedure, method) if meta["typed"] else method.procedure
        procedure = build({**method.settings({}), **meta["settings"]}, runtime)
        procedure.load_state(state.part("procedure"))
        output = Output(arrays["embedding"], None, arrays["history"].tolist(), meta["details"])
        output.loss_terms = meta.get("loss_terms", [])
        if "panel" in meta:
            output.panel = Panel.from_state(state.part("panel"))
        assignment = Assignment.from_state(state.part("assignment"))
        curation = Curation.from_state(
            state.part("curation"), assignment.partition, output.embedding, runtime.memory_limit
        )
        transformer = None
        if "transformer" in meta:
            transformer = FeatureTransformer.from_state(state.part("transformer"))
        return cls(
            method,
            procedure,
            output,
            assignment,
            curation,
            transformer,
            meta["n_features"],
            meta["graph_sha256"],
            meta.get("weighted"),
            KnownRows.from_state(state.part("known_rows")) if "known_rows" in meta else None,
            {
                name: FeatureTransformer.from_state(state.part(f"transformer{number}"))
                for number, name in enumerate(meta["types_with_tables"])
            },
        )


def load_fit(
    path: str | os.PathLike[str], device: str, memory_limit: int | str | None
) -> tuple[Fitted, dict[str, Any], dict[str, Any]]:
    """The fit in a saved model, with its metrics and the estimator's parameters."""
    state = read_model(path)
    parameters = state.meta["parameters"]
    runtime = make_runtime({**parameters, "device": device, "memory_limit": memory_limit})
    return Fitted.from_state(state.part("fit"), runtime), state.meta["metrics"], parameters


def _threads(graph: Graph) -> AbstractContextManager[None]:
    if isinstance(graph, TypedGraph):
        nodes = sum(each.n_nodes for each in graph.types.values())
        return threads_for(nodes, sum(each.links.nnz for each in graph.relations))
    return threads_for(graph.n_nodes, graph.n_edges)


def _check_finite(method: Method, output: Output) -> None:
    for array in (output.embedding, output.probabilities):
        if array is not None and array.size and not np.isfinite([array.min(), array.max()]).all():
            raise InputError(
                f"The method {method.name} gave values that are not finite. Scale the features "
                "down, or lower the setting lr if it has one."
            )
