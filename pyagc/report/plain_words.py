"""The result in plain words: what was read, what was chosen, and how far to trust it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from pyagc.estimator import GraphClusterer
from pyagc.explain.traits import percent, shorten
from pyagc.graph import Graph
from pyagc.graph.typed import TypedGraph
from pyagc.utils.plural import counted

STABLE = 0.75  # Hennig's (2007) thresholds for a mean Jaccard overlap.
DOUBTFUL = 0.6
_UNSURE, _MANY_UNSURE = 0.2, 0.05  # A confidence, and a share of the nodes.
_MAIN_SHARE = 0.15
_CLOSELY, _PARTLY = 0.5, 0.2  # Modularities.
_MOST_LISTED = 8


def _listed(items: Sequence[object]) -> str:
    parts = [shorten(str(item), 60) for item in items[:_MOST_LISTED]]
    if len(items) > len(parts):
        parts.append(f"{len(items) - len(parts):,} more")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def what_was_found(model: GraphClusterer, graph: Graph) -> list[str]:
    """The first screen: the clusters, what they rest on, and what to doubt."""
    k, stability = model.n_clusters_, np.asarray(model.stability_)
    sizes, nodes = np.unique(model.labels_, return_counts=True)[1], counted(graph.n_nodes, "node")
    if isinstance(graph, TypedGraph) and len(graph.types) > 1:
        noun = "types" if graph.focus is None else "type"
        nodes += f" of the {noun} {_listed(list(graph.spans))}"
    if k == 1:
        return [f"All {nodes} are in one cluster."]
    span = f"{sizes.min():,} to {sizes.max():,}" if np.ptp(sizes) else f"{sizes[0]:,}"
    lines = [f"{nodes} fall into {k:,} clusters of {span}{_basis(model, graph)}."]
    if model._parameters["overlap"]:
        counts = (model.memberships_ > 0).sum(axis=1)
        several, none = (percent(float(np.mean(each))) for each in (counts > 1, counts == 0))
        lines.append(f"{several} of the nodes are in several, and {none} in none.")
    stable, weak = int((stability >= STABLE).sum()), np.flatnonzero(stability < DOUBTFUL).tolist()
    if stable == k:
        lines.append("Every cluster is stable.")
    else:
        noun = "cluster" if len(weak) == 1 else "clusters"
        doubt = f"; treat {noun} {_listed(weak)} with caution" if weak else ""
        lines.append(f"{stable:,} of the clusters {'is' if stable == 1 else 'are'} stable{doubt}.")
    if (unsure := float(np.mean(model.confidence_ < _UNSURE))) >= _MANY_UNSURE:
        lines.append(f"{percent(unsure)} of the nodes are borderline.")
    if (rival := model.metrics_.get("rival_level")) not in (None, model.level_):
        lines.append(f"Level {rival} is nearly as good.")
    return lines


def _basis(model: GraphClusterer, graph: Graph) -> str:
    choices = model.metrics_["choices"]
    shares = choices.get("column_shares", {})
    columns = _listed([name for name, share in shares.items() if share >= _MAIN_SHARE])
    if "structure" not in choices:
        return ""
    if choices["structure"] == 1:
        return ", by their edges alone"
    attributes = f"attributes (mainly {columns})" if columns else "attributes"
    has_edges = (choices["hops"] or choices["structure"]) and not graph.info.made_edges
    return f", by their edges and {attributes}" if has_edges else f", by their {attributes}"


def what_was_read(graph: Graph) -> list[str]:
    """The size of the graph, and the columns that were used."""
    files = [file.name for file in graph.info.files]
    named = _listed(files) if len(files) <= 3 else counted(len(files), "file")
    source = f", from {named}" if files else ""
    edges = counted(graph.n_edges, "weighted edge" if graph.weighted else "edge")
    lines = [f"{counted(graph.n_nodes, 'node')} and {edges}{source}."]
    if isinstance(graph, TypedGraph) and len(graph.types) > 1:
        counts = counted(len(graph.types), "type"), counted(len(graph.relations), "relation")
        return [f"A graph of {' and '.join(counts)}{source}."]
    isolated = int(np.count_nonzero(np.diff(graph.adjacency.indptr) == 0))
    if isolated and graph.n_edges:
        lines.append(f"{counted(isolated, 'node')} {'has' if isolated == 1 else 'have'} no edge.")
    roles = defaultdict(list)
    for column in graph.info.columns:
        roles["used" if column.used else column.role].append(column.name)
    if roles["used"]:
        lines.append(f"The attributes are {_listed(roles['used'])}.")
    if graph.matrix is not None or (graph.n_features and not roles["used"]):
        width = graph.n_features if graph.matrix is None else graph.matrix.shape[1]
        lines.append(f"Each node has {counted(width, 'ready-made feature')}.")
    if not graph.n_features:
        lines.append("The nodes have no attributes to cluster on.")
    if graph.labels is not None and (labelled := int((graph.labels >= 0).sum())):
        named = f" ({_listed(roles['label'])})" if roles["label"] else ""
        lines.append(f"The labels{named} of {counted(labelled, 'node')} served only for scoring.")
    return lines


def what_was_chosen(model: GraphClusterer) -> list[str]:
    """The method, its own account of its choices, and where the number of clusters came from."""
    metrics, k, tried = model.metrics_, model.n_clusters_, model.k_scores_
    asked, found = metrics["settings"]["n_clusters"], counted(k, "cluster")
    verb = "led to" if metrics.get("n_edits") or "update" in metrics else "found"
    lines = [f"The method {metrics['method']} {verb} {found} in {metrics['seconds']:.1f} seconds."]
    if asked is not None:
        lines.append(f"It was asked for {asked:,}.")
    elif len(tried) > 1:
        lines.append(
            f"The number was chosen by a vote among cuts into {min(tried)} to {max(tried)}."
        )
    told = metrics["choices"], metrics.get("update", {})
    return [*lines, *filter(None, [part.get("summary") for part in told])]


def how_far_to_trust(model: GraphClusterer) -> list[str]:
    """Stability, the fit to the edges, the borderline nodes, and agreement with any labels."""
    metrics, stability = model.metrics_, np.asarray(model.stability_)
    if model.n_clusters_ == 1:
        return ["All nodes are in one cluster, so there is nothing to compare."]
    stable, weak = int((stability >= STABLE).sum()), np.flatnonzero(stability < DOUBTFUL)
    lines = ["Heed the warning above first."] if metrics["warnings"] else []
    which = f"{stable:,} of the {model.n_clusters_:,} clusters {'is' if stable == 1 else 'are'}"
    again = "the run is repeated" if metrics["method"] == "auto" else "this embedding is cut"
    if metrics.get("known", {}).get("n_nodes"):
        again = "a third of the known nodes is left out"
    else:
        again += " from another random start"
    lines.append(
        f"{'Every cluster is' if stable == model.n_clusters_ else which} stable: found again, "
        f"nearly unchanged, when {again}."
    )
    if len(weak):
        noun = "cluster" if len(weak) == 1 else "clusters"
        lines.append(f"Treat {noun} {_listed(weak.tolist())} with caution.")
    if metrics["n_edges"]:
        modularity = metrics["modularity"]
        degree = "partly" if modularity >= _PARTLY else "hardly"
        degree = "closely" if modularity >= _CLOSELY else degree
        lines.append(f"The edges {degree} follow the clusters (modularity {modularity:.2f}).")
    if unsure := float(np.mean(model.confidence_ < _UNSURE)):
        lines.append(f"{percent(unsure)} of the nodes are borderline (confidence under {_UNSURE}).")
    if "acc" in metrics:
        lines.append(
            f"With each cluster matched to one class, {percent(metrics['acc'])} of the labelled "
            "nodes are in the right one."
        )
    return lines
