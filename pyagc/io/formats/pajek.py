"""Pajek networks (``.net``) and projects (``.paj``), with their partitions and vectors."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyagc.io import limits
from pyagc.io.formats import stored_edges
from pyagc.io.formats.collecting import choose_ids
from pyagc.io.formats.companions import beside, suffix
from pyagc.io.formats.request import Request, listed
from pyagc.io.formats.stored_edges import Lines
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

NETWORK_SUFFIXES = (".net", ".paj", ".pajek")
VALUE_SUFFIXES = {".clu": "partition", ".vec": "vector"}
_HEADING = re.compile(r"\*\s*([A-Za-z]*)\s*(.*)", re.DOTALL)
_VERTEX = re.compile(r'(\S++)\s*+(?:"(.*?)(?<!\\)"(?=\s|$)|"(.*)"|([^\s"]\S*)|$)', re.DOTALL)
_RELATION = re.compile(r"^\d+:\s*")
_MISSING = (9_999_998, 9_999_999, 999_999_997, 999_999_998, 999_999_999)
_OBJECTS = ("partition", "vector", "permutation", "cluster", "hierarchy")
_LINKS = ("arcs", "edges", "links", "arcslist", "edgeslist", "matrix")


@dataclass
class _Network:
    name: str
    n_nodes: int
    n_first_mode: int
    line: int
    labels: dict[int, str | None] = field(default_factory=dict)
    links: list[stored_edges.Rows] = field(default_factory=list)


@dataclass
class _Values:
    kind: str
    name: str
    values: np.ndarray


def _sections(request: Request) -> Iterator[tuple[int, str, str, Lines]]:
    """Yield each heading's line, keyword and arguments, and the lines under it."""
    heading = (0, "")

    def latest(line: tuple[int, str]) -> tuple[int, str]:
        nonlocal heading
        heading = line if line[1][0] == "*" else heading
        return heading

    for (number, title), body in groupby(request.lines(("%", "#", "/*")), latest):
        if match := _HEADING.match(title):
            next(body)
            yield number, match[1].lower(), match[2], body  # noqa: B031
        else:
            yield next(body)[0], "", "", body  # noqa: B031


def _parse(request: Request, kind: str = "network") -> tuple[list[_Network], list[_Values]]:
    networks: list[_Network] = []
    columns: list[_Values] = []
    name = "" if kind == "network" else request.path.name.partition(".")[0]
    for line, keyword, rest, body in _sections(request):
        if keyword == "network" or keyword in _OBJECTS:
            kind, name = keyword, re.sub(r"(?i)\.(clu|vec|net)$", "", rest.strip('" '))
        elif keyword in ("vertices", "nodes"):
            sizes = rest.partition("%")[0].split()[:2] or [""]
            counts = [
                stored_edges.whole_number(request, line, size, "the vertex count") for size in sizes
            ]
            limits.check_declared(request.path, line, counts[0], "vertices")
            if kind == "network":
                first_mode = counts[1] if len(counts) > 1 and 0 < counts[1] < counts[0] else 0
                networks.append(
                    _Network(name or str(len(networks) + 1), counts[0], first_mode, line)
                )
                _read_vertices(request, networks[-1], body)
            elif kind in VALUE_SUFFIXES.values():
                values = stored_edges.read_numbers(request, line, body, counts[0])
                columns.append(_Values(kind, name or kind, values))
            kind, name = "network", ""
        elif keyword in _LINKS and networks:
            networks[-1].links.append(_read_links(request, networks[-1], keyword, line, body))
        elif keyword in _LINKS or not keyword:
            problem = "a Pajek file starts with *Network or *Vertices"
            raise request.wrong_format(line, problem)
        elif keyword not in ("description", "end"):
            problem = f"the section {quote('*' + keyword)} is not known"
            raise request.error(
                line, problem, "Use *Edges, *Arcs, *Edgeslist, *Arcslist or *Matrix"
            )
    return networks, columns


def _read_vertices(request: Request, network: _Network, body: Lines) -> None:
    for line, text in body:
        if not (match := _VERTEX.match(text)):
            raise request.error(line, "the label's quotes are not closed", "Close them")
        vertex = stored_edges.whole_number(request, line, match[1], "a vertex")
        if vertex in network.labels or not 1 <= vertex <= network.n_nodes:
            problem = f"vertex {vertex} is a duplicate or is outside 1 to {network.n_nodes}"
            raise request.error(line, problem, "Correct it, or the count after *Vertices")
        label = match[2] or match[3] or match[4]
        network.labels[vertex] = label and label.replace('\\"', '"')


def _read_links(
    request: Request, network: _Network, keyword: str, line: int, body: Lines
) -> stored_edges.Rows:
    n_nodes, first_mode = network.n_nodes, network.n_first_mode
    if keyword == "matrix":
        shape = (first_mode or n_nodes, n_nodes - first_mode)
        matrix = stored_edges.read_numbers(request, line, body, shape[0] * shape[1]).reshape(shape)
        source, target = matrix.nonzero()
        values = matrix[source, target]
        lines = np.full(len(values), line)
        return stored_edges.Rows(source + 1, target + first_mode + 1, values, lines, values != 1)
    body = ((n, _RELATION.sub("", text) or text if ":" in text else text) for n, text in body)
    if keyword.endswith("list"):
        # A minus sign in a list only tells Pajek how to draw the line.
        lists = ((n, text.replace("-", " ").split()) for n, text in body)
        body = ((n, f"{nodes[0]} {other}") for n, nodes in lists for other in nodes[1:])
    rows = stored_edges.read_rows(request, body, words=True)
    stored_edges.check_range(request, rows, n_nodes, n_nodes)
    return rows


def network_file(path: Path) -> Path | None:
    """The network beside a ``.clu`` or ``.vec`` file."""
    return next(filter(None, (beside(path, ending) for ending in NETWORK_SUFFIXES)), None)


def read_pajek(request: Request) -> Parsed:
    """Read a network. A partition gives the labels, and vectors give columns."""
    companions = []
    if suffix(request.path) in VALUE_SUFFIXES:
        if (path := network_file(request.path)) is None:
            raise request.error(None, "it holds values but no network", "Pass the .net file")
        request = replace(request, path=path)
    for ending in VALUE_SUFFIXES:
        given = request.nodes is not None and suffix(request.nodes) == ending
        companions.append(request.nodes if given else beside(request.path, ending))

    networks, columns = _parse(request)
    if not networks:
        raise request.error(None, "it has no *Vertices section", "Check that it is a Pajek file")
    network = networks[request.choose_graph([network.name for network in networks])]
    if not network.links:
        raise request.damaged(network.line, "no *Edges or *Arcs follow, so it may be cut short")
    sizes = {other.n_nodes for other in networks}
    if misfits := [column.name for column in columns if len(column.values) not in sizes]:
        sentence = f"Left out, since they do not have a value for each vertex: {listed(misfits)}."
        request.info.note(sentence, warning=True)
    columns = [column for column in columns if len(column.values) == network.n_nodes]
    for path in filter(None, companions):
        found = _parse(replace(request, path=path), VALUE_SUFFIXES[suffix(path)])[1]
        if not found or len(found[0].values) != network.n_nodes:
            problem = f"it does not hold a value for each of the {network.n_nodes:,} vertices"
            raise limits.file_error(path, None, problem, "Move it away, or save it again")
        columns = found + columns
    return _graph(request, network, columns)


def _graph(request: Request, network: _Network, columns: list[_Values]) -> Parsed:
    rows = stored_edges.Rows.join(network.links)
    weights = None
    if rows.given.any():
        values = np.where(rows.given, rows.weights, 1)
        weights = stored_edges.checked_weights(request, values, "value", rows.lines)
    numbers = np.arange(1, network.n_nodes + 1)
    table: dict[str, Any] = {}
    if any(network.labels.values()):
        table["label"] = [network.labels.get(vertex) for vertex in numbers.tolist()]
    ids = choose_ids(request, numbers, table, ["label"])
    parsed = Parsed(len(ids), rows.source - 1, rows.target - 1, weights, ids, info=request.info)

    partitions = []
    for column in columns:
        column.values[np.isin(column.values, _MISSING)] = np.nan
        if column.kind == "partition":
            partitions.append(column)
        else:
            name = column.name
            while name in table:
                name += "'"
            table[name] = column.values
    if partitions:
        named = (p for p in partitions if p.name.lower() == (request.label or "").lower())
        chosen = next(named, partitions[0])
        parsed.labels = stored_edges.class_labels(request, chosen.values, chosen.name, len(ids))
        parsed.label_name = None if parsed.labels is None else chosen.name
        if others := [p.name for p in partitions if p is not chosen]:
            request.info.note(f"Other partitions, for {spell('label')}: {listed(others)}.")
    parsed.table = pd.DataFrame(table) if table else None
    return parsed
