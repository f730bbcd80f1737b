"""The CSV of each node's cluster, safe to open in a spreadsheet."""

import os
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.io.export.cells import chunks, column_text, join, write_lines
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
    with atomic_file(path) as draft, open(draft, "wb") as file:
        file.write(b"node,cluster,confidence\n")
        for rows in chunks(len(clusters)):
            nodes = np.arange(rows.start, rows.stop) if ids is None else np.asarray(ids[rows])
            cells = column_text(nodes)
            if nodes.dtype.kind not in "iu":
                cells = _quoted(_marked(cells))
            sure = column_text(np.round(np.asarray(confidence[rows], np.float64), 6))
            write_lines(file, cells, ",", column_text(clusters[rows]), ",", sure, "\n")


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
