"""A model's clusters for other programs, with their names, colours and places."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyagc.estimator import GraphClusterer
from pyagc.explain.members import node_names
from pyagc.io.export import check_export_path, export_graph
from pyagc.io.export.exported import Drawing, Explanation
from pyagc.report import palette
from pyagc.report.node_map import NodeMap
from pyagc.report.result import graph_of

_WIDTH_A_NODE = 40  # The map is this many of Gephi's units wide, times the root of the nodes.


def export_model(model: GraphClusterer, path: str | os.PathLike[str]) -> None:
    """Write the nodes with their clusters, the clusters' names and every level.

    Args:
        model: A fitted model that has its graph.
        path: ``.xlsx`` gives a sheet of members and one of clusters. ``.gexf``, ``.graphml`` and
            ``.parquet`` give the graph; GEXF has the colours and places of the page's map.

    Example:
        >>> edges = pd.DataFrame({"source": list("abcdefc"), "target": list("bcaefdd")})
        >>> export_model(GraphClusterer(2, "leiden").fit(edges), "clusters.gexf")
    """
    graph = graph_of(model)
    check_export_path(path, inputs=graph.info.files, graph=graph)
    explained = explanation(model, model.describe(), path)
    export_graph(path, graph, model.labels_, model.confidence_, explained)


def explanation(model: GraphClusterer, description: pd.DataFrame | None, path: Any) -> Explanation:
    """What an export to `path` says of the clusters. Without a description, only given names."""
    names = model.given_names_ if description is None else description["name"].to_dict()
    is_drawn = path is not None and Path(path).suffix.lower() == ".gexf"
    return Explanation(names, model.levels_, description, _drawing(model) if is_drawn else None)


def _drawing(model: GraphClusterer) -> Drawing:
    graph, labels = graph_of(model), model.labels_
    drawn = NodeMap.draw(model.embedding_, graph.adjacency, model.levels_[-1])
    points = drawn.all_points(model.embedding_)
    points = (points - points.mean()) * _WIDTH_A_NODE * np.sqrt(len(points))
    colors = np.array([list(bytes.fromhex(color[1:])) for color in palette.COLORS])
    # Gephi's y grows upward, and the page's downward.
    positions = np.column_stack([points.real, -points.imag]).astype(np.float64).round(2)
    captions = node_names(graph, np.arange(graph.n_nodes))
    return Drawing(captions, colors[labels % len(colors)], positions)
