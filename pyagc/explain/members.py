"""The nodes that stand for a cluster, and what the user calls them."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pyagc.explain.sample import first_of_each
from pyagc.features.name_words import words
from pyagc.features.values import present
from pyagc.graph import Column, Graph
from pyagc.ops.row_math import group_means, read_rows
from pyagc.utils.memory import blocks

_NAME_WORDS = ("name", "username", "title", "label")
_NAME_ROWS = 1000
_BLOCK_ROWS = 8192


def node_ids(graph: Graph, rows: np.ndarray) -> list[Any]:
    """The user's id of some nodes."""
    return (rows if graph.ids is None else graph.ids[rows]).tolist()


def node_names(graph: Graph, rows: np.ndarray) -> list[str]:
    """What to call some nodes: their cell in a column of names if there is one, or their id."""
    ids = [str(node) for node in node_ids(graph, rows)]
    table = graph.raw_table
    if table is None or (column := _name_column(graph.info.columns, table)) is None:
        return ids
    cells = present(table[column].iloc[rows]).to_pylist()
    return [cell or node for cell, node in zip(cells, ids, strict=True)]


def _name_column(columns: list[Column], table: pd.DataFrame) -> str | None:
    """A column of names that differs in most rows. One called label may hold classes instead."""
    for word, column in product(_NAME_WORDS, columns):
        allowed = column.role == "identifier" or (column.kind and word != "label")
        if allowed and word in words(column.name) and column.name in table:
            cells = present(table[column.name].iloc[:_NAME_ROWS]).drop_null()
            if len(cells.unique()) > len(cells) / 2:
                return column.name
    return None


def typical_members(
    embedding: np.ndarray, labels: np.ndarray, degrees: np.ndarray, count: int
) -> np.ndarray:
    """Cluster by cluster, the `count` nodes nearest its mean; of equals, the best connected."""
    centers = group_means(embedding, labels, int(labels.max()) + 1)
    distances = np.empty(len(labels), np.float32)
    for rows in blocks(len(labels), _BLOCK_ROWS):
        offsets = read_rows(embedding, rows) - centers[labels[rows]]
        distances[rows] = np.einsum("ij,ij->i", offsets, offsets)
    return first_of_each(labels, count, distances, -degrees)
