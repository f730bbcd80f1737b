"""What the nodes of a typed graph link to, as terms that can tell clusters apart."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from pyagc.explain.members import node_names
from pyagc.graph.typed import TypedGraph

_MOST_STEPS = 5_000_000  # Two-step paths from the sample, beyond which they are not followed.


class Linked(NamedTuple):
    """Which of some nodes reach which nodes of another type, and what those are called."""

    column: str
    present: sp.csr_array
    names: Callable[[np.ndarray], list[str]]

    def name(self, row: int) -> str:
        """That of one."""
        return self.names(np.array([row]))[0]


def linked_terms(graph: TypedGraph, node_type: str, rows: np.ndarray) -> Iterator[Linked]:
    """For `rows` of a type: each relation to another, then the types that are two steps away."""
    sides = [side for side in graph.sides(node_type) if side.far != node_type]
    uses = Counter(side.far for side in sides)
    reached = {node_type, *uses}
    for side in sides:
        how = f" ({side.name})" if uses[side.far] > 1 else ""
        near = sp.csr_array(side.links[rows] > 0)
        yield Linked(f"links to {side.far}{how}", near, partial(node_names, graph.types[side.far]))
        for onward in graph.sides(side.far):
            steps = np.diff(onward.links.indptr)[near.indices].sum()
            if onward.far not in reached and steps <= _MOST_STEPS:
                reached.add(onward.far)
                far = sp.csr_array(near @ (onward.links > 0))
                column = f"links by {side.far} to {onward.far}"
                yield Linked(column, far, partial(node_names, graph.types[onward.far]))
