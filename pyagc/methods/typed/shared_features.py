"""Features that all types share: a block for each type's columns, and for each relation of words.

A relation to a few much-linked nodes, such as venues or tags, says what a node is rather than whom
it knows. So those nodes also count as words.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from pyagc.features.compressor import Compressor
from pyagc.graph import Adjacency, Graph, Matrix
from pyagc.graph.typed import Side, TypedGraph, hashed_ids, spans_of
from pyagc.methods.auto.column_weights import ColumnWeights
from pyagc.methods.typed.handing_on import spread
from pyagc.methods.typed.relation_weights import Weighing
from pyagc.utils.arrays import sample_rows
from pyagc.utils.errors import InputError, quote
from pyagc.utils.memory import allocate
from pyagc.utils.runtime import Runtime
from pyagc.utils.state import State

_WORD_LINKS = 10  # Nodes with so many links on average are words.
_WIDTH, _MOST_WIDTH, _LEAST_WIDTH = 384, 128, 16  # Of all blocks, and of one.
_FAINT = 0.05  # The weight below which a block is left out.
_ALIKE = 0.03, 0.15  # The likeness from which a type's features count at all, and in full.
_REAL_LINKS = 0.1  # From this agreement the links can judge the features.
_WALKS, _SAMPLE_ROWS = 5_000, 10_000


@dataclass(eq=False)
class Block:
    """Some of the features.

    Attributes:
        node_type: The type whose nodes have them of their own.
        relation: The relation whose far ends are the words; or None for the type's features.
        weight: How much it counts.
        compressor: What makes its columns.
        words: The hashed ids of the far ends.
        scale: What gives its leading direction the variance `weight`.
    """

    node_type: str
    relation: str | None
    weight: float
    compressor: Compressor
    words: np.ndarray | None = None
    scale: float | None = None

    def values(self, graph: TypedGraph) -> Matrix:
        """What the compressor takes, for the nodes of its type."""
        nodes = graph.types[self.node_type]
        if self.words is None:
            if nodes.features is None:
                name = quote(self.node_type)
                raise InputError(f"The model was fitted on features of {name}. Give it them.")
            return nodes.features
        side = next(each for each in graph.sides(self.node_type) if each.name == self.relation)
        columns = pd.Index(self.words).get_indexer(hashed_ids(graph.types[side.far]))
        known = np.flatnonzero(columns >= 0)
        entries = np.ones(len(known), np.float32), (known, columns[known])
        return _present(side) @ sp.csr_array(entries, (len(columns), len(self.words)))

    def state(self) -> State:
        """What :meth:`from_state` needs."""
        names = "node_type", "relation", "weight", "scale"
        arrays = {} if self.words is None else {"words": self.words}
        state = State({name: getattr(self, name) for name in names}, arrays)
        state.put("compressor", self.compressor.state())
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The block that gave `state`."""
        parts: dict[str, Any] = {"compressor": Compressor.from_state(state.part("compressor"))}
        return cls(**state.meta | parts, words=state.arrays.get("words"))


def fit_blocks(
    graph: TypedGraph, weighing: Weighing, seed: int
) -> tuple[list[Block], dict[str, float]]:
    """The blocks that count, and within the clustered type's own the share of each column."""
    planned = [each for each in _planned(graph, weighing) if each[2] >= _FAINT]
    width = int(np.clip(_WIDTH // max(len(planned), 1), _LEAST_WIDTH, _MOST_WIDTH))
    blocks: list[Block] = []
    shares: dict[str, float] = {}
    for name, side, weight in planned:
        nodes = graph.types[name]
        if side is not None:
            compressor = Compressor(width, True, seed).fit(_present(side))
            block = Block(name, side.name, weight, compressor, hashed_ids(graph.types[side.far]))
        else:
            assert nodes.features is not None
            peers = _peers(graph, name, weighing.weights, seed)
            columns = ColumnWeights.measure(peers, None, seed)
            compressor = Compressor(width, nodes.transformer is None, seed)
            compressor.fit(nodes.features, None if columns is None else columns.scales)
            block = Block(name, None, weight, compressor)
            if columns is not None and name in graph.spans:
                pairs = zip(columns.spans, columns.shares.tolist(), strict=True)
                shares |= {span.name: round(share, 4) for span, share in pairs}
        if not compressor.constant:
            blocks.append(block)
    return blocks, shares


def _planned(graph: TypedGraph, weighing: Weighing) -> Iterator[tuple[str, Side | None, float]]:
    for name, nodes in graph.types.items():
        if nodes.features is not None:
            spans = nodes.transformer.spans() if nodes.transformer else []
            is_judged = weighing.agreement > _REAL_LINKS and all(s.weight <= 1 for s in spans)
            weight = float(np.interp(weighing.likeness[name], _ALIKE, (0, 1)))
            yield name, None, round(weight, 2) if is_judged else 1.0
        for side in graph.sides(name):
            n_words = np.count_nonzero(np.bincount(side.links.indices))
            is_fewer = graph.types[side.far].n_nodes < nodes.n_nodes
            if is_fewer and side.links.nnz >= _WORD_LINKS * n_words:
                yield name, side, weighing.weights[side.name]


def _present(side: Side) -> sp.csr_array:
    return sp.csr_array(side.links > 0, dtype=np.float32)


def _peers(graph: TypedGraph, name: str, weights: Mapping[str, float], seed: int) -> Graph:
    """One type's nodes, with a few thousand of the pairs that are linked or share a link."""
    rng, nodes = np.random.default_rng(seed), graph.types[name]
    pairs = [np.zeros((2, 0), np.int64)]
    for side in graph.sides(name):
        entries, by_far = side.links.tocoo(), side.links.tocsc()
        drawn = rng.integers(entries.nnz, size=round(_WALKS * min(weights[side.name], 1)))
        far = entries.col[drawn]
        if side.far != name:
            far = by_far.indices[rng.integers(by_far.indptr[far], by_far.indptr[far + 1])]
        pairs.append(np.stack([entries.row[drawn], far]))
    first, second = np.hstack(pairs)
    adjacency = Adjacency.from_edges(first, second, None, nodes.n_nodes)
    names, transformer = nodes.matrix_names, nodes.transformer
    return Graph(adjacency, nodes.features, matrix_names=names, transformer=transformer)


def shared_features(
    blocks: list[Block], graph: TypedGraph, edges: sp.csr_array, kept: np.ndarray, runtime: Runtime
) -> np.ndarray | None:
    """All blocks side by side, for the `kept` of all nodes. A block is scaled on its first use."""
    if not blocks:
        return None
    spans, limit = spans_of(graph.types), runtime.memory_limit
    stops = np.cumsum([block.compressor.out_channels for block in blocks])
    features = allocate((len(kept), int(stops[-1])), np.float32, limit)
    shown = slice(None) if graph.focus is None else spans[graph.focus]
    for block, stop in zip(blocks, stops, strict=True):
        own = block.compressor.transform(block.values(graph), limit)
        filled = spread(edges, spans[block.node_type], own, block.compressor.unit)
        if block.scale is None:
            sample = filled[shown][sample_rows(graph.n_nodes, _SAMPLE_ROWS)]
            leading = np.linalg.eigvalsh(np.atleast_2d(np.cov(sample.T, ddof=0)))[-1]
            block.scale = float(np.sqrt(block.weight / leading)) if leading > 0 else 0.0
        features[:, stop - own.shape[1] : stop] = block.scale * filled[kept]
    return features
