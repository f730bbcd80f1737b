"""Which of a node's own values speak for one of two clusters."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy.sparse as sp

from pyagc.explain.links import linked_terms
from pyagc.explain.terms import feature_name, is_presence, ready_made, typed_columns, value_matrix
from pyagc.explain.traits import figure, percent, shorten
from pyagc.explain.wording import Wording
from pyagc.graph import Graph
from pyagc.graph.typed import TypedGraph

_CLEAR = 2.0  # Standard errors between the two clusters, from which a column counts.
_STRONGEST = 5.0  # No single value gives larger log odds.
_LEAST_VARIANCE = 1e-3  # Of ranks from 0 to 1.
_MOST_NUMBERS = 2**24
_LONGEST_VALUE = 40

_Figures = tuple[str, str, float]


@dataclass(frozen=True)
class Clue:
    """One of a node's values.

    Attributes:
        column: The user's name for the column.
        value: The word, tag, category or number.
        here: The share of the node's cluster that has it, or that cluster's median.
        there: The same for the runner-up.
        weight: The log odds that it gives, times its column's say. Below 0 is for the runner-up.
    """

    column: str
    value: str
    here: str
    there: str
    weight: float


def find_clues(
    graph: Graph, node: int, ours: np.ndarray, theirs: np.ndarray, shares: Mapping[str, float]
) -> list[Clue]:
    """The clues from the columns that gave features, from the strongest.

    Args:
        graph: The graph as it was read.
        node: The node's position.
        ours: Other members of its cluster.
        theirs: Members of the runner-up.
        shares: How much say the method gave each column, if it tells.
    """
    rows = np.r_[node, ours, theirs]
    side = np.r_[0, np.ones(len(ours)), -np.ones(len(theirs))]
    usual = float(np.mean(list(shares.values()))) if shares else 1.0
    found = _of_type if isinstance(graph, TypedGraph) else _of_values
    clues = [
        replace(clue, weight=clue.weight * shares.get(clue.column, usual) / (usual or 1))
        for clue in found(graph, rows, side)  # type: ignore[arg-type]
    ]
    return sorted((clue for clue in clues if clue.weight), key=lambda clue: -abs(clue.weight))


def _of_values(graph: Graph, rows: np.ndarray, side: np.ndarray) -> Iterator[Clue]:
    yield from _of_columns(graph, rows, side)
    yield from _of_matrix(graph, rows, side)


def _of_type(graph: TypedGraph, rows: np.ndarray, side: np.ndarray) -> Iterator[Clue]:
    """Among the nodes of its own type: its values, and what it links to."""
    name, span = next(item for item in graph.spans.items() if rows[0] < item[1].stop)
    alike = (rows >= span.start) & (rows < span.stop)
    rows, side = rows[alike] - span.start, side[alike]
    yield from _of_values(graph.types[name], rows, side)
    for links in linked_terms(graph, name, rows):
        for far, figures in _of_terms(links.present, side):
            yield Clue(links.column, shorten(links.name(far), _LONGEST_VALUE), *figures)


def _of_columns(graph: Graph, rows: np.ndarray, side: np.ndarray) -> Iterator[Clue]:
    kinds = {column.name: column.role for column in typed_columns(graph) if column.used}
    if graph.table is None or not kinds:
        return
    table = graph.table.iloc[rows]
    kinds = {name: kind for name, kind in kinds.items() if table[name].notna().iloc[0]}
    yield from _of_numbers(table[[n for n in kinds if kinds[n] == "number"]], "number", side)
    for name, kind in kinds.items():
        known = table[name].notna().to_numpy()
        cells = table[name][known]
        if kind == "date":
            seconds = pd.DataFrame({name: cells.to_numpy("M8[s]").astype(np.int64)})
            yield from _of_numbers(seconds, kind, side[known])
        elif kind == "text":
            wording = Wording.read(cells)
            for word, figures in _of_terms(wording.word_matrix(), side[known]):
                yield Clue(name, wording.spelling(wording.starts((word,))[:1], 1), *figures)
        elif kind != "number":
            present, values = value_matrix(cells, kind)
            for term, figures in _of_terms(present, side[known]):
                yield Clue(name, shorten(values[term], _LONGEST_VALUE), *figures)


def _of_matrix(graph: Graph, rows: np.ndarray, side: np.ndarray) -> Iterator[Clue]:
    if (matrix := ready_made(graph)) is None:
        return
    matrix = matrix[rows]
    either = is_presence(matrix)
    counts, numbers = np.flatnonzero(either), np.flatnonzero(~either)[: _MOST_NUMBERS // len(rows)]
    for term, figures in _of_terms(sp.csr_array(matrix[:, counts] != 0), side):
        yield Clue(feature_name(graph, counts[term]), "yes", *figures)
    values = matrix[:, numbers] if isinstance(matrix, np.ndarray) else matrix[:, numbers].toarray()
    names = [feature_name(graph, column) for column in numbers]
    yield from _of_numbers(pd.DataFrame(values, columns=names), "number", side)


def _of_terms(present: sp.csr_array, side: np.ndarray) -> Iterator[tuple[int, _Figures]]:
    """For each term of the first row that tells the sides apart: their shares, and the log odds."""
    terms = present[[0]].indices
    sides = np.stack([side > 0, side < 0])
    sizes = sides.sum(axis=1, keepdims=True)
    if not sizes.all():
        return
    counts = sides.astype(np.float64) @ present[:, terms].astype(np.float64)
    (here, there), pooled = counts / sizes, counts.sum(axis=0) / sizes.sum()
    error = np.sqrt(pooled * (1 - pooled) * (1 / sizes).sum())
    odds = np.log(np.divide(*((counts + 0.5) / (sizes + 1)))).clip(-_STRONGEST, _STRONGEST)
    for i in np.flatnonzero((np.abs(here - there) > _CLEAR * error) & (odds * (here - there) > 0)):
        yield int(terms[i]), (percent(here[i]), percent(there[i]), float(odds[i]))


def _of_numbers(table: pd.DataFrame, kind: str, side: np.ndarray) -> Iterator[Clue]:
    """The log odds of two Gaussians with one variance, on ranks so that outliers do not count."""
    table = table.astype(np.float64)
    ranks = table.rank(pct=True)
    ours, theirs = ranks[side > 0], ranks[side < 0]
    variance = ((ours.var() + theirs.var()) / 2).clip(lower=_LEAST_VARIANCE)
    gap, middle = ours.mean() - theirs.mean(), (ours.mean() + theirs.mean()) / 2
    is_clear = gap.abs() > _CLEAR * np.sqrt(variance * (1 / ours.count() + 1 / theirs.count()))
    odds = (gap * (ranks.iloc[0] - middle) / variance).clip(-_STRONGEST, _STRONGEST)
    for i in np.flatnonzero(is_clear):
        column = table.iloc[:, i]
        own, here, there = column.iloc[0], column[side > 0].median(), column[side < 0].median()
        if here != there:
            value, *medians = (figure(x, kind, abs(here - there)) for x in (own, here, there))
            weight = float(odds.iloc[i])
            yield Clue(str(table.columns[i]), value, f"median {medians[0]}", medians[1], weight)
