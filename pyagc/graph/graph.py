"""A graph as the library takes it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
import scipy.sparse as sp

from pyagc.graph.csr import Adjacency
from pyagc.graph.fields import Fields
from pyagc.graph.read_info import Column, ReadInfo
from pyagc.utils.state import State

if TYPE_CHECKING:
    import pandas as pd

Matrix: TypeAlias = np.ndarray | sp.csr_array


@dataclass(frozen=True)
class Span:
    """The features that come from one column of a node table, or from one wide part.

    Attributes:
        name: The column's name; or ``word counts`` or ``ready-made features``.
        kind: ``number``, ``boolean``, ``date``, ``category``, ``tags``, ``text`` or ``sentences``;
            or ``counts`` or ``matrix``.
        features: Its columns in the graph's features.
        weight: The user's weight, by whose square root they are multiplied already.
    """

    name: str
    kind: str
    features: slice
    weight: float = 1.0


class Transformer(Protocol):
    """What made a graph's features from its table, as far as the graph needs to know it."""

    columns: list[Column]
    neighbors: int | None

    def spans(self) -> list[Span]:
        """Where each feature comes from, in the order of the features."""

    def state(self) -> State:
        """All that was learnt, as JSON values and arrays."""


@dataclass(eq=False)
class Graph:
    """A graph that is ready to cluster. Its arrays may be read-only memory maps.

    Attributes:
        adjacency: The merged edges.
        features: Finite float32 ``[n, f]``, dense or CSR, or None.
        ids: The user's id of each node, or None if nodes are only numbered from 0.
        labels: int64 ``[n]``, -1 where unlabelled. For scoring only.
        label_names: The user's name of each class.
        splits: Node positions under ``train``, ``valid`` and ``test``.
        table: The columns behind `features` and those that only describe, typed and in the
            user's units, without the label.
        matrix: The ready-made features behind `features`; the same object if there is no table.
        matrix_names: A name for each column of `matrix`.
        transformer: What made `features` from `table` and `matrix`, if a column gives any.
            Its output is balanced between columns already, and must not be weighted again.
        raw_table: The columns as they were read, for another transformer to read; without the
            label and those that the user left out.
        fields: A ``Data``'s other arrays, for a method that takes them.
        deciding: The nodes whose clusters are wanted, ascending, if the others only lend links.

    Example:
        >>> edges = Adjacency.from_edges(np.array([0, 1]), np.array([1, 2]), None, 3)
        >>> graph = Graph(edges, features=np.eye(3, dtype=np.float32))
        >>> graph.n_nodes, graph.n_edges, graph.n_features
        (3, 2, 3)
    """

    adjacency: Adjacency
    features: Matrix | None = None
    ids: np.ndarray | None = None
    labels: np.ndarray | None = None
    label_names: list[Any] | None = None
    splits: dict[str, np.ndarray] = field(default_factory=dict)
    table: "pd.DataFrame | None" = None
    matrix: Matrix | None = None
    matrix_names: list[str] | None = None
    transformer: Transformer | None = None
    info: ReadInfo = field(default_factory=ReadInfo)
    raw_table: "pd.DataFrame | None" = None
    fields: Fields = field(default_factory=Fields)
    deciding: np.ndarray | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"fields": Fields(), **state})  # The first release pickled none.

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return self.adjacency.n_nodes

    @property
    def n_edges(self) -> int:
        """The number of undirected edges."""
        return self.adjacency.n_edges

    @property
    def n_features(self) -> int:
        """The width of `features`, or 0."""
        return 0 if self.features is None else self.features.shape[1]

    @property
    def weighted(self) -> bool:
        """Whether edges carry weights."""
        return self.adjacency.weights is not None
