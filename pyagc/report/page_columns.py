"""The user's rows as the page holds them: as text, and cut to fit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from pyagc.explain.links import linked_terms
from pyagc.explain.terms import columns_of, feature_name, ready_made
from pyagc.explain.traits import Trait
from pyagc.features.values import as_arrow, is_list
from pyagc.graph import Graph
from pyagc.graph.typed import TypedGraph
from pyagc.io.export.cells import column_text
from pyagc.io.export.exported import user_columns
from pyagc.report.packing import packed, size_of

NOTABLE = "notable features"
MOST_COLUMNS = 60
_LENGTHS = (2000, 500, 250, 160, 110, 80, 60, 40, 24)  # Of a cell, tried until all fit.
_MOST_NUMBERS, _MOST_LINKED = 16, 30
_SEPARATOR = "; "


@dataclass(frozen=True, eq=False)
class PageColumn:
    """A column's distinct values in order, and each node's from 1; 0 is empty.

    Attributes:
        name: What the user calls it.
        kind: Its role.
        values: The values as text.
        codes: For each node.
        own: False for what is not a column of the user's, and only serves to explain a node.
    """

    name: str
    kind: str
    values: pa.Array
    codes: np.ndarray
    own: bool = True

    @classmethod
    def of(cls, name: str, kind: str, cells: pd.Series, own: bool = True) -> Self:
        """From the cells of the nodes that are drawn."""
        if kind == "tags" and is_list(lists := as_arrow(cells)):
            tags = lists.cast(pa.large_list(pa.large_string()))
            cells = pc.binary_join(tags, pa.scalar(_SEPARATOR, pa.large_string())).to_pandas()
        if cells.dtype.kind == "b":
            cells = cells.map({True: "yes", False: "no"})
        elif cells.dtype.kind not in "iufM":
            cells = pd.Series(column_text(cells).to_pylist(), dtype=object).replace("", None)
        elif cells.dtype.kind != "M":
            kind = "number"
        codes, values = pd.factorize(cells, sort=True)
        return cls(name, kind, column_text(pd.Series(values)), codes + 1, own)

    def payload(self, length: int) -> dict[str, Any]:
        """With no cell longer than `length`."""
        is_long = pc.greater(pc.utf8_length(self.values), length).to_pylist()
        starts = pc.utf8_slice_codeunits(self.values, 0, length).to_pylist()
        values = [f"{text}…" if cut else text for text, cut in zip(starts, is_long, strict=True)]
        about = {"name": self.name, "kind": self.kind, "own": self.own}
        return about | {"values": ["", *values], "codes": packed(self.codes)}

    @property
    def longest(self) -> int:
        """The length of its longest cell."""
        return pc.max(pc.utf8_length(self.values)).as_py() or 0


def page_columns(
    graph: Graph, rows: np.ndarray, traits: Sequence[Trait], first: Sequence[str | None]
) -> tuple[list[PageColumn], int]:
    """The columns for the drawn `rows`, and how many more the user has.

    Of a wide table, the columns named `first` and those of `traits` are the ones that stay.
    """
    kinds = {column.name: column.kind for column in columns_of(graph)}
    written, typed = user_columns(graph, ()), {} if graph.table is None else graph.table
    wanted = {*first, *(trait["column"] for trait in traits)}
    names = list(written)
    if len(names) > MOST_COLUMNS:
        names = sorted(names, key=lambda name: (name not in first, name not in wanted))
    columns = []
    for name in names[:MOST_COLUMNS]:
        kind = kinds.get(name) or "category"
        cells = typed[name] if kind in ("tags", "category") and name in typed else written[name]
        columns.append(PageColumn.of(name, kind, cells.iloc[rows]))
    columns += _of_features(graph, rows, traits)
    if isinstance(graph, TypedGraph):
        columns += _of_links(graph, rows, traits)
    return columns, max(len(names) - MOST_COLUMNS, 0)


def _of_features(graph: Graph, rows: np.ndarray, traits: Sequence[Trait]) -> Iterator[PageColumn]:
    """Of the ready-made features, those that some cluster is known by."""
    if (matrix := ready_made(graph)) is None:
        return
    places = {feature_name(graph, at): at for at in range(matrix.shape[1])}
    named = [trait for trait in traits if trait["column"] in places]
    present = list(dict.fromkeys(t["column"] for t in named if t["kind"] == "present"))
    numbers = Counter(t["column"] for t in named if t["kind"] != "present")
    numbers_kept = [name for name, _ in numbers.most_common(_MOST_NUMBERS)]
    wanted = np.array([places[name] for name in (*present, *numbers_kept)], np.int64)
    part = (
        matrix[np.ix_(rows, wanted)] if isinstance(matrix, np.ndarray) else matrix[rows][:, wanted]
    )
    part = sp.csr_array(part)
    if present:
        yield _listed(NOTABLE, part[:, : len(present)], present)
    for at, name in enumerate(numbers_kept, len(present)):
        cells = pd.Series([float(f"{value:.4g}") for value in part[:, [at]].toarray().ravel()])
        yield PageColumn.of(name, "number", cells, own=False)


def _of_links(graph: TypedGraph, rows: np.ndarray, traits: Sequence[Trait]) -> Iterator[PageColumn]:
    """What each node links to; of many, first what some cluster is known by."""
    known = {trait["value"] for trait in traits if trait["kind"] == "link"}
    for name, span in graph.spans.items():
        start, stop = np.searchsorted(rows, [span.start, span.stop])
        for links in linked_terms(graph, name, rows[start:stop] - span.start):
            title = links.column if graph.focus else f"{name} {links.column}"
            if not graph.focus and all(trait["column"] != title for trait in traits):
                continue  # Its neighbours are on the page anyway.
            used = np.unique(links.present.indices)
            names = np.array(links.names(used), object)
            order = np.argsort([each not in known for each in names], kind="stable")
            column = _listed(title, links.present[:, used[order]], names[order], _MOST_LINKED)
            yield replace(column, codes=np.pad(column.codes, (start, len(rows) - stop)))


def _listed(name: str, present: sp.csr_array, terms: Any, most: int | None = None) -> PageColumn:
    present.sort_indices()
    cells = []
    for start, stop in pairwise(present.indptr.tolist()):
        shown = [terms[at] for at in present.indices[start:stop][:most]]
        cells.append(_SEPARATOR.join([*shown, "…"] if len(shown) < stop - start else shown))
    return PageColumn.of(name, "tags", pd.Series(cells, dtype=object), own=False)


def within(columns: list[PageColumn], room: float) -> tuple[list[dict[str, Any]], int | None]:
    """As many columns as fit into `room` bytes, and the length to which text was cut, if any."""
    longest = max((column.longest for column in columns), default=0)
    for length in _LENGTHS:
        letters = (pc.utf8_length(column.values).to_numpy().clip(max=length) for column in columns)
        if length != _LENGTHS[-1] and sum(each.sum() for each in letters) > room:
            continue
        payloads = [column.payload(length) for column in columns]
        if (sizes := np.cumsum([0, *map(size_of, payloads)]))[-1] <= room:
            break
    return payloads[: np.count_nonzero(sizes[1:] <= room)], length if longest > length else None
