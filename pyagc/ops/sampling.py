"""Neighbour sampling on CSR arrays. Time and memory follow the sample, not the graph.

Row ``v`` of the arrays lists the nodes that send messages to ``v``. They are only indexed,
so they may be read-only memory maps.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyagc.utils.jit import compiled

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass
class Sample:
    """A sampled subgraph.

    Attributes:
        nodes: The seeds, then the nodes of each hop in the order in which they were met.
        source: The position in `nodes` of each edge's sender.
        target: The position in `nodes` of each edge's receiver, ascending.
        edges: The position of each edge in the CSR arrays.
        nodes_per_hop: The number of seeds, then of the new nodes of each hop.
        edges_per_hop: The number of edges of each hop.
        owner: For disjoint samples, the position of the seed that each node belongs to.
    """

    nodes: np.ndarray
    source: np.ndarray
    target: np.ndarray
    edges: np.ndarray
    nodes_per_hop: list[int]
    edges_per_hop: list[int]
    owner: np.ndarray | None = None


@compiled()
def _distinct_offsets(degrees: np.ndarray, counts: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """For each row, `counts` different numbers below its degree, by Floyd's algorithm."""
    offsets = np.empty(len(draws), np.int64)
    taken = np.zeros(degrees.max(), np.bool_)
    at = 0
    for row in range(len(degrees)):
        first = at
        for top in range(degrees[row] - counts[row], degrees[row]):
            offset = int(draws[at] * (top + 1))
            offsets[at] = top if taken[offset] else offset
            taken[offsets[at]] = True
            at += 1
        for done in range(first, at):
            taken[offsets[done]] = False
    return offsets


@compiled()
def _number(known: np.ndarray, keys: np.ndarray, grow: bool) -> tuple[np.ndarray, np.ndarray]:
    """The position of each key in `known`, and `known`, extended by the new keys if `grow`.

    Without `grow`, a new key gets -1. The lookup is a hash table with linear probing.
    """
    capacity = len(known) + (len(keys) if grow else 0)
    bits = 3
    while 1 << bits < (2 if grow else 8) * capacity:
        bits += 1
    table = np.full(1 << bits, -1, np.int32)
    listed = np.empty(capacity, np.int64)
    positions = np.empty(len(keys), np.int64)
    size = 0
    for at in range(-len(known), len(keys)):
        key = known[size] if at < 0 else keys[at]
        slot = np.int64((np.uint64(key) * _GOLDEN) >> np.uint64(64 - bits))
        while table[slot] >= 0 and listed[table[slot]] != key:
            slot = (slot + 1) & (len(table) - 1)
        if at < 0 or (grow and table[slot] < 0):
            if table[slot] < 0:
                table[slot] = size
            listed[size] = key
            size += 1
        if at >= 0:
            positions[at] = table[slot]
    return positions, listed[:size]


def _spread(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For rows of `counts` entries: each entry's row, and its place within the row."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]


def _draw_by_weight(
    rows: np.ndarray, weights: np.ndarray, count: int, replace: bool, rng: np.random.Generator
) -> np.ndarray:
    """Positions of `count` entries of each row, drawn in proportion to positive `weights`."""
    sizes = np.unique(rows, return_counts=True)[1]
    groups, places = _spread(sizes)
    if not replace:  # the first arrivals of exponential clocks are such a draw
        return np.lexsort((rng.exponential(size=len(rows)) / weights, rows))[places < count]
    shares = np.cumsum(weights / np.bincount(groups, weights)[groups])
    drawn = np.repeat(np.arange(len(sizes)), count)
    ends = np.cumsum(sizes)[drawn]
    found = np.searchsorted(shares, drawn + rng.random(len(drawn)), side="right")
    return found.clip(ends - sizes[drawn], ends - 1)


def sample_edges(
    indptr: np.ndarray,
    nodes: np.ndarray,
    count: int,
    rng: np.random.Generator,
    replace: bool = False,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw up to `count` edges (all if negative) of each node, uniformly or by `weights`.

    Returns:
        For each drawn edge, the position of its node in `nodes` and its own in the CSR arrays.
    """
    starts = indptr[nodes].astype(np.int64)
    degrees = indptr[nodes + 1] - starts
    if count < 0 or weights is not None:
        rows, offsets = _spread(degrees)
        edges = starts[rows] + offsets
        if count < 0 or weights is None:
            return rows, edges
        positive = weights[edges] > 0
        rows, edges = rows[positive], edges[positive]
        chosen = _draw_by_weight(rows, weights[edges].astype(np.float64), count, replace, rng)
        return rows[chosen], edges[chosen]
    counts = np.where(degrees > 0, count, 0) if replace else np.minimum(degrees, count)
    rows = np.repeat(np.arange(len(nodes)), counts)
    draws = rng.random(len(rows))
    if replace or not len(rows):
        return rows, starts[rows] + (draws * degrees[rows]).astype(np.int64)
    return rows, starts[rows] + _distinct_offsets(degrees, counts, draws)


def edges_among(
    indptr: np.ndarray, indices: np.ndarray, nodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges that join `nodes`, as the `source`, `target` and `edges` of a :class:`Sample`."""
    starts = indptr[nodes].astype(np.int64)
    target, offsets = _spread(indptr[nodes + 1] - starts)
    edges = starts[target] + offsets
    source, _ = _number(nodes.astype(np.int64), indices[edges].astype(np.int64), False)
    inside = source >= 0
    return source[inside], target[inside], edges[inside]


def with_partners(
    indptr: np.ndarray, indices: np.ndarray, nodes: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """`nodes`, followed by a random neighbour of each that has none among them."""
    lonely = np.delete(nodes, edges_among(indptr, indices, nodes)[1])
    partners = indices[sample_edges(indptr, lonely, 1, rng)[1]]
    return _number(nodes.astype(np.int64), partners.astype(np.int64), True)[1]


def sample_neighbors(
    indptr: np.ndarray,
    indices: np.ndarray,
    seeds: np.ndarray,
    fan_out: Sequence[int],
    rng: np.random.Generator,
    replace: bool = False,
    weights: np.ndarray | None = None,
    disjoint: bool = False,
    link_seeds: bool = False,
) -> Sample:
    """Sample the neighbourhood of `seeds`, hop by hop; a node is expanded once.

    Args:
        indptr: Where each row starts.
        indices: The senders of each row.
        seeds: The nodes to start from.
        fan_out: For each hop, the neighbours to draw per node; -1 takes all.
        rng: The source of randomness.
        replace: Whether an edge may be drawn more than once.
        weights: Per edge, a number to which its chance is proportional; uniform if None.
        disjoint: Whether each seed gets a neighbourhood of its own, sharing no node.
        link_seeds: Whether every edge between two seeds is added to the first hop.
    """
    n_nodes = len(indptr) - 1
    # A key is a node, plus n_nodes times its seed's position if neighbourhoods are disjoint.
    keys = seeds.astype(np.int64)
    if disjoint:
        keys += n_nodes * np.arange(len(seeds))
    parts = [np.empty((3, 0), np.int64)]
    nodes_per_hop = [len(keys)]
    for hop, count in enumerate(fan_out):
        first = len(keys) - nodes_per_hop[-1]
        frontier = keys[first:] % n_nodes
        rows, edges = sample_edges(indptr, frontier, count, rng, replace, weights)
        if link_seeds and hop == 0:
            _, more_rows, more_edges = edges_among(indptr, indices, frontier)
            new = ~np.isin(more_edges, edges)
            rows, edges = np.append(rows, more_rows[new]), np.append(edges, more_edges[new])
            order = np.argsort(rows, kind="stable")
            rows, edges = rows[order], edges[order]
        found = indices[edges].astype(np.int64)
        if disjoint:
            found += (keys[first:] - frontier)[rows]
        source, grown = _number(keys, found, True)
        parts.append(np.stack([source, rows + first, edges]))
        nodes_per_hop.append(len(grown) - len(keys))
        keys = grown
    owner, nodes = np.divmod(keys, n_nodes) if disjoint else (None, keys)
    source, target, edges = np.concatenate(parts, axis=1)
    edges_per_hop = [part.shape[1] for part in parts[1:]]
    return Sample(nodes, source, target, edges, nodes_per_hop, edges_per_hop, owner)
