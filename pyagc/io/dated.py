"""An edge table with a time for each row."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pyagc.features import headings, values
from pyagc.features.dates import UNIX_SECONDS, UNIX_UNITS, day_order, to_dates
from pyagc.graph import ReadInfo
from pyagc.graph.windows import DatedGraph, Width
from pyagc.io.build import build_graph
from pyagc.io.load import Root, as_tables, find_source
from pyagc.io.options import ReadOptions
from pyagc.io.tables import EdgeTables
from pyagc.io.tables.folder import pair_files, pair_sheets
from pyagc.io.tables.foreign import container
from pyagc.io.tables.sources import open_table
from pyagc.io.tables.table import Source, Table
from pyagc.utils.errors import InputError, quote
from pyagc.utils.spelling import spell

_TIME = "time"


def read_dated(
    source: Any,
    time: str,
    width: Width,
    nodes: Any,
    root: Root,
    label: str | None,
    options: ReadOptions,
) -> DatedGraph:
    """Read tables as :func:`~pyagc.io.load_graph` does, with the column `time` as `width` needs."""
    source = find_source(source, root) if isinstance(source, str | os.PathLike) else source
    source, nodes = as_tables(source, "source"), as_tables(nodes, "nodes")
    if not isinstance(source, Path | pd.DataFrame):
        raise InputError(
            f"Dated edges come as a table: a file, a folder or a DataFrame, not a "
            f"{type(source).__name__}. networkx.to_pandas_edgelist gives one.",
            option="source",
        )
    if options.relation_column is not None or not isinstance(nodes, Path | pd.DataFrame | None):
        raise InputError("Clusters are tracked on a graph without types. Give one node table.")
    if options.known is not None:
        message = (
            f"Tracking takes no {spell('known')}. Use {spell('describe_only')} for that column."
        )
        raise InputError(message, option="known")
    info = ReadInfo("edge table")
    edges, found = _tables(source, nodes, options, info)
    options = replace(options, sheet=None)
    dated = [
        table.setting_aside({_TIME: headings.position(time, table.names, _TIME, table.where)})
        for table in edges
    ]
    tables = EdgeTables(dated, found if nodes is None else [nodes], options, info)
    parsed = tables.whole()
    if not len(parsed.source):
        raise dated[0].error(None, "it has no edges", "Check that it was saved whole")
    times = [
        _times(part.table, str(time), *part.aside(_TIME), width, options, info)
        for part in tables.parts
    ]
    graph = build_graph(parsed, label, options)
    return DatedGraph(graph, parsed.source, parsed.target, parsed.weights, np.concatenate(times))


def _tables(
    source: Path | pd.DataFrame, nodes: Any, options: ReadOptions, info: ReadInfo
) -> tuple[list[Table], list[Source]]:
    if isinstance(source, Path) and source.is_dir():
        edges, found = pair_files(source, options, nodes if isinstance(nodes, Path) else None, info)
        if not edges:
            raise InputError(f"{source} holds no edge table. Pass the file itself.")
        return [open_table(file, options, info) for file in edges], [*found]
    if isinstance(source, Path) and container(source) == "excel":
        sheets, others = pair_sheets(source, options, info)
        return sheets, [*others]
    return [open_table(source, options, info)], []


def _times(
    table: Table,
    name: str,
    cells: pa.Array,
    lines: np.ndarray,
    width: Width,
    options: ReadOptions,
    info: ReadInfo,
) -> np.ndarray:
    """Numbers for a `width` without a unit, and else dates."""
    is_stamps = pa.types.is_temporal(cells.type)
    numbers = (
        np.full(len(cells), np.nan) if is_stamps else _numbers(table, name, cells, options, info)
    )
    are_numbers = np.isfinite(numbers).mean() > 0.5
    if are_numbers and width.unit is None:
        times, bad = numbers, ~np.isfinite(numbers)
    else:
        unix = _unix(name, numbers, info) if are_numbers else None
        times = to_dates(cells, _day_first(table, name, cells, options)) if unix is None else unix
        bad = np.isnat(times)
        if are_numbers and bad.mean() > 0.5:
            problem = f"{quote(name)} holds numbers, and their unit is not known"
            raise table.error(None, problem, f"Give {spell('window')} as a number too", "window")
    if bad.any():
        cell = cells[int(bad.argmax())].as_py()
        problem = (
            f"{bad.sum():,} of the times in {quote(name)} cannot be read; the first is "
            f"{quote('' if cell is None else cell)}"
        )
        remedy = "Write them all as numbers, or as dates such as 2024-03-14, or remove those rows"
        raise table.error(lines[bad.argmax()], problem, remedy, _TIME)
    if times.dtype.kind == "M" and width.unit is None:
        example = spell("window", f"{width.count:g}D")
        raise table.error(None, f"{quote(name)} holds dates", f"Give a unit: {example}", "window")
    return times


def _numbers(
    table: Table, name: str, cells: pa.Array, options: ReadOptions, info: ReadInfo
) -> np.ndarray:
    text = values.present(cells[:0] if values.is_numeric(cells) else cells)
    return values.to_numbers(
        cells, values.choose_decimal(name, text, table.delimiter, options.decimal, info) or "."
    )


def _unix(name: str, numbers: np.ndarray, info: ReadInfo) -> np.ndarray | None:
    for unit, scale in UNIX_UNITS.items():
        seconds = numbers / scale
        if UNIX_SECONDS[0] < np.nanmedian(seconds) < UNIX_SECONDS[1]:
            info.note(f"{quote(name)} was read as {unit} since 1970.")
            return np.where(np.isfinite(seconds), seconds, np.nan).astype("M8[s]")
    return None


def _day_first(table: Table, name: str, cells: pa.Array, options: ReadOptions) -> bool:
    if options.day_first is not None or pa.types.is_temporal(cells.type):
        return bool(options.day_first)
    order, doubt = day_order(values.present(cells))
    if order is None and doubt is not None:
        problem = (
            f"dates such as {quote(doubt)} in {quote(name)} may have the day or the month first"
        )
        remedy = f"Say which with {spell('day_first', True)} or {spell('day_first', False)}"
        raise table.error(None, problem, remedy, "day_first")
    return bool(order)
