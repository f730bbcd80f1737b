"""KONECT: edges in ``out.NAME``, with attributes in ``ent.NAME`` or ``ent.NAME.ENTITY.COLUMN``."""

import csv
import re
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from pyagc.features import headings
from pyagc.io import limits, text
from pyagc.io.formats import stored_edges
from pyagc.io.formats.companions import files_in
from pyagc.io.formats.request import Request
from pyagc.io.parsed import Parsed

HEADER = re.compile(r"%\s*(sym|asym|bip)\b[ \t]*(\S*)", re.IGNORECASE)
_SIZES = re.compile(r"%\s*([0-9]{1,18})\s+([0-9]{1,18})(?:\s+([0-9]{1,18}))?")


def _belongs(attributes: Path, network: Path) -> bool:
    prefix = "ent." + text.plain_name(network).removeprefix("out.") + "."
    return (text.plain_name(attributes) + ".").startswith(prefix)


def edge_file(path: Path) -> Path | None:
    """The ``out.`` file of which `path` holds attributes."""
    networks = (file for file in files_in(path.parent) if file.name.lower().startswith("out."))
    return next((network for network in networks if _belongs(path, network)), None)


def read_konect(request: Request) -> Parsed:
    """Read a network and the attribute files beside it."""
    if request.path.name.lower().startswith("ent."):
        if (path := edge_file(request.path)) is None:
            raise request.error(None, "it holds attributes but no edges", "Pass the out. file")
        request = replace(request, path=path)
    lines = request.lines()
    kind, weighting, sizes = "", "", None
    for number, line in lines:
        if not line.startswith("%"):
            break
        if header := HEADER.match(line):
            kind, weighting = header[1].lower(), header[2].lower()
        elif match := _SIZES.fullmatch(line):
            sizes = (number, int(match[1]), int(match[2]), int(match[3] or match[2]))
    else:
        raise request.damaged(None, "it is empty or holds only comments")
    body = chain([(number, line)], (item for item in lines if item[1][0] not in "%#"))
    # Under "unweighted", a third column of ones only holds the place before the times.
    denial = weighting if weighting == "unweighted" else None
    rows = stored_edges.read_rows(request, body, words=denial is not None)
    weights = stored_edges.row_weights(request, rows, "column 3", denial)

    bipartite = kind == "bip" or request.options.bipartite
    sides = [rows.source, rows.target] if bipartite else [np.r_[rows.source, rows.target]]
    if sizes is not None:
        number, n_edges, *counts = sizes
        if len(rows.lines) < n_edges and (weights is None or weights.sum() != n_edges):
            problem = f"it declares {n_edges:,} edges but has {len(rows.lines):,}"
            raise request.damaged(
                number, problem, "Check if it is cut short, or correct the number"
            )
        counts = counts if bipartite else [max(counts)]
        for side, count in enumerate(counts):
            limits.check_declared(request.path, number, count, "nodes")
            if sides[side].min() >= 1 and sides[side].max() <= count:
                sides[side] = np.r_[sides[side], np.arange(1, count + 1)]
    numbers = [np.sort(pd.unique(side)) for side in sides]
    tables = _attributes(request, numbers)
    for side, table in tables:
        numbers[side] = np.union1d(numbers[side], table.index.to_numpy(np.int64))

    offsets = (0, len(numbers[0]) if bipartite else 0)
    ids = stored_edges.two_sided_ids(*numbers) if bipartite else numbers[0]
    source = np.searchsorted(numbers[0], rows.source)
    target = np.searchsorted(numbers[-1], rows.target) + offsets[1]
    parsed = Parsed(len(ids), source, target, weights, ids, info=request.info)
    if tables:
        placed = [t.set_axis(np.searchsorted(numbers[s], t.index) + offsets[s]) for s, t in tables]
        # Both sides may have a column of one name.
        table = pd.concat(placed).groupby(level=0).first()
        parsed.table = table.reindex(range(len(ids)))
        if len({side for side, _ in tables}) == len(numbers):
            stored_edges.warn_of_unlisted(request, np.delete(ids, table.index.to_numpy(np.int64)))
    return parsed


def _attributes(request: Request, numbers: list[np.ndarray]) -> list[tuple[int, pd.DataFrame]]:
    """Each attribute file as a table indexed by node number, with the side that it describes."""
    paths = [file for file in files_in(request.path.parent) if _belongs(file, request.path)]
    if (given := request.nodes) is not None and given.name.lower().startswith("ent."):
        paths = [given, *(path for path in paths if path.name != given.name)]
    entities = {tuple(text.plain_name(path).split(".")[2:3]) for path in paths}
    tables = []
    for path in paths:
        parts = text.plain_name(path).split(".")[2:]
        name = ".".join(parts if len(entities) > 1 else parts[-1:]) or "name"
        table = _read_attributes(replace(request, path=path), name)
        sides = [s for s, n in enumerate(numbers) if len(numbers) == 1 or n[-1] == len(table)]
        if len(sides) == 1:
            tables.append((sides[0], table))
        else:
            request.info.note(
                f"{path.name} was left out: its length does not tell which side it is for.",
                warning=True,
            )
    return tables


def _read_attributes(request: Request, name: str) -> pd.DataFrame:
    """A table under a ``% ent`` header, or else a value a line for nodes 1, 2, and so on."""
    request.record()
    header: list[str] = []
    body: list[tuple[int, str]] = []
    for number, line in text.lines(request.path, request.options.encoding, request.info):
        if body or not line.startswith("%"):
            body.append((number, line.strip()))
        elif (words := line.lstrip("%").split())[:1] == ["ent"]:
            limits.check_columns(request.path, number, len(words))
            header = headings.distinct(words[1:])
    while body and not body[-1][1]:
        body.pop()
    if not body:
        raise request.damaged(None, "it is empty or holds only comments")
    if not header:
        cells = [line.strip('"') or None for _, line in body]
        return pd.DataFrame({name: cells}, pd.RangeIndex(1, len(body) + 1), dtype=object)
    body = [(number, line) for number, line in body if line and line[0] != "%"]
    rows = [_fields(request, number, line, len(header) + 1) for number, line in body]
    lines = [number for number, _ in body]
    nodes = [
        stored_edges.whole_number(request, n, row[0], "a node")
        for n, row in zip(lines, rows, strict=True)
    ]
    stored_edges.check_unique(request, nodes, lines)
    values = [[cell.strip() or None for cell in row[1:]] for row in rows]
    return pd.DataFrame(values, pd.Index(nodes, np.int64), header, dtype=object)


def _fields(request: Request, number: int, line: str, count: int) -> list[str]:
    # Quotes within a value are not always doubled, so the plain split comes first.
    fields = line[1:-1].split('" "') if line[0] == line[-1] == '"' else []
    if len(fields) != count:
        delimiter = "\t" if line.count("\t") >= count - 1 else " "
        try:
            fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise request.damaged(number, f"the row cannot be split ({error})") from error
    if len(fields) != count:
        problem = f"the row has {len(fields)} values, but the header names {count}"
        raise request.error(number, problem, "Put quotes around values with spaces in them")
    return fields
