"""GraphML, as written by networkx, Gephi, igraph, Cytoscape, yEd and Neo4j."""

from dataclasses import dataclass
from typing import Any

from pyagc.io.formats.markup import Document, typed
from pyagc.io.formats.request import Request
from pyagc.io.parsed import Parsed

_YED_LABEL = "label"
# The key under which an export keeps ids that GraphML does not allow, and the key's name.
ID_KEY, ID_NAME = "pyagc_node", "node"


@dataclass
class _Key:
    name: str
    kind: str = "string"
    domain: str = "all"
    drawing: bool = False
    default: Any = None


class _GraphML(Document):
    root = "graphml"

    def __init__(self, request: Request, encoding: str | None) -> None:
        super().__init__(request, encoding)
        self.keys: dict[str, _Key] = {}
        self.key = _Key("")
        # The columns and the row of each open node or edge: a node may hold a graph of its own.
        self.owners: list[tuple[dict[str, dict[int, Any]], int]] = []
        self.has_yed_labels = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        parent = self.open[-1]
        if "data" in self.open:
            if tag == "NodeLabel" and self.key.drawing:
                self.chunks = []
            elif not self.key.drawing:
                self.chunks = None  # Another program's own markup.
        elif tag == "data" and parent in ("node", "edge") and self.owners:
            key = self.required(tag, attributes, "key")
            self.key = self.keys.get(key) or _Key(key)
            self.chunks = None if self.key.drawing else []
        elif tag == "data":
            self.key = _Key("")
        elif tag in ("node", "edge"):
            self._add(tag, attributes)
        elif tag == "key":
            key = self.required(tag, attributes, "id")
            self.key = self.keys[key] = _Key(
                attributes.get("attr.name", key),
                attributes.get("attr.type", "string").lower(),
                attributes.get("for", "all"),
                "yfiles.type" in attributes,
            )
        elif tag == "default" and parent == "key":
            self.chunks = []
        elif tag == "graph" and "graph" not in self.open:
            self.add_graph(attributes.get("id"))
        elif tag == "hyperedge":
            problem = "it has hyperedges, which join more than two nodes"
            raise self.request.error(self.line, problem, "Write each as a node with plain edges")

    def _add(self, tag: str, attributes: dict[str, str]) -> None:
        if "graph" not in self.open:
            raise self.request.damaged(self.line, f"<{tag}> stands outside a <graph>")
        records = self.graphs[-1][1]
        if tag == "node":
            row = records.add_node(self.required(tag, attributes, "id"), {}, self.line)
            self.owners.append((records.node_values, row))
        else:
            source, target = (self.required(tag, attributes, end) for end in ("source", "target"))
            values = {"weight": attributes["weight"]} if "weight" in attributes else {}
            row = records.add_edge(source, target, values, self.line)
            self.owners.append((records.edges.values, row))

    def end(self, tag: str) -> None:
        if tag in ("node", "edge") and "data" not in self.open:
            self.owners.pop()
        if self.chunks is None or tag not in ("data", "default", "NodeLabel"):
            return
        value, self.chunks = "".join(self.chunks), None
        if tag == "default":
            self.key.default = typed(value, self.key.kind) if value.strip() else None
        elif self.owners:
            columns, row = self.owners[-1]
            if tag == "NodeLabel":
                columns[_YED_LABEL].setdefault(row, value.strip())
                self.has_yed_labels = True
            elif value.strip() or self.open[-1] == "edge" or self.key is self.keys.get(ID_KEY):
                columns[self.key.name][row] = typed(value, self.key.kind)


def read_graphml(request: Request) -> Parsed:
    """Read a GraphML file. Nested graphs are flattened."""
    document = _GraphML.read(request)
    records = document.chosen_graph()
    for key in document.keys.values():
        if key.default is not None and not key.drawing:
            if key.domain == "node" or (key.domain == "all" and key.name in records.node_values):
                records.node_defaults[key.name] = key.default
            if key.domain in ("edge", "all"):
                records.edges.defaults[key.name] = key.default
    if ID_KEY in document.keys:
        return records.finish([ID_NAME])
    # igraph, Cytoscape and yEd make up the ids, and keep the user's in an attribute.
    if "v_name" in document.keys or "SUID" in records.node_values:
        return records.finish(["name"])
    return records.finish([_YED_LABEL] if document.has_yed_labels else [])
