"""The two views of a node that its communities give."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from pyagc.features.compressor import Compressor
from pyagc.features.single_quotes import with_quotes
from pyagc.features.values import as_arrow
from pyagc.graph import Adjacency, Graph
from pyagc.graph.typed import hashed_ids, ids_of
from pyagc.methods.auto.chance import modularity
from pyagc.methods.auto.smoothed_view import MOST_AXES, smooth, stepper
from pyagc.metrics import partition_scores
from pyagc.ops.row_math import group_means, map_rows
from pyagc.partition.boundaries import Boundaries
from pyagc.partition.search import Search
from pyagc.utils.arrays import unit_rows
from pyagc.utils.digest import digest
from pyagc.utils.errors import InputError, warn
from pyagc.utils.memory import allocate
from pyagc.utils.runtime import Runtime
from pyagc.utils.state import State

_WIDTH, _HOPS = 64, 6
# A component is stray if it is small beside a typical node's community, and also in itself: under
# a number of nodes or a share of them all.
_STRAY, _STRAY_NODES, _STRAY_SHARE = 0.1, 8, 0.005
_STILL_HELD = 0.25  # The share of their old modularity that recognised nodes must still show.


def settled_nodes(adjacency: Adjacency, labels: np.ndarray) -> np.ndarray:
    """The nodes outside stray components: small communities that no edge leaves."""
    sizes = np.bincount(labels)
    cuts = partition_scores(adjacency.indptr, adjacency.indices, adjacency.weights, labels).cuts
    small = max(_STRAY_NODES, _STRAY_SHARE * len(labels))
    stray = (cuts == 0) & (sizes < min(small, _STRAY * np.average(sizes, weights=sizes)))
    return np.flatnonzero(~stray[labels])


def pooled_view(
    adjacency: Adjacency, communities: np.ndarray, z: np.ndarray, runtime: Runtime
) -> np.ndarray:
    """For each node, the direction of the mean of `z` over its communities, softened at borders."""
    means = [group_means(z, labels, int(labels.max()) + 1) for labels in communities]

    def pooled(rows: slice) -> np.ndarray:
        return unit_rows(
            np.sum([m[labels[rows]] for m, labels in zip(means, communities, strict=True)], 0)
        )

    view = map_rows(pooled, allocate(z.shape, np.float16, runtime.memory_limit))
    step = stepper(adjacency, "sym", runtime)
    return step(step(view), view)


@dataclass
class Memberships:
    """A view from the edges alone: which communities a node and its surroundings belong to.

    Communities have no meaning outside their graph, so this keeps what can carry them to another:
    the nodes' ids, and the mean features of each community.

    Attributes:
        communities: The training graph's labels, a row per resolution.
        compressor: Turns memberships into a few columns.
        digest: Tells the training graph's edges from any others.
        modularity: That of the first row of `communities`.
        ids: A hash of each node's id, if the graph had ids.
        profiles: The mean features of all communities, row after row, if it had features.
        roles: Whether the members of a community link to the same others, not to each other.
    """

    communities: np.ndarray
    compressor: Compressor
    digest: str
    modularity: float
    ids: np.ndarray | None
    profiles: np.ndarray | None
    roles: bool = False

    @classmethod
    def fit(
        cls,
        graph: Graph,
        communities: np.ndarray,
        x: np.ndarray | None,
        seed: int,
        roles: bool = False,
    ) -> Self:
        """Remember the `communities` of `graph`, whose compressed features are `x`."""
        compressor = _coder(communities, seed)
        profiles = None
        if x is not None and not roles:
            profiles = np.concatenate([_profiles(x, row) for row in communities])
        score = modularity(graph.adjacency, communities[0])
        return cls(
            communities, compressor, _digest(graph), score, _hashed_ids(graph), profiles, roles
        )

    def codes(self, communities: np.ndarray, limit: int | None) -> np.ndarray:
        """A few columns for each node's `communities`, numbered as in the training graph."""
        return self.compressor.transform(_one_hot(communities, self.communities), limit, np.float16)

    def view(self, adjacency: Adjacency, communities: np.ndarray, runtime: Runtime) -> np.ndarray:
        """The smoothed memberships of nodes whose labels are those of the training graph, or -1."""
        codes = self.codes(communities, runtime.memory_limit)
        codes[(communities[0] < 0) | (np.diff(adjacency.indptr) == 0)] = 0
        if self.roles:  # A node's like are two steps away, and never one.
            step = stepper(adjacency, "rw", runtime)
            return step(step(codes, self_loops=0), self_loops=0, add=codes)
        return smooth(adjacency, codes, [_HOPS], runtime)[0]

    def carry(
        self, graph: Graph, x: np.ndarray | None, search: Search, limit: int | None
    ) -> np.ndarray:
        """The trained communities of the nodes of `graph`, or -1 for nodes that are new."""
        # Ids come first: a symmetric graph has the same edges in more than one order of its nodes.
        if (by_ids := self._by_ids(graph)) is not None:
            return by_ids
        if (by_ids := self._by_ids(_with_quoted_ids(graph))) is not None:
            return by_ids
        if _digest(graph) == self.digest:
            return self.communities
        if x is None or self.profiles is None:
            raise InputError(
                "This model found its clusters in the edges alone, so it can only assign nodes "
                "that are linked to the nodes it was fitted on, and it recognises none of those "
                "here. Give both graphs the same node ids, or fit a model on this graph."
            )
        warn(
            "This model's clusters rest on the edges of its training graph, whose node ids are not "
            "recognised here. Communities were matched by their mean features, which is less sure."
        )
        trained = np.split(self.profiles, np.cumsum(self.communities.max(1) + 1)[:-1])
        pairs = zip(search(graph.adjacency, limit), trained, strict=True)
        matches = ((row, Boundaries(old, np.arange(len(old)))) for row, old in pairs)
        return np.stack([old.assign(_profiles(x, row))[0][row] for row, old in matches])

    def _by_ids(self, graph: Graph) -> np.ndarray | None:
        """None if no id is known, or if equal ids evidently stand for other nodes."""
        ids = _hashed_ids(graph)
        if ids is None or self.ids is None:
            return None
        order = np.argsort(self.ids)
        places = order[np.searchsorted(self.ids, ids, sorter=order).clip(max=len(order) - 1)]
        known = self.ids[places] == ids
        found = np.where(known, self.communities[:, places], -1)
        return (
            found
            if known.any() and _still_hold(graph.adjacency, found[0], self.modularity)
            else None
        )

    def state(self) -> State:
        """What :meth:`from_state` needs."""
        arrays = {"communities": self.communities, "ids": self.ids, "profiles": self.profiles}
        state = State(
            {"digest": self.digest, "modularity": self.modularity, "roles": self.roles},
            {name: array for name, array in arrays.items() if array is not None},
        )
        state.put("compressor", self.compressor.state())
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The memberships that gave `state`."""
        meta, arrays = state.meta, state.arrays
        compressor = Compressor.from_state(state.part("compressor"))
        carriers = arrays.get("ids"), arrays.get("profiles"), meta.get("roles", False)
        return cls(arrays["communities"], compressor, meta["digest"], meta["modularity"], *carriers)


def _coder(communities: np.ndarray, seed: int) -> Compressor:
    """The principal axes of the memberships; or random ones, if most groups would get no axis."""
    members, compressor = _one_hot(communities, communities), Compressor(_WIDTH, False, seed)
    shares = np.bincount(communities[0]) / communities.shape[1]
    if 1 / np.square(shares).sum() < _WIDTH:
        return compressor.fit(members)
    axes = np.random.default_rng(seed).standard_normal((members.shape[1], _WIDTH), np.float32)
    arrays = {"mean": np.zeros(len(axes), np.float32), "axes": axes}
    return Compressor.from_state(State({"width": _WIDTH, "reweight": False, "seed": seed}, arrays))


def _one_hot(communities: np.ndarray, trained: np.ndarray) -> sp.csr_array:
    """A column for each community of each row of `trained`."""
    starts = np.concatenate([[0], np.cumsum(trained.max(1) + 1)])
    runs, n = communities.shape
    columns = (communities.clip(min=0).T + starts[:-1]).ravel()
    ones = np.ones(n * runs, np.float32)
    return sp.csr_array((ones, columns, np.arange(n + 1) * runs), (n, starts[-1]))


def _profiles(x: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return group_means(x[:, :MOST_AXES], labels, int(labels.max()) + 1)


def _still_hold(adjacency: Adjacency, labels: np.ndarray, trained: float) -> bool:
    """Whether the edges among known nodes follow their old communities at all."""
    scores = partition_scores(adjacency.indptr, adjacency.indices, adjacency.weights, labels + 1)
    links = scores.links[1:, 1:]
    total = links.sum()
    if total == 0 or links.nnz == 1:
        return True
    held = links.trace() / total - np.square(links.sum(1) / total).sum()
    return bool(held / trained > _STILL_HELD if trained < 0 else held > _STILL_HELD * trained)


def _hashed_ids(graph: Graph) -> np.ndarray | None:
    return None if graph.ids is None else hashed_ids(graph)


def _with_quoted_ids(graph: Graph) -> Graph:
    if graph.ids is None:
        return graph
    ids = with_quotes(as_arrow(ids_of(graph)))
    return replace(graph, ids=ids.to_numpy(zero_copy_only=False))


def _digest(graph: Graph) -> str:
    return digest([np.asarray(graph.adjacency.indptr, np.int64), graph.adjacency.indices])
