"""Leiden communities (Traag, Waltman and van Eck 2019) of a weighted graph in CSR form.

The kernels only read the graph, so it may be a memory map, and they release the interpreter's
lock, so that independent runs can share the cores. Their inner loops index with unsigned
numbers, which numba need not check for counting from the end.
"""

import numpy as np

from pyagc.ops.machine import prefetch
from pyagc.ops.propagation import degrees
from pyagc.utils.arrays import read_only
from pyagc.utils.jit import compiled
from pyagc.utils.memory import allocate

_UNWEIGHTED = np.empty(0, np.float32)
_CACHED_NODES = 2**20  # The labels of more do not stay in the cache.


def leiden(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray | None = None,
    resolution: float = 1.0,
    seed: int = 0,
    iterations: int = 2,
    memory_limit: int | None = None,
    refine: bool = True,
) -> np.ndarray:
    """Connected communities of high modularity, numbered from 0; a lone node is its own.

    Args:
        indptr: The row offsets of a symmetric adjacency matrix without self loops.
        indices: Its column indices.
        weights: Its positive values, or None for ones.
        resolution: The weight of the null model; more gives smaller communities.
        seed: Draws the order in which nodes are visited.
        iterations: How often the algorithm runs, each time from the last result.
        memory_limit: Decides whether the coarser graphs go to disk.
        refine: False leaves out the step that keeps communities connected, which is Louvain's
            algorithm: on a large graph, it takes about half the time and far less memory.
    """
    rng = np.random.default_rng(seed)
    if weights is not None and weights.max(initial=0) > 1e20:  # Their sums must fit a float32.
        weights = (weights / weights.max()).clip(min=1e-30)
    volume = degrees(indptr, weights)
    labels = np.arange(len(volume), dtype=indices.dtype)
    if len(indices) == 0:
        return labels
    graph = _frozen(indptr, indices, _UNWEIGHTED if weights is None else weights)
    cost = resolution / volume.sum()
    for _ in range(iterations):
        labels = _iterate(graph, volume, labels, cost, rng, memory_limit, refine)
    return labels


def _iterate(
    graph: tuple[np.ndarray, ...],
    volume: np.ndarray,
    labels: np.ndarray,
    cost: float,
    rng: np.random.Generator,
    memory_limit: int | None,
    refine: bool,
) -> np.ndarray:
    """Move nodes, split communities into well-knit parts, merge each part, and repeat."""
    node_of = np.arange(len(labels), dtype=labels.dtype)
    while True:
        order = _visiting_order(len(labels), rng).astype(labels.dtype)
        # NumPy's arrays, unlike numba's, get huge pages, on which random reads are far quicker.
        totals, sizes = (np.bincount(labels, each, len(labels)) for each in (volume, None))
        _move(*graph, volume, labels, cost, order, totals, sizes, np.zeros(len(labels), np.float32))
        parts = _renumber(_refine(*graph, volume, labels, cost, order) if refine else labels)
        count = int(parts.max()) + 1
        if count == len(parts):
            return node_of
        coarse = np.empty(count, labels.dtype)
        coarse[parts] = labels
        labels, node_of, volume = _renumber(coarse), parts[node_of], np.bincount(parts, volume)
        room = min(len(graph[1]), count * count)
        indptr = np.zeros(count + 1, np.int64)
        indices = allocate([room], labels.dtype, memory_limit)
        weights = allocate([room], np.float32, memory_limit)
        _merge(*graph, parts, np.argsort(parts, kind="stable"), indptr, indices, weights)
        graph = _frozen(indptr, indices[: indptr[-1]], weights[: indptr[-1]])


def _visiting_order(n: int, rng: np.random.Generator) -> np.ndarray:
    """A random order. In a large graph it keeps short runs, whose edges are read in one stream."""
    run = 1 if n < 50_000 else 64
    order = (run * rng.permutation(-(-n // run))[:, None] + np.arange(run)).ravel()
    return order[order < n]


def _frozen(indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Read-only views of one type, so that each kernel is compiled once."""
    return read_only(np.asarray(indptr, np.int64), indices, np.asarray(weights, np.float32))


def _renumber(labels: np.ndarray) -> np.ndarray:
    return (np.cumsum(np.bincount(labels) > 0) - 1).astype(labels.dtype)[labels]


@compiled()
def _move(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    volume: np.ndarray,
    labels: np.ndarray,
    cost: float,
    order: np.ndarray,
    total: np.ndarray,
    size: np.ndarray,
    link: np.ndarray,
) -> None:
    """Move each node to its best community, and look again at the neighbours it leaves behind.

    `total` and `size` hold each community's volume and members, and `link` holds zeros.
    """
    n, most = len(labels), 0
    for node in range(n):
        most = max(most, indptr[node + 1] - indptr[node])
    unused, n_unused = np.empty_like(labels), 0
    for label in range(n):
        if size[label] == 0:
            unused[n_unused] = label
            n_unused += 1
    around, stale = np.empty(most, np.uint64), np.ones(n, np.bool_)
    moved = True
    while moved:
        moved = False
        for place, node in enumerate(order):
            coming = order[min(place + 1, n - 1)]
            if n > _CACHED_NODES and stale[coming]:
                for edge in range(indptr[coming], indptr[coming + 1]):
                    prefetch(labels, indices[np.uint64(edge)])
            if not stale[node]:
                continue
            stale[node] = False
            first, degree = np.uint64(indptr[node]), np.uint64(indptr[node + 1] - indptr[node])
            for at in range(degree):  # A loop of its own, so that the loads overlap.
                around[at] = labels[np.uint64(indices[first + at])]
                prefetch(link, around[at])
                prefetch(total, around[at])
            for at in range(degree):
                link[around[at]] += weights[first + at] if len(weights) else np.float32(1)
            old = best = labels[node]
            total[old] -= volume[node]
            size[old] -= 1
            price = cost * volume[node]
            # The margin keeps rounding errors from moving a node to and fro for ever.
            gain = link[old] - price * total[old] + 1e-5 * volume[node]
            for at in range(degree):
                label = around[at]
                if link[label] > gain and link[label] - price * total[label] > gain:
                    best, gain = np.int64(label), link[label] - price * total[label]
                link[label] = 0
            if gain < 0 and size[old] > 0:
                n_unused -= 1
                best = unused[n_unused]
            total[best] += volume[node]
            size[best] += 1
            if best == old:
                continue
            labels[node], moved = best, True
            if size[old] == 0:
                unused[n_unused] = old
                n_unused += 1
            for at in range(degree):
                stale[np.uint64(indices[first + at])] |= around[at] != np.uint64(best)


@compiled()
def _refine(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    volume: np.ndarray,
    labels: np.ndarray,
    cost: float,
    order: np.ndarray,
) -> np.ndarray:
    """Connected parts of each community: a node that is still alone joins its best neighbour."""
    n = len(labels)
    parts, total, alone = np.empty_like(labels), np.empty(n), np.ones(n, np.bool_)
    for node in range(n):
        parts[node], total[node] = node, volume[node]
    link, met = np.zeros(n, np.float32), np.empty_like(labels)
    for node in order:
        if not alone[node]:
            continue
        n_met = 0
        for edge in range(indptr[node], indptr[node + 1]):
            if labels[indices[edge]] == labels[node]:
                part = parts[indices[edge]]
                met[n_met] = part
                n_met += link[part] == 0
                link[part] += weights[edge] if len(weights) else np.float32(1)
        best, gain, price = node, 0.0, cost * volume[node]
        for part in met[:n_met]:
            if link[part] - price * total[part] > gain:
                best, gain = part, link[part] - price * total[part]
            link[part] = 0
        if best != node:
            parts[node], alone[best] = best, False
            total[best] += volume[node]
    return parts


@compiled()
def _merge(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    parts: np.ndarray,
    by_part: np.ndarray,
    new_indptr: np.ndarray,
    new_indices: np.ndarray,
    new_weights: np.ndarray,
) -> None:
    """Write the graph of the parts. Edges inside a part count only in its volume."""
    link = np.zeros(len(new_indptr))
    end = position = 0
    for part in range(len(new_indptr) - 1):
        link[part] = 1  # As if it were listed already.
        while position < len(parts) and parts[by_part[position]] == part:
            node = by_part[position]
            position += 1
            for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
                other = np.uint64(parts[np.uint64(indices[edge])])
                if link[other] == 0:
                    new_indices[end] = other
                    end += 1
                link[other] += weights[edge] if len(weights) else 1.0
        link[part] = 0
        for edge in range(new_indptr[part], end):
            new_weights[edge] = link[new_indices[edge]]
            link[new_indices[edge]] = 0
        new_indptr[part + 1] = end
