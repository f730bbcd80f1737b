"""Nodes and edges that carry named attributes, as in GraphML, GEXF, GML, networkx and igraph."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyagc.features.attributes import (
    drawing_attributes,
    number_or_nan,
    typed_column,
    vector_attributes,
)
from pyagc.features.headings import match, position, weight_rank
from pyagc.io import limits
from pyagc.io.formats import stored_edges
from pyagc.io.formats.request import Request
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

# Edge attributes that programs add for themselves.
_NO_WEIGHTS = re.compile(r"suid|width|size|[rgb]|source|target|from|to|.*graphics.*")
# The two highest answers of weight_rank.
_LIKELY, _CERTAIN = 2, 3


class Records:
    """Collects one graph, then settles its ids, weights and columns."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.ids: list[Any] = []
        self.source: list[Any] = []
        self.target: list[Any] = []
        self.node_lines: list[int] = []
        self.edge_lines: list[int] = []
        self.node_values: dict[str, dict[int, Any]] = defaultdict(dict)
        self.edge_values: dict[str, dict[int, Any]] = defaultdict(dict)
        self.node_defaults: dict[str, Any] = {}
        self.edge_defaults: dict[str, Any] = {}

    def add_node(self, node: Any, values: Mapping[Any, Any], line: int | None = None) -> int:
        """Add a node and return its row. A value of None is absent."""
        self._store(self.node_values, len(self.ids), values, self.node_lines, line)
        self.ids.append(node)
        return len(self.ids) - 1

    def add_edge(
        self, source: Any, target: Any, values: Mapping[Any, Any], line: int | None = None
    ) -> int:
        """Add an edge between two ids and return its row."""
        self._store(self.edge_values, len(self.source), values, self.edge_lines, line)
        self.source.append(source)
        self.target.append(target)
        return len(self.source) - 1

    @staticmethod
    def _store(
        columns: dict[str, dict[int, Any]],
        row: int,
        values: Mapping[Any, Any],
        lines: list[int],
        line: int | None,
    ) -> None:
        for name, value in values.items():
            if value is not None:
                columns[str(name)][row] = value
        if line is not None:
            lines.append(line)

    def finish(self, names: Sequence[str] = ()) -> Parsed:
        """Build the graph. Ids are the first column of `names` that tells all nodes apart."""
        request = self.request
        stored_edges.check_unique(request, self.ids, self.node_lines)
        parsed = stored_edges.locate(request, self.ids, self.source, self.target)
        parsed.weights = self._weights()
        present = list(dict.fromkeys([*self.node_values, *self.node_defaults]))
        limits.check_columns(request.path, None, len(present))
        if request.info.files:
            limits.check_declared(request.path, None, len(present) * parsed.n_nodes, "node values")
        columns = {
            name: _dense(self.node_values[name], self.node_defaults.get(name), len(self.ids))
            + [None] * (parsed.n_nodes - len(self.ids))
            for name in present
        }
        parsed.ids = choose_ids(request, np.asarray(parsed.ids), columns, names)
        if columns.get("label") == list(parsed.ids) and "label" not in request.named_columns:
            del columns["label"]
        _drop_drawing(request, columns)
        _add_vectors(parsed, columns)
        if columns:
            parsed.table = pd.DataFrame(
                {name: typed_column(cells) for name, cells in columns.items()}
            )
        return parsed

    def _edge_column(self, name: str, absent: float) -> np.ndarray:
        cells = _dense(self.edge_values[name], self.edge_defaults.get(name), len(self.source))
        return np.array(
            [absent if cell is None else number_or_nan(cell) for cell in cells], np.float64
        )

    def _weight_rank(self, name: str) -> int:
        """How surely an edge attribute is the weight, by its name and values; 0 if it is not."""
        # GML's usual name for the weight is value.
        rank = _LIKELY if name.lower() == "value" else weight_rank(name)
        if rank == _CERTAIN:
            return rank
        if not rank or _NO_WEIGHTS.fullmatch(name.lower()):
            return 0
        stored = self.edge_values[name]
        if isinstance(next(iter(stored.values()), None), bool | np.bool_):
            return 0
        if rank == _LIKELY:
            return rank if any(np.isfinite(number_or_nan(cell)) for cell in stored.values()) else 0
        if len(stored) < len(self.source) and name not in self.edge_defaults:
            return 0
        values = self._edge_column(name, np.nan)
        return int(((values > 0) & (values < np.finfo(np.float32).max)).all())

    def _weights(self) -> np.ndarray | None:
        request, wanted = self.request, self.request.options.weight_column
        if stored_edges.ignores_weights(request) or not self.source:
            return None
        names = list(self.edge_values)
        if wanted is not None:
            found = [names[position(wanted, names, "weight_column", str(request.path))]]
        else:
            ranks = {name: rank for name in names if (rank := self._weight_rank(name))}
            found = sorted(ranks, key=lambda name: -ranks[name])
        if not found:
            return None
        name = found[0]
        if wanted is None and (len(found) > 1 or name.lower() != "weight"):
            others = ", ".join([*map(quote, found[1:5]), "none"])
            request.info.note(
                f"The edge attribute {quote(name)} is the weight "
                f"(change with {spell('weight_column')}: {others})."
            )
        absent = len(self.source) - len(self.edge_values[name])
        if absent and name not in self.edge_defaults:
            request.info.note(f"{absent:,} of the edges have no {quote(name)} and weigh 1.")
        return stored_edges.checked_weights(
            request, self._edge_column(name, 1), name, self.edge_lines
        )


def choose_ids(
    request: Request, ids: np.ndarray, columns: dict[str, list[Any]], names: Sequence[str]
) -> np.ndarray:
    """The ids that the user knows the nodes by. Their column is taken out of `columns`."""
    wanted = request.options.id_column
    present = list(columns)
    if wanted is not None and match(wanted, present) is None:
        if wanted.lower() == "id":
            return ids
        if request.nodes is not None:  # It names a column of the node table.
            wanted = None
    if wanted is not None:
        cells = columns.pop(present[position(wanted, present, "id_column", str(request.path))])
        if any(cell is None for cell in cells):
            problem = f"some nodes have no {quote(wanted)}"
            remedy = f"Name another attribute with {spell('id_column')}"
            raise request.error(None, problem, remedy, option="id_column")
        chosen = [str(cell) for cell in cells]
        stored_edges.check_unique(request, chosen)
        return np.array(chosen, object)
    for name in names:
        chosen = ["" if cell is None else str(cell) for cell in columns.get(name, [None])]
        if name.lower() not in request.named_columns and len(set(chosen) - {""}) == len(ids) > 0:
            del columns[name]
            if chosen != list(map(str, ids)):
                option = spell("id_column", "id")
                request.info.note(f"Nodes go by their {name} ({option} keeps the file's own ids).")
            return np.array(chosen, object)
    return ids


def _dense(values: dict[int, Any], default: Any, count: int) -> list[Any]:
    return [values.get(row, default) for row in range(count)]


def _drop_drawing(request: Request, columns: dict[str, list[Any]]) -> None:
    found = drawing_attributes(columns, from_file=bool(request.info.files))
    drawn = [name for name in found if name.lower() not in request.named_columns]
    for name in drawn:
        del columns[name]
    if drawn:
        request.info.note(
            f"Drawing attributes are not features: {', '.join(map(quote, drawn[:12]))} "
            f"(name one in {spell('columns')} to keep it)."
        )


def _add_vectors(parsed: Parsed, columns: dict[str, list[Any]]) -> None:
    """Move the attributes that are vectors to the ready-made features."""
    blocks = vector_attributes(columns)
    if not blocks:
        return
    parsed.matrix = np.hstack(list(blocks.values()))
    parsed.matrix_names = [f"{name}[{i}]" for name, b in blocks.items() for i in range(b.shape[1])]
    for name in blocks:
        del columns[name]
    if "x" in blocks and "y" in columns:  # The names of PyG's to_networkx.
        parsed.labels, parsed.label_name = typed_column(columns.pop("y")).to_numpy(), "y"
