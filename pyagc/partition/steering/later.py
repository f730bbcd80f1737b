"""Nodes whose groups become known only at an update."""

from collections.abc import Mapping

import numpy as np

from pyagc.graph import Adjacency
from pyagc.ops.row_math import read_rows
from pyagc.partition.editing.matching import Matching
from pyagc.partition.nested import Level
from pyagc.partition.steering.hints import Hints
from pyagc.partition.steering.spreading import Spreader

_FARTHEST = 0.25  # The share of a cluster that stands for it, if none of its nodes is pinned.


def news(
    level: Level, known: Hints, earlier: Hints | None
) -> tuple[dict[int, np.ndarray], dict[str, np.ndarray]]:
    """The nodes whose group is news: by cluster where the group has one, and else by its name."""
    before = np.full(len(level.labels), None, object)
    if earlier is not None:
        before[earlier.rows] = np.array(earlier.names, object)[earlier.groups]
    clusters = {name: cluster for cluster, name in level.names.items()}
    joining: dict[int, np.ndarray] = {}
    founding: dict[str, np.ndarray] = {}
    for group, name in enumerate(known.names):
        rows = known.rows[(known.groups == group) & (before[known.rows] != name)]
        if (members := level.labels[before == name]).size and name not in clusters:
            clusters[name] = int(np.bincount(members).argmax())  # It was renamed or merged.
        if name in clusters:
            joining[clusters[name]] = np.union1d(joining.get(clusters[name], rows), rows)
        else:
            founding[name] = rows
    return joining, founding


def found_groups(
    matching: Matching,
    edges: Adjacency,
    groups: Mapping[str, np.ndarray],
    pinned: np.ndarray,
    named: set[int],
) -> dict[int, str | None]:
    """Give each new group the cluster that most of it is in, or a part of one that has a name."""
    labels, names = matching.labels, dict[int, str | None]()
    for name, rows in groups.items():
        home = int(np.bincount(labels[rows]).argmax())
        if home in named or home in names:
            members = np.union1d(np.flatnonzero(labels == home), rows)
            followers = _followers(edges, matching.new, members, rows, pinned)
            home = labels[followers] = matching.bear()
        labels[rows], names[home] = home, name
    return names


def _followers(
    edges: Adjacency,
    embedding: np.ndarray,
    members: np.ndarray,
    rows: np.ndarray,
    pinned: np.ndarray,
) -> np.ndarray:
    """Those of `members` that side with `rows` against the other pinned, or else the farthest."""
    x, is_pinned = read_rows(embedding, members), np.isin(members, pinned)
    ours = np.flatnonzero(np.isin(members, rows))
    theirs = np.setdiff1d(np.flatnonzero(is_pinned), ours)
    if not len(theirs):
        farthest = np.argsort(-np.square(x - x[ours].mean(0)).sum(1))
        theirs = np.setdiff1d(farthest[: int(_FARTHEST * len(members))], ours)
    if not len(theirs):
        return rows
    inside = edges.to_scipy()[members][:, members].tocoo()
    own_edges = Adjacency.from_edges(inside.row, inside.col, inside.data, len(members))
    spreader = Spreader(own_edges, x, [np.zeros(len(members), np.int64)], None)
    scores = spreader.scores(np.r_[ours, theirs], np.repeat([0, 1], [len(ours), len(theirs)]))
    return members[(scores.argmax(1) == 0) & ~is_pinned]
