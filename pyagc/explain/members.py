"""The nodes that stand for a cluster, and what the user calls them."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pyagc.explain.sample import first_of_each
from pyagc.explain.terms import columns_of
from pyagc.explain.traits import shorten
from pyagc.features.name_words import words
from pyagc.features.values import as_arrow, is_list, present
from pyagc.graph import Column, Graph
from pyagc.ops.row_math import group_means, read_rows
from pyagc.utils.arrays import sample_rows
from pyagc.utils.memory import blocks

_NAME_WORDS = ("name", "username", "title", "label")
_NAME_ROWS = 1000
_MOSTLY_DISTINCT = 0.8
_LONGEST_TEXT = 80
_BLOCK_ROWS = 8192


def node_ids(graph: Graph, rows: np.ndarray) -> list[Any]:
    """The user's id of some nodes."""
    return (rows if graph.ids is None else graph.ids[rows]).tolist()


def caption_columns(graph: Graph) -> tuple[str | None, str | None]:
    """The column that names the nodes, and the one in which they say most of themselves."""
    columns, raw, typed = columns_of(graph), graph.raw_table, graph.table
    names = None if raw is None else _name_column(columns, raw)
    others = [column for column in columns if column.name != names]
    return names, None if typed is None else _text_column(others, typed)


def node_names(graph: Graph, rows: np.ndarray) -> list[str]:
    """What to call some nodes: their cell in a column of names if there is one, or their id."""
    ids = [str(node) for node in node_ids(graph, rows)]
    table = graph.raw_table
    if table is None or (column := _name_column(columns_of(graph), table)) is None:
        return ids
    cells = present(table[column].iloc[rows]).to_pylist()
    return [cell or node for cell, node in zip(cells, ids, strict=True)]


def node_texts(graph: Graph, rows: np.ndarray) -> list[str]:
    """What some nodes say of themselves, cut short; empty for those with a name, or no text."""
    table, (names, column) = graph.table, caption_columns(graph)
    if table is None or names is not None or column is None:
        return [""] * len(rows)
    return [shorten(text, _LONGEST_TEXT) for text in _texts(table[column].iloc[rows])]


def node_captions(graph: Graph, rows: np.ndarray) -> list[str]:
    """How to show some nodes: by name or id, then text. The text replaces a bare number."""
    pairs = zip(node_names(graph, rows), node_texts(graph, rows), strict=True)
    return [
        (text if name.isdecimal() else f"{name}: {text}") if text else name for name, text in pairs
    ]


def _texts(cells: pd.Series) -> list[str]:
    values = as_arrow(cells)
    if is_list(values):
        return [", ".join(map(str, tags or ())) for tags in values.to_pylist()]
    return present(values).fill_null("").to_pylist()


def _text_column(columns: list[Column], table: pd.DataFrame) -> str | None:
    """The first column of text or tags that differs in most rows, or else the first of text."""
    worded = [c for c in columns if c.kind in ("text", "tags") and c.name in table]
    rows = sample_rows(len(table), _NAME_ROWS)
    for column in worded:
        if len(set(_texts(table[column.name].iloc[rows]))) > _MOSTLY_DISTINCT * len(rows):
            return column.name
    return next((column.name for column in worded if column.kind == "text"), None)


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
