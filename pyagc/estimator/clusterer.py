"""The whole job, in scikit-learn's manner."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from pyagc.estimator.data_fields import read_with_fields
from pyagc.estimator.first_pickles import upgraded
from pyagc.estimator.fitted import Fitted, load_fit
from pyagc.estimator.given_hints import check_room, read_hints
from pyagc.estimator.inputs import as_graph
from pyagc.estimator.preflight import (
    check_callbacks,
    check_graph,
    check_k,
    make_runtime,
    method_settings,
)
from pyagc.estimator.questions import Questions
from pyagc.estimator.roster import Roster
from pyagc.estimator.steering import about_hints, steered
from pyagc.estimator.storage import write_model
from pyagc.estimator.typed_input import focused, under_names
from pyagc.estimator.updating import shared_rows, updated, warn_of_other_columns, without_lost_names
from pyagc.graph import Graph
from pyagc.methods import get_method
from pyagc.methods.typed.procedure import TypedProcedure
from pyagc.ops.modes import default_modes
from pyagc.partition.steering.hints import Hints
from pyagc.training.callbacks import Callback
from pyagc.utils.errors import InputError, unknown_name, warn
from pyagc.utils.plural import counted
from pyagc.utils.state import State

# How and where a job ran says nothing about the machine that loads it.
SAVED_PARAMETERS = (
    "n_clusters",
    "method",
    "encoder",
    "settings",
    "effort",
    "node_type",
    "relation_weight",
    "overlap",
)


class GraphClusterer(ClusterMixin, Questions):
    """Finds groups of nodes from a graph's edges and attributes.

    A graph is anything that :func:`pyagc.read_graph` takes or returns: a PyG ``Data``, a SciPy
    adjacency matrix, a networkx or igraph graph, a pandas frame of edges, a path, or a typed graph
    such as a ``HeteroData``. Labels on it are only scored.

    Args:
        n_clusters: The number of clusters, or None to have it chosen.
        method: A name from ``pyagc methods``.
        random_state: The seed. None draws a new one.
        encoder: The name of an encoder, for a method that takes one.
        settings: The method's own settings, such as ``{"epochs": 50}``.
        effort: ``fast``, ``default`` or ``best``.
        device: ``auto``, ``cpu``, ``cuda`` or ``mps``.
        memory_limit: Bytes, or text such as ``"3GiB"``. Larger arrays go to disk.
        mixed_precision: Whether to train under autocast.
        checkpoint_dir: Where a long training run keeps its progress.
        resume: Whether to go on from `checkpoint_dir`.
        verbose: Whether a terminal shows progress bars.
        node_type: The type of a typed graph whose nodes are clustered. None clusters all together.
        relation_weight: The weights of some of its relations, where the best has 1 and 0 drops
            one. The others are measured.
        overlap: Whether the model has `memberships_`.

    Attributes:
        labels_: The cluster of each node, numbered from the largest. After an edit or an update,
            numbers are kept and may have gaps.
        levels_: One to four such arrays, from coarse to fine, each nested in the one before.
        level_: The number of the level in use, which is `labels_`.
        confidence_: From 0 to 1 per node.
        embedding_: A row per node.
        n_clusters_: The number of clusters.
        stability_: From 0 to 1, by cluster number; NaN in a gap.
        k_scores_: The score of each number of clusters that was tried.
        history_: The training loss, epoch by epoch.
        loss_terms_: For each epoch of a trainable method, its ``total`` and each term by name.
        metrics_: Counts, scores, settings, choices and warnings, as in ``metrics.json``.
        node_ids_: The user's id of each node. None on a loaded model.
        graph_: The graph as it was read. None on a loaded model, until it is given its graph.
        changes_: After :meth:`update`, a frame of the nodes that moved, came or left.

    Example:
        Two circles of friends, of four and of three, with one tie between them:

        >>> import pandas as pd
        >>> from pyagc import GraphClusterer, read_graph
        >>> ties = ["ab", "ac", "ad", "bc", "bd", "cd", "de", "ef", "eg", "fg"]
        >>> edges = pd.DataFrame(map(list, ties), columns=["source", "target"])
        >>> people = pd.DataFrame({"id": list("abcdefg"), "age": [21, 23, 22, 25, 61, 64, 60]})
        >>> model = GraphClusterer(n_clusters=2).fit(read_graph(edges, nodes=people))
        >>> model.labels_.tolist()
        [0, 0, 0, 0, 1, 1, 1]
        >>> model.describe()["size"].tolist()
        [4, 3]
    """

    _levels = True

    def __init__(
        self,
        n_clusters: int | None = None,
        method: str = "auto",
        random_state: int | None = 0,
        *,
        encoder: str | None = None,
        settings: dict[str, Any] | None = None,
        effort: str = "default",
        device: str = "auto",
        memory_limit: int | str | None = None,
        mixed_precision: bool = False,
        checkpoint_dir: str | os.PathLike[str] | None = None,
        resume: bool = False,
        verbose: bool = True,
        node_type: str | None = None,
        relation_weight: Mapping[str, float] | None = None,
        overlap: bool = False,
        **misspelt: Any,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.random_state = random_state
        self.encoder = encoder
        self.settings = settings
        self.effort = effort
        self.device = device
        self.memory_limit = memory_limit
        self.mixed_precision = mixed_precision
        self.checkpoint_dir = checkpoint_dir
        self.resume = resume
        self.verbose = verbose
        self.node_type = node_type
        self.relation_weight = relation_weight
        self.overlap = overlap
        self._check_names(misspelt)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "overlap" in state:
            super().__setstate__(state)
            return
        # The first release pickled it.
        super().__setstate__(vars(GraphClusterer()) | state)
        if "_fitted" in state:
            fitted, metrics, parameters = upgraded(state)
            self._keep(fitted, None, metrics, parameters)
            self._attach(state["graph_"])

    def set_params(self, **parameters: Any) -> Self:
        """Change parameters. A misspelt one is an error that names the nearest."""
        self._check_names(parameters)
        return super().set_params(**parameters)

    def _check_names(self, names: dict[str, Any]) -> None:
        known = self.get_params(deep=False)
        for name in names:
            if name not in known:
                error = unknown_name("parameter", name, known)
                raise InputError(
                    f"{error} A method's own settings go in settings={{...}}.", kind="unknown_name"
                )

    @default_modes()
    def fit(
        self,
        graph: Any,
        y: Any = None,
        *,
        features: Any = None,
        callbacks: Sequence[Callback] = (),
        known: Any = None,
        together: Any = None,
        apart: Any = None,
    ) -> Self:
        """Cluster `graph`.

        Args:
            graph: The graph.
            y: Ignored, as by all of scikit-learn's clusterers; but a matrix of several columns
                here is taken as `features`, so that ``fit(adjacency, features)`` works.
            features: A matrix with a row per node, for a graph that has no features of its own.
            callbacks: Functions that a trainable method calls after each epoch, with an
                :class:`~pyagc.training.Event`.
            known: The group of some nodes, as a mapping or a Series from ids to names. They stay
                there, their clusters take the names, and the other nodes follow.
            together: Pairs of nodes that must share a cluster.
            apart: Pairs of nodes that must not.
        """
        start = time.perf_counter()
        method = get_method(self.method)
        settings = method_settings(method, self.encoder, self.settings)
        runtime = replace(make_runtime(self.get_params(deep=False)), levels=self._levels)
        if features is None and np.ndim(y) == 2 and np.shape(y)[1] > 1:
            features = y
        callbacks = check_callbacks(method, callbacks or ())
        read = (read_with_fields if method.uses_fields else as_graph)(graph, features)
        read = focused(read, self.node_type, self.relation_weight)
        check_graph(method, settings, read)
        k = check_k(self.n_clusters, read.n_nodes)
        if hints := read_hints(read, known, together, apart):
            check_room(hints, Roster.of(read), k)
        fitted = Fitted.train(method, settings, runtime, read, k, callbacks, self.relation_weight)
        parameters = {name: getattr(self, name) for name in SAVED_PARAMETERS}
        self._steer(fitted, read, hints, k, start, parameters)
        return self

    def fit_predict(
        self, graph: Any, y: Any = None, *, features: Any = None, **options: Any
    ) -> np.ndarray:
        """:meth:`fit`, then ``labels_``."""
        return self.fit(graph, y, features=features, **options).labels_

    def fit_transform(
        self, graph: Any, y: Any = None, *, features: Any = None, **options: Any
    ) -> np.ndarray:
        """:meth:`fit`, then ``embedding_``."""
        return self.fit(graph, y, features=features, **options).embedding_

    @default_modes()
    def update(self, graph: Any, *, features: Any = None, known: Any = None) -> Self:
        """Fit a changed graph. Clusters that go on keep their numbers, names and edits.

        Nodes are matched by id. New groups get new numbers, whatever `n_clusters` was.
        ``changes_`` then lists the nodes, and ``metrics_["update"]["summary"]`` sums up.

        Args:
            graph: The whole graph as it is now.
            features: As for :meth:`fit`.
            known: All the known nodes, if there are others than before.
        """
        start = time.perf_counter()
        self._prepare(None)
        old, parameters = self._fitted, self._parameters
        method, settings = old.method, old.procedure.settings
        read = (read_with_fields if method.uses_fields else as_graph)(graph, features)
        if isinstance(old.procedure, TypedProcedure):
            read = under_names(read, old.procedure.schema)
        read = focused(read, parameters["node_type"], weights := parameters["relation_weight"])
        check_graph(method, settings, read)
        old_rows, hints = shared_rows(old.roster, read), read_hints(read, known, None, None)
        warn_of_other_columns(old, read)
        runtime = make_runtime(self.get_params(deep=False) | parameters)
        fresh = Fitted.train(method, settings, runtime, read, None, (), weights)
        fitted, changes = updated(without_lost_names(old, read), fresh, read, old_rows, hints)
        figures = {"known": about_hints(kept, None)} if (kept := fitted.curation.hints) else {}
        self._conclude(fitted, read, None, start, parameters, figures)
        self.metrics_["update"], self.changes_ = changes.figures(self.names_), changes.frame()
        return self

    @default_modes()
    def recluster(self, n_clusters: int | None, graph: Any = None) -> Self:
        """Cut the fitted embedding into another number of clusters, without training again.

        Known nodes and pairs are followed again. Edits are dropped, with a warning.

        Args:
            n_clusters: The new number, or None to have it chosen.
            graph: The training graph, which only a loaded model needs.
        """
        start = time.perf_counter()
        read = self._training_graph(graph)
        k = check_k(n_clusters, read.n_nodes)
        old = self._fitted.with_ids_of(read)
        if hints := read_hints(read, None, None, None) or old.curation.hints:
            check_room(hints, old.roster, k)
        self._steer(old.reclustered(k), read, hints, k, start, self._parameters)
        self.n_clusters = n_clusters
        if edits := old.curation.edits:
            warn(f"The new clusters do not have the {counted(len(edits), 'edit')} of the old ones.")
        return self

    def use_level(self, level: int, graph: Any = None) -> Self:
        """Make ``levels_[level]`` the clusters that are described, predicted and saved.

        Args:
            level: From 0, the coarsest.
            graph: The training graph, which a loaded model then keeps for its report.
        """
        self._prepare(graph)
        said = self.metrics_["warnings"]
        self._keep(self._fitted.at_level(level), self.graph_, self.metrics_, self._parameters)
        for doubt in self.metrics_["warnings"]:
            if doubt not in said:
                warn(doubt)
        return self

    def predict(self, graph: Any, *, features: Any = None, return_confidence: bool = False) -> Any:
        """The cluster of each node of a new or grown graph; ``labels_`` on the training graph.

        With `return_confidence`, a pair of the clusters and each node's confidence.
        """
        _, labels, confidence = self._apply(graph, features)
        return (labels, confidence) if return_confidence else labels

    def transform(self, graph: Any, *, features: Any = None) -> np.ndarray:
        """The embedding of each node of a new or grown graph, in the space of ``embedding_``."""
        return self._apply(graph, features)[0]

    @default_modes()
    def save(self, path: str | os.PathLike[str], *, make_names: bool = True) -> None:
        """Write the model to a folder, as safetensors and JSON. An earlier model is replaced.

        Args:
            path: The folder.
            make_names: Whether to name the clusters first, so that they have names when loaded.
        """
        self._prepare(None)
        if make_names:
            self._make_names()
        if self._parameters["overlap"] and self.graph_ is not None:
            self._find_memberships()
        state = State({"parameters": self._parameters, "metrics": self.metrics_})
        state.put("fit", self._fitted.state())
        write_model(path, state)

    @classmethod
    @default_modes()
    def load(
        cls,
        path: str | os.PathLike[str],
        graph: Any = None,
        *,
        device: str = "auto",
        memory_limit: int | str | None = None,
    ) -> Self:
        """The model that :meth:`save` or ``pyagc cluster`` wrote to `path`.

        With the `graph` that it was fitted on, it can also describe and explain its clusters.
        """
        fitted, metrics, parameters = load_fit(path, device, memory_limit)
        model = cls(**parameters, device=device, memory_limit=memory_limit)
        model._keep(fitted, None, metrics, parameters)
        model._attach(graph)
        return model

    def _steer(
        self,
        fitted: Fitted,
        graph: Graph,
        hints: Hints | None,
        k: int | None,
        start: float,
        parameters: dict[str, Any],
    ) -> None:
        figures = {}
        if hints is not None:
            fitted, figures["known"] = steered(fitted, graph, hints, k)
        self._conclude(fitted, graph, k, start, parameters, figures)

    @default_modes()
    def _apply(self, graph: Any, features: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        check_is_fitted(self)
        return self._fitted.apply(self._fitted.read(graph, features))
