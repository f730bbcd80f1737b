"""The weight of each relation: how well all the other links foretell its own.

Some links are held out, and the rest give communities. A relation counts by how often its held-out
links stay inside one, and by how alike their ends' features are, both beyond chance. A relation
that is noise forms communities of its own at first, but those do not foretell its links either.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from pyagc.features.compressor import Compressor
from pyagc.graph import Adjacency
from pyagc.graph.typed import Relation, TypedGraph, ends_of, joined, spans_of
from pyagc.methods.auto.smoothed_view import smooth
from pyagc.methods.typed.handing_on import spread
from pyagc.partition.leiden import leiden
from pyagc.utils.arrays import unit_rows
from pyagc.utils.runtime import Runtime

_ROUNDS = 4  # Each starts from the weights of the one before.
_HELD_OUT, _MOST_HELD_OUT = 0.15, 20_000
_SMALL_LINKS, _MOST_DRAWS = 20_000, 8  # A small graph has few links to test, and is drawn again.
_WIDTH, _HOPS = 16, 2
_PRIOR_LINKS = 20  # A relation with few links to test counts as if so many more were average.
_REAL = 0.03  # An agreement below this is chance.
_LEAST_WEIGHT = 0.01


@dataclass(frozen=True)
class Weighing:
    """What held-out links showed.

    Attributes:
        weights: Of each relation; the best of those that were measured has 1.
        agreement: That of the best relation, from 0 for chance to 1.
        likeness: For each type with features, how alike they are across the relation they suit.
    """

    weights: dict[str, float]
    agreement: float
    likeness: dict[str, float]


def weighted(relations: list[Relation], weights: Mapping[str, float]) -> list[Relation]:
    """The `relations` that count, with links that weigh their relation's weight on average."""
    return [
        replace(each, links=each.links * np.float32(weight / each.links.data.mean()), weighted=True)
        for each in relations
        if (weight := weights.get(each.name, 0)) > 0 and each.links.nnz
    ]


def weigh(graph: TypedGraph, fixed: Mapping[str, float], runtime: Runtime) -> Weighing:
    """Measure the relations. Those in `fixed` keep their weights."""
    rng, spans = np.random.default_rng(runtime.seed), spans_of(graph.types)
    relations = [each for each in graph.relations if fixed.get(each.name) != 0]
    found = Weighing({each.name: 1.0 for each in graph.relations} | dict(fixed), 0.0, {})
    features = {
        name: Compressor(_WIDTH, nodes.transformer is None, runtime.seed).fit(x).transform(x)
        for name, nodes in graph.types.items()
        if (x := nodes.features) is not None
    }
    n_links = sum(each.links.nnz for each in relations)
    draws = range(int(np.clip(_SMALL_LINKS // n_links, 1, _MOST_DRAWS)))
    for left in reversed(range(_ROUNDS if len(relations) > 1 else 1)):
        trials = [_trial(relations, found.weights, spans, features, rng, runtime) for _ in draws]
        counts = np.sum([tested for tested, _ in trials], axis=0)
        scores = np.sum([tested[:, None] * each for tested, each in trials], axis=0)
        scores /= counts.clip(min=1)[:, None]
        means = scores.mean(axis=1).clip(min=0)
        usual = np.average(means, weights=counts) if counts.any() else 0.0
        means = (counts * means + _PRIOR_LINKS * usual) / (counts + _PRIOR_LINKS)
        # Noise can drown the first rounds, and even a faint lead then shows the way.
        is_led = means.max() > (_REAL if left == 0 else 0)
        shares = means / means.max() if is_led else np.ones(len(means))
        measured = {
            each.name: round(max(float(share), _LEAST_WEIGHT), 2)
            for each, share in zip(relations, shares, strict=True)
        }
        likeness = dict(zip(features, scores[:, 1:].max(axis=0).tolist(), strict=True))
        found = Weighing(found.weights | measured | dict(fixed), float(means.max()), likeness)
    return found


def _trial(
    relations: list[Relation],
    weights: Mapping[str, float],
    spans: Mapping[str, slice],
    features: Mapping[str, np.ndarray],
    rng: np.random.Generator,
    runtime: Runtime,
) -> tuple[np.ndarray, np.ndarray]:
    """Hold some links out. Gives how many of each relation were tested, and a score per judge."""
    kept, held = zip(*(_split(each, rng) for each in relations), strict=True)
    adjacency = joined(weighted(list(kept), weights), spans)
    edges = adjacency.indptr, adjacency.indices, adjacency.weights
    communities = leiden(*edges, seed=runtime.seed, memory_limit=runtime.memory_limit)
    views = [_view(adjacency, spans[name], x, runtime) for name, x in features.items()]
    tests = [_test(*ends_of(each, spans), adjacency, communities, views, rng) for each in held]
    return np.array([count for count, _ in tests]), np.array([scores for _, scores in tests])


def _split(relation: Relation, rng: np.random.Generator) -> tuple[Relation, Relation]:
    """The links that are kept, and those that are held out."""
    entries = relation.links.tocoo()
    is_held = rng.random(entries.nnz) < min(_HELD_OUT, _MOST_HELD_OUT / entries.nnz)

    def part(mask: np.ndarray) -> Relation:
        ends = entries.row[mask], entries.col[mask]
        return replace(relation, links=sp.csr_array((entries.data[mask], ends), entries.shape))

    return part(~is_held), part(is_held)


def _view(adjacency: Adjacency, span: slice, x: np.ndarray, runtime: Runtime) -> np.ndarray:
    """What one type's features say of every node, in rows of length 1."""
    filled = spread(adjacency.to_scipy(), span, x)
    z = unit_rows(smooth(adjacency, filled, [_HOPS], runtime)[0])
    if (reached := z.any(axis=1)).any():
        z[reached] -= z[reached].mean(axis=0)
    return unit_rows(z)


def _test(
    first: np.ndarray,
    second: np.ndarray,
    adjacency: Adjacency,
    communities: np.ndarray,
    views: list[np.ndarray],
    rng: np.random.Generator,
) -> tuple[int, list[float]]:
    """How many held-out links can be judged; and their agreement by each judge, beyond chance."""
    degrees = np.diff(adjacency.indptr)
    linked = (degrees[first] > 0) & (degrees[second] > 0)
    first, second = first[linked], second[linked]
    if not len(first):
        return 0, [0.0] * (1 + len(views))
    shuffled = rng.permutation(second)
    inside, chance = (np.mean(communities[first] == communities[o]) for o in (second, shuffled))
    alike = [float((z[first] * (z[second] - z[shuffled])).sum(axis=1).mean()) for z in views]
    return len(first), [float((inside - chance) / (1 - chance)) if chance < 1 else 0.0, *alike]
