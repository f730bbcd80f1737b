"""One run's fit and its scores. Labels are read here, and reach no method."""

import time
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.preprocessing import normalize

from pyagc.bench.perturb import perturbed
from pyagc.bench.records import Record
from pyagc.bench.run import Run, given
from pyagc.clusters import TorchKMeans
from pyagc.estimator import GraphClusterer
from pyagc.graph import Graph
from pyagc.io import load_graph
from pyagc.methods import get_method
from pyagc.metrics import label_metrics, silhouette
from pyagc.training import Event
from pyagc.utils.errors import PyagcWarning
from pyagc.utils.memory import peak_memory

_OF_THE_FIT = ("nmi", "ari", "acc", "f1", "modularity", "conductance", "n_clusters")
_FURTHER = {"ami": "AMI", "homogeneity": "Homo", "completeness": "Comp", "purity": "Purity"}
_SILHOUETTE_NODES = 2000


class _OneLevel(GraphClusterer):
    """A sweep scores one level. The search for others would count in every method's time."""

    _levels = False


class _EpochScores:
    """A callback that scores epochs against the classes. It only watches.

    Attributes:
        scores: Those of each epoch that was scored.
        seconds: The time that scoring took, by the clock and of the processor.
    """

    def __init__(self, run: Run, classes: np.ndarray, n_clusters: int) -> None:
        self.every, self.classes = run.scored_every, classes
        self.kmeans = TorchKMeans(n_clusters=n_clusters, random_state=run.seed)
        self.scores: dict[int, dict[str, float]] = {}
        self.seconds = np.zeros(2)

    def __call__(self, event: Event) -> None:
        if event.epoch % self.every:
            return
        start = _clocks()
        if (probabilities := event.probabilities()) is not None:
            self.score(event.epoch, probabilities.argmax(axis=1))
        else:
            self.score(event.epoch, self.kmeans.fit_predict(torch.from_numpy(event.embed())))
        self.seconds += _clocks() - start

    def score(self, epoch: int, clusters: Any) -> None:
        scores = label_metrics(self.classes, clusters)
        self.scores[epoch] = {name.lower(): value for name, value in scores.items()}

    def best(self) -> dict[str, float]:
        """The epoch of the highest NMI, with all its scores."""
        epoch = max(self.scores, key=lambda epoch: self.scores[epoch]["nmi"])
        scores = {f"best_epoch_{name}": value for name, value in self.scores[epoch].items()}
        return {"best_epoch": epoch, **scores}


def _clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


def measure(run: Run, memory_limit: int | None) -> Record:
    """Fit once. The seconds are those of ``fit``, without reading the graph or scoring epochs."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PyagcWarning)
        graph = _graph_of(run)
        method = get_method(run.method)
        if identity := graph.features is None and method.needs_features:
            eye = sp.eye_array(graph.n_nodes, dtype=np.float32, format="csr")
            graph = replace(graph, features=eye, matrix=eye, table=None, transformer=None)
        classes = graph.labels
        n_classes = 0 if classes is None else len(np.unique(classes[classes >= 0]))
        k = run.n_clusters if isinstance(run.n_clusters, int) else None
        if run.n_clusters == "classes":
            k = n_classes or None
        watchers = []
        if run.scored_every and classes is not None and n_classes:
            watchers.append(_EpochScores(run, classes, k or n_classes))
        model = _OneLevel(
            k,
            run.method,
            run.seed,
            settings=run.settings,
            effort=run.effort,
            device=run.device,
            memory_limit=memory_limit,
        )
        start = _clocks()
        metrics = model.fit(graph, callbacks=watchers).metrics_
        seconds = _clocks() - start - sum(watcher.seconds for watcher in watchers)
    row: dict[str, Any] = {name: metrics.get(name) for name in _OF_THE_FIT}
    row |= {
        "status": "ok",
        "seconds": float(seconds[0]),
        "cpu_seconds": float(seconds[1]),
        "peak_mib": round(peak_memory() / 2**20),
        "kept_epoch": metrics["choices"].get("kept_epoch"),
        "message": " ".join(str(item.message) for item in caught if item.category is PyagcWarning),
        "silhouette": silhouette(model.embedding_, model.labels_, _SILHOUETTE_NODES),
    }
    row["given"] = given(method, metrics["settings"], run.normalize_features, identity)
    labels = {"clusters": model.labels_}
    if classes is not None and n_classes:
        labels["classes"] = np.asarray(classes)
        scores = label_metrics(classes, model.labels_, list(_FURTHER.values()))
        row |= {column: scores[name] for column, name in _FURTHER.items()}
    history = model.loss_terms_ or [{"total": float(loss)} for loss in model.history_]
    for watcher in watchers:
        if row["kept_epoch"]:  # For the epoch that the model kept, its own clusters count.
            watcher.score(row["kept_epoch"], model.labels_)
            row |= watcher.best()
            for epoch, scores in watcher.scores.items():
                history[epoch - 1]["nmi"] = scores["nmi"]
    return Record(row, history, labels)


def _graph_of(run: Run) -> Graph:
    graph = load_graph(run.dataset, root=run.root, label=run.label)
    if run.normalize_features and graph.features is not None:
        # Rows that sum to one, as PyG's NormalizeFeatures makes them of a bag of words.
        rows = normalize(graph.features, norm="l1")
        rows = sp.csr_array(rows) if sp.issparse(rows) else rows
        graph = replace(graph, features=rows, matrix=rows, table=None, transformer=None)
    if run.perturbation is not None:
        graph = perturbed(graph, run.perturbation, run.level, run.seed)
    return graph
