"""Why a node is in its cluster, and not in the next best."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyagc.explain.clues import Clue, find_clues
from pyagc.explain.members import node_captions, node_ids
from pyagc.explain.traits import percent, shorten
from pyagc.graph import Adjacency, Graph
from pyagc.graph.typed import degrees_of, hides_types
from pyagc.utils.arrays import sample_rows
from pyagc.utils.plural import counted

_SAMPLE_ROWS = 2_000
_SHOWN_CLUES, _SHOWN_CLUSTERS = 5, 4
_WEAKEST = 0.1  # Of the strongest clue.
_BORDERLINE = 0.05
_LONGEST_NAME = 44


@dataclass(frozen=True)
class Basis:
    """What the method looked at.

    Attributes:
        features: Whether the nodes' values counted.
        edges: Whether their edges did.
        shares: The say of each column, if the method tells.
        placed: If the user placed this node, a sentence that says how.
    """

    features: bool
    edges: bool
    shares: Mapping[str, float]
    placed: str | None


@dataclass(frozen=True, repr=False)
class Why:
    """The answer of ``why``. Print it to read it.

    Attributes:
        node: The node's id.
        caption: Its name or its text.
        cluster: The number of its cluster.
        runner_up: That of the next best, or None if there is only one cluster.
        confidence: From 0 to 1.
        verdict: What decided, in a sentence or two.
        for_cluster: Its own values that favour its cluster, from the strongest.
        for_runner_up: Those that favour the runner-up.
        neighbors: How many of its neighbours each cluster has, from the most.
        shares: The same as shares of its edges' weight.
        names: The names of the clusters above.
        other_links: How many nodes of types that were not clustered it links to.
    """

    node: Any
    caption: str
    cluster: int
    runner_up: int | None
    confidence: float
    verdict: str
    for_cluster: list[Clue]
    for_runner_up: list[Clue]
    neighbors: dict[int, int]
    shares: dict[int, float]
    names: dict[int, str]
    other_links: int = 0

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _named(self, cluster: int) -> str:
        return f"{cluster} ({shorten(self.names[cluster], _LONGEST_NAME)})"

    def _lines(self) -> Iterator[str]:
        node, caption = str(self.node), self.caption
        yield caption if caption.partition(": ")[0] == node else f"{node}: {caption}"
        yield f"  Cluster:   {self._named(self.cluster)}, confidence {self.confidence:.2f}"
        if self.runner_up is not None:
            yield f"  Runner-up: {self._named(self.runner_up)}"
        yield self.verdict
        for cluster, clues in (
            (self.cluster, self.for_cluster),
            (self.runner_up, self.for_runner_up),
        ):
            if clues:
                yield f"Its own values for {cluster}:"
            for clue in clues:
                figures = f"{clue.here} in {self.cluster}, {clue.there} in {self.runner_up}"
                yield f"  {shorten(clue.column, _LONGEST_NAME)}: {clue.value} ({figures})"
        if self.other_links:
            yield f"It has {counted(self.other_links, 'link')} to nodes of other types."
        if not (total := sum(self.neighbors.values())):
            if not self.other_links:
                yield "It has no neighbours."
            return
        yield f"Its {counted(total, 'neighbour')}:"
        for cluster, count in list(self.neighbors.items())[:_SHOWN_CLUSTERS]:
            share = self.shares[cluster]
            weight = "" if np.isclose(share, count / total) else f", {percent(share)} of the weight"
            yield f"  {count:,} in {self._named(cluster)}{weight}"
        if rest := list(self.neighbors.values())[_SHOWN_CLUSTERS:]:
            yield f"  {sum(rest):,} in {counted(len(rest), 'other cluster')}"


def explain_node(
    graph: Graph,
    labels: np.ndarray,
    node: int,
    runner_up: int | None,
    confidence: float,
    names: Mapping[int, str],
    basis: Basis,
) -> Why:
    """Set the node at position `node` against members of its cluster and of the `runner_up`."""
    cluster, here = int(labels[node]), np.array([node])
    counts, shares = _linked(graph.adjacency, labels, here)
    order = [c for c in np.argsort(-shares, kind="stable").tolist() if counts[c]]
    clues, verdict = [], "There is no other cluster."
    if runner_up is not None:
        ours, theirs = (_members(labels, each, node) for each in (cluster, runner_up))
        if basis.features or hides_types(graph):
            clues = find_clues(graph, node, ours, theirs, basis.shares)
        here_odds, there_odds = (_log_links(graph.adjacency, labels, r) for r in (ours, theirs))
        odds = here_odds - there_odds
        # Where like links to like, a reader compares two counts; other links tell only of roles.
        is_plain = odds[cluster] > 0 > odds[runner_up]
        lead = shares[cluster] - shares[runner_up] if is_plain else shares @ odds
        by_edges = float(lead) if basis.edges else 0.0
        by_values = sum(clue.weight for clue in clues)
        verdict = " ".join(_verdict(by_values, by_edges, runner_up, confidence, basis))
        clues = [clue for clue in clues if abs(clue.weight) >= _WEAKEST * abs(clues[0].weight)]
    return Why(
        node_ids(graph, here)[0],
        node_captions(graph, here)[0],
        cluster,
        runner_up,
        confidence,
        verdict,
        [clue for clue in clues if clue.weight > 0][:_SHOWN_CLUES],
        [clue for clue in clues if clue.weight < 0][:_SHOWN_CLUES],
        {c: int(counts[c]) for c in order},
        {c: float(shares[c]) for c in order},
        {c: names[c] for c in (cluster, runner_up, *order) if c is not None},
        int(degrees_of(graph)[node] - counts.sum()) if hides_types(graph) else 0,
    )


def _members(labels: np.ndarray, cluster: int, without: int) -> np.ndarray:
    rows = np.flatnonzero(labels == cluster)
    rows = rows[rows != without]
    return rows[sample_rows(len(rows), _SAMPLE_ROWS)]


def _linked(
    edges: Adjacency, labels: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Per cluster, how many edges of `rows` lead into it, and what share of their weight."""
    count, places = int(labels.max()) + 1, edges.places(rows)
    targets = labels[edges.indices[places]]
    weights = np.bincount(targets, None if edges.weights is None else edges.weights[places], count)
    return np.bincount(targets, minlength=count), weights / (weights.sum() or 1)


def _log_links(edges: Adjacency, labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The log of the chance that an edge of `rows` leads into each cluster."""
    counts, shares = _linked(edges, labels, rows)
    return np.log((shares * counts.sum() + 1 / len(shares)) / (counts.sum() + 1))


def _verdict(
    by_values: float, by_edges: float, runner_up: int, confidence: float, basis: Basis
) -> Iterator[str]:
    if basis.placed:
        yield basis.placed
        return
    if by_values > 0 and by_edges > 0:
        yield "Its own values and its neighbours both point to its cluster."
    elif by_values > 0:
        against = f", although its neighbours point to {runner_up}" if by_edges else ""
        yield f"Its own values decided{against}."
    elif by_edges > 0:
        against = f", although its own values point to {runner_up}" if by_values else ""
        yield f"Its neighbours decided{against}."
    elif basis.edges and (by_edges or by_values):
        yield "Neither its own values nor its neighbours favour its cluster: nodes farther off do."
    else:
        yield "Nothing clearly favours its cluster: many small differences decided."
    if not basis.features:
        yield "The clusters rest on the edges alone."
    elif not basis.edges:
        yield "The edges did not count for these clusters."
    if confidence < _BORDERLINE:
        yield "It is a borderline case."
