"""Nodes and edges that carry named attributes, as in GraphML, GEXF, GML, networkx and igraph."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyagc.features.headings import match, position
from pyagc.features.python_values import drawing_attributes, typed_column, vector_attributes
from pyagc.io import limits
from pyagc.io.formats import stored_edges
from pyagc.io.formats.edge_attributes import EdgeAttributes
from pyagc.io.formats.request import Request, listed
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell


class Records:
    """Collects one graph, then settles its ids, weights and columns."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.ids: list[Any] = []
        self.source: list[Any] = []
        self.target: list[Any] = []
        self.node_lines: list[int] = []
        self.node_values: dict[str, dict[int, Any]] = defaultdict(dict)
        self.node_defaults: dict[str, Any] = {}
        self.edges = EdgeAttributes(request)

    def add_node(self, node: Any, values: Mapping[Any, Any], line: int | None = None) -> int:
        """Add a node and return its row. A value of None is absent."""
        for name, value in values.items():
            if value is not None:
                self.node_values[str(name)][len(self.ids)] = value
        if line is not None:
            self.node_lines.append(line)
        self.ids.append(node)
        return len(self.ids) - 1

    def add_edge(
        self, source: Any, target: Any, values: Mapping[Any, Any], line: int | None = None
    ) -> int:
        """Add an edge between two ids and return its row."""
        self.source.append(source)
        self.target.append(target)
        return self.edges.add(values, line)

    def finish(self, names: Sequence[str] = ()) -> Parsed:
        """Build the graph. Ids are the first column of `names` that tells all nodes apart."""
        request = self.request
        stored_edges.check_unique(request, self.ids, self.node_lines)
        parsed = stored_edges.locate(request, self.ids, self.source, self.target)
        parsed.weights = self.edges.weights()
        present = list(dict.fromkeys([*self.node_values, *self.node_defaults]))
        limits.check_columns(request.path, None, len(present))
        if request.info.files:
            limits.check_declared(request.path, None, len(present) * parsed.n_nodes, "node values")
        columns, rows = {}, range(len(self.ids))
        for name in present:
            cells, default = self.node_values[name], self.node_defaults.get(name)
            columns[name] = [cells.get(row, default) for row in rows]
            columns[name] += [None] * (parsed.n_nodes - len(rows))
        parsed.ids = choose_ids(request, np.asarray(parsed.ids), columns, names)
        if columns.get("label") == list(parsed.ids) and "label" not in request.named_columns:
            del columns["label"]
        _drop_drawing(request, columns)
        _add_vectors(parsed, columns, request.options.drop)
        if columns:
            parsed.table = pd.DataFrame(
                {name: typed_column(cells) for name, cells in columns.items()}
            )
        return parsed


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


def _drop_drawing(request: Request, columns: dict[str, list[Any]]) -> None:
    found = drawing_attributes(columns, from_file=bool(request.info.files))
    drawn = [name for name in found if name.lower() not in request.named_columns]
    for name in drawn:
        del columns[name]
    if drawn:
        # Positions alone may be places on a map, and colours alone may be measured.
        names = {name.lower() for name in drawn}
        is_layout = "x" in names and bool(names & {"size", "color", "r"})
        request.info.note(
            f"Drawing attributes are not features: {listed(drawn)} "
            f"(name one in {spell('columns')} to keep it).",
            warning=bool(names & {"x", "r"}) and not is_layout,
        )


def _add_vectors(parsed: Parsed, columns: dict[str, list[Any]], dropped: Sequence[str]) -> None:
    """Move the attributes that are vectors to the ready-made features."""
    blocks = vector_attributes({n: c for n, c in columns.items() if match(n, dropped) is None})
    if not blocks:
        return
    parsed.matrix = np.hstack(list(blocks.values()))
    parsed.matrix_names = [f"{name}[{i}]" for name, b in blocks.items() for i in range(b.shape[1])]
    for name in blocks:
        del columns[name]
    if "x" in blocks and "y" in columns:  # The names of PyG's to_networkx.
        parsed.labels, parsed.label_name = typed_column(columns.pop("y")).to_numpy(), "y"
