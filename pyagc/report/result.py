"""What the page and the figures both draw from a fitted model."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.validation import check_is_fitted

from pyagc.estimator import GraphClusterer
from pyagc.explain.description import strongest_links
from pyagc.graph import Graph
from pyagc.metrics.partition import shared_scores
from pyagc.partition.boundaries import numbers_by_size
from pyagc.utils.errors import InputError

_MOST_ROWS = 40
_LINKS = 3


def graph_of(model: GraphClusterer) -> Graph:
    """The graph that `model` was fitted on."""
    check_is_fitted(model)
    if model.graph_ is None:
        raise InputError(
            "A saved model does not hold its graph, which this needs. Open the report.html that "
            "was written beside it, or give it the graph with GraphClusterer.load(path, graph)."
        )
    return model.graph_


def largest_first(labels: np.ndarray, most: int) -> tuple[list[int], np.ndarray]:
    """The `most` largest clusters, and each node's place among them; `most` for all others."""
    ranks = numbers_by_size(labels)
    numbers = np.argsort(ranks)[np.count_nonzero(ranks < 0) :]
    return numbers[:most].tolist(), np.minimum(ranks, most)[labels]


@dataclass(frozen=True)
class Link:
    """The edges between two discs, and their weight as a share of the heaviest link's."""

    source: int
    target: int
    weight: float
    strength: float


def cluster_links(graph: Graph, discs: np.ndarray) -> list[Link]:
    """The three heaviest links of each disc, given the disc of each node."""
    links = shared_scores(graph.adjacency, discs).links
    source, target, weight = strongest_links(links, _LINKS)
    ends = np.sort(np.column_stack([source, target])).tolist()
    pairs = dict(zip(map(tuple, ends), weight.tolist(), strict=True))
    return [Link(low, high, value, value / weight.max()) for (low, high), value in pairs.items()]


@dataclass(frozen=True, eq=False)
class Confusion:
    """How many labelled nodes each cluster has of each class.

    Attributes:
        counts: ``[clusters, classes]``. Past 40 of either, the smallest are summed in the last.
        clusters: The name of each row.
        classes: The name of each column, in the order of the clusters that hold most of them.
    """

    counts: np.ndarray
    clusters: list[str]
    classes: list[str]

    @classmethod
    def count(cls, graph: Graph, labels: np.ndarray) -> "Confusion | None":
        """The table, or None if no node has a label."""
        if graph.labels is None or not (known := graph.labels >= 0).any():
            return None
        codes, truth, sizes = np.unique(
            graph.labels[known], return_inverse=True, return_counts=True
        )
        by_size = np.argsort(-sizes, stable=True)
        numbers, rows = largest_first(labels, _MOST_ROWS + 1)
        height, width = len(numbers), min(len(codes), _MOST_ROWS + 1)
        columns = np.minimum(by_size.argsort()[truth], width - 1)
        cells = np.minimum(rows[known], height - 1) * width + columns
        counts = np.bincount(cells, minlength=height * width).reshape(height, width)
        names = graph.label_names
        classes = [str(names[code] if names else code) for code in codes[by_size[:width]]]
        clusters, home = [*map(str, numbers)], counts.argmax(0)
        if len(codes) > width:
            classes[-1], home[-1] = "others", height
        if rows.max() >= height:
            clusters[-1] = "others"
        order = np.argsort(home, stable=True)
        return cls(counts[:, order], clusters, [classes[i] for i in order])

    @property
    def shares(self) -> np.ndarray:
        """`counts` over their row's sum."""
        return self.counts / self.counts.sum(1, keepdims=True).clip(min=1)
