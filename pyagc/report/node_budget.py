"""The nodes that the page's script draws and searches, within a budget of bytes."""

from typing import Any

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from pyagc.explain.members import node_ids, node_names
from pyagc.graph import Graph
from pyagc.report.node_map import NodeMap
from pyagc.utils.arrays import sample_rows

GRID = 4000
_BYTES = 2_000_000
_MOST_EDGES = 2_000
_LONGEST_NAME = 80
_SAMPLE_ROWS = 2_000
_BYTES_OF_NUMBERS = 7  # A node's cluster and confidence.


def to_json(value: Any) -> str:
    """JSON that can stand inside a script element, whatever text it holds."""
    return htmlsafe_json_dumps(value, ensure_ascii=False, separators=(",", ":"))


def _texts(graph: Graph, rows: np.ndarray) -> dict[str, list[str]]:
    """Ids as text, since JavaScript would round long numbers; and the names that differ."""
    ids = [str(node) for node in node_ids(graph, rows)]
    pairs = zip(node_names(graph, rows), ids, strict=True)
    names = ["" if name == node else name[:_LONGEST_NAME] for name, node in pairs]
    return {"ids": ids, "names": names if any(names) else []}


def capacity(graph: Graph) -> int:
    """How many of the graph's nodes the page has room for."""
    rows = sample_rows(graph.n_nodes, _SAMPLE_ROWS)
    size = len(to_json(_texts(graph, rows)).encode(errors="replace"))
    return int(_BYTES / (size / len(rows) + _BYTES_OF_NUMBERS))


def node_data(
    graph: Graph, labels: np.ndarray, confidence: np.ndarray, drawn: NodeMap, others: np.ndarray
) -> dict[str, Any]:
    """The nodes of the map, then `others` that can only be searched. A small graph has edges."""
    rows = np.concatenate([drawn.rows, np.setdiff1d(others, drawn.rows)])
    edges = np.empty((2, 0), int)
    if len(drawn.rows) == graph.n_nodes and graph.n_edges <= _MOST_EDGES:
        edges = graph.adjacency.edge_index()
    return _texts(graph, rows) | {
        "clusters": labels[rows].tolist(),
        "confidence": np.rint(100 * confidence[rows].astype(float)).astype(int).tolist(),
        "x": np.rint(GRID * drawn.points.real).astype(int).tolist(),
        "y": np.rint(GRID * drawn.points.imag).astype(int).tolist(),
        "edges": edges[:, edges[0] < edges[1]].T.tolist(),
    }
