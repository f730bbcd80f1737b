"""A graph with several types of node, or several kinds of link."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy.sparse as sp

from pyagc.graph.csr import Adjacency
from pyagc.graph.graph import Graph
from pyagc.graph.read_info import Column, ReadInfo
from pyagc.utils.errors import unknown_name

if TYPE_CHECKING:
    import pandas as pd

TYPE_COLUMN = "node_type"
MOST_RELATIONS = 60


@dataclass(frozen=True, eq=False)
class Relation:
    """One kind of link, undirected.

    Attributes:
        name: What the user calls it.
        source: The type of its rows.
        target: The type of its columns.
        links: float32 weights. Within one type, only the upper triangle is filled.
        weighted: Whether the source gave weights.
    """

    name: str
    source: str
    target: str
    links: sp.csr_array
    weighted: bool = False


class Side(NamedTuple):
    """A relation as the nodes of one type see it: `links` has a row for each of them."""

    name: str
    far: str
    links: sp.csr_array


@dataclass(eq=False)
class TypedGraph(Graph):
    """The nodes that are to be clustered, as a :class:`Graph`, and all the others beside them.

    Attributes:
        types: The nodes of each type, with their own ids and columns, and without edges.
        relations: The links.
        focus: The type whose nodes the graph shows; or None for all, one type after another.
    """

    types: dict[str, Graph] = field(default_factory=dict)
    relations: list[Relation] = field(default_factory=list)
    focus: str | None = None

    @classmethod
    def of(
        cls,
        types: Mapping[str, Graph],
        relations: Sequence[Relation],
        info: ReadInfo,
        focus: str | None = None,
    ) -> "TypedGraph":
        """The view of the type `focus`, with the links within it; or of all nodes and links."""
        if focus is not None and focus not in types:
            raise unknown_name("node type", focus, types, "node_type")
        focus = next(iter(types)) if len(types) == 1 else focus
        shown = dict(types) if focus is None else {focus: types[focus]}
        nodes = _stacked(shown) if focus is None else types[focus]
        inside = [each for each in relations if {each.source, each.target} <= set(shown)]
        own = {each.name: getattr(nodes, each.name) for each in fields(Graph)}
        own["adjacency"] = joined(inside, spans_of(shown))
        own["info"] = replace(info.copy(), columns=nodes.info.columns)
        return cls(**own, types=dict(types), relations=list(relations), focus=focus)

    def focused(self, node_type: str | None) -> "TypedGraph":
        """The view of `node_type`. None leaves the view as it is."""
        if node_type in (None, self.focus):
            return self
        return self.of(self.types, self.relations, self.info, node_type)

    @property
    def spans(self) -> dict[str, slice]:
        """Where each type lies among the nodes that the graph shows."""
        return spans_of(self.types if self.focus is None else {self.focus: self})

    @property
    def hides_types(self) -> bool:
        """Whether it has types that it does not show."""
        return self.focus is not None and len(self.types) > 1

    def sides(self, node_type: str) -> Iterator[Side]:
        """Each relation that `node_type` takes part in."""
        for each in self.relations:
            if each.source == each.target == node_type:
                yield Side(each.name, node_type, sp.csr_array(each.links + each.links.T))
            elif each.source == node_type:
                yield Side(each.name, each.target, each.links)
            elif each.target == node_type:
                yield Side(each.name, each.source, sp.csr_array(each.links.T))

    def degrees(self) -> np.ndarray:
        """For each node that the graph shows, its links to nodes of any type."""
        degrees = np.zeros(self.n_nodes, np.int64)
        for name, span in self.spans.items():
            for side in self.sides(name):
                degrees[span] += np.diff(side.links.indptr)
        return degrees


def degrees_of(graph: Graph) -> np.ndarray:
    """The number of links of each node."""
    return graph.degrees() if isinstance(graph, TypedGraph) else np.diff(graph.adjacency.indptr)


def hides_types(graph: Graph) -> bool:
    """Whether `graph` has nodes of types that are not clustered."""
    return isinstance(graph, TypedGraph) and graph.hides_types


def spans_of(types: Mapping[str, Graph]) -> dict[str, slice]:
    """Where each type lies, if they follow one another."""
    stops = accumulate(graph.n_nodes for graph in types.values())
    return {
        name: slice(stop - graph.n_nodes, stop)
        for (name, graph), stop in zip(types.items(), stops, strict=True)
    }


def joined(relations: Sequence[Relation], spans: Mapping[str, slice]) -> Adjacency:
    """All `relations` as one graph. If any has weights, links between the same nodes add up."""
    n_nodes = max(span.stop for span in spans.values())
    none = np.zeros(0, np.int64)
    lower, upper, weights = [none], [none], [np.zeros(0, np.float32)]
    for each in relations:
        ends = ends_of(each, spans)
        lower.append(np.minimum(*ends))
        upper.append(np.maximum(*ends))
        weights.append(each.links.data)
    given = np.concatenate(weights) if any(each.weighted for each in relations) else None
    return Adjacency.from_edges(np.concatenate(lower), np.concatenate(upper), given, n_nodes)


def ends_of(relation: Relation, spans: Mapping[str, slice]) -> tuple[np.ndarray, np.ndarray]:
    """Both ends of each link, as positions among all the nodes."""
    rows, columns = (ends.astype(np.int64) for ends in relation.links.tocoo().coords)
    return rows + spans[relation.source].start, columns + spans[relation.target].start


def ids_of(graph: Graph) -> np.ndarray:
    """The ids of the nodes as text, or else their positions."""
    ids = range(graph.n_nodes) if graph.ids is None else graph.ids
    return np.array([str(node) for node in ids], object)


def hashed_ids(graph: Graph, prefix: str = "") -> np.ndarray:
    """A number for each id. Saved models rely on it to know their nodes again."""
    import pandas as pd

    text = f"{prefix}:" + ids_of(graph) if prefix else ids_of(graph)
    return pd.util.hash_array(text, categorize=False).view(np.int64)


def _stacked(types: Mapping[str, Graph]) -> Graph:
    """The nodes of all types. Ids read ``type:id`` if bare ones clash, or are numbers that may."""
    import pandas as pd

    ids = np.concatenate([ids_of(graph) for graph in types.values()])
    kinds = np.repeat(np.array([*types], object), [graph.n_nodes for graph in types.values()])
    numbered = sum(all(map(str.isdecimal, ids[span])) for span in spans_of(types).values())
    if numbered > 1 or len(set(ids)) < len(ids):
        ids = kinds + ":" + ids
    columns: dict[str, Column] = {}
    renamed = {name: _take_columns(name, graph, columns) for name, graph in types.items()}
    spans = spans_of(types)
    table = _under_each_other({name: types[name].table for name in types}, renamed, spans)
    raw = _under_each_other({name: types[name].raw_table for name in types}, renamed, spans)
    raw = pd.DataFrame({TYPE_COLUMN: kinds}).join(raw, rsuffix=" (own)")
    stacked = Graph(joined([], spans), ids=ids, table=table if table.shape[1] else None)
    stacked.raw_table, stacked.info.columns = raw, list(columns.values())
    classes = list(dict.fromkeys(c for graph in types.values() for c in graph.label_names or ()))
    if classes:
        stacked.labels, stacked.label_names = np.full(len(ids), -1), classes
        for name, graph in types.items():
            if graph.labels is not None and graph.label_names is not None:
                codes = np.array([*map(classes.index, graph.label_names), -1])
                stacked.labels[spans[name]] = codes[graph.labels]
    return stacked


def _take_columns(node_type: str, graph: Graph, taken: dict[str, Column]) -> dict[str, str]:
    """Add a type's columns to `taken`. One that another type reads otherwise is renamed."""
    renamed = {}
    for column in graph.info.columns:
        if taken.setdefault(column.name, column).role != column.role:
            name = renamed[column.name] = f"{column.name} ({node_type})"
            taken[name] = replace(column, name=name)
    return renamed


def _under_each_other(
    tables: Mapping[str, "pd.DataFrame | None"],
    renamed: Mapping[str, Mapping[str, str]],
    spans: Mapping[str, slice],
) -> "pd.DataFrame":
    import pandas as pd

    parts = [
        table.rename(columns=renamed[name]).set_axis(range(spans[name].start, spans[name].stop))
        for name, table in tables.items()
        if table is not None
    ]
    rows = pd.RangeIndex(max(span.stop for span in spans.values()))
    return pd.concat(parts).reindex(rows) if parts else pd.DataFrame(index=rows)
