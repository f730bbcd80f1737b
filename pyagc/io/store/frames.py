"""Node tables as Arrow files, which keep each column's type and can be mapped."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import feather

from pyagc.features.values import as_arrow

_ARROW = "arrow"


def write_frame(path: Path, frame: pd.DataFrame) -> dict[str, Any]:
    """Write a table, and return what else :func:`read_frame` needs to restore it."""
    columns, types = {}, []
    for name, series in frame.items():
        mixed = series.dtype == object
        columns[str(name)] = as_arrow(series) if mixed else pa.array(series)
        plain = not (mixed or isinstance(series.dtype, pd.ArrowDtype))
        types.append(str(series.dtype) if plain else _ARROW)
    feather.write_feather(pa.table(columns), path, compression="uncompressed")
    return {"types": types, "attrs": frame.attrs}


def read_frame(path: Path, about: dict[str, Any]) -> pd.DataFrame:
    """The table that :func:`write_frame` wrote."""
    table, columns = feather.read_table(path, memory_map=True), {}
    for name, column, kind in zip(table.column_names, table.columns, about["types"], strict=True):
        dtype = pd.ArrowDtype(column.type) if kind == _ARROW else pd.api.types.pandas_dtype(kind)
        convert = getattr(dtype, "__from_arrow__", pa.ChunkedArray.to_pandas)
        columns[name] = convert(column)
    frame = pd.DataFrame(columns, copy=False)
    frame.attrs = about["attrs"]
    return frame
