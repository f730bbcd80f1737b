"""Plain text for the terminal, in which a user's text cannot act as a control code."""

import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from pyagc.utils.distributed import is_first_process

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def _write(text: str, stream: TextIO) -> None:
    shown = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
    encoding = stream.encoding or "utf-8"
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def show(text: str = "") -> None:
    """Print a result on standard output."""
    _write(text, sys.stdout)


def tell(text: str, every_rank: bool = False) -> None:
    """Print a remark on standard error, once for all the ranks of a job."""
    if every_rank or is_first_process():
        _write(text, sys.stderr)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. On a terminal, lines are cut to its width."""
    lines = [[" ".join(str(cell).split()) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for line in lines:
        text = "  ".join(map(str.ljust, line, widths)).rstrip()
        show(text if len(text) <= room else text[: room - 3] + "...")
