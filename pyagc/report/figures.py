"""The page's plots as matplotlib figures, made without pyplot."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from pyagc.estimator import GraphClusterer
from pyagc.explain.traits import shorten
from pyagc.ops.row_math import group_means
from pyagc.report import palette
from pyagc.report.discs import place_discs
from pyagc.report.node_map import NodeMap
from pyagc.report.result import Confusion, cluster_links, graph_of, largest_first
from pyagc.utils.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MARKERS = dict(zip(palette.SHAPES, "os^Dv", strict=True))
_MOST_NAMED, _MOST_DRAWN = 20, 120
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


def plot_map(model: GraphClusterer) -> "Figure":
    """The nodes on a plane, as on the page; of a large graph, a sample."""
    graph, (numbers, ranks) = graph_of(model), largest_first(model.labels_, _MOST_DRAWN)
    drawn = NodeMap.draw(model.embedding_, graph.adjacency, model.levels_[-1])
    n, ranks = len(drawn.rows), ranks[drawn.rows]
    title = "The nodes" if n == graph.n_nodes else f"A sample of {n:,} of {graph.n_nodes:,} nodes"
    figure, axes = _plane(model, numbers, title)
    box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "alpha": 0.85, "linewidth": 0}
    for rank in np.unique(ranks):
        c, points = [*numbers, None][rank], drawn.points[ranks == rank]
        area, marker = float(np.clip(20_000 / n, 1, 40)), _MARKERS[palette.shape(c or 0)]
        axes.scatter(points.real, points.imag, area, _color(c), marker=marker, linewidths=0)
        middle = np.median(points.real) + 1j * np.median(points.imag)
        _number(axes, c, points[np.abs(points - middle).argmin()], len(numbers), bbox=box)
    return figure


def plot_cluster_graph(model: GraphClusterer) -> "Figure":
    """The clusters as discs, each joined to the three that it has most edges to."""
    graph, (numbers, discs) = graph_of(model), largest_first(model.labels_, _MOST_DRAWN)
    sizes = np.bincount(discs)
    centers, radii = place_discs(group_means(model.embedding_, discs, len(sizes)), sizes)
    figure, axes = _plane(model, numbers, "The graph of clusters")
    for link in cluster_links(graph, discs):
        ends = centers[[link.source, link.target]]
        axes.plot(ends.real, ends.imag, color="0.65", linewidth=0.5 + 6 * link.strength, zorder=0)
    for c, center, radius in zip([*numbers, None], centers, radii, strict=False):
        rim = center + 0.6 * radius * np.exp(np.linspace(0, 2j * np.pi, 60))
        axes.fill(rim.real, rim.imag, color=_color(c))
        _number(axes, c, center, len(centers), color=palette.ink(c or 0))
    return figure


def plot_k_scores(model: GraphClusterer) -> "Figure":
    """The score of each number of clusters that was tried, if the number had to be chosen."""
    check_is_fitted(model)
    if not model.k_scores_:
        message = "No number of clusters was scored. Fit with n_clusters=None to have them."
        raise InputError(message, option="n_clusters")
    figure, axes = _axes("The score of each k", xlabel="number of clusters", ylabel="score")
    axes.plot(*zip(*sorted(model.k_scores_.items()), strict=True), "o-", color=palette.color(0))
    axes.axvline(model.n_clusters_, color="0.4", linestyle=":", label=f"k = {model.n_clusters_}")
    axes.locator_params("x", integer=True)
    axes.legend(frameon=False)
    return figure


def plot_history(model: GraphClusterer) -> "Figure":
    """The training loss, epoch by epoch, if the method trains."""
    check_is_fitted(model)
    if not len(model.history_):
        message = f"The method {model.metrics_['method']} trained nothing here, so it has no curve."
        raise InputError(message, option="method")
    figure, axes = _axes("The training curve", xlabel="epoch", ylabel="loss")
    axes.plot(range(1, len(model.history_) + 1), model.history_, color=palette.color(0))
    axes.locator_params("x", integer=True)
    return figure


def plot_confusion(model: GraphClusterer) -> "Figure":
    """How many nodes of each class are in each cluster, if the graph has labels."""
    table = Confusion.count(graph_of(model), model.labels_)
    if table is None:
        message = "The graph has no labels. Name their column with read_graph(label=...)."
        raise InputError(message, option="label")
    height, width = table.counts.shape
    scores = ", ".join(f"{key.upper()} {model.metrics_[key]:.2f}" for key in ("nmi", "ari", "acc"))
    figure, axes = _axes(scores, xlabel="class", ylabel="cluster")
    figure.set_size_inches(max(5, 1 + 0.42 * width), max(4, 1.5 + 0.26 * height))
    axes.imshow(table.shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    classes = [shorten(name, 24) for name in table.classes]
    axes.set_xticks(range(width), classes, rotation=45, ha="right", **_PLAIN)
    axes.set_yticks(range(height), table.clusters)
    for (row, column), share in np.ndenumerate(table.shares):
        if share:
            count, ink = f"{table.counts[row, column]:,}", "white" if share > 0.55 else "black"
            axes.text(column, row, count, color=ink, size=8, ha="center", va="center")
    return figure


def _axes(title: str, **labels: str) -> tuple["Figure", "Axes"]:
    # Imported here, so that writing a page does not wait for matplotlib.
    from pyagc.report.notebook import NotebookFigure

    figure = NotebookFigure(figsize=(6, 4), layout="constrained")
    return figure, figure.add_subplot(title=title, **labels)


def _plane(model: GraphClusterer, numbers: list[int], title: str) -> tuple["Figure", "Axes"]:
    """Axes for a map, beside a legend of the largest clusters."""
    figure, axes = _axes(title, aspect="equal")
    figure.set_size_inches(10, 5.5)
    axes.invert_yaxis()
    axes.set_axis_off()
    for c, name in model.describe()["name"].loc[numbers[:_MOST_NAMED]].items():
        axes.plot([], [], _MARKERS[palette.shape(c)], color=_color(c), label=f"{c}  {name}")
    more = f"The largest {_MOST_NAMED}" if model.n_clusters_ > _MOST_NAMED else None
    legend = figure.legend(loc="outside right center", frameon=False, fontsize=9, title=more)
    for text in legend.get_texts():
        text.set(**_PLAIN)
    return figure, axes


def _color(cluster: int | None) -> str:
    return palette.OTHERS if cluster is None else palette.color(cluster)


def _number(axes: "Axes", cluster: int | None, at: complex, n_discs: int, **style: Any) -> None:
    text, size = "others" if cluster is None else str(cluster), 10 if n_discs <= 30 else 6
    axes.text(at.real, at.imag, text, ha="center", va="center", size=size, **style)
