"""The traits of each cluster, from every column and ready-made feature of a graph."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import scipy.sparse as sp

from pyagc.explain.differences import Figures, common_terms, shifted_values
from pyagc.explain.links import linked_terms
from pyagc.explain.phrases import common_phrases
from pyagc.explain.sample import Sample
from pyagc.explain.terms import feature_name, is_presence, ready_made, typed_columns, value_matrix
from pyagc.explain.traits import Trait
from pyagc.features import wide
from pyagc.graph import Graph, Matrix
from pyagc.graph.typed import TypedGraph

_LEVEL = 0.05  # The chance of any false report in a whole description.
_LEAST_ROWS, _MOST_ROWS = 5_000, 50_000
_SAMPLE_CELLS = 10_000_000
_MOST_TRAITS = 8
_MOST_CANDIDATES = 160
_MOST_OF_A_COLUMN = {"text": 6, "tags": 4, "category": 3, "link": 3}
_WEAKEST = 0.2  # Of the cluster's strongest trait.

_Found = Iterator[tuple[int, Trait]]


def find_traits(
    graph: Graph, labels: np.ndarray, parents: np.ndarray | None = None
) -> list[list[Trait]]:
    """What sets each cluster apart, from the strongest; a column's traits follow one another.

    With `parents`, one for each cluster, what also sets it apart from its siblings counts more.
    """
    found: list[list[Trait]] = [[] for _ in range(labels.max() + 1)]
    if len(found) > 1:
        traits_of = _of_types if isinstance(graph, TypedGraph) else _all_traits
        for cluster, trait in traits_of(graph, labels, parents):  # type: ignore[arg-type]
            found[cluster].append(trait)
            if len(found[cluster]) > _MOST_CANDIDATES:
                found[cluster] = _strongest(found[cluster])
    return [_strongest(traits) for traits in found]


def _strength(trait: Trait) -> float:
    return trait["effect"] + max(trait["contrast"], 0)


def _strongest(traits: list[Trait]) -> list[Trait]:
    kept: list[Trait] = []
    taken: Counter[str] = Counter()
    for trait in sorted(traits, key=_strength, reverse=True):
        if len(kept) == _MOST_TRAITS or (kept and _strength(trait) < _WEAKEST * _strength(kept[0])):
            break
        if taken[trait["column"]] < _MOST_OF_A_COLUMN.get(trait["kind"], 1):
            taken[trait["column"]] += 1
            kept.append(trait)
    return sorted(kept, key=lambda trait: list(taken).index(trait["column"]))


def _of_types(graph: TypedGraph, labels: np.ndarray, parents: np.ndarray | None) -> _Found:
    """A type's nodes are set against those of the same type: by their columns, and their links."""
    for name, span in graph.spans.items():
        numbers, own = np.unique(labels[span], return_inverse=True)
        if len(numbers) < 2:
            continue
        families = None if parents is None else parents[numbers]
        found = list(_all_traits(graph.types[name], own, families))
        sample = replace(Sample.draw(own, _MOST_ROWS), parents=families)
        for links in linked_terms(graph, name, sample.rows):
            level = _LEVEL / (len(graph.relations) + 1)
            for cluster, far, figures in common_terms(links.present, sample, level):
                trait = _trait(links.column, "link", links.name(far), "share", figures)
                found.append((cluster, trait))
        for cluster, trait in found:
            if graph.focus is None:
                trait["column"] = f"{name} {trait['column']}"
            yield int(numbers[cluster]), trait


def _all_traits(graph: Graph, labels: np.ndarray, parents: np.ndarray | None) -> _Found:
    table, matrix, columns = graph.table, ready_made(graph), typed_columns(graph)
    table = pd.DataFrame() if table is None or not columns else table
    cells = table.shape[1] + (0 if matrix is None else matrix.size / graph.n_nodes)
    if not cells:
        return
    sample = Sample.draw(labels, int(np.clip(_SAMPLE_CELLS / cells, _LEAST_ROWS, _MOST_ROWS)))
    sample = replace(sample, parents=parents)
    counted = []
    if columns:
        table = table.iloc[sample.rows]
        counted = wide.count_columns(table, columns)
        columns = [column for column in columns if column.name not in counted]
    level = _LEVEL / (len(columns) + bool(counted) + (matrix is not None))
    for column in columns:
        yield from _of_column(column.name, str(column.kind), table[column.name], sample, level)
    if counted:
        yield from _of_matrix(wide.count_matrix(table, counted), counted.__getitem__, sample, level)
    if matrix is not None:
        yield from _of_matrix(matrix[sample.rows], partial(feature_name, graph), sample, level)


def _of_column(name: str, role: str, cells: pd.Series, sample: Sample, level: float) -> _Found:
    """Nodes whose cell is missing count neither for nor against."""
    known = cells.notna().to_numpy()
    cells, sample = cells[known], sample.subset(known)
    if not len(cells):
        return iter(())
    if role in ("number", "date"):
        numbers = cells.to_numpy("M8[s]").astype(np.int64) if role == "date" else cells.to_numpy()
        return _of_numbers(name, role, numbers.astype(np.float64), sample, level)
    if role == "text":
        found = common_phrases(cells, sample, level)
        return ((c, _trait(name, role, text, "share", figures)) for c, text, figures in found)
    present, terms = value_matrix(cells, role)
    return _of_terms(lambda i: (name, terms[i]), role, present, sample, level)


def _of_matrix(matrix: Matrix, name: Callable[[int], str], sample: Sample, level: float) -> _Found:
    either = is_presence(matrix)
    counts, numbers = np.flatnonzero(either), np.flatnonzero(~either)
    level /= matrix.shape[1]
    present = sp.csr_array(matrix[:, counts] != 0)
    yield from _of_terms(
        lambda i: (name(counts[i]), "yes"), "present", present, sample, level * len(counts)
    )
    columns = matrix if isinstance(matrix, np.ndarray) else matrix.tocsc()
    for i in numbers.tolist():
        values = columns[:, i] if isinstance(columns, np.ndarray) else columns[:, [i]].toarray()
        yield from _of_numbers(name(i), "number", values.ravel(), sample, level)


def _of_terms(
    term: Callable[[int], tuple[str, str]],
    kind: str,
    present: sp.csr_array,
    sample: Sample,
    level: float,
) -> _Found:
    for cluster, i, figures in common_terms(present, sample, level):
        column, value = term(i)
        yield cluster, _trait(column, kind, value, "share", figures)


def _of_numbers(name: str, kind: str, values: np.ndarray, sample: Sample, level: float) -> _Found:
    for cluster, side, measure, inside, overall, effect in shifted_values(values, sample, level):
        yield cluster, _trait(name, kind, side, measure, Figures(inside, overall, effect, effect))


def _trait(column: str, kind: str, value: str, measure: str, figures: Figures) -> Trait:
    inside, overall, effect, contrast = map(float, figures)
    return Trait(
        column=column,
        kind=kind,
        value=value,
        measure=measure,
        inside=inside,
        overall=overall,
        effect=effect,
        contrast=contrast,
    )
