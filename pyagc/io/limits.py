"""Bounds on what a file may ask for, well above real use, and the error that locates a fault."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyagc.utils.errors import InputError, Kind, quote
from pyagc.utils.isolated import try_hdf5
from pyagc.utils.spelling import spell

MAX_LINE_BYTES = 16 * 2**20
MAX_COLUMNS = 100_000
MAX_NESTING = 100
# A compressed file may always expand to FREE_BYTES, and past that by MAX_EXPANSION times.
FREE_BYTES = 64 * 2**20
MAX_EXPANSION = 500
# A file may always declare FREE_ITEMS nodes or entries, and past that MAX_ITEMS_PER_BYTE.
FREE_ITEMS = 10_000_000
MAX_ITEMS_PER_BYTE = 100


def file_error(
    path: str | os.PathLike[str],
    line: int | None,
    problem: str,
    remedy: str,
    kind: Kind = "invalid",
    option: str | None = None,
) -> InputError:
    """The error ``PATH, line N: PROBLEM. REMEDY.``, as one paragraph. Lines count from 1."""
    where = os.fspath(path) + ("" if line is None else f", line {line}")
    parts = problem.strip(), remedy.strip()
    text = " ".join(part if part.endswith((".", "?")) else f"{part}." for part in parts)
    return InputError(f"{where}: {' '.join(text.splitlines())}", kind=kind, option=option)


@contextmanager
def damage(path: str | os.PathLike[str], problem: str, remedy: str) -> Iterator[None]:
    """Turn what a library raises on a damaged file, which is nearly any type, into our error."""
    try:
        yield
    except (InputError, Warning):
        raise
    except Exception as error:
        raise file_error(
            path, None, f"{problem} ({quote(error, 120)})", remedy, "damaged"
        ) from error


def check_declared(path: str | os.PathLike[str], line: int | None, count: int, what: str) -> None:
    """Refuse a declared `count` of `what` (such as ``nodes``) before memory is set aside for it."""
    limit = max(FREE_ITEMS, MAX_ITEMS_PER_BYTE * os.path.getsize(path))
    if not 0 <= count <= limit:
        raise file_error(
            path,
            line,
            f"it declares {quote(count)[1:-1]} {what}, outside the limit of {limit:,} "
            "for a file of this size",
            "Correct the number, or save the graph as a table of edges",
            "limit",
        )


def check_expansion(path: str | os.PathLike[str], expanded: int, stored: int) -> None:
    """Refuse `stored` compressed bytes that give `expanded` bytes, if that is past the limit."""
    if expanded > max(FREE_BYTES, MAX_EXPANSION * stored):
        raise file_error(
            path,
            None,
            f"it expands past the limit of {MAX_EXPANSION} times its compressed size",
            "If you trust the file, save it again without compression",
            "limit",
        )


def check_hdf5(path: Path) -> None:
    """Refuse an HDF5 file whose arrays expand past the limit, after a trial in another process."""
    stored = path.stat().st_size
    check_expansion(path, try_hdf5(path, max(FREE_BYTES, MAX_EXPANSION * stored)), stored)


def check_columns(path: str | os.PathLike[str], line: int | None, count: int) -> None:
    """Refuse a table of too many columns."""
    if count > MAX_COLUMNS:
        raise file_error(
            path,
            line,
            f"it has {count:,} columns, past the limit of {MAX_COLUMNS:,}",
            f"Check its line ends, and pass wide numbers with {spell('features', 'FILE.npy')}",
            "limit",
        )


def check_line(path: str | os.PathLike[str], line: int, n_bytes: int) -> None:
    """Refuse a line of too many bytes."""
    if n_bytes > MAX_LINE_BYTES:
        problem = f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB"
        raise file_error(
            path, line, problem, "Check that it is a text file with line ends", "limit"
        )
