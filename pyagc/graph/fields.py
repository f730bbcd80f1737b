"""The arrays that come with a graph besides its edges, features and labels."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Fields:
    """Further inputs of a user's own model, by name.

    Attributes:
        node: Arrays with a row per node.
        edge: Arrays with a row per column of the adjacency's ``edge_index()``.
        other: Arrays that belong to the graph as a whole.
    """

    node: dict[str, np.ndarray] = field(default_factory=dict)
    edge: dict[str, np.ndarray] = field(default_factory=dict)
    other: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """All three kinds."""
        return self.node | self.edge | self.other

    def only(self, names: Collection[str]) -> "Fields":
        """Those of the fields that are among `names`."""
        kinds = self.node, self.edge, self.other
        return Fields(*({name: kind[name] for name in kind if name in names} for kind in kinds))

    def rows(self, nodes: np.ndarray, edges: np.ndarray) -> "Fields":
        """The fields of these nodes and edges. Positions past the end start again from 0."""
        return Fields(
            {name: array.take(nodes, axis=0, mode="wrap") for name, array in self.node.items()},
            {name: array.take(edges, axis=0, mode="wrap") for name, array in self.edge.items()},
            self.other,
        )
