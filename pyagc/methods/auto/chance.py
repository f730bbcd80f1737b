"""What a graph with the same degrees and weights, but random edges, would show."""

import numpy as np

from pyagc.graph import Adjacency
from pyagc.metrics import partition_scores
from pyagc.partition.leiden import leiden

REAL_COMMUNITIES = 0.05  # The modularity above chance from which communities count as real.
_MOST_EDGES, _LEAST_NODES = 100_000, 1_000  # Of a rewired graph that stands in for a large one.
_SMALL, _DRAWS = 5_000, 5  # A graph of fewer edges is rewired several times.
_REPAIRS = 6
# Chance is low in a dense graph, and so is all modularity: there the excess counts in proportion.
_USUAL_CHANCE, _LEAST_CHANCE = 0.3, 0.03


def modularity(adjacency: Adjacency, labels: np.ndarray) -> float:
    """The modularity of `labels`, or 0 without edges."""
    if adjacency.n_edges == 0:
        return 0.0
    edges = adjacency.indptr, adjacency.indices, adjacency.weights
    return float(partition_scores(*edges, labels).modularity)


def rewired(adjacency: Adjacency, rng: np.random.Generator) -> Adjacency:
    """A random graph with these degrees and weights.

    A large graph is stood in for by a smaller one with degrees drawn from its own, since what
    chance gives depends on the degrees and hardly on the size.
    """
    n = adjacency.n_nodes
    size = min(n, max(n * _MOST_EDGES // adjacency.n_edges, _LEAST_NODES))
    counts = np.diff(adjacency.indptr)[rng.choice(n, size, replace=False)]
    ends = rng.permutation(np.repeat(np.arange(size), counts))
    pairs = ends[: len(ends) // 2 * 2].reshape(-1, 2)
    # A loop or a repeat would be a lost edge, and a sparser graph has a higher modularity.
    for _ in range(_REPAIRS):
        firsts = np.unique(pairs.min(1) * size + pairs.max(1), return_index=True)[1]
        sound = np.zeros(len(pairs), bool)
        sound[firsts] = pairs[firsts, 0] != pairs[firsts, 1]
        again = ~sound | (rng.random(len(pairs)) > sound.mean())
        pairs[again] = rng.permutation(pairs[again].ravel()).reshape(-1, 2)
    source, target = pairs.T
    weights = None if adjacency.weights is None else rng.choice(adjacency.weights, len(source))
    return Adjacency.from_edges(source, target, weights, size)


def chance_modularity(adjacency: Adjacency, seed: int) -> float:
    """The modularity that Leiden finds once the edges are rewired."""
    rng, found = np.random.default_rng(seed), []
    for _ in range(_DRAWS if adjacency.n_edges < _SMALL else 1):
        twin = rewired(adjacency, rng)
        found.append(modularity(twin, leiden(twin.indptr, twin.indices, twin.weights, seed=seed)))
    return float(np.mean(found))


def excess_modularity(found: float, chance: float) -> float:
    """How far `found` is above `chance`."""
    return (found - chance) * _USUAL_CHANCE / float(np.clip(chance, _LEAST_CHANCE, _USUAL_CHANCE))
