"""LINQS: ``NAME.content`` holds an id, words and a class a line, and ``NAME.cites`` the links.

The same group's PubMed files (``.NODE.paper.tab``, ``.DIRECTED.cites.tab``) name their words.
"""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from pyagc.io import limits
from pyagc.io.formats import stored_edges
from pyagc.io.formats.companions import find
from pyagc.io.formats.request import CUT_SHORT, Request
from pyagc.io.parsed import Parsed
from pyagc.io.text import plain_name
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

_ENDINGS = ((".cites", ".content"), (".directed.cites.tab", ".node.paper.tab"))


@dataclass
class _Content:
    ids: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    indices: list[np.ndarray] = field(default_factory=list)
    values: list[np.ndarray] = field(default_factory=list)
    width: int = 0
    names: list[str] | None = None

    def add(
        self, request: Request, line: int, node: str, label: str, cells: dict[int, str]
    ) -> None:
        row = np.array([stored_edges.real_number(request, line, cell) for cell in cells.values()])
        if not (np.abs(row) <= np.finfo(np.float32).max).all():
            raise request.error(line, "a value is not a finite number", "Correct it")
        self.indices.append(np.array(list(cells), np.int32)[row != 0])
        self.values.append(row[row != 0].astype(np.float32))
        self.ids.append(node.strip())
        self.classes.append(label.strip())
        self.lines.append(line)


def find_files(path: Path, nodes: Path | None = None) -> tuple[Path | None, Path | None]:
    """The links and the content that go with `path`, each None if it is not found."""
    name, other = plain_name(path), "" if nodes is None else plain_name(nodes)
    for cites, content in _ENDINGS:
        if name.endswith(content):
            beside = find(path.parent, name.removesuffix(content) + cites)
            return nodes if other.endswith(cites) else beside, path
        if other.endswith(content):
            return path, nodes
        if name.endswith(cites):
            return path, find(path.parent, name.removesuffix(cites) + content)
    return path, None


def read_linqs(request: Request) -> Parsed:
    """Read the pair of which either file is named. The last column gives the labels."""
    cites, papers = find_files(request.path, request.nodes)
    if cites is None or (papers := papers or request.nodes) is None:
        problem = "a .cites and a .content file are needed, and the other is not beside it"
        raise request.error(None, problem, f"Pass it with {spell('nodes')}", "not_found", "nodes")
    request = replace(request, path=cites)
    source, target = _read_links(request)
    described = replace(request, path=papers)
    is_tab = plain_name(papers).endswith(".tab")
    content = _read_tab(described) if is_tab else _read_content(described)
    if not content.ids:
        raise described.damaged(None, "it is empty")
    stored_edges.check_unique(described, content.ids, content.lines)

    parsed = stored_edges.locate(request, content.ids, source, target)
    unlisted = parsed.n_nodes - len(content.ids)
    if content.width:
        indptr = np.cumsum([0, *map(len, content.indices), *[0] * unlisted])
        arrays = (np.concatenate(content.values), np.concatenate(content.indices), indptr)
        parsed.matrix = sp.csr_array(arrays, (parsed.n_nodes, content.width)).sorted_indices()
        parsed.matrix_names = content.names
    parsed.labels = np.array([*content.classes, *[None] * unlisted], object)
    parsed.label_name = "class"
    return parsed


def _fields(line: str) -> list[str]:
    """Split at tabs, which allows spaces in ids and classes, or else at spaces or commas."""
    if "\t" in line:
        return line.split("\t")
    return line.split() if " " in line else re.split("[,;]", line)


def _read_links(request: Request) -> tuple[list[str], list[str]]:
    source, target = [], []
    is_tab = plain_name(request.path).endswith(".tab")
    comments = ("#", "%", "DIRECTED", "NO_FEATURES") if is_tab else ("#", "%")
    for number, line in request.lines(comments):
        ends = re.findall(r"\tpaper:(\S+)", line) if is_tab else _fields(line)
        if len(ends) != 2:
            problem = f"a link is two ids, but the line is {quote(line)}"
            raise request.damaged(number, problem, CUT_SHORT)
        source.append(ends[0].strip())
        target.append(ends[1].strip())
    if not source:
        raise request.damaged(None, "it is empty")
    return source, target


def _read_content(request: Request) -> _Content:
    content = _Content()
    for number, line in request.lines(("#", "%")):
        fields = _fields(line)
        limits.check_columns(request.path, number, len(fields))
        content.width = content.width if content.ids else max(len(fields) - 2, 0)
        if len(fields) != content.width + 2:
            problem = f"the row has {len(fields):,} values, not {content.width + 2:,}"
            raise request.damaged(number, problem, CUT_SHORT)
        cells = {index: cell for index, cell in enumerate(fields[1:-1]) if cell != "0"}
        content.add(request, number, fields[0], fields[-1], cells)
    return content


def _read_tab(request: Request) -> _Content:
    content = _Content()
    words: dict[str, int] = {}
    for number, line in request.lines(("NODE",)):
        if not words:
            declared = dict.fromkeys(re.findall(r"numeric:([^:\t]+)", line))
            words = {word: index for index, word in enumerate(declared)}
            limits.check_columns(request.path, number, len(words))
            continue
        node, *pairs = line.split("\t")
        row = dict(pair.partition("=")[::2] for pair in pairs)
        if "label" not in row or row.keys() - words.keys() - {"label", "summary"}:
            raise request.damaged(number, "the row has no label, or an unknown word", CUT_SHORT)
        cells = {words[word]: value for word, value in row.items() if word in words}
        content.add(request, number, node, row["label"], cells)
    content.width, content.names = len(words), [word.removeprefix("w-") for word in words]
    return content
