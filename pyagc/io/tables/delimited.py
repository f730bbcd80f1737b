"""CSV, TSV and whitespace text: pyarrow reads the regular blocks, and `csv` the others."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from pyagc.features import headings
from pyagc.features.ids import first_of_run
from pyagc.features.values import as_arrow, is_number
from pyagc.graph import ReadInfo
from pyagc.io import limits, text
from pyagc.io.limits import file_error
from pyagc.io.options import ReadOptions
from pyagc.io.tables.dialect import (
    FIRST_ROWS,
    WHITESPACE,
    Dialect,
    OpenQuoteError,
    first_rows,
    sniff,
)
from pyagc.io.tables.foreign import check_is_table
from pyagc.io.tables.header import Row, Start, column_names, find_start, trimmed, usual
from pyagc.io.tables.margins import is_footer, is_rule, is_total, without_units
from pyagc.io.tables.rewrites import Rewrite, find_rewrite
from pyagc.io.tables.table import Chunk, Table
from pyagc.utils.errors import InputError, quote
from pyagc.utils.spelling import spell

# The first lines are those that hold many rows, or a few long ones, or else so many bytes.
_FEW_ROWS, _FEW_ROWS_BYTES, _MAX_START_BYTES = 5, 2**18, 2**21
_LINE_FEED = ord("\n")


class TextTable:
    """A text file whose dialect is found from its first lines."""

    def __init__(self, path: Path, options: ReadOptions, info: ReadInfo) -> None:
        self.path, self.options, self.info = path, options, info
        self._rewrite: Rewrite | None = None
        self.lines = self._first_lines()
        self._rewrite = find_rewrite(path, self.lines, options, info)
        if self._rewrite:
            self.lines = self._first_lines()
        self.dialect = sniff(self.lines, options)
        if self.lines and re.fullmatch(r'"?sep=."?', self.lines[0]):
            self.lines[0] = ""

    def _blocks(self, size: int = text.BLOCK_BYTES) -> Iterator[tuple[int, bytes]]:
        for number, block in text.blocks(self.path, self.options.encoding, self.info, size):
            yield number, self._rewrite(block) if self._rewrite else block

    def _first_lines(self) -> list[str]:
        lines: list[str] = []
        size = filled = 0
        for _, block in self._blocks(text.HEAD_BYTES):
            more = block[:-1].decode().split("\n")
            lines += more
            size += len(block)
            filled += sum(line[:2] not in ("", "# ", "% ") for line in more)
            enough = _FEW_ROWS if size > _FEW_ROWS_BYTES else FIRST_ROWS
            if filled > enough or size > _MAX_START_BYTES:
                break
        check_is_table(self.path, lines, insisted=self.options.format is not None)
        for number, line in enumerate(lines, 1):
            if len(line) > limits.MAX_COLUMNS:
                limits.check_columns(self.path, number, max(map(line.count, ",;\t|")) + 1)
                if not any(map(line.count, ",;\t|")):
                    limits.check_columns(self.path, number, line.count(" ") + 1)
        return lines

    def rows(self) -> Iterator[Row]:
        """Every row, however many cells it has."""
        for number, block in self._blocks():
            try:
                yield from self.dialect.rows(block.decode().split("\n"), number)
            except OpenQuoteError as error:
                raise self._open_quote(error.line) from None

    def table(self) -> Table:
        """The file as a table with the same number of cells in each row."""
        rows = first_rows(self.dialect, self.lines)
        if not rows:
            next(self.rows(), None)  # reports an open quote
            remedy = f"Check that it was saved whole; {spell('comment', 'none')} reads lines with #"
            raise file_error(self.path, 1, "it is empty: there are no rows", remedy)
        dialect = self.dialect
        if self.options.comment is None and dialect.marks:
            width, _ = usual([len(trimmed(cells)) for _, cells in rows])
            dialect = replace(dialect, width=width)
            if self._starts_with_hashtags(dialect, rows[0][0]):
                rows = first_rows(dialect, self.lines)
        start = self._start(rows)
        if dialect.width:
            dialect = replace(dialect, width=start.width)
        table = Table(
            str(self.path),
            column_names(start),
            lambda: self._chunks(dialect, start),
            self.path,
            start.header is not None,
            dialect.delimiter,
            "line",
        )
        return without_units(table, self.info)

    def _starts_with_hashtags(self, dialect: Dialect, first: int) -> bool:
        """Whether marked lines above the first plain row are data, as others further down are."""
        rows = first_rows(dialect, self.lines)
        if rows[0][0] == first or headings.is_header(trimmed(rows[0][1])):
            return False
        ends = [cells[1:2] if line < first else cells[:2] for line, cells in rows]
        return any(cell.strip().startswith("#") for cells in ends for cell in cells)

    def _start(self, rows: list[Row]) -> Start:
        header = self.options.header
        if header is not False and (start := self._row_names(rows)):
            return start
        start = find_start(rows, header, self.path.name, self.info)
        if header is False or (start.header and headings.is_header(start.header)):
            return start
        # SNAP keeps the header in the last comment, and Neo4j may keep it in a file of its own.
        above = [line.lstrip("#%/ ") for line in self.lines[: rows[0][0] - 1] if line.strip()]
        for line in [*above[-1:], *self._header_file()]:
            for dialect in (self.dialect, Dialect(WHITESPACE)):
                cells = trimmed(dialect.split(line))
                if len(cells) == start.width and headings.is_header(cells):
                    return Start(cells, start.width, rows[0][0])
        return start

    def _row_names(self, rows: list[Row]) -> Start | None:
        """R writes no cell above row names. They are quoted, or are those of a matrix's columns."""
        if len(rows) < 2 or {len(cells) for _, cells in rows[1:]} != {len(rows[0][1]) + 1}:
            return None
        quoted = all(self.lines[line - 1].startswith('"') for line, _ in rows)
        heads = [cells[0] for _, cells in rows[1:]]
        square = len(heads) > 2 and heads == rows[0][1][: len(heads)]
        if len(set(heads)) < len(heads):
            return None
        if not (quoted or square):
            if not self._may_name_rows(trimmed(rows[0][1]), heads):
                return None
            self.info.note(
                f"The header of {self.path.name} is one cell short, so the first column was read "
                "as the names of the rows. If another column lacks its name, add it.",
                warning=True,
            )
        return Start(["", *rows[0][1]], len(rows[1][1]), rows[1][0])

    def _may_name_rows(self, header: list[str], heads: list[str]) -> bool:
        """Whether the first cells count the rows, or are ids that a header between tabs lacks."""
        if len(heads) < _FEW_ROWS or len(header) < 2 or any(map(is_number, header)):
            return False
        if headings.is_header(header):
            return first_of_run(heads) is not None
        return self.dialect.delimiter == "\t" and not headings.is_generic(header[0])

    def _header_file(self) -> list[str]:
        stem, dot, suffix = text.plain_name(self.path).partition(".")
        stem = re.sub(r"[-_]?(?:part[-_]?)?\d+$", "", self.path.name[: len(stem)])
        files = (self.path.with_name(f"{stem}{by}header{dot}{suffix}") for by in "_-.")
        return [text.head_text(file).partition("\n")[0] for file in files if file.is_file()]

    def _chunks(self, dialect: Dialect, start: Start) -> Iterator[Chunk]:
        pending, pending_line = b"", 0
        marked: list[int] = []
        for number, block in self._blocks():
            if number < start.line:
                block = block.split(b"\n", min(start.line - number, len(block)))[-1]
                number = start.line
            if pending:
                number, block, pending = pending_line, pending + block, b""
            if not block.lstrip(b"\n"):
                continue
            if (chunk := _read_regular(block, number, dialect, start)) is not None:
                yield chunk
                continue
            lines = block[:-1].decode().split("\n")
            rows: list[Row] = []
            try:
                rows.extend(dialect.rows(lines, number))
            except OpenQuoteError as error:
                pending_line = error.line
                pending = "\n".join([*lines[error.line - number :], ""]).encode()
                if not error.at_end or len(pending) > limits.MAX_LINE_BYTES:
                    raise self._open_quote(error.line) from None
            if dialect.width:
                marked += [line for line, _ in rows if lines[line - number].startswith(("#", "%"))]
            yield self._checked(rows, start)
        if pending:
            raise self._open_quote(pending_line)
        if marked:
            note = (
                f"{len(marked):,} rows of {self.path.name} start with # or % and were read as "
                f"data, the first on line {marked[0]}. To skip them, pass {spell('comment', '#')}."
            )
            self.info.note(note, warning=True)

    def _checked(self, rows: Iterable[Row], start: Start) -> Chunk:
        """Rows as a chunk. A repeat of the header, left by joining files, is skipped."""
        width, kept = start.width, []
        needed = len(trimmed(start.header)) if start.header else width
        repeat = start.header if start.header and headings.is_header(start.header) else None
        for line, cells in rows:
            if len(cells) < width and self.dialect.delimiter == "\t":
                spaced = " ".join(cells).split()  # a row of numbers that was typed in by hand
                cells = spaced if len(spaced) == width and all(map(is_number, spaced)) else cells
            if len(cells) != width:
                if len(cells) == 1 and is_rule(cells[0]):
                    continue
                short = len(cells) < needed and not is_footer(cells[0])
                if short or len(trimmed(cells)) > width:
                    raise self._ragged(line, cells, start)
                cells = (cells + [""] * width)[:width]
            if not (repeat and cells[0].strip("\ufeff ") == repeat[0] and cells[1:] == repeat[1:]):
                kept.append((line, cells))
        return rows_to_chunk(kept, width)

    def _ragged(self, line: int, cells: list[str], start: Start) -> InputError:
        remedy = "Complete or remove the row, which may be cut short"
        if start.header is None and line == start.line and all(map(str.isdecimal, cells)):
            remedy += f" or hold counts, or give {spell('format', 'mtx')} for Matrix Market"
        elif is_total(cells[0].strip()):
            remedy = "Remove the row, which seems to hold totals"
        elif len(cells) > start.width:
            remedy = "Put quotes around values that hold the separator"
            if self.dialect.delimiter == "," and is_number(",".join(cells[-2:])):
                remedy += ", such as numbers with a decimal comma"
        remedy += f"; if the separator was guessed wrong, give {spell('delimiter')}"
        if start.header is None:
            remedy += f"; if rows list a node and its neighbours, give {spell('format', 'adjlist')}"
        return file_error(
            self.path,
            line,
            f"expected {start.width} fields but found {len(cells)} in "
            f"{quote(self.dialect.delimiter.join(cells))}",
            remedy,
            option="delimiter",
        )

    def _open_quote(self, line: int) -> InputError:
        problem = "a quote opens here and is not closed, so the file may be cut short"
        return file_error(self.path, line, problem, 'Close it, and write a quote in a value as ""')


def rows_to_chunk(rows: list[Row], width: int) -> Chunk:
    """Rows of `width` cells as a chunk."""
    columns = list(zip(*(cells for _, cells in rows), strict=True)) or [()] * width
    lines = np.array([line for line, _ in rows], np.int64)
    return Chunk([pa.array(column, pa.large_string()) for column in columns], lines)


def _read_regular(block: bytes, number: int, dialect: Dialect, start: Start) -> Chunk | None:
    """Parse a block with pyarrow, or return None unless each line is one plain row."""
    delimiter, quoted = dialect.delimiter.encode(), b'"' in block
    if dialect.delimiter == WHITESPACE:
        if quoted:
            return None
        block = block.replace(b"\t", b" ")
        while b"  " in block:
            block = block.replace(b"  ", b" ")
        block = block.replace(b"\n ", b"\n").replace(b" \n", b"\n").removeprefix(b" ")
    if quoted and (dialect.backslash or delimiter + b' "' in block or b'  "' in block):
        return None
    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(data == _LINE_FEED)
    initials = data[np.concatenate([[0], ends[:-1] + 1])]
    odd = np.zeros(256, bool)  # what may start an indent, a byte-order mark, a gap or a comment
    odd[list(b" \t\xef" + delimiter + bytes(mark.encode()[0] for mark in dialect.marks))] = True
    if odd[initials].any():
        return None
    lines = number + np.flatnonzero(initials != _LINE_FEED)
    first = block.lstrip(b"\n").partition(b"\n")[0].decode()
    count = max(start.width, min(len(dialect.split(first)), 2 * start.width + 100))
    labels = [str(i) for i in range(count)]
    try:
        table = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(column_names=labels, block_size=len(block) + 1, use_threads=False),
            csv.ParseOptions(delimiter=dialect.delimiter, newlines_in_values=quoted),
            csv.ConvertOptions(
                column_types=dict.fromkeys(labels, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [as_arrow(column) for column in table.columns]
    suspects = pa.array(["", *(start.header or [])[:1]], pa.large_string())
    if (
        table.num_rows != len(lines)
        or not len(lines)
        or "\n" in columns[-1][-1].as_py()
        or any(pc.any(pc.equal(columns[0], suspect)).as_py() for suspect in suspects)
        or any(pc.any(pc.not_equal(extra, "")).as_py() for extra in columns[start.width :])
    ):
        return None
    return Chunk(columns[: start.width], lines)
