"""Edges as the formats store them: rows of numbers, pairs of ids, or a matrix."""

import copy
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from pyagc.features.ids import examples
from pyagc.features.values import as_text
from pyagc.graph import Matrix
from pyagc.graph.labels import one_class_each
from pyagc.io.formats.request import CUT_SHORT, Request
from pyagc.io.parsed import Parsed
from pyagc.utils.arrays import checked_csr
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

Lines = Iterable[tuple[int, str]]

_BATCH = 2**16
# Nodes and edges that share a smaller part of their ids are not of one graph.
_LEAST_SHARED = 0.2
_ROW = [("source", np.int64), ("target", np.int64), ("weight", np.float64), ("given", bool)]
# Before 2.3, NumPy's loadtxt reads the node 2.7 as 2, so it only gets lines without this.
_ODD_NODES = re.compile(r"^(?![0-9]{1,18}[ \t]+[0-9]{1,18}(?:\s|$))", re.MULTILINE)
_WORD = re.compile(r"(?i)(?!nan|inf)[^-+.,0-9]")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class Rows(NamedTuple):
    """Edges between numbered nodes, with the line of each and whether it gives a weight."""

    source: np.ndarray
    target: np.ndarray
    weights: np.ndarray
    lines: np.ndarray
    given: np.ndarray

    @classmethod
    def join(cls, parts: Iterable["Rows"]) -> "Rows":
        """All of `parts` in one."""
        none = [np.empty(0, kind) for kind in (np.int64, np.int64, float, np.int64, bool)]
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))


def whole_number(request: Request, line: int, token: str, what: str) -> int:
    """`token` as an integer that fits 64 bits."""
    if not re.fullmatch(r"[-+]?[0-9]{1,19}", token) or abs(int(token)) >= 2**63:
        problem = f"{what} should be a whole number, not {quote(token)}"
        raise request.wrong_format(line, problem)
    return int(token)


def real_number(request: Request, line: int, token: str) -> float:
    """`token` as a number, with a decimal point or comma."""
    if request.options.decimal is None and _THOUSANDS.fullmatch(token):
        problem = f"the comma in {quote(token)} may mark decimals or thousands"
        remedy = f"Pass {spell('decimal', '.')} or {spell('decimal', ',')} to say which"
        raise request.error(line, problem, remedy, "ambiguous", "decimal")
    try:
        return float(token.replace(",", "" if request.options.decimal == "." else "."))
    except ValueError:
        raise request.error(line, f"{quote(token)} is not a number", "Correct it") from None


def read_numbers(request: Request, line: int, lines: Lines, count: int) -> np.ndarray:
    """The `count` numbers that `line` announces, however they are spread over `lines`."""
    tokens = ((number, token) for number, text in lines for token in text.split())
    values = np.fromiter((real_number(request, *token) for token in tokens), float)
    if len(values) != count:
        problem = f"the section should have {count:,} values but has {len(values):,}"
        raise request.damaged(line, problem, CUT_SHORT)
    return values


def read_rows(request: Request, lines: Lines, words: bool = False) -> Rows:
    """Read lines ``u v [weight] ...``. With `words`, a word may stand in the weight's place."""
    weighted = not ignores_weights(request)
    parts, remaining = [], iter(lines)
    while batch := list(islice(remaining, _BATCH)):
        numbers, texts = zip(*batch, strict=True)
        width = 3 if weighted and any(len(text.split(None, 2)) > 2 for text in texts) else 2
        if (rows := _plain_rows(texts, width)) is not None:
            given = np.full(len(rows), width == 3)
        else:
            rows = np.array([_row(request, *line, weighted, words) for line in batch], _ROW)
            given = rows["given"]
        weights = rows["weight"] if width == 3 else np.full(len(rows), np.nan)
        parts.append(Rows(rows["source"], rows["target"], weights, np.array(numbers), given))
    return Rows.join(parts)


def _plain_rows(texts: Sequence[str], width: int) -> np.ndarray | None:
    """All lines at once, if each starts with two nodes and, for a `width` of 3, a number."""
    if _ODD_NODES.search("\n".join(texts)):
        return None
    try:
        return np.loadtxt(texts, _ROW[:width], comments=None, usecols=range(width), ndmin=1)
    except ValueError:
        return None


def _row(
    request: Request, line: int, text: str, weighted: bool, words: bool
) -> tuple[int, int, float, bool]:
    fields = text.split(None, 3)
    if len(fields) < 2:
        problem = f"an edge needs two nodes with space between them, but the line is {quote(text)}"
        raise request.damaged(line, problem, CUT_SHORT)
    source, target = (whole_number(request, line, token, "a node") for token in fields[:2])
    given = weighted and len(fields) > 2 and not (words and _WORD.match(fields[2]))
    return source, target, real_number(request, line, fields[2]) if given else np.nan, given


def check_range(request: Request, rows: Rows, n_sources: int, n_targets: int) -> None:
    """Refuse an edge to a node outside those declared, which count from 1."""
    for ends, count in ((rows.source, n_sources), (rows.target, n_targets)):
        if (outside := np.flatnonzero((ends < 1) | (ends > count))).size:
            problem = f"it names node {ends[outside[0]]}, but the nodes run from 1 to {count}"
            remedy = "Correct the line or the declared number of nodes"
            raise request.error(int(rows.lines[outside[0]]), problem, remedy)


def ignores_weights(request: Request) -> bool:
    """Whether the user turned the weights off."""
    return str(request.options.weight_column or "").lower() == "none"


def checked_weights(
    request: Request, values: np.ndarray, name: str, lines: Sequence[int] | np.ndarray = ()
) -> np.ndarray | None:
    """`values` as weights, unless the user turned them off. Any bad one is an error."""
    if ignores_weights(request):
        return None
    weights = np.asarray(values, np.float64)
    bad = np.flatnonzero(~((weights >= 0) & (weights <= np.finfo(np.float32).max)))
    if bad.size:
        raise request.error(
            int(lines[bad[0]]) if len(lines) else None,
            f"{bad.size:,} of the {len(weights):,} weights in {quote(name)} are missing, negative "
            f"or not finite numbers; the first is {weights[bad[0]]:g}, at edge {bad[0] + 1}",
            f"Correct them, or ignore the weights with {spell('weight_column', 'none')}",
            option="weight_column",
        )
    return weights


def row_weights(request: Request, rows: Rows, name: str, denial: str | None) -> np.ndarray | None:
    """The weights of `rows`, or None if the header says by a `denial` that they have none."""
    if denial is None:
        return (
            checked_weights(request, rows.weights, name, rows.lines) if rows.given.any() else None
        )
    if (rows.weights[rows.given] != 1).any():
        request.info.note(
            f"{request.path.name} calls itself {quote(denial)}, so its third column is not used. "
            "Correct its first line if those are weights.",
            warning=True,
        )
    return None


def locate(
    request: Request, ids: Sequence[Any], source: Sequence[Any], target: Sequence[Any]
) -> Parsed:
    """The graph of edges between `ids`. Nodes found only in the edges follow those of `ids`."""
    position = {node: index for index, node in enumerate(ids)}
    mentions = chain.from_iterable(zip(source, target, strict=True))
    ends = np.array([position.setdefault(node, len(position)) for node in mentions], np.int64)
    everyone = np.fromiter(position, object, len(position))
    if len(ids):
        extra = everyone[len(ids) :]
        if np.unique(ends[ends < len(ids)]).size < _LEAST_SHARED * min(len(ids), len(extra)):
            listed = _few(everyone[: len(ids)])
            problem = f"the nodes ({listed}) and the edges ({_few(extra)}) share hardly any ids"
            raise request.error(None, problem, "Check that they belong to one graph")
        warn_of_unlisted(request, extra)
    return Parsed(len(position), ends[0::2], ends[1::2], ids=everyone, info=request.info)


def _few(ids: np.ndarray) -> str:
    return examples(as_text([str(node) for node in ids[:4]]))


def warn_of_unlisted(request: Request, ids: np.ndarray) -> None:
    """Count the nodes that appear only in edges, if there are any."""
    if len(ids):
        request.info.counts["nodes_only_in_edges"] = len(ids)
        request.info.note(
            f"{len(ids):,} of the nodes in {request.path.name} appear only in edges "
            f"({_few(ids)}) and are kept with missing attributes.",
            warning=True,
        )


def check_unique(request: Request, ids: Sequence[Any], lines: Sequence[int] = ()) -> None:
    """Refuse an id that is declared twice."""
    repeats = np.flatnonzero(pd.Series(list(map(str, ids)), dtype=object).duplicated())
    if repeats.size:
        problem = f"the node id {quote(ids[repeats[0]])} is a duplicate ({repeats.size:,} in all)"
        line = lines[repeats[0]] if len(lines) else None
        raise request.error(line, problem, "Give each node its own id")


def two_sided_ids(left: Iterable[Any], right: Iterable[Any]) -> np.ndarray:
    """The ids of a bipartite graph, each marked with its side."""
    return np.array([f"source:{n}" for n in left] + [f"target:{n}" for n in right], object)


def widened(matrix: Any) -> Any:
    """A sparse matrix with floats for its integers, in which repeats would overflow as they add."""
    if matrix.dtype.kind not in "biu" or matrix.format in ("dok", "lil"):
        return matrix
    twin = copy.copy(matrix)  # Not astype, which may add the repeats first.
    twin.data = matrix.data.astype(np.promote_types(matrix.dtype, np.float32))
    return twin


def numeric_matrix(request: Request, values: Any, name: str) -> Matrix:
    """A two-dimensional array of real numbers, dense or CSR. Sparse ones are copied."""
    matrix: Any = values if sp.issparse(values) else np.asarray(values)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        problem = f"{name} holds {matrix.dtype} values in the shape {matrix.shape}"
        raise request.error(None, problem, "Pass a two-dimensional matrix of real numbers")
    if not sp.issparse(matrix):
        return matrix
    try:
        matrix = checked_csr(widened(matrix).copy())
    except ValueError as error:
        problem = f"the sparse matrix {name} is damaged ({error})"
        raise request.damaged(None, problem, "Build it again") from error
    matrix.sum_duplicates()
    return matrix


def matrix_graph(request: Request, values: Any, name: str, first_id: int = 0) -> Parsed:
    """The graph of an adjacency matrix, which is unweighted if it holds only 0 and 1."""
    matrix: Any = numeric_matrix(request, values, name)
    n_rows, n_columns = matrix.shape
    if n_rows != n_columns and not request.options.bipartite:
        raise request.error(
            None,
            f"{name} is {n_rows:,} × {n_columns:,}, but an adjacency matrix is square",
            f"Pass {spell('bipartite', True)} if rows and columns are two kinds of node, "
            "or a DataFrame if it lists edges or features",
            option="bipartite",
        )
    source, target = matrix.nonzero()
    entries = matrix.data[matrix.data != 0] if sp.issparse(matrix) else matrix[source, target]
    weights = None if (entries == 1).all() else checked_weights(request, entries, name)
    return numbered_graph(request, source, target, weights, matrix.shape, first_id)


def numbered_graph(
    request: Request,
    source: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray | None,
    shape: tuple[int, ...],
    first_id: int,
) -> Parsed:
    """The graph of a matrix's entries, given by position. A rectangular one is bipartite."""
    n_rows, n_columns = shape
    if n_rows == n_columns and not request.options.bipartite:
        ids = np.arange(first_id, first_id + n_rows) if first_id else None
        return Parsed(n_rows, source, target, weights, ids, info=request.info)
    request.info.note(f"The {n_rows:,} rows and {n_columns:,} columns are two kinds of node.")
    ids = two_sided_ids(*(range(first_id, first_id + count) for count in shape))
    return Parsed(len(ids), source, target + np.int64(n_rows), weights, ids, info=request.info)


def class_labels(request: Request, values: Any, name: str, n_nodes: int) -> np.ndarray | None:
    """A class per node from a vector or a one-hot matrix; else None, with a warning."""
    labels = one_class_each(values, n_nodes)
    if labels is None:
        sentence = f"{quote(name)} does not give one class per node, so it is not scored."
        request.info.note(sentence, warning=True)
    return labels
