"""How a text table is written: its separator, quotes and comments."""

import importlib.util
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from types import ModuleType

from pyagc.features import headings
from pyagc.features.values import is_number
from pyagc.io import limits
from pyagc.io.options import ReadOptions
from pyagc.io.tables.header import Row, trimmed, usual
from pyagc.utils.errors import InputError
from pyagc.utils.spelling import spell

WHITESPACE = " "
MARKS = ("#", "%", "//", "```")
FIRST_ROWS = 200
_HEADER_ROWS, _FIRST_CELLS, _MOSTLY = 8, 50, 0.8
# A separator scores up to 1 for regular rows. A known header adds, and spaces, being common, cost.
_HEADER_BONUS, _LONE_HEADER_SCORE, _SPACE_PENALTY = 0.3, 0.6, 0.35
_CANDIDATES = ("\t", ";", "|", ",", WHITESPACE)
_LONE_HEADERS = ("id", "node", "node_id", "name", "source", "target", "from", "to")
_SPELLED = {
    "tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": WHITESPACE,
    "whitespace": WHITESPACE,
}  # fmt: skip


def _own_csv() -> ModuleType:
    """An instance of the `csv` parser with its own limit on fields, which no one else shares."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(4 * limits.MAX_LINE_BYTES)
    return module


_CSV = _own_csv()


class OpenQuoteError(Exception):
    """A quoted field that starts on `line` is not closed properly; `at_end` if the text ran out."""

    def __init__(self, line: int, at_end: bool) -> None:
        self.line, self.at_end = line, at_end


@dataclass(frozen=True)
class Dialect:
    """How lines split into cells.

    Attributes:
        delimiter: The separator. A space stands for any run of spaces and tabs.
        marks: What a comment line starts with.
        width: If set, a line of this many cells whose mark touches a word is data (``#ai,#ml``).
        backslash: Whether a quote inside quotes is written with a backslash.
    """

    delimiter: str
    marks: tuple[str, ...] = MARKS
    width: int | None = None
    backslash: bool = False

    def split(self, line: str) -> list[str]:
        """The cells of one line."""
        if '"' in line:
            return next(self._reader(iter([self._tidy(line)])))
        if self.delimiter == WHITESPACE:
            return [cell for cell in self._tidy(line).split(" ") if cell]
        return line.split(self.delimiter)

    def is_comment(self, line: str) -> bool:
        """Whether a line is a comment."""
        line = line.lstrip()
        if not line.startswith(self.marks):
            return False
        return not (self.width and re.match(r"[#%]\w", line) and self.fits(line, self.width))

    def fits(self, line: str, width: int) -> bool:
        """Whether a line has `width` cells, not counting empty ones past them."""
        cells = self.split(line)
        return len(trimmed(cells)) <= width <= len(cells)

    def rows(self, lines: Sequence[str], first: int) -> Iterator[Row]:
        """Yield the line number and cells of each row that is neither empty nor a comment."""
        numbered = enumerate(lines, first)
        for number, line in numbered:
            if self.is_comment(line):
                continue
            cells = self._quoted(number, line, numbered) if '"' in line else self.split(line)
            if any(cell.strip() for cell in cells):
                yield number, cells

    def _tidy(self, line: str) -> str:
        return line.replace("\t", " ").strip(" ") if self.delimiter == WHITESPACE else line

    def _reader(self, lines: Iterator[str], strict: bool = False) -> Iterator[list[str]]:
        if self.backslash:
            lines = (line.replace('\\"', '""') for line in lines)
        return _CSV.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=strict)

    def _quoted(self, number: int, line: str, rest: Iterator[tuple[int, str]]) -> list[str]:
        """The cells of a row that may run on over the next lines."""
        taken = [self._tidy(line) + "\n"]

        def feed() -> Iterator[str]:
            yield taken[0]
            for _, following in rest:
                taken.append(following + "\n")
                yield taken[-1]
            raise OpenQuoteError(number, at_end=True)

        cells = next(self._reader(feed()))
        if len(taken) > 1:
            try:  # two stray quotes would otherwise swallow the rows between them
                next(self._reader(iter(taken), strict=True))
            except _CSV.Error:
                raise OpenQuoteError(number, at_end=False) from None
        return cells


def first_rows(dialect: Dialect, lines: Sequence[str], count: int = FIRST_ROWS) -> list[Row]:
    """Up to `count` rows from the top, stopping at a faulty quote."""
    rows: list[Row] = []
    with suppress(OpenQuoteError):
        for row in islice(dialect.rows(lines, 1), count):
            rows.append(row)
    return rows


def _best_delimiter(lines: Sequence[str], marks: tuple[str, ...]) -> str:
    scores, widths, shares = {}, {}, {}
    numeric = False
    for delimiter in _CANDIDATES:
        rows = [cells for _, cells in first_rows(Dialect(delimiter, marks), lines)]
        if not rows:
            continue
        width, share = usual([len(row) for row in rows])
        split = sum(len(row) > 1 for row in rows) / len(rows)
        named = any(
            len(row) > 1 and headings.is_header(trimmed(row)) for row in rows[:_HEADER_ROWS]
        )
        # A single column of names would pass for two columns between spaces, under a title.
        named |= width == 1 and rows[0][0].strip().lower() in _LONE_HEADERS
        if width > 1:
            score = (share + split) / 2
        else:
            score = (_LONE_HEADER_SCORE if named else 0) + split / 2
        score += _HEADER_BONUS if named else 0
        scores[delimiter] = score - (_SPACE_PENALTY if delimiter == WHITESPACE else 0)
        widths[delimiter], shares[delimiter] = width, share
        if delimiter == WHITESPACE:
            plain = sum(all(map(is_number, row[:_FIRST_CELLS])) for row in rows)
            numeric = width > 1 and plain >= _MOSTLY * (len(rows) - 1) and plain > 0
    best = max(scores, key=scores.__getitem__, default=",")
    if WHITESPACE in scores and best != WHITESPACE:
        # Numbers with decimal commas between spaces, or spaces and tabs by turns.
        same, better = widths[WHITESPACE] == widths[best], shares[WHITESPACE] - shares[best]
        if (numeric and not same and better >= 0) or (best == "\t" and same and better > 0):
            return WHITESPACE
    return best


def sniff(lines: Sequence[str], options: ReadOptions) -> Dialect:
    """The dialect that splits the first lines of a file most regularly."""
    marks: tuple[str, ...] = MARKS
    if options.comment is not None:
        marks = () if options.comment.lower() in ("", "none") else (options.comment,)
    # Rows of hashtags all start with a mark.
    hashtags = all(re.match(r"#\w|$", line) for line in lines[1:]) and any(lines[1:])
    if options.delimiter is not None:
        delimiter = _SPELLED.get(options.delimiter.lower(), options.delimiter)
        if len(delimiter.encode()) != 1 or delimiter in '"\r\n\0':
            raise InputError(
                f"{spell('delimiter')} is one character, tab or space, not {options.delimiter!r}.",
                option="delimiter",
            )
    elif lines and (stated := re.fullmatch(r'"?sep=([^\w"])"?', lines[0], re.ASCII)):
        delimiter = stated[1] if stated[1].isascii() else ","
    else:
        delimiter = _best_delimiter(lines, () if hashtags else marks)
    if hashtags and options.comment is None:
        marks = ()
    sample = "\n".join(lines)
    backslash = re.search(rf'\\"[^"\n{re.escape(delimiter)}]', sample) is not None
    return Dialect(delimiter, marks, backslash=backslash and '\\""' not in sample)
