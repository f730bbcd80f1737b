"""The whole job, in scikit-learn's manner."""

import os
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from pyagc.estimator.data_fields import read_with_fields
from pyagc.estimator.fitted import Fitted, load_fit
from pyagc.estimator.inputs import as_graph, fingerprint
from pyagc.estimator.preflight import (
    check_callbacks,
    check_graph,
    check_k,
    make_runtime,
    method_settings,
)
from pyagc.estimator.scores import at_level, score_levels
from pyagc.estimator.storage import write_model
from pyagc.graph import Graph
from pyagc.methods import get_method
from pyagc.ops.modes import default_modes
from pyagc.training.callbacks import Callback
from pyagc.utils.errors import InputError, unknown_name, warn
from pyagc.utils.state import State

if TYPE_CHECKING:
    import pandas as pd

# How and where a job ran says nothing about the machine that loads it.
_SAVED_PARAMETERS = ("n_clusters", "method", "encoder", "settings", "effort")


class GraphClusterer(ClusterMixin, BaseEstimator):
    """Finds groups of nodes from a graph's edges and attributes.

    A graph is anything that :func:`pyagc.read_graph` takes or returns: a PyG ``Data``, a SciPy
    adjacency matrix, a networkx or igraph graph, a pandas frame of edges, or a path. Labels on it
    are only scored.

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

    Attributes:
        labels_: The cluster of each node, numbered from the largest.
        levels_: One to four such arrays, from coarse to fine, each nested in the one before.
        level_: The number of the level in use, which is `labels_`.
        confidence_: From 0 to 1 per node.
        embedding_: A row per node.
        n_clusters_: The number of clusters found.
        stability_: From 0 to 1 per cluster.
        k_scores_: The score of each number of clusters that was tried.
        history_: The training loss, epoch by epoch.
        loss_terms_: For each epoch of a trainable method, its ``total`` and each term by name.
        metrics_: Counts, scores, settings, choices and warnings, as in ``metrics.json``.
        node_ids_: The user's id of each node. None on a loaded model.
        graph_: The graph as it was read. None on a loaded model.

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
        self._check_names(misspelt)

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
        self, graph: Any, y: Any = None, *, features: Any = None, callbacks: Sequence[Callback] = ()
    ) -> Self:
        """Cluster `graph`.

        Args:
            graph: The graph.
            y: Ignored, as by all of scikit-learn's clusterers; but a matrix of several columns
                here is taken as `features`, so that ``fit(adjacency, features)`` works.
            features: A matrix with a row per node, for a graph that has no features of its own.
            callbacks: Functions that a trainable method calls after each epoch, with an
                :class:`~pyagc.training.Event`.
        """
        start = time.perf_counter()
        method = get_method(self.method)
        settings = method_settings(method, self.encoder, self.settings)
        runtime = make_runtime(self.get_params(deep=False))
        if features is None and np.ndim(y) == 2 and np.shape(y)[1] > 1:
            features = y
        callbacks = check_callbacks(method, callbacks or ())
        read = (read_with_fields if method.uses_fields else as_graph)(graph, features)
        check_graph(method, settings, read)
        k = check_k(self.n_clusters, read.n_nodes)
        fitted = Fitted.train(method, settings, runtime, read, k, callbacks)
        self._conclude(fitted, read, k, start)
        return self

    def fit_predict(self, graph: Any, y: Any = None, *, features: Any = None) -> np.ndarray:
        """:meth:`fit`, then ``labels_``."""
        return self.fit(graph, y, features=features).labels_

    def fit_transform(self, graph: Any, y: Any = None, *, features: Any = None) -> np.ndarray:
        """:meth:`fit`, then ``embedding_``."""
        return self.fit(graph, y, features=features).embedding_

    @default_modes()
    def recluster(self, n_clusters: int | None, graph: Any = None) -> Self:
        """Cut the fitted embedding into another number of clusters, without training again.

        Args:
            n_clusters: The new number, or None to have it chosen.
            graph: The training graph, which only a loaded model needs.
        """
        start = time.perf_counter()
        read = self._training_graph(graph)
        k = check_k(n_clusters, read.n_nodes)
        self._conclude(self._fitted.reclustered(k), read, k, start)
        self.n_clusters = n_clusters
        return self

    def use_level(self, level: int, graph: Any = None) -> Self:
        """Make ``levels_[level]`` the clusters that are described, predicted and saved.

        Args:
            level: From 0, the coarsest.
            graph: The training graph, which a loaded model then keeps for its report.
        """
        check_is_fitted(self)
        read = self.graph_ if graph is None else self._training_graph(graph)
        said = self.metrics_["warnings"]
        self._keep(self._fitted.at_level(level), read, self.metrics_, self._parameters)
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

    def describe(self, graph: Any = None) -> "pd.DataFrame":
        """A row per cluster: its size, a name, what sets it apart, its members and its links.

        Args:
            graph: The training graph, which only a loaded model needs.
        """
        from pyagc.explain import describe_clusters

        read = self._training_graph(graph)
        return describe_clusters(
            read, self.labels_, self.embedding_, self.confidence_, self.stability_
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a folder, as safetensors and JSON. An earlier model is replaced."""
        check_is_fitted(self)
        state = State({"parameters": self._parameters, "metrics": self.metrics_})
        state.put("fit", self._fitted.state())
        write_model(path, state)

    @classmethod
    @default_modes()
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        device: str = "auto",
        memory_limit: int | str | None = None,
    ) -> Self:
        """The model that :meth:`save` or ``pyagc cluster`` wrote to `path`."""
        fitted, metrics, parameters = load_fit(path, device, memory_limit)
        model = cls(**parameters, device=device, memory_limit=memory_limit)
        model._keep(fitted, None, metrics, parameters)
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    @default_modes()
    def _apply(self, graph: Any, features: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        check_is_fitted(self)
        return self._fitted.apply(self._fitted.read(graph, features))

    def _training_graph(self, graph: Any) -> Graph:
        check_is_fitted(self)
        if graph is None:
            if self.graph_ is None:
                raise InputError(
                    "A saved model does not hold its graph: pass it as graph=...", option="graph"
                )
            return self.graph_
        read = self._fitted.read(graph)
        if fingerprint(read) != self._fitted.digest:
            raise InputError(
                "This is not the graph that the model was fitted on. Pass that one, or use "
                "predict to assign this one's nodes.",
                option="graph",
            )
        return read

    def _conclude(self, fitted: Fitted, graph: Graph, k: int | None, start: float) -> None:
        """Score a new clustering of `graph`, keep it, and warn of its weak points."""
        partition, runtime = fitted.partition, fitted.procedure.runtime
        metrics = score_levels(graph, partition)
        metrics["seconds"] = time.perf_counter() - start
        metrics["method"] = fitted.method.name
        metrics["settings"] = {
            "method": fitted.method.name,
            "n_clusters": k,
            "seed": runtime.seed,
            "effort": runtime.effort,
            "device": runtime.device,
            "mixed_precision": runtime.mixed_precision,
            **fitted.procedure.settings,
        }
        metrics["k_scores"] = {str(n): float(value) for n, value in partition.k_scores.items()}
        for row, doubts in zip(metrics["levels"], fitted.doubts(graph, k), strict=True):
            row["warnings"] = doubts
        parameters = {name: getattr(self, name) for name in _SAVED_PARAMETERS}
        parameters.update(n_clusters=k, random_state=runtime.seed)
        self._keep(fitted, graph, metrics, parameters)
        for doubt in self.metrics_["warnings"]:
            warn(doubt)

    def _keep(
        self,
        fitted: Fitted,
        graph: Graph | None,
        metrics: dict[str, Any],
        parameters: dict[str, Any],
    ) -> None:
        self._fitted, self._parameters = fitted, parameters
        self.graph_ = graph
        self.metrics_ = at_level(metrics, fitted.partition, fitted.output.details)
        partition, level = fitted.partition, fitted.partition.current
        self.levels_, self.level_ = [each.labels for each in partition.levels], partition.level
        self.labels_, self.confidence_ = level.labels, level.confidence
        self.n_clusters_, self.stability_ = level.n_clusters, level.stability
        self.k_scores_ = partition.k_scores
        self.embedding_ = fitted.output.embedding
        self.history_, self.loss_terms_ = fitted.output.history, fitted.output.loss_terms
        self.node_ids_ = None
        if graph is not None:
            self.node_ids_ = np.arange(graph.n_nodes) if graph.ids is None else graph.ids
