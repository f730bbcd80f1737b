"""A graph as the reader of one format finds it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from pyagc.graph import Adjacency, Matrix, ReadInfo

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Parsed:
    """What the reader of one format returns: nothing is merged or transformed yet.

    Attributes:
        n_nodes: The number of nodes, isolated ones included.
        source: The position of each edge's first end.
        target: The position of each edge's second end.
        weights: A weight per edge, if the source has any.
        ids: The user's id of each node, or None if nodes are only numbered from 0.
        table: Attribute columns, a row per node, as text or already typed.
        matrix: Ready-made features, a row per node.
        matrix_names: A name for each column of `matrix`.
        labels: The labels that the format defines, as any values; missing is None, NaN or
            a negative number.
        label_name: What the source calls them.
        splits: Node positions under ``train``, ``valid`` and ``test``.
        n_listed: How many of the first nodes the source lists in an order of its own, which
            separate features then follow. None means all.
        adjacency: The merged edges, in place of `source` and `target`.
        needs_edges: Whether the source is a node table alone.
    """

    n_nodes: int
    source: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    target: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    weights: np.ndarray | None = None
    ids: np.ndarray | None = None
    table: "pd.DataFrame | None" = None
    matrix: Matrix | None = None
    matrix_names: list[str] | None = None
    labels: np.ndarray | None = None
    label_name: str | None = None
    splits: dict[str, np.ndarray] = field(default_factory=dict)
    info: ReadInfo = field(default_factory=ReadInfo)
    n_listed: int | None = None
    adjacency: Adjacency | None = None
    needs_edges: bool = False
