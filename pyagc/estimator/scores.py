"""The figures of ``metrics.json`` that describe a graph and its clusters."""

from typing import Any

import numpy as np

from pyagc.graph import Graph
from pyagc.metrics import label_metrics
from pyagc.metrics.partition import shared_scores


def score(graph: Graph, clusters: np.ndarray, n_clusters: int) -> dict[str, Any]:
    """Counts and structure scores; with labels on the graph, agreement with them too."""
    structure = shared_scores(graph.adjacency, clusters)
    scores: dict[str, Any] = {
        "n_nodes": graph.n_nodes,
        "n_edges": graph.n_edges,
        "n_features": graph.n_features,
        "n_clusters": n_clusters,
        "modularity": float(structure.modularity),
        "conductance": float(structure.conductance),
    }
    if graph.labels is not None and (graph.labels >= 0).any():
        agreement = label_metrics(graph.labels, clusters)
        scores.update({name.lower(): value for name, value in agreement.items()})
    return scores
