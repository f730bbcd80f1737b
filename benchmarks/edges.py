"""Time and memory of merging a list of edges, against SciPy and a counting sort in numba."""

import time
import tracemalloc

import numba
import numpy as np
import scipy.sparse as sp
from common import publish, table

from pyagc.graph import Adjacency

NODES, EDGES = 500_000, 12_500_000


def with_scipy(source, target, weights, n):
    keep = source != target
    values = np.ones(len(source), bool) if weights is None else weights
    matrix = sp.csr_array((values[keep], (source[keep], target[keep])), (n, n))
    return matrix.maximum(matrix.T).indices


def with_pyagc(source, target, weights, n):
    return Adjacency.from_edges(source, target, weights, n).indices


@numba.njit
def counting_sort(source, target, weights, n):
    """Scatter the edges into rows, then transpose, which sorts each row and shows repeats."""
    starts = np.zeros(n + 1, np.int64)
    for edge in range(len(source)):
        starts[source[edge] + 1] += 1
        starts[target[edge] + 1] += 1
    starts = np.cumsum(starts)
    ends, loose = starts.copy(), np.empty(starts[-1], np.int32)
    for edge in range(len(source)):
        for u, v in ((source[edge], target[edge]), (target[edge], source[edge])):
            loose[ends[u]] = v
            ends[u] += 1
    ends, tidy = starts.copy(), np.empty_like(loose)
    for u in range(n):
        for v in loose[starts[u] : starts[u + 1]]:
            if u != v and (ends[v] == starts[v] or tidy[ends[v] - 1] != u):
                tidy[ends[v]] = u
                ends[v] += 1
    size = 0
    for u in range(n):
        for place in range(starts[u], ends[u]):
            tidy[size] = tidy[place]
            size += 1
    return tidy[:size]


def timed(merge, *arguments):
    start = time.perf_counter()
    merge(*arguments)
    return time.perf_counter() - start


def main():
    rng = np.random.default_rng(0)
    source, target = rng.integers(NODES, size=(2, EDGES), dtype=np.int32)
    weights = rng.random(EDGES) + 0.5
    compiling = timed(counting_sort, source[:9], target[:9], None, NODES)
    expected = with_scipy(source, target, None, NODES)
    rows = []
    for name, merge, values in [
        ("pyagc", with_pyagc, None),
        ("counting sort in numba, one thread", counting_sort, None),
        ("SciPy", with_scipy, None),
        ("pyagc, weighted", with_pyagc, weights),
        ("SciPy, weighted", with_scipy, weights),
    ]:
        arguments = source, target, values, NODES
        tracemalloc.start()
        indices = merge(*arguments)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert np.array_equal(indices, expected)
        seconds = min(timed(merge, *arguments) for _ in range(2))
        rows.append([name, f"{seconds:.2f}", f"{peak / EDGES:.0f}"])
    body = (
        f"{EDGES:,} random edges among {NODES:,} nodes become a symmetric CSR matrix with sorted "
        f"rows and no repeats. The counting sort also takes {compiling:.1f} s to compile.\n\n"
    )
    publish("edges", "Merging edges", body + table(["", "Seconds", "Peak bytes an edge"], rows))


if __name__ == "__main__":
    main()
