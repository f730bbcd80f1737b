"""A typed graph as the one weighted graph that a method sees. No type is projected on another."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from pyagc.graph import Adjacency, Graph
from pyagc.graph.fields import Fields
from pyagc.graph.typed import TypedGraph, ends_of, hashed_ids, joined, spans_of
from pyagc.methods.procedure import Output
from pyagc.methods.typed.relation_weights import weighted
from pyagc.methods.typed.shared_features import Block, shared_features
from pyagc.partition.candidates import Panel
from pyagc.utils.runtime import Runtime

NODE_TYPE, RELATIONS = "node_type", "relations"


@dataclass(frozen=True, eq=False)
class Flat:
    """All the nodes that join others.

    A node with one link and no features joins nothing, and would only make its neighbour look
    better linked. It is left out, and gets that neighbour's result.

    Attributes:
        graph: What the method sees.
        rows: For each node that is clustered, the row of `graph` that stands for it.
        places: For each row of `graph` that is clustered, its position among those nodes.
    """

    graph: Graph
    rows: np.ndarray
    places: np.ndarray

    @classmethod
    def of(
        cls,
        typed: TypedGraph,
        weights: Mapping[str, float],
        blocks: list[Block],
        runtime: Runtime,
        with_types: bool,
    ) -> Self:
        """`with_types` adds the fields ``node_type`` and ``relations``, a bit for each."""
        spans = spans_of(typed.types)
        adjacency = joined(weighted(typed.relations, weights), spans)
        everyone = np.arange(adjacency.n_nodes)
        shown = everyone if typed.focus is None else everyone[spans[typed.focus]]
        if len(typed.types) == 1:
            (nodes,) = typed.types.values()
            graph, kept, rows = replace(nodes, adjacency=adjacency), shown, shown
        else:
            edges, stands_for = adjacency.to_scipy(), _stand_ins(typed, adjacency)
            kept = np.flatnonzero(stands_for == everyone)
            ids = np.concatenate([hashed_ids(nodes, name) for name, nodes in typed.types.items()])
            features = shared_features(blocks, typed, edges, kept, runtime)
            graph = Graph(_among(edges, kept), features, ids[kept])
            rows = np.searchsorted(kept, stands_for[shown])
        places = np.full(len(kept), -1)
        is_own = kept[rows] == shown
        places[rows[is_own]] = np.flatnonzero(is_own)
        graph.deciding = rows[is_own]
        if with_types:
            graph.fields = _fields(typed, list(weights), graph.adjacency, kept)
        return cls(graph, rows, places)

    def narrowed(self, output: Output) -> Output:
        """`output` for the nodes that are clustered."""
        arrays = {
            name: array[self.rows]
            for name in ("embedding", "probabilities", "labels", "confidence")
            if (array := getattr(output, name)) is not None
        }
        if (panel := output.panel) is not None:
            panel = Panel(self.places[panel.rows], self.places[panel.wider], panel.second)
        return replace(output, **arrays, panel=panel)


def _stand_ins(typed: TypedGraph, adjacency: Adjacency) -> np.ndarray:
    """For each node itself, or its only neighbour if it is a leaf that can be left out."""
    degrees, stands_for = np.diff(adjacency.indptr), np.arange(adjacency.n_nodes)
    is_leaf = degrees == 1
    for name, span in spans_of(typed.types).items():
        if name == typed.focus or typed.types[name].features is not None:
            is_leaf[span] = False
    leaves = np.flatnonzero(is_leaf)
    neighbors = adjacency.indices[adjacency.indptr[leaves]]
    stands_for[leaves] = np.where(is_leaf[neighbors], leaves, neighbors)
    return stands_for


def _among(edges: sp.csr_array, kept: np.ndarray) -> Adjacency:
    part = edges[kept][:, kept]
    part.sort_indices()
    return Adjacency(part.indptr.astype(np.int64), part.indices.astype(np.int32), part.data)


def _fields(typed: TypedGraph, names: list[str], adjacency: Adjacency, kept: np.ndarray) -> Fields:
    spans = spans_of(typed.types)
    n_nodes = max(span.stop for span in spans.values())
    kinds = np.repeat(np.arange(len(spans)), [nodes.n_nodes for nodes in typed.types.values()])
    source, target = kept[adjacency.edge_index()]
    codes = np.minimum(source, target) * n_nodes + np.maximum(source, target)
    bits = np.zeros_like(source)
    for each in typed.relations:
        if each.name in names:
            ends = ends_of(each, spans)
            is_in = np.isin(codes, np.minimum(*ends) * n_nodes + np.maximum(*ends))
            bits |= is_in.astype(np.int64) << names.index(each.name)
    return Fields({NODE_TYPE: kinds[kept]}, {RELATIONS: bits})
