"""Graphs as JSON: the node-link and adjacency forms of networkx and D3, and Cytoscape's."""

from typing import Any

from pyagc.io.formats.collecting import Records
from pyagc.io.formats.request import Request
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import InputError

SIGNATURE = (
    r'\{(?=\s*").*?(?:"(?:nodes|links|edges)"\s*+:\s*+\[\s*+\{|"elements"\s*+:)'
    r'|\[\s*+\{\s*+"(?:data"\s*+:\s*+\{|group"\s*+:\s*+"(?:nodes|edges)")'
)
_ID_KEYS = ("id", "key", "name")
_END_KEYS = (("source", "target"), ("from", "to"))

Item = dict[str, Any]


def _not_a_graph(request: Request, problem: str) -> InputError:
    return request.error(None, problem, "Save the graph as node-link or Cytoscape JSON")


def _objects(request: Request, items: Any, what: str) -> list[Item]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise _not_a_graph(request, f"it has no list of objects for the {what}")
    return items


def _attributes(item: Item) -> Item:
    """The values of a node or an edge. Those of an inner object are named ``outer.inner``."""
    if isinstance(item.get("data"), dict) and not item.keys() & {*_ID_KEYS, "source", "from"}:
        item = item["data"]  # Cytoscape keeps only the drawing beside it.
    values: Item = {}
    for name, value in item.items():
        if isinstance(value, dict):
            prefix = "" if name in ("data", "attributes") else f"{name}."
            values |= {prefix + key: inner for key, inner in value.items()}
    return values | {name: value for name, value in item.items() if not isinstance(value, dict)}


def _nodes_and_edges(request: Request, found: Any) -> tuple[list[Item], list[Item]]:
    found = found.get("elements", found) if isinstance(found, dict) else found
    if not isinstance(found, dict):
        items = [_attributes(item) for item in _objects(request, found, "nodes and edges")]
        edges = [item for item in items if {"source", "target"} <= item.keys()]
        return [item for item in items if not {"source", "target"} <= item.keys()], edges
    if "nodes" not in found and isinstance(found.get("graph"), dict):
        found = found["graph"]
    nodes = [_attributes(item) for item in _objects(request, found.get("nodes", []), "nodes")]
    keys = [key for key in ("links", "edges", "adjacency") if key in found]
    keys = [key for key in keys if found[key]] or keys[:1]
    if len(keys) != 1:
        raise _not_a_graph(request, "it should have one list called links or edges")
    edges = found[keys[0]]
    if keys == ["adjacency"]:
        if not isinstance(edges, list) or len(edges) != len(nodes):
            raise _not_a_graph(request, "its adjacency does not have a list for each node")
        edges = [
            edge | {"source": node.get("id"), "target": edge.get("id")}
            for node, around in zip(nodes, edges, strict=True)
            for edge in _objects(request, around, "edges")
        ]
    return nodes, [_attributes(item) for item in _objects(request, edges, "edges")]


def _id(request: Request, value: Any) -> str:
    if value is None:
        raise _not_a_graph(request, "a node has no id, or an edge lacks its source or target")
    return str(tuple(value) if isinstance(value, list) else value)


def _ends(request: Request, edges: list[Item], ids: list[str]) -> list[str]:
    """The source and the target of each edge in turn, which are taken out of it."""
    keys = next((pair for pair in _END_KEYS if edges and pair[0] in edges[0]), _END_KEYS[0])
    values = [edge.pop(key, None) for edge in edges for key in keys]
    ends = [_id(request, value) for value in values]
    known = set(ids)
    if known.issuperset(ends) or not all(type(v) is int and 0 <= v < len(ids) for v in values):
        return ends
    request.info.note(
        "The edges name the nodes by their position in the list, from 0, and not by their ids.",
        warning=not known.isdisjoint(ends),
    )
    return [ids[position] for position in values]


def read_json(request: Request) -> Parsed:
    """Read a JSON file of nodes and edges."""
    nodes, edges = _nodes_and_edges(request, request.json())
    key = next((key for key in _ID_KEYS if any(key in node for node in nodes)), None)
    ids = [_id(request, node.pop(key, None) if key else row) for row, node in enumerate(nodes)]
    # Cytoscape makes up the ids, and keeps the user's as the name.
    names = ["name"] if any("SUID" in node for node in nodes) else []
    for copy in "name", "value", "SUID":  # It and networkx repeat the id under these.
        if ids == [_id(request, node[copy]) for node in nodes if node.get(copy) is not None]:
            for node in nodes:
                del node[copy]
    records = Records(request)
    for name, node in zip(ids, nodes, strict=True):
        records.add_node(name, node)
    ends = _ends(request, edges, ids)
    for source, target, edge in zip(ends[0::2], ends[1::2], edges, strict=True):
        records.add_edge(source, target, edge)
    return records.finish(names)
