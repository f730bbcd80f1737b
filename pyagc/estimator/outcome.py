"""What a fitted estimator holds and shows."""

import copy
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from pyagc.estimator.edit_list import Edit
from pyagc.estimator.fitted import Fitted
from pyagc.estimator.inputs import as_graph, fingerprint
from pyagc.estimator.scores import at_level, score_levels
from pyagc.graph import Graph
from pyagc.graph.typed import TypedGraph
from pyagc.io.export.exported import Explanation, result_columns
from pyagc.io.export.write_back import write_back
from pyagc.partition.memberships import Overlap
from pyagc.utils.errors import InputError, warn

if TYPE_CHECKING:
    import pandas as pd


def page_of(result: Any) -> str:
    """The page in a frame. A notebook asks the result itself, so this one call goes up a layer."""
    return import_module("pyagc.report").explore(result)._repr_html_()


class Results(BaseEstimator):
    """The part of :class:`~pyagc.GraphClusterer` that keeps a fit, and describes it."""

    _fitted: Fitted
    labels_: np.ndarray
    embedding_: np.ndarray
    confidence_: np.ndarray
    stability_: np.ndarray

    def describe(self, graph: Any = None) -> "pd.DataFrame":
        """A row per cluster: its size, a name, what sets it apart, its members and its links.

        Args:
            graph: The training graph, which only a loaded model needs.
        """
        return self._describe(self._training_graph(graph))

    def annotate(self, target: Any) -> Any:
        """Write the results into a networkx graph's nodes or an AnnData's ``obs``, and return it.

        They are ``cluster``, ``cluster_name``, ``confidence``, and ``level_0``, ... Nodes are
        matched by id.
        """
        explained = Explanation(self.names_, self.levels_)
        columns = result_columns(self.labels_, self.confidence_, explained)
        write_back(target, self._fitted.roster.ids, columns)
        return target

    def was_fitted_on(self, graph: Any) -> bool:
        """Whether `graph` has the edges, the features and the ids of the training graph."""
        check_is_fitted(self)
        try:
            read = self._training_graph(graph)
        except InputError:
            return False
        roster, rows = self._fitted.curation.roster, np.arange(read.n_nodes)
        return roster is None or read.ids is None or np.array_equal(roster.find(read.ids), rows)

    @property
    def names_(self) -> dict[int, str]:
        """The name of each cluster, by number: the one that it was given, or one from its traits.

        A name that has been shown stays until its cluster changes. A loaded model needs its graph
        to make new ones, and until then says ``cluster 7``.
        """
        check_is_fitted(self)
        self._make_names()
        numbers, settled = self._fitted.partition.current.numbers.tolist(), self._settled_names()
        return {cluster: settled.get(cluster, f"cluster {cluster}") for cluster in numbers}

    @property
    def given_names_(self) -> dict[int, str]:
        """Only the names that came from ``known`` or :meth:`rename`."""
        check_is_fitted(self)
        return dict(self._fitted.partition.current.names)

    @property
    def memberships_(self) -> sp.csr_array:
        """With ``overlap=True``: ``[nodes, clusters]``, a strength up to 1 for each membership.

        A node has several, one or none. If it has any, the strongest is its ``labels_``. They
        follow edits and the level in use, for which a loaded model needs its graph.
        """
        check_is_fitted(self)
        if not self._parameters["overlap"]:
            raise AttributeError("Only a model that was fitted with overlap=True has memberships_.")
        return self._find_memberships().copy()

    def _find_memberships(self) -> sp.csr_array:
        curation = self._fitted.curation
        labels, found = curation.partition.current.labels, curation.overlap
        if found is None or not found.fits(labels):
            edges = self._training_graph(None).adjacency
            found = Overlap.of(edges, curation.embedding, labels, curation.partition.pinned)
            self._fitted = replace(self._fitted, curation=replace(curation, overlap=found))
        return found.strengths

    @property
    def edits_(self) -> list[Edit]:
        """The edits so far, in the form that :meth:`apply_edits` takes."""
        check_is_fitted(self)
        return copy.deepcopy(list(self._fitted.curation.edits))

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """In a notebook, a model that has its graph shows its page."""
        if getattr(self, "graph_", None) is None:
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "text/html": page_of(self)}

    @property
    def _repr_html_(self) -> Callable[[], str]:
        has_graph = getattr(self, "graph_", None) is not None
        return partial(page_of, self) if has_graph else super()._repr_html_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def _make_names(self) -> None:
        if self.graph_ is not None and len(self._settled_names()) < self.n_clusters_:
            self._describe(self.graph_, own=True)

    def _settled_names(self) -> dict[int, str]:
        level = self._fitted.partition.current
        return level.made | level.names

    def _describe(self, graph: Graph, own: bool = False) -> "pd.DataFrame":
        """Of ``labels_``, which may have been changed by hand; or else of the model's `own`."""
        from pyagc.explain import describe_clusters

        partition = self._fitted.partition
        level = partition.current
        if not own and not np.array_equal(self.labels_, level.labels):
            figures = self.embedding_, self.confidence_, self.stability_
            return describe_clusters(graph, self.labels_, *figures)
        description = describe_clusters(
            graph,
            level.labels,
            self.embedding_,
            level.confidence,
            level.stability,
            names=self._settled_names(),
            parents=partition.levels[partition.level - 1].labels if partition.level else None,
        )
        made = {c: name for c, name in description["name"].items() if c not in level.names}
        named = partition.with_current(made=level.made | made)
        self._fitted = replace(
            self._fitted, curation=replace(self._fitted.curation, partition=named)
        )
        return description

    def _training_graph(self, graph: Any) -> Graph:
        check_is_fitted(self)
        if graph is None:
            if self.graph_ is None:
                raise InputError(
                    "A saved model does not hold its graph: pass it as graph=...", option="graph"
                )
            return self.graph_
        if isinstance(graph, Graph):
            read = as_graph(graph)
            if isinstance(read, TypedGraph) and self._parameters["node_type"] in read.types:
                read = read.focused(self._parameters["node_type"])
            if fingerprint(read) == self._fitted.digest:
                return read
        read = self._fitted.read(graph)
        if fingerprint(read) != self._fitted.digest:
            raise InputError(
                "This is not the graph that the model was fitted on. Pass that one, or use "
                "predict to assign this one's nodes, or update to fit it under the same numbers.",
                option="graph",
            )
        return read

    def _attach(self, graph: Any) -> None:
        """Keep the training `graph`, if one is given."""
        check_is_fitted(self)
        if graph is not None:
            read = self._training_graph(graph)
            self._keep(self._fitted.with_ids_of(read), read, self.metrics_, self._parameters)

    def _conclude(
        self,
        fitted: Fitted,
        graph: Graph,
        k: int | None,
        start: float,
        parameters: dict[str, Any],
        figures: dict[str, Any],
    ) -> None:
        """Score a new clustering of `graph`, keep it with further `figures`, and warn of doubts."""
        partition, runtime = fitted.partition, fitted.procedure.runtime
        metrics = score_levels(fitted.for_scoring(graph), partition)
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
        parameters = {**parameters, "n_clusters": k, "random_state": runtime.seed}
        self._keep(fitted, graph, metrics | figures, parameters)
        self.__dict__.pop("changes_", None)
        for doubt in self.metrics_["warnings"]:
            warn(doubt)

    def _keep(
        self,
        fitted: Fitted,
        graph: Graph | None,
        metrics: dict[str, Any],
        parameters: dict[str, Any],
    ) -> None:
        partition, level = fitted.partition, fitted.partition.current
        if graph is not None:
            metrics = score_levels(fitted.for_scoring(graph), partition, metrics)
        self._fitted, self._parameters = fitted, parameters
        self.graph_ = graph
        n_edits = len(fitted.curation.edits)
        self.metrics_ = at_level(metrics, partition, fitted.output.details, n_edits)
        # Copies, so that a change by hand is seen as one, and does not reach the saved steps.
        self.levels_ = [each.labels.copy() for each in partition.levels]
        self.level_ = partition.level
        self.labels_, self.confidence_ = self.levels_[self.level_], level.confidence.copy()
        self.n_clusters_, self.stability_ = level.n_clusters, level.stability.copy()
        self.k_scores_ = partition.k_scores
        self.embedding_ = fitted.curation.embedding
        self.history_, self.loss_terms_ = fitted.output.history, fitted.output.loss_terms
        self.node_ids_ = None
        if graph is not None:
            self.node_ids_ = np.arange(graph.n_nodes) if graph.ids is None else graph.ids
