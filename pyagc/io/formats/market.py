"""Matrix Market, in coordinate or array form.

Not ``scipy.io.mmread``, which silently reads ``1,5`` as 1, and 2.7 as 2 under ``integer``. A check
that would catch those is a whole reading, by the functions that Pajek and KONECT use.
"""

import re
from itertools import chain

import numpy as np

from pyagc.io import limits
from pyagc.io.formats import stored_edges
from pyagc.io.formats.request import CUT_SHORT, Request
from pyagc.io.parsed import Parsed

_BANNER = "%%MatrixMarket matrix coordinate real general"
_SIZES = re.compile(r"\d+\s+\d+\s+\d+")  # A file without its banner starts so.
_MIRRORED = ("symmetric", "hermitian", "skew-symmetric")


def read_market(request: Request) -> Parsed:
    """Read a matrix as a graph. A rectangular one is bipartite."""
    content = request.lines()
    number, banner = next(content, (1, ""))
    words = banner.lower().lstrip("% ").split()
    if _SIZES.fullmatch(banner) or (banner.startswith("%") and words[:1] != ["matrixmarket"]):
        words, content = _BANNER.lower().lstrip("%").split(), chain([(number, banner)], content)
    if words[:2] != ["matrixmarket", "matrix"] or not {"coordinate", "array"} & set(words):
        problem = f"a Matrix Market file starts with a line like {_BANNER!r}"
        raise request.wrong_format(number, problem)
    if "complex" in words:
        raise request.error(number, "its values are complex", "Save their magnitudes instead")
    body = (line for line in content if not line[1].startswith(("%", "#")))
    number, sizes = next(body, (number, ""))
    counts = [
        stored_edges.whole_number(request, number, size, "a size") for size in sizes.split()[:4]
    ]
    is_array = "array" in words
    if len(counts) != (2 if is_array else 3):
        problem = "the line with the numbers of rows, columns and entries is missing or incomplete"
        raise request.damaged(number, problem)
    for count, what in zip(counts, ("rows", "columns", "entries"), strict=False):
        limits.check_declared(request.path, number, count, what)
    shape = (counts[0], counts[1])
    symmetry = next((word for word in words if word in _MIRRORED), "general")
    if symmetry != "general" and shape[0] != shape[1]:
        raise request.error(number, "a symmetric matrix must be square", "Correct the sizes")

    if is_array:
        values = _read_array(request, number, body, shape, symmetry)
        source, target = values.nonzero()
        entries, weights = values[source, target], None
        if (entries != 1).any():
            weights = stored_edges.checked_weights(request, entries, "value")
    else:
        denial = "pattern" if "pattern" in words else None
        rows = stored_edges.read_rows(request, body, words=denial is not None)
        if len(rows.lines) != counts[2]:
            problem = f"it declares {counts[2]:,} entries but has {len(rows.lines):,}"
            raise request.damaged(int(rows.lines.max(initial=number)), problem, CUT_SHORT)
        stored_edges.check_range(request, rows, *shape)
        source, target = rows.source - 1, rows.target - 1
        weights = stored_edges.row_weights(request, rows, "value", denial)
    if symmetry != "general" and request.options.bipartite:
        off = source != target
        source, target = np.r_[source, target[off]], np.r_[target, source[off]]
        weights = None if weights is None else np.r_[weights, weights[off]]
    return stored_edges.numbered_graph(request, source, target, weights, shape, first_id=1)


def _read_array(
    request: Request, line: int, body: stored_edges.Lines, shape: tuple[int, int], symmetry: str
) -> np.ndarray:
    """The matrix as stored: the values run down each column, or down its lower triangle."""
    if symmetry == "general":
        values = stored_edges.read_numbers(request, line, body, shape[0] * shape[1])
        return values.reshape(shape, order="F")
    offset = 1 if symmetry == "skew-symmetric" else 0  # Which has no diagonal.
    side = shape[0] - offset
    values = stored_edges.read_numbers(request, line, body, side * (side + 1) // 2)
    matrix = np.zeros(shape)
    matrix.T[np.triu_indices(shape[0], offset)] = values
    return matrix
