"""Nodes and edges that carry named attributes, as in GraphML, GEXF, GML, networkx and igraph."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyagc.io import limits
from pyagc.io.formats import stored_edges
from pyagc.io.formats.request import Request
from pyagc.io.parsed import Parsed
from pyagc.io.tables.names import match, position, weight_rank

_DRAWING = re.compile(r"(pos|viz|graphics|labelgraphics)(\..*)?")
# Ordinary words, which count as drawing only beside the positions of a layout.
_STYLE = {"x", "y", "z", "size", "width", "height", "shape", "color", "colour", "fill", "alpha"}
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?|rgba?\(.*\)")
# Edge attributes that programs add for themselves.
_NO_WEIGHTS = re.compile(r"suid|width|size|[rgb]|source|target|from|to|.*graphics.*")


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
            parsed.table = pd.DataFrame({name: _series(cells) for name, cells in columns.items()})
        return parsed

    def _edge_column(self, name: str, absent: float) -> np.ndarray:
        cells = _dense(self.edge_values[name], self.edge_defaults.get(name), len(self.source))
        return np.array([absent if cell is None else _number(cell) for cell in cells], np.float64)

    def _weight_rank(self, name: str) -> int:
        """How surely an edge attribute is the weight, by its name and values; 0 if it is not."""
        # GML's usual name for the weight is value.
        rank = 2 if name.lower() == "value" else weight_rank(name)
        if rank in (0, 3) or _NO_WEIGHTS.fullmatch(name.lower()):
            return 3 * (rank == 3)
        stored = self.edge_values[name]
        if isinstance(next(iter(stored.values()), None), bool | np.bool_):
            return 0
        if rank == 2:
            return 2 * any(np.isfinite(_number(value)) for value in stored.values())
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
            found = [names[position(wanted, names, "--weight-column", str(request.path))]]
        else:
            ranks = {name: rank for name in names if (rank := self._weight_rank(name))}
            found = sorted(ranks, key=lambda name: -ranks[name])
        if not found:
            return None
        name = found[0]
        if wanted is None and (len(found) > 1 or name.lower() != "weight"):
            others = ", ".join([*map(limits.quote, found[1:5]), "none"])
            request.info.note(
                f"The edge attribute {limits.quote(name)} is the weight "
                f"(change with --weight-column: {others})."
            )
        absent = len(self.source) - len(self.edge_values[name])
        if absent and name not in self.edge_defaults:
            request.info.note(f"{absent:,} of the edges have no {limits.quote(name)} and weigh 1.")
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
        cells = columns.pop(present[position(wanted, present, "--id-column", str(request.path))])
        if any(cell is None for cell in cells):
            problem = f"some nodes have no {limits.quote(wanted)}"
            raise request.error(None, problem, "Name another attribute with --id-column")
        chosen = [str(cell) for cell in cells]
        stored_edges.check_unique(request, chosen)
        return np.array(chosen, object)
    for name in names:
        chosen = ["" if cell is None else str(cell) for cell in columns.get(name, [None])]
        if name.lower() not in request.named_columns and len(set(chosen) - {""}) == len(ids) > 0:
            del columns[name]
            if chosen != list(map(str, ids)):
                request.info.note(
                    f"Nodes go by their {name} (--id-column id keeps the file's own ids)."
                )
            return np.array(chosen, object)
    return ids


def _dense(values: dict[int, Any], default: Any, count: int) -> list[Any]:
    return [values.get(row, default) for row in range(count)]


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _series(cells: list[Any]) -> pd.Series:
    """A typed column where the values agree, with lists of text kept and the rest as text."""
    cells = [
        [str(item) for item in cell] if isinstance(cell, list | tuple | set) else cell
        for cell in cells
    ]
    column = pd.Series(np.fromiter(cells, object, len(cells)))
    present = column.dropna()
    if all(isinstance(cell, list) for cell in present):
        return column
    if (typed := present.infer_objects()).dtype == object:
        if all(isinstance(cell, Real) and not np.isnan(_number(cell)) for cell in present):
            return column.astype(float)
        return column.map(lambda c: ";".join(c) if isinstance(c, list) else str(c), "ignore")
    if len(present) < len(column) and typed.dtype.kind in "biu":
        typed = typed.convert_dtypes()
    return typed.reindex(column.index)


def _drop_drawing(request: Request, columns: dict[str, list[Any]]) -> None:
    lower = {name.lower() for name in columns}
    # In memory, x and y are as likely to be the user's measurements.
    laid_out = {"x", "y"} <= lower and (request.info.files or {"size", "r"} <= lower)
    style = (_STYLE if laid_out else set()) | ({*"rgba"} if {*"rgb"} <= lower else set())
    drawn = [
        name
        for name, cells in columns.items()
        if name.lower() not in request.named_columns
        and (
            name.lower() in style
            or _is_position(name, cells)
            or all(_COLOUR.fullmatch(str(cell)) for cell in cells if cell is not None)
        )
    ]
    for name in drawn:
        del columns[name]
    if drawn:
        request.info.note(
            f"Drawing attributes are not features: {', '.join(map(limits.quote, drawn[:12]))} "
            "(name one in --columns to keep it)."
        )


def _is_position(name: str, cells: list[Any]) -> bool:
    if name.lower() == "pos":  # As plain words, it is a part of speech or a player's position.
        return not any(isinstance(cell, str) and cell[:1].isalpha() for cell in cells)
    return bool(_DRAWING.fullmatch(name.lower()))


def _add_vectors(parsed: Parsed, columns: dict[str, list[Any]]) -> None:
    """Move attributes that give every node a vector of one length to the ready-made features."""
    blocks = {}
    for name, cells in columns.items():
        if all(np.iterable(cell) and not isinstance(cell, str | bytes) for cell in cells):
            try:
                block = np.array([np.asarray(cell) for cell in cells])
            except (TypeError, ValueError, RuntimeError):
                continue
            if block.ndim == 2 and block.shape[1] and block.dtype.kind in "biuf":
                blocks[name] = block
    if not blocks:
        return
    parsed.matrix = np.hstack(list(blocks.values()))
    parsed.matrix_names = [f"{name}[{i}]" for name, b in blocks.items() for i in range(b.shape[1])]
    for name in blocks:
        del columns[name]
    if "x" in blocks and "y" in columns:  # The names of PyG's to_networkx.
        parsed.labels, parsed.label_name = _series(columns.pop("y")).to_numpy(), "y"
