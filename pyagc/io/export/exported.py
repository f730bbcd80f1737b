"""The columns of an export: the user's, the results, and what explains these."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from pyagc.graph import Graph
from pyagc.io.export.cells import XML_TYPES, value_text

Columns = dict[str, pd.Series]
_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Drawing:
    """How a graph is drawn.

    Attributes:
        captions: What to call each node.
        colors: ``[n, 3]``: red, green and blue, from 0 to 255.
        positions: ``[n, 2]``.
    """

    captions: Sequence[str]
    colors: np.ndarray
    positions: np.ndarray


@dataclass(frozen=True, eq=False)
class Explanation:
    """What an export holds beside each node's cluster and confidence.

    Attributes:
        names: The names of the clusters that have one.
        levels: Each node's cluster at each level.
        description: A row per cluster.
        drawing: For formats that can hold one.
    """

    names: Mapping[int, str]
    levels: Sequence[np.ndarray]
    description: pd.DataFrame | None = None
    drawing: Drawing | None = None


def result_columns(
    clusters: np.ndarray,
    confidence: np.ndarray,
    explanation: Explanation | None = None,
    name: str = "cluster_name",
) -> Columns:
    """``cluster`` and ``confidence``; with an `explanation`, also `name` and ``level_0``, ..."""
    numbers = pd.Series(clusters, dtype=np.int64)
    sure = pd.Series(confidence, dtype=np.float64).round(_DECIMALS)
    if explanation is None:
        return {"cluster": numbers, "confidence": sure}
    names = np.array([explanation.names.get(c) for c in range(numbers.max() + 1)], object)
    levels = {f"level_{n}": pd.Series(labels) for n, labels in enumerate(explanation.levels)}
    return {"cluster": numbers, name: pd.Series(names[clusters]), "confidence": sure, **levels}


def member_columns(
    graph: Graph, clusters: np.ndarray, confidence: np.ndarray, explanation: Explanation | None
) -> Columns:
    """``node``, the results and the user's columns, as people read them in a spreadsheet."""
    ids = np.arange(graph.n_nodes) if graph.ids is None else np.asarray(graph.ids)
    ours = {"node": pd.Series(ids), **result_columns(clusters, confidence, explanation, "name")}
    return ours | user_columns(graph, ours)


def membership_columns(graph: Graph, memberships: sp.csr_array) -> Columns:
    """``node``, ``cluster`` and ``strength``: node by node, from its strongest."""
    entries = memberships.tocoo()
    order = np.lexsort((-entries.data, entries.row))
    rows, strengths = entries.row[order], entries.data[order].astype(np.float64)
    return {
        "node": pd.Series(rows if graph.ids is None else np.asarray(graph.ids)[rows]),
        "cluster": pd.Series(entries.col[order], dtype=np.int64),
        "strength": pd.Series(strengths).round(_DECIMALS),
    }


def summary_columns(description: pd.DataFrame) -> Columns:
    """A description with its lists as text, and without ``traits``, which ``attributes`` words."""
    columns = dict(description.drop(columns="traits").reset_index(drop=True).items())
    for name, column in columns.items():
        if isinstance(column.iloc[0], list):
            columns[name] = column.map(lambda items: "; ".join(map(value_text, items)))
        elif column.dtype.kind == "f":
            columns[name] = column.round(_DECIMALS)
    return columns


def user_columns(graph: Graph, taken: Iterable[str]) -> Columns:
    """The user's columns. One whose name is `taken` is kept with ``input_`` in front."""
    columns: Columns = {}
    taken = set(taken)
    for key, column in _as_written(graph).items():
        name = value_text(key)
        while name.lower() in taken or name in columns:
            name = "input_" + name
        columns[name] = column
    return columns


def label_column(graph: Graph) -> str | None:
    """The name of the column that is only scored."""
    return next((column.name for column in graph.info.columns if column.role == "label"), None)


def _as_written(graph: Graph) -> dict[Any, pd.Series]:
    """Every column as the user wrote it, but with numbers, booleans and dates typed."""
    columns = {} if graph.raw_table is None else dict(graph.raw_table.items())
    typed = {} if graph.table is None else dict(graph.table.items())
    for name, column in typed.items():
        if name not in columns or column.dtype.kind in (*XML_TYPES, "M"):
            columns[name] = column
    label = label_column(graph)
    if label is not None and graph.labels is not None and graph.label_names is not None:
        columns[label] = pd.Series(pd.Categorical.from_codes(graph.labels, graph.label_names))
    return columns
