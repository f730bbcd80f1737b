"""The process of one run: ``python -m pyagc.bench.worker RESULT.json``, its job on stdin."""

import json
import pickle
import sys
import traceback
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from pyagc.bench.plan import Run
from pyagc.estimator import GraphClusterer
from pyagc.graph import Graph
from pyagc.io import load_graph
from pyagc.methods import register_encoder, register_method
from pyagc.utils.errors import InputError, PyagcWarning
from pyagc.utils.memory import peak_memory

SCORES = ("nmi", "ari", "acc", "f1", "modularity", "conductance")


def measure(run: Run, memory_limit: int | None) -> dict[str, Any]:
    """Fit once. The seconds are those of ``fit``, without reading the graph."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PyagcWarning)
        graph = load_graph(run.dataset, root=run.root, label=run.label)
        if run.normalize_features:
            graph = _with_normalized_rows(graph)
        k = run.n_clusters if isinstance(run.n_clusters, int) else None
        if run.n_clusters == "classes" and graph.labels is not None:
            k = len(np.unique(graph.labels[graph.labels >= 0])) or None
        model = GraphClusterer(
            k,
            run.method,
            run.seed,
            settings=run.settings,
            effort=run.effort,
            device=run.device,
            memory_limit=memory_limit,
        )
        metrics = model.fit(graph).metrics_
    said = [str(item.message) for item in caught if item.category is PyagcWarning]
    figures = {name: metrics.get(name) for name in (*SCORES, "n_clusters", "seconds")}
    return {"status": "ok", **figures, "message": " ".join(said)}


def _with_normalized_rows(graph: Graph) -> Graph:
    """Rows that sum to one, as PyG's ``NormalizeFeatures`` makes them of a bag of words."""
    if graph.features is None:
        return graph
    rows = normalize(graph.features, norm="l1")
    rows = sp.csr_array(rows) if sp.issparse(rows) else rows
    return replace(graph, features=rows, matrix=rows, table=None, transformer=None)


def main() -> None:
    """Do the job that the sweep, and nobody else, wrote to standard input."""
    try:
        run, method, encoder, memory_limit = pickle.load(sys.stdin.buffer)
        register_method(method, replace=True)
        if encoder is not None and encoder.options is None:  # the user's own
            register_encoder(encoder.name, encoder.factory, encoder.uses_weights, replace=True)
        result = measure(run, memory_limit)
    except Exception as error:
        traceback.print_exc()
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        result = {"status": "failed", "message": cause}
    Path(sys.argv[1]).write_text(json.dumps({**result, "peak": peak_memory()}), encoding="utf-8")


if __name__ == "__main__":
    main()
