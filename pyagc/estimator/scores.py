"""The figures of ``metrics.json`` that describe a graph and its clusters."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pyagc.graph import Graph
from pyagc.metrics import label_metrics
from pyagc.metrics.partition import shared_scores
from pyagc.partition.result import Partition

_OF_THE_GRAPH = ("n_nodes", "n_edges", "n_features")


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


def score_levels(graph: Graph, partition: Partition) -> dict[str, Any]:
    """:func:`score` of the level in use, and under ``levels`` of every level."""
    each = [score(graph, level.labels, level.n_clusters) for level in partition.levels]
    levels = [
        {key: value for key, value in row.items() if key not in _OF_THE_GRAPH} for row in each
    ]
    chosen = {"best_level": partition.best, "rival_level": partition.rival}
    return {**each[partition.level], "levels": levels, **chosen}


def at_level(
    metrics: dict[str, Any], partition: Partition, details: dict[str, Any]
) -> dict[str, Any]:
    """`metrics` with the figures of the level in use, and the method's `details` as its choices."""
    choices = dict(details)
    if len(partition.levels) > 1:
        sentences = [details.get("summary"), *_about_levels(partition)]
        choices["summary"] = " ".join(filter(None, sentences))
    own = {"level": partition.level, "stability": partition.current.stability.tolist()}
    return {**metrics, **metrics["levels"][partition.level], **own, "choices": choices}


def _about_levels(partition: Partition) -> Iterator[str]:
    counts = [level.n_clusters for level in partition.levels]
    others = [
        f"level {number} has {count:,}"
        for number, count in enumerate(counts)
        if number != partition.level
    ]
    own = f"level {partition.level}, of {counts[partition.level]:,} clusters"
    yield f"This is {own}; {', '.join(others)}."
    if partition.rival is not None:
        yield f"The choice between levels {partition.best} and {partition.rival} was close."
