"""CSV files that are safe to open in a spreadsheet."""

import os
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.io.export.cells import chunks, column_text, join, write_lines
from pyagc.io.export.exported import Columns, result_columns
from pyagc.utils.atomic import atomic_file

_FORMULA = r"^'* *[-=+@\t\r\n]"
_NEGATIVE_NUMBER = r"^-(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def write_clusters_csv(
    path: str | os.PathLike[str],
    ids: np.ndarray | None,
    clusters: np.ndarray,
    confidence: np.ndarray,
) -> None:
    """Write ``node,cluster,confidence`` as UTF-8, whole or not at all.

    An id that a spreadsheet would run as a formula gets an apostrophe in front.

    Args:
        path: The file to write.
        ids: The id of each node, or None to number the nodes from 0.
        clusters: The cluster of each node.
        confidence: A number from 0 to 1 for each node.
    """
    nodes = pd.Series(np.arange(len(clusters)) if ids is None else np.asarray(ids))
    write_csv(path, {"node": nodes, **result_columns(clusters, confidence)})


def write_csv(path: str | os.PathLike[str], columns: Columns) -> None:
    """Write any columns in the manner of :func:`write_clusters_csv`."""
    with atomic_file(path) as draft, open(draft, "wb") as file:
        header = _cells(pd.Series(list(columns))).to_pylist()
        file.write((",".join(header) + "\n").encode())
        for rows in chunks(len(next(iter(columns.values())))):
            cells = (_cells(column.iloc[rows]) for column in columns.values())
            write_lines(file, *[part for cell in cells for part in (",", cell)][1:], "\n")


def _cells(column: pd.Series) -> pa.Array:
    text, kind = column_text(column), column.dtype.kind
    is_plain = kind in "iub" or (kind == "f" and not column.eq(-np.inf).any())
    return text if is_plain else _quoted(_marked(text))


def as_text_cell(value: Any) -> Any:
    """`value`, with the mark of :func:`write_clusters_csv` if a spreadsheet would run it."""
    return _marked(column_text([value]))[0].as_py() if isinstance(value, str) else value


def _marked(text: pa.Array) -> pa.Array:
    runs = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NEGATIVE_NUMBER)
    )
    return pc.if_else(runs, join("'", text), text)


def _quoted(text: pa.Array) -> pa.Array:
    # Spreadsheets in many countries split at semicolons, which would start a new cell.
    splits = pc.match_substring_regex(text, '[",;\t\r\n]')
    return pc.if_else(splits, join('"', pc.replace_substring(text, '"', '""'), '"'), text)
