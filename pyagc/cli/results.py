"""The files and the lines that a run gives."""

import json
import shlex
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyagc.cli.destination import PREDICTION, Destination
from pyagc.cli.inspect import show_reading
from pyagc.cli.printing import show, show_table
from pyagc.cli.source import Source
from pyagc.utils.errors import quote
from pyagc.utils.plural import counted

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from pyagc.estimator import GraphClusterer
    from pyagc.graph import Graph
    from pyagc.io.export.exported import Explanation


def run_files(report: bool, others: Iterable[str] = ()) -> list[str]:
    """The names that :func:`write_run` always writes, and `others`."""
    return [*PREDICTION, "model", *(("report.html", "summary.csv") if report else ()), *others]


def write_run(
    model: "GraphClusterer",
    destination: Destination,
    source: Source,
    report: bool,
    files: Mapping[str, Callable[[Path], object]] = {},
) -> "pd.DataFrame | None":
    """Write all the results of a model that has its graph, whole or not at all.

    Args:
        model: The fitted model.
        destination: Where they go.
        source: How the graph was read.
        report: Whether to describe the clusters and write the page.
        files: The names of further files, each with a function that writes it to a given path.

    Returns:
        The description, if one was made.
    """
    from pyagc.estimator.edit_list import write_edits
    from pyagc.io.export.clusters import write_csv
    from pyagc.io.export.exported import membership_columns, summary_columns
    from pyagc.report.export import explanation
    from pyagc.report.page import write_report

    graph, labels, confidence = model.graph_, model.labels_, model.confidence_
    assert graph is not None
    description = model.describe() if report else None
    explained = explanation(model, description, destination.export)
    with destination.draft(graph, labels, confidence, explained, source.record()) as folder:
        write_results(
            folder, graph, labels, confidence, model.embedding_, model.metrics_, explained
        )
        model.save(folder / "model", make_names=report)
        if edits := model.edits_:
            write_edits(folder / "edits.json", edits)
        if model.overlap:
            write_csv(folder / "memberships.csv", membership_columns(graph, model.memberships_))
        for name, write in files.items():
            write(folder / name)
        if description is not None:
            write_csv(folder / "summary.csv", summary_columns(description))
            write_report(model, folder / "report.html", description, rows=destination.rows)
    return description


def show_run(
    model: "GraphClusterer", destination: Destination, description: "pd.DataFrame | None"
) -> None:
    """Print what :func:`write_run` wrote."""
    assert model.graph_ is not None
    show_reading(model.graph_)
    show_scores(model.metrics_)
    if summary := model.metrics_["choices"].get("summary"):
        show(summary)
    if model.overlap:
        counts = (model.memberships_ > 0).sum(axis=1)
        several, none = counted(int((counts > 1).sum()), "node"), int((counts == 0).sum())
        show(f"In several clusters: {several}. In none: {none:,}. See memberships.csv.")
    if len(model.levels_) > 1:
        show(f"For another level: pyagc edit {shlex.quote(str(destination.folder))} --level N")
    show_clusters(destination, description)


def show_clusters(destination: Destination, description: "pd.DataFrame | None") -> None:
    """Print where the results are, and a line for each cluster."""
    show(f"Results are in {destination.folder}.")
    if description is not None:
        from pyagc.explain import compact

        show_privacy(destination)
        show()
        show_table(*compact(description))


def show_privacy(destination: Destination) -> None:
    """Say what the page gives away."""
    if destination.rows:
        show("report.html holds your rows, but no dropped column; --no-rows leaves them out.")


def write_results(
    folder: Path,
    graph: "Graph",
    clusters: "np.ndarray",
    confidence: "np.ndarray",
    embedding: "np.ndarray",
    metrics: dict[str, Any],
    explanation: "Explanation",
) -> None:
    """Write ``clusters.csv``, ``members.csv``, ``embedding.npy`` and ``metrics.json``."""
    from pyagc.io.export.clusters import write_clusters_csv, write_csv
    from pyagc.io.export.exported import member_columns
    from pyagc.utils.arrays import save_array

    write_clusters_csv(folder / "clusters.csv", graph.ids, clusters, confidence)
    write_csv(folder / "members.csv", member_columns(graph, clusters, confidence, explanation))
    save_array(folder / "embedding.npy", embedding)
    text = json.dumps(metrics, indent=2, default=lambda value: value.tolist())
    (folder / "metrics.json").write_text(text + "\n", encoding="utf-8")


def show_scores(metrics: dict[str, Any]) -> None:
    """Print the counts and the scores."""
    nouns = "cluster", "node", "edge", "feature"
    clusters, nodes, edges, features = (counted(metrics[f"n_{noun}s"], noun) for noun in nouns)
    choices, about = metrics.get("choices", {}), f"({edges}, {features})"
    if "relation_weights" in choices:
        about = (
            f"of the type {quote(choices['node_type'])}" if choices["node_type"] else "of all types"
        )
    show(f"{clusters} of {nodes} {about}, by {metrics['method']} in {metrics['seconds']:.1f} s.")
    if metrics["n_edges"]:
        show(f"Modularity {metrics['modularity']:.3f}, conductance {metrics['conductance']:.3f}.")
    if (known := metrics.get("known", {})).get("n_nodes"):
        nodes, groups = counted(known["n_nodes"], "known node"), counted(known["n_groups"], "group")
        show(f"Followed {nodes} in {groups}.")
        if "accuracy" in known:
            show(f"Left out in turn, {known['accuracy']:.0%} of them are placed rightly.")
    if "nmi" in metrics:
        scores = (f"{name.upper()} {metrics[name]:.3f}" for name in ("nmi", "ari", "acc", "f1"))
        show(f"Against the labels: {', '.join(scores)}.")
