"""The nodes that stand for a cluster, and what the user calls them."""

from typing import Any

import numpy as np

from pyagc.explain.sample import first_of_each
from pyagc.features.values import present
from pyagc.graph import Graph
from pyagc.io.tables.names import words
from pyagc.ops.row_math import group_means, read_rows
from pyagc.utils.memory import blocks

_NAME_WORDS = ("name", "username", "title", "label")


def node_ids(graph: Graph, rows: np.ndarray) -> list[Any]:
    """The user's id of some nodes."""
    return (rows if graph.ids is None else graph.ids[rows]).tolist()


def node_names(graph: Graph, rows: np.ndarray) -> list[str]:
    """What to call some nodes: their cell in a column of names if there is one, or their id."""
    ids = [str(node) for node in node_ids(graph, rows)]
    column = _name_column(graph)
    if column is None or graph.raw_table is None:
        return ids
    cells = present(graph.raw_table[column].iloc[rows]).to_pylist()
    return [cell or node for cell, node in zip(cells, ids, strict=True)]


def _name_column(graph: Graph) -> str | None:
    """A column of names that differs in most rows. One called label may hold classes instead."""
    table = graph.raw_table
    for word in _NAME_WORDS:
        for column in graph.info.columns:
            allowed = column.role == "identifier" or (column.used and word != "label")
            if (
                allowed
                and word in words(column.name)
                and table is not None
                and column.name in table
            ):
                cells = present(table[column.name].iloc[:1000]).drop_null()
                if len(cells.unique()) > len(cells) / 2:
                    return column.name
    return None


def typical_members(
    embedding: np.ndarray, labels: np.ndarray, degrees: np.ndarray, count: int
) -> np.ndarray:
    """Cluster by cluster, the `count` nodes nearest its mean; of equals, the best connected."""
    centers = group_means(embedding, labels, int(labels.max()) + 1)
    distances = np.empty(len(labels), np.float32)
    for rows in blocks(len(labels), 8192):
        offsets = read_rows(embedding, rows) - centers[labels[rows]]
        distances[rows] = np.einsum("ij,ij->i", offsets, offsets)
    return first_of_each(labels, count, distances, -degrees)
