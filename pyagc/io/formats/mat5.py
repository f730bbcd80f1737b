"""The variables of a MATLAB file of versions 5 to 7, as ``scipy.io.loadmat`` finds them."""

import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp

from pyagc.io import limits, text
from pyagc.io.formats.request import Request
from pyagc.io.formats.stored_edges import numeric_matrix
from pyagc.utils.errors import quote
from pyagc.utils.isolated import load_matlab

_HEADER_BYTES, _TAG_BYTES, _PIECE_BYTES = 128, 8, 2**12
_BYTE_ORDERS = {b"IM": "<", b"MI": ">"}
_COMPRESSED = 15


def read_variables(request: Request) -> dict[str, Any]:
    """Arrays, sparse matrices and lists of text by name. Struct fields are named ``a.b``."""
    request.record()
    with text.open_bytes(request.path) as file:
        content = file.read()
    order = _BYTE_ORDERS.get(content[_HEADER_BYTES - 2 : _HEADER_BYTES])
    if order is None:
        remedy = "Load it in MATLAB or Octave and run save('graph.mat', '-v7')"
        raise request.error(None, "it is not a MATLAB 5 to 7.3 file", remedy)
    try:
        found = load_matlab(content, _expanded_size(request, content, order))
    except (OSError, struct.error, zlib.error) as error:
        raise request.damaged(None, "it is damaged or cut short") from error
    names = [name for name in found if not name.startswith("__")]
    return dict(part for name in names for part in _parts(request, name, found[name], 0))


def _expanded_size(request: Request, content: bytes, order: str) -> int:
    """The bytes of all variables. Ours, since SciPy sets no limit on their expansion."""
    expanded, end = 0, _HEADER_BYTES
    while end < len(content):
        kind, size = struct.unpack_from(order + "II", content, end)
        start, end = end + _TAG_BYTES, end + _TAG_BYTES + size
        if end > len(content):
            raise OSError("a variable ends after the file")
        stream = zlib.decompressobj()
        for at in range(start, end, _PIECE_BYTES):
            piece = content[at : min(at + _PIECE_BYTES, end)]
            expanded += len(stream.decompress(piece) if kind == _COMPRESSED else piece)
            limits.check_expansion(request.path, expanded, at + len(piece))
    return expanded


def _parts(request: Request, name: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    """Each array in `value` that can be part of a graph, with its name."""
    if depth > limits.MAX_NESTING:
        problem = f"cells or structs are nested deeper than the limit of {limits.MAX_NESTING}"
        raise request.error(None, problem, "Save the matrices as plain variables", "limit")
    if sp.issparse(value) and value.dtype.kind != "c" and min(value.shape):
        limits.check_declared(request.path, None, max(value.shape), "rows or columns")
        yield name, sp.coo_array(numeric_matrix(request, value, quote(name)))
    elif type(value) is not np.ndarray or value.size == 0 or value.ndim > 2:
        return
    elif value.dtype.kind == "U":
        yield name, np.array([line.rstrip(" \0") for line in value.ravel().tolist()], object)
    elif value.dtype.kind in "biuf":
        yield name, value.astype(value.dtype.newbyteorder("="), copy=False)
    elif value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _parts(request, f"{name}.{field}", value[field].item(), depth + 1)
    elif value.dtype == object:
        cells = [dict(_parts(request, "", cell, depth + 1)) for cell in value.ravel("F")]
        vector = cell_vector([cell.get("", cell or None) for cell in cells])
        if vector is not None:
            yield name, vector
            return
        for number, cell in enumerate(cells, 1):
            yield from ((f"{name}{{{number}}}{part}", item) for part, item in cell.items())


def cell_vector(cells: list[Any]) -> np.ndarray | None:
    """The cells as a vector, if each is empty or holds one text or number."""
    if all(cell is None or (isinstance(cell, np.ndarray) and cell.size == 1) for cell in cells):
        return np.array([None if cell is None else cell.item() for cell in cells], object)
    return None
