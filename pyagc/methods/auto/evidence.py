"""What the edges and the features say without labels, each measured against chance."""

import numpy as np
import scipy.sparse as sp

from pyagc.features.compressor import Compressor
from pyagc.graph import Adjacency, Graph
from pyagc.metrics import partition_scores
from pyagc.ops.propagation import propagate
from pyagc.ops.row_math import read_rows
from pyagc.partition.leiden import leiden
from pyagc.utils.arrays import sample_rows
from pyagc.utils.runtime import Runtime

REAL_COMMUNITIES = 0.05  # Modularity above chance.
_MOST_REWIRED = 300_000  # Edges.
_NARROW = 64  # Columns.


def modularity(adjacency: Adjacency, labels: np.ndarray) -> float:
    """The modularity of `labels`, or 0 without edges."""
    if adjacency.n_edges == 0:
        return 0.0
    edges = adjacency.indptr, adjacency.indices, adjacency.weights
    return float(partition_scores(*edges, labels).modularity)


def chance_modularity(adjacency: Adjacency, seed: int) -> float:
    """The modularity that Leiden finds in a random graph with these degrees and weights.

    A large graph is stood in for by a smaller one with degrees drawn from its own, since the
    result depends on the degrees and hardly on the size.
    """
    rng, n = np.random.default_rng(seed), adjacency.n_nodes
    kept = sample_rows(n, max(n * _MOST_REWIRED // adjacency.n_edges, min(n, 1000)), seed)
    ends = np.repeat(np.arange(len(kept)), np.diff(adjacency.indptr)[kept])
    m, found = len(ends) // 2, []
    for _ in range(5 if m < 5_000 else 1):
        source, target = rng.permutation(ends)[: 2 * m].reshape(2, m)
        weights = None if adjacency.weights is None else rng.choice(adjacency.weights, m)
        twin = Adjacency.from_edges(source, target, weights, len(kept))
        labels = leiden(twin.indptr, twin.indices, twin.weights, seed=seed)
        found.append(modularity(twin, labels))
    return float(np.mean(found))


def excess_modularity(found: float, chance: float) -> float:
    """How far `found` is above `chance`; in proportion to it where a dense graph makes it small."""
    return (found - chance) * 0.3 / float(np.clip(chance, 0.03, 0.3))


def neighbour_likeness(adjacency: Adjacency, x: np.ndarray, runtime: Runtime) -> float:
    """The correlation of a node's leading columns with its neighbours' mean; 0 if within chance."""
    linked = np.flatnonzero(np.diff(adjacency.indptr))
    if len(linked) < 2:
        return 0.0
    own = np.ascontiguousarray(x[:, :8])
    edges = adjacency.indptr, adjacency.indices, adjacency.weights
    theirs = propagate(*edges, own, self_loops=0, memory_limit=runtime.memory_limit)
    rows = linked[sample_rows(len(linked), 50_000, runtime.seed)]
    a, b = (z - z.mean(0) for z in (read_rows(own, rows), read_rows(theirs, rows)))
    likeness = float((a * b).sum() / max(np.linalg.norm(a) * np.linalg.norm(b), 1e-12))
    error = (2 / (len(rows) * effective_columns(a))) ** 0.5
    return likeness if abs(likeness) > 0.02 + 3 * error else 0.0


def effective_columns(x: np.ndarray) -> float:
    """How many equal columns would be as varied as the uncorrelated columns of `x`."""
    variances = x.var(0, dtype=np.float64)
    return float(variances.sum() ** 2 / (variances**2).sum()) if variances.any() else 1.0


def features_have_groups(graph: Graph, runtime: Runtime) -> bool:
    """Whether the features vary together, or a few measurements fall into clumps.

    The first is judged against the same features with each column shuffled alone, which keeps
    its values and removes all that ties columns together.
    """
    if graph.features is None or graph.n_features == 0:
        return False
    rng = np.random.default_rng(runtime.seed)
    size = min(2_000, 2**23 // graph.n_features + 200)
    x = graph.features[sample_rows(graph.n_nodes, size, runtime.seed)]
    columns = sample_rows(x.shape[1], 1_500, runtime.seed)
    x = np.asarray(x[:, columns].toarray() if sp.issparse(x) else x[:, columns], np.float32)
    varies = x.max(0) > x.min(0)
    x = x[:, varies] - x[:, varies].mean(0)
    x /= x.std(0, dtype=np.float64).astype(np.float32)
    sources = _source_columns(graph)[columns][varies]
    if len(sources) <= _NARROW and (_clumped(x) or _some_pair_correlates(x, sources)):
        return True
    if len(sources) < 2:
        return False
    twin = _shuffled(x, sources, rng)
    return _leading_variance(x, rng) > (1.1 + 2 / len(x) ** 0.5) * _leading_variance(twin, rng)


def _some_pair_correlates(x: np.ndarray, sources: np.ndarray) -> bool:
    tamed = x.clip(-2.5, 2.5)  # Two outliers in one row must not pass for a correlation.
    scores = np.abs(tamed.T @ tamed)[sources[:, None] < sources] / len(x) ** 0.5
    return len(scores) > 0 and bool(scores.max() > 2 + (2 * np.log(len(scores) + 1)) ** 0.5)


def _source_columns(graph: Graph) -> np.ndarray:
    """A number per feature, shared by those that come from one column of a table."""
    meta = graph.transformer.state().meta if graph.transformer else {"blocks": []}
    widths = [meta[f"block{number}"]["width"] for number in range(len(meta["blocks"]))]
    widths += [1] * (graph.n_features - sum(widths))
    return np.repeat(np.arange(len(widths)), widths)


def _shuffled(x: np.ndarray, sources: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    twin = np.empty_like(x, order="F")
    for columns in np.split(np.arange(len(sources)), np.flatnonzero(np.diff(sources)) + 1):
        twin[:, columns] = x[rng.permutation(len(x))[:, None], columns]
    return twin


def _clumped(x: np.ndarray) -> bool:
    """Whether some column of many values has a wide gap with a fair share of rows on each side."""
    ordered, trim = np.sort(x, axis=0), max(len(x) // 10, 3)
    measured = ordered[:, (np.diff(ordered, axis=0) > 0).sum(0) > min(len(x) // 2, 30)]
    inner = measured[trim:-trim]
    if len(inner) < 8 or inner.size == 0:
        return False
    widest = np.diff(inner, axis=0).max(0)
    return bool((widest > (0.1 + 10 / len(inner)) * np.ptp(inner, axis=0)).any())


def _leading_variance(x: np.ndarray, rng: np.random.Generator) -> float:
    basis = rng.standard_normal((x.shape[1], min(4, x.shape[1] // 2)), np.float32)
    for _ in range(6):
        basis = np.linalg.qr(x.T @ (x @ basis))[0]
    return float(np.square(x @ basis).sum())


def groups_are_real(graph: Graph, labels: np.ndarray, runtime: Runtime) -> bool:
    """Whether `graph` holds groups that a random graph with random features would not.

    Any one sign is enough: communities beyond those of a rewired graph, features that vary
    together, or linked nodes with like features.

    Args:
        graph: The graph; its own labels are not read.
        labels: The clusters that were found, which often settle the question at little cost.
        runtime: The seed and the memory limit.
    """
    adjacency, seed = graph.adjacency, runtime.seed
    if features_have_groups(graph, runtime):
        return True
    if adjacency.n_edges == 0:
        return False
    chance = chance_modularity(adjacency, seed)
    if excess_modularity(modularity(adjacency, labels), chance) > REAL_COMMUNITIES:
        return True
    if graph.features is not None:
        compressor = Compressor(8, graph.transformer is None, seed).fit(graph.features)
        x = compressor.transform(graph.features, runtime.memory_limit)
        if neighbour_likeness(adjacency, x, runtime) > 0:
            return True
    edges = adjacency.indptr, adjacency.indices, adjacency.weights
    found = leiden(*edges, seed=seed, memory_limit=runtime.memory_limit)
    return excess_modularity(modularity(adjacency, found), chance) > REAL_COMMUNITIES
