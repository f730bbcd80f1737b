"""GML: nested lists of keys and values. Repeated edges are allowed."""

import html.entities
import re
import sys
from collections.abc import Iterator
from typing import Any

from pyagc.io import limits, text
from pyagc.io.formats.collecting import Records
from pyagc.io.formats.request import Request
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import quote

_GAP = r"(?:\s++|#[^\n]*+)*+"
_WORD = r'[^\s\[\]"]++'
# The format has no backslash escapes, but some programs write them within a line.
_STRING = r'"[^"]*+(?:(?<=\\)"(?![ \t]*+[\n\]])[^"\n]*+)*"'
_ITEM = re.compile(rf"{_GAP}(?:(\])|({_WORD})\s*+(\[|{_STRING}|{_WORD})|(\S)|\Z)")
_REFERENCE = re.compile(r"&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|\w{1,32});")
_NAMES = {"id", "source", "target", "label", "name"}
_SURROGATES = range(0xD800, 0xE000)
_LIST_START = "_networkx_list_start"


def _character(match: re.Match[str]) -> str:
    if match[1] is None and match[2] is None:
        return html.entities.html5.get(match[0][1:], match[0])
    code = int(match[1]) if match[1] else int(match[2], 16)
    return chr(code) if code <= sys.maxunicode and code not in _SURROGATES else match[0]


def _value(key: str, token: str) -> Any:
    if token[0] == '"':
        return _REFERENCE.sub(_character, token[1:-1].replace('\\"', '"'))
    if key not in _NAMES:
        for number in (int, float):
            try:
                return number(token)
            except ValueError:
                pass
    return token


def _items(request: Request) -> Iterator[tuple[int, list[str], str | None, Any]]:
    """Yield the line, the keys of the lists around it, and a key and value, or None at a ``]``."""
    request.record()
    content = text.read_text(request.path, request.options.encoding, request.info)
    line, counted = 1, 0
    path: list[str] = []
    for match in _ITEM.finditer(content):
        closing, key, token, stray = match.groups()
        if match.lastindex is None:
            break
        at = match.start(match.lastindex)
        line, counted = line + content.count("\n", counted, at), at
        if stray or (closing and not path):
            problem = f"a key and its value were expected at {quote(content[at : at + 30])}"
            raise request.error(line, problem, "Check its quotes and brackets, and that it is GML")
        if closing:
            yield line, path, None, None
            path.pop()
        elif token != "[":
            yield line, path, key, _value(key.lower(), token)
        elif len(path) < limits.MAX_NESTING:
            path.append(key.lower())
        else:
            problem = f"lists are nested deeper than the limit of {limits.MAX_NESTING}"
            raise request.past_limit(line, problem)
    if path:
        raise request.damaged(line, f"it is cut short: the list {quote(path[-1])} never ends")


def _add(records: Records, kind: str, found: dict[str, list[Any]], line: int) -> None:
    """Add a node or an edge. A repeated key holds a list."""
    values = {
        key: items[0] if len(items) == 1 else [item for item in items if item != _LIST_START]
        for key, items in found.items()
    }
    keys = ("id",) if kind == "node" else ("source", "target")
    if missing := [key for key in keys if key not in values]:
        raise records.request.error(line, f"the {kind} has no {missing[0]}", "Add one")
    for key in keys:
        del values[key]
    if kind == "node":
        records.add_node(found["id"][0], values, line)
    else:
        records.add_edge(found["source"][0], found["target"][0], values, line)


def read_gml(request: Request) -> Parsed:
    """Read a GML file. Nodes go by their labels if each has its own."""
    graphs: list[Records] = []
    names: list[str] = []
    records, name, first = Records(request), None, 0
    found: dict[str, list[Any]] = {}
    for line, path, key, value in _items(request):
        if not path or path[0] != "graph":
            continue
        if len(path) == 1 and key is None:
            graphs.append(records)
            names.append(name or str(len(graphs)))
            records, name = Records(request), None
        elif len(path) == 1:
            name = value if key in ("label", "name") else name
        elif path[1] in ("node", "edge"):
            first = first or line
            if key is not None:
                key = key.lower() if key.lower() in _NAMES else key
                found.setdefault(".".join([*path[2:], key]), []).append(value)
            elif len(path) == 2:
                _add(records, path[1], found, first)
                found, first = {}, 0
    if not graphs:
        raise request.error(None, "it has no list called graph", "Check that it is a GML file")
    records = graphs[request.choose_graph(names)]
    declared = set(records.ids)
    for line, *ends in zip(records.edges.lines, records.source, records.target, strict=True):
        if unknown := [end for end in ends if end not in declared]:
            problem = f"the edge names the id {quote(unknown[0])}, which no node has"
            raise request.error(line, problem, "Add the node or remove the edge")
    return records.finish(["label", "name"])
