"""Matrix Market, in coordinate or array form.

``scipy.io.mmread`` silently reads ``1,5`` as 1, and 2.7 as 2 in a file that says ``integer``. The
rows are therefore read as those of Pajek and KONECT are, by NumPy, with the line of any fault.
"""

from collections.abc import Iterator

import numpy as np

from pyagc.io import limits
from pyagc.io.formats import stored_edges
from pyagc.io.formats.request import Request
from pyagc.io.parsed import Parsed

_BANNER = "%%MatrixMarket matrix coordinate real general"


def read_market(request: Request) -> Parsed:
    """Read a matrix as a graph. A rectangular one is bipartite."""
    lines = request.lines()
    number, banner = next(lines, (1, ""))
    words = banner.lower().lstrip("% ").split()
    if words[:2] != ["matrixmarket", "matrix"] or not {"coordinate", "array"} & set(words):
        problem = f"a Matrix Market file starts with a line like {_BANNER!r}"
        raise request.error(number, problem, "Add it, or name the file's format with --format")
    if "complex" in words:
        raise request.error(number, "its values are complex", "Save their magnitudes instead")
    body = (line for line in lines if not line[1].startswith(("%", "#")))
    number, sizes = next(body, (number, ""))
    counts = [
        stored_edges.whole_number(request, number, size, "a size") for size in sizes.split()[:4]
    ]
    if len(counts) != (2 if "array" in words else 3):
        problem = "the line with the numbers of rows, columns and entries is missing or incomplete"
        raise request.error(number, problem)
    for count, what in zip(counts, ("rows", "columns", "entries"), strict=False):
        limits.check_declared(request.path, number, count, what)
    shape = (counts[0], counts[1])
    mirrored = bool({"symmetric", "hermitian", "skew-symmetric"} & set(words))
    if mirrored and shape[0] != shape[1]:
        raise request.error(number, "a symmetric matrix must be square", "Correct the sizes")

    if "array" in words:
        rows = _array(request, body, shape, mirrored, "skew-symmetric" in words)
        weighted = bool((rows.weights != 1).any())
    else:
        weighted = "pattern" not in words
        rows = stored_edges.read_rows(request, body, weighted)
        _check_count(request, len(rows.lines), counts[2], int(rows.lines.max(initial=number)))
        stored_edges.check_range(request, rows, *shape)
        # Collections label some files "real" that list no values.
        weighted = weighted and bool(rows.given.any())
    weights = (
        stored_edges.checked_weights(request, rows.weights, "value", rows.lines)
        if weighted
        else None
    )
    source, target = rows.source - 1, rows.target - 1
    if mirrored and request.options.bipartite:
        off = source != target
        source, target = np.r_[source, target[off]], np.r_[target, source[off]]
        weights = None if weights is None else np.r_[weights, weights[off]]
    return stored_edges.numbered_graph(request, source, target, weights, shape, first_id=1)


def _check_count(request: Request, found: int, declared: int, line: int | None) -> None:
    if found != declared:
        problem = f"it declares {declared:,} entries but has {found:,}"
        raise request.error(line, problem, "Check if the file is cut short, or correct the sizes")


def _array(
    request: Request,
    body: Iterator[tuple[int, str]],
    shape: tuple[int, int],
    mirrored: bool,
    skew: bool,
) -> stored_edges.Rows:
    """The entries that are not zero. They run down each column, or its lower triangle."""
    cells = np.fromiter(
        (
            (n, stored_edges.real_number(request, n, token))
            for n, line in body
            for token in line.split()
        ),
        [("line", np.int64), ("value", np.float64)],
    )
    side = shape[0] - skew
    expected = side * (side + 1) // 2 if mirrored else shape[0] * shape[1]
    _check_count(request, len(cells), expected, int(cells["line"][-1]) if len(cells) else None)
    kept = np.flatnonzero(cells["value"])
    if mirrored:
        columns, rows = (index[kept] for index in np.triu_indices(shape[0], int(skew)))
    else:
        columns, rows = np.divmod(kept, max(shape[0], 1))
    given = np.ones(len(kept), bool)
    return stored_edges.Rows(
        rows + 1, columns + 1, cells["value"][kept], cells["line"][kept], given
    )
