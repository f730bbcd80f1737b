"""Columns and edges as lines of text, a chunk at a time."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.graph import Adjacency
from pyagc.utils.memory import blocks

_CHUNK = 1 << 18
XML_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}


def chunks(length: int) -> Iterator[slice]:
    """The rows that are written at a time."""
    return blocks(length, _CHUNK)


def value_text(value: Any) -> str:
    """One value of any type as text."""
    if isinstance(value, list | set | frozenset | np.ndarray):
        value = ";".join(map(str, value))
    elif isinstance(value, pd.Timestamp):
        value = value.isoformat().removesuffix("T00:00:00")
    return str(value).encode("utf-8", "backslashreplace").decode()


def column_text(values: Any, escapes: dict[int, str] | None = None) -> pa.Array:
    """Values as Arrow text, null where they are missing."""
    column = pd.Series(values)
    if column.dtype.kind in XML_TYPES:
        text = pc.cast(pa.array(column), pa.large_string())
        text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
        # Java, and so Gephi, reads only this spelling.
        return pc.replace_substring(text, "inf", "Infinity") if column.dtype.kind == "f" else text
    if not escapes and pd.api.types.infer_dtype(column) == "string":
        with suppress(UnicodeError):
            return pa.array(column.to_numpy(object), pa.large_string(), from_pandas=True)
    missing = column.isna().to_numpy()
    if missing.all():
        return pa.nulls(len(column), pa.large_string())
    cells = [value_text(value) for value in column.tolist()]
    if escapes:
        cells = [cell.translate(escapes) for cell in cells]
    return pa.array(cells, pa.large_string(), mask=missing)


def join(*parts: str | pa.Array, null_handling: str = "emit_null") -> pa.Array:
    """The text of each row of `parts`, end to end."""
    pieces = [pa.scalar(p, pa.large_string()) if isinstance(p, str) else p for p in (*parts, "")]
    return pc.binary_join_element_wise(*pieces, null_handling=null_handling)


def write_lines(file: BinaryIO, *parts: str | pa.Array) -> None:
    """Write a line for each row of `parts`, leaving out the nulls."""
    lines = join(*parts, null_handling="replace")
    if len(lines):
        _, offsets, data = lines.buffers()
        file.write(data[: np.frombuffer(offsets, np.int64)[len(lines)]])


def edge_chunks(adjacency: Adjacency) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray | None]]:
    """Each undirected edge once, in chunks."""
    for part in chunks(len(adjacency.indices)):
        source = np.searchsorted(adjacency.indptr, np.arange(part.start, part.stop), "right") - 1
        target = adjacency.indices[part]
        keep = source < target
        weights = None if adjacency.weights is None else adjacency.weights[part][keep]
        yield source[keep], target[keep], weights
