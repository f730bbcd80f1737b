"""The figures of ``metrics.json`` that describe a graph and its clusters."""

from collections.abc import Iterator
from math import isnan
from typing import Any

import numpy as np

from pyagc.graph import Graph
from pyagc.metrics import label_metrics
from pyagc.metrics.partition import shared_scores
from pyagc.partition.nested import Partition
from pyagc.utils.plural import counted

_OF_THE_GRAPH = ("n_nodes", "n_edges", "n_features")
_SCORES = ("modularity", "conductance", "nmi", "ari", "acc", "f1")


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


def score_levels(
    graph: Graph, partition: Partition, earlier: dict[str, Any] | None = None
) -> dict[str, Any]:
    """The counts, and under ``levels`` each level's :func:`score` unless `earlier` has it."""
    metrics = dict(earlier or {})
    rows = list(metrics.get("levels", [{}] * len(partition.levels)))
    for number, level in enumerate(partition.levels):
        if "modularity" not in rows[number]:
            scores = score(graph, level.labels, level.n_clusters)
            metrics |= scores
            own = {key: value for key, value in scores.items() if key not in _OF_THE_GRAPH}
            rows[number] = {**own, **rows[number]}
    return {**metrics, "levels": rows, "best_level": partition.best, "rival_level": partition.rival}


def without_stale(metrics: dict[str, Any], before: Partition, after: Partition) -> dict[str, Any]:
    """`metrics` without the scores of the levels that an edit changed."""
    rows, stale = list(metrics["levels"]), set()
    for number, (old, new) in enumerate(zip(before.levels, after.levels, strict=True)):
        if not np.array_equal(old.labels, new.labels):
            warnings = rows[number].get("warnings", metrics["warnings"])
            rows[number], stale = {"n_clusters": new.n_clusters, "warnings": warnings}, set(_SCORES)
    return {key: value for key, value in metrics.items() if key not in stale} | {"levels": rows}


def at_level(
    metrics: dict[str, Any], partition: Partition, details: dict[str, Any], n_edits: int
) -> dict[str, Any]:
    """`metrics` with the figures of the level in use, and the method's `details` as its choices."""
    choices = dict(details)
    added = [*_about_levels(partition), *_about_hints(metrics.get("known"))]
    if n_edits:
        added.append(f"The clusters have had {counted(n_edits, 'edit')}.")
    if added:
        choices["summary"] = " ".join(filter(None, [details.get("summary"), *added]))
    stability = [None if isnan(value) else value for value in partition.current.stability.tolist()]
    own = {"level": partition.level, "stability": stability, "n_edits": n_edits}
    return {**metrics, **metrics["levels"][partition.level], **own, "choices": choices}


def _about_levels(partition: Partition) -> Iterator[str]:
    counts = [level.n_clusters for level in partition.levels]
    if len(counts) == 1:
        return
    others = [
        f"level {number} has {count:,}"
        for number, count in enumerate(counts)
        if number != partition.level
    ]
    own = f"level {partition.level}, of {counts[partition.level]:,} clusters"
    yield f"This is {own}; {', '.join(others)}."
    if partition.rival is not None:
        yield f"The choice between levels {partition.best} and {partition.rival} was close."


def _about_hints(known: dict[str, Any] | None) -> Iterator[str]:
    if known is None:
        return
    if known["n_nodes"]:
        nodes, groups = counted(known["n_nodes"], "known node"), counted(known["n_groups"], "group")
        yield f"The clusters follow {nodes} in {groups}."
    if "accuracy" in known:
        yield f"When left out in turn, {known['accuracy']:.0%} of them are placed rightly."
    if known["n_pairs"]:
        yield f"They honour {counted(known['n_pairs'], 'pair')}."
