"""Files and folders that appear whole or not at all."""

import errno
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pyagc.utils.claims import claim

#: The errors of a full disk, a full quota and a limit on the size of files.
NO_ROOM = frozenset({errno.ENOSPC, errno.EDQUOT, errno.EFBIG})


def _prefix(target: Path, role: str) -> str:
    return f".{target.name[:100]}.{role}-"


def _sibling(target: Path, role: str) -> Path:
    return target.with_name(_prefix(target, role) + secrets.token_hex(4))


def _flush(path: Path) -> None:
    """Write a file through, so that a full disk shows before anything is replaced."""
    with open(path, "r+b") as file:
        os.fsync(file.fileno())


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _clear_abandoned_drafts(target: Path) -> None:
    """Remove what killed processes left of their drafts. A live process holds a claim on its."""
    pattern = re.compile(re.escape(_prefix(target, "partial")) + r"\w+")
    with suppress(OSError):
        for name in filter(pattern.fullmatch, os.listdir(target.parent)):
            with claim(target.with_name(name)) as outcome:
                if outcome == "ours":
                    _remove(target.with_name(name))


@contextmanager
def draft_of(target: Path) -> Iterator[Path]:
    """Yield a free path beside `target`, and remove whatever is there afterwards."""
    target.parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned_drafts(target)
    draft = _sibling(target, "partial")
    with claim(draft):
        try:
            yield draft
        except OSError as error:
            if error.errno in NO_ROOM:  # Name the place that the user knows.
                error.filename = str(error.filename or draft).replace(str(draft), str(target))
            raise
        finally:
            _remove(draft)


@contextmanager
def atomic_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty file that replaces `path` if the block succeeds."""
    target = Path(path).resolve()
    with draft_of(target) as draft:
        draft.touch()
        yield draft
        _flush(draft)
        draft.replace(target)


@contextmanager
def atomic_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty folder that replaces `path` if the block succeeds.

    Whatever `path` held is then deleted, so callers check first that it may be.
    """
    target = Path(path).resolve()
    old = _sibling(target, "old")
    with draft_of(target) as draft:
        draft.mkdir()
        yield draft
        for file in draft.rglob("*"):
            if file.is_file():
                _flush(file)
        try:
            if target.exists():
                target.rename(old)
            draft.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
            elif old.exists() and not draft.exists():
                old.rename(draft)  # Under this name, a later run finishes deleting it if need be.
