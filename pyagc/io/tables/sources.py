"""Open a table, be it text, Parquet, an Excel sheet or a pandas frame."""

import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyagc.features import headings
from pyagc.features.values import as_arrow, cell_text
from pyagc.graph import ReadInfo
from pyagc.io import limits, text
from pyagc.io.limits import file_error
from pyagc.io.options import ReadOptions
from pyagc.io.tables.delimited import TextTable, rows_to_chunk
from pyagc.io.tables.dialect import FIRST_ROWS
from pyagc.io.tables.foreign import container
from pyagc.io.tables.header import Row, column_names, find_start, trimmed
from pyagc.io.tables.margins import without_units
from pyagc.io.tables.table import Chunk, Table
from pyagc.utils.errors import InputError, require

_MAX_SHEET_ROWS = 2**20
_CHUNK_ROWS = 2**20


def open_table(source: Path | pd.DataFrame, options: ReadOptions, info: ReadInfo) -> Table:
    """Open a table. Of a workbook, the sheet that the options name is read, or else the first."""
    if isinstance(source, pd.DataFrame):
        return without_units(_frame(source), info)
    kind = container(source)
    if kind == "parquet":
        return _parquet(source)
    if kind == "excel":
        return without_units(_sheet(source, options, info), info)
    return TextTable(source, options, info).table()


def _frame(frame: pd.DataFrame) -> Table:
    limits.check_columns("The DataFrame", None, frame.shape[1])
    index = frame.index
    header = [str(name) for name in frame.columns]
    has_header = not frame.columns.equals(pd.RangeIndex(len(header)))
    columns = [as_arrow(column) for _, column in frame.items()]
    numbered = pd.api.types.is_integer_dtype(index) and not any(index.names)
    if not (numbered and (index.equals(pd.RangeIndex(len(frame))) or not has_header)):
        levels = [i for i, name in enumerate(index.names) if str(name) not in header]
        header = [str(index.names[i] or "") for i in levels] + header
        columns = [as_arrow(index.get_level_values(i).to_series()) for i in levels] + columns
    if not columns:
        raise InputError("The DataFrame has no columns. Pass a table of edges or of nodes.")
    chunk = Chunk(columns, np.arange(1, len(frame) + 1))
    coded = frozenset(map(str, frame.select_dtypes("category")))
    header = headings.distinct(header)
    return Table("The DataFrame", header, lambda: iter([chunk]), None, has_header, coded=coded)


def _damage(path: Path, kind: str) -> AbstractContextManager[None]:
    problem = f"it is damaged, cut short or no {kind} file"
    return limits.damage(path, problem, "Save it again, or as CSV")


def _range_index(schema: Any, n_rows: int) -> list[dict[str, Any]]:
    """An index of evenly spaced ids, which pandas stores as a range and not as a column."""
    return [
        index
        for index in (schema.pandas_metadata or {}).get("index_columns", [])
        if isinstance(index, dict)
        and (index["name"] or index["start"] or index["step"] != 1)
        and str(index["name"]) not in schema.names
        and len(range(index["start"], index["stop"], index["step"])) == n_rows
    ]


def _parquet(path: Path) -> Table:
    from pyarrow import parquet

    with _damage(path, "Parquet"):
        meta = parquet.read_metadata(path)
        schema = meta.schema.to_arrow_schema()
        header, index = schema.names, _range_index(schema, meta.num_rows)
        size = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
    limits.check_columns(path, None, len(header))
    limits.check_declared(path, None, meta.num_rows, "rows")
    limits.check_expansion(path, size, path.stat().st_size)
    if not header:
        raise file_error(path, None, "it has no columns", "Save it again")
    # pandas stores an unnamed index last; as the first column it is known for what it is.
    order = sorted(range(len(header)), key=lambda i: header[i] != "__index_level_0__")

    def read() -> Iterator[Chunk]:
        row = 1
        with _damage(path, "Parquet"), parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(_CHUNK_ROWS):
                batch.validate(full=True)
                columns = [as_arrow(batch.column(i)) for i in order]
                lines = np.arange(row, row + len(batch))
                ids = [as_arrow(i["start"] + i["step"] * (lines - 1)) for i in index]
                yield Chunk(ids + columns, lines)
                row += len(batch)

    shown = [header[i].replace("__index_level_0__", "") for i in order]
    return Table(
        str(path), headings.distinct([str(i["name"] or "") for i in index] + shown), read, path
    )


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    openpyxl = require("openpyxl", "openpyxl", "Reading Excel files")
    with _damage(path, "Excel"), open(path, "rb") as file:
        archive = zipfile.ZipFile(file)
        size = sum(member.file_size for member in archive.infolist())
        # Sheets compress less than tables of digits do, and cost far more to parse.
        limits.check_expansion(path, size, path.stat().st_size // 5)
        for member in archive.infolist():
            with archive.open(member) as part:
                if b"<!DOCTYPE" in part.read(text.HEAD_BYTES).replace(b"\0", b""):
                    problem = "it declares XML entities, which are not expanded"
                    raise file_error(path, None, problem, "Save it again from a spreadsheet")
        yield openpyxl.load_workbook(file, read_only=True, data_only=True)


def sheet_names(path: Path) -> list[str]:
    """The visible sheets of a workbook that hold something."""
    with _workbook(path) as book:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return [sheet.title for sheet in sheets if next(_cells(sheet, path), None)]


def _cells(sheet: Any, path: Path) -> Iterator[Row]:
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _MAX_SHEET_ROWS:
            raise file_error(
                path, None, "a sheet has more rows than Excel allows", "Save it again", "limit"
            )
        if cells := trimmed([cell_text(cell) or "" for cell in row]):
            yield number, cells


def _sheet(path: Path, options: ReadOptions, info: ReadInfo) -> Table:
    titles = sheet_names(path)
    if not titles:
        raise file_error(path, None, "it is empty: no sheet has rows", "Check that it was saved")
    title = titles[headings.position(options.sheet or "1", titles, "sheet", str(path))]
    with _workbook(path) as book:
        rows = list(_cells(book[title], path))
    rows = [row for row in rows if not row[1][0].startswith("# ")] or rows
    margin = min(next(i for i, cell in enumerate(cells) if cell) for _, cells in rows)
    width = max(len(cells) for _, cells in rows)
    rows = [(line, (cells + [""] * width)[margin:width]) for line, cells in rows]
    where = f"{path}, sheet {title!r}"
    start = find_start(rows[:FIRST_ROWS], options.header, where, info)
    start = start._replace(width=width - margin)
    if start.header:
        start = start._replace(header=(start.header + [""] * width)[: start.width])
    first = start.line - "".join(start.header or ()).count("\n")  # a sheet's row is one line
    chunk = rows_to_chunk([row for row in rows if row[0] >= first], start.width)
    header = column_names(start)
    return Table(where, header, lambda: iter([chunk]), path, bool(start.header), sheet=title)
