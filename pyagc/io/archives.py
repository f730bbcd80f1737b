"""A tar or zip archive of one graph's files, which is read as a folder."""

import errno
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from pyagc.io import limits, text
from pyagc.utils.errors import InputError

_MAX_MEMBERS = 500
_NEEDS_SEEKING = (".parquet", ".pq", ".xlsx")
_MAGIC_AT = 257
_MAGICS = (b"ustar\x0000", b"ustar  \0")


def _is_zip(path: Path) -> bool:
    """Whether `path` is a zip that cannot be read as a stream of one text file."""
    if path.suffix.lower() != ".zip":
        return False
    with suppress(*text.READ_ERRORS, ValueError), zipfile.ZipFile(path) as archive:
        names = [member.filename.lower() for member in text.zipped_files(archive)]
        return len(names) > 1 or any(name.endswith(_NEEDS_SEEKING) for name in names)
    return False


def is_archive(path: Path) -> bool:
    """Whether `path` is a tar file, compressed or not, or a zip of several files."""
    if not path.is_file():
        return False
    return _is_zip(path) or text.head(path, tarfile.BLOCKSIZE).startswith(_MAGICS, _MAGIC_AT)


def _tar_members(path: Path) -> Iterator[tuple[str, IO[bytes] | None]]:
    with text.open_bytes(path) as file, tarfile.open(fileobj=file, mode="r|") as archive:
        for member in archive:
            plain = member.isfile() and not member.issparse()
            yield member.name, archive.extractfile(member) if plain else None


def _zip_members(path: Path) -> Iterator[tuple[str, IO[bytes] | None]]:
    with zipfile.ZipFile(path) as archive:
        members = text.zipped_files(archive)
        limits.check_expansion(path, sum(m.file_size for m in members), path.stat().st_size)
        for member in members:
            with archive.open(member) as content:
                yield member.filename.replace("\\", "/"), content


def _unpack(path: Path, folder: Path) -> None:
    """Copy the plain files under their last names, so that nothing can land outside `folder`."""
    # Not extractall: it keeps the archive's folders, and has no filter before Python 3.11.4.
    remedy = "Unpack it and pass the graph's file or folder"
    members = _zip_members(path) if _is_zip(path) else _tar_members(path)
    try:
        for count, (place, content) in enumerate(members):
            if count == _MAX_MEMBERS:
                raise limits.file_error(path, None, "it holds too many files", remedy, "limit")
            name = Path(place).name
            if content is not None and name[:1] not in ("", "."):
                with open(folder / name, "xb") as copy:
                    shutil.copyfileobj(content, copy)
    except FileExistsError as error:
        raise limits.file_error(path, None, "it holds two files of one name", remedy) from error
    except InputError:
        raise
    except (tarfile.TarError, ValueError, *text.READ_ERRORS) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        problem = f"the archive is damaged, cut short or locked ({error})"
        raise limits.file_error(path, None, problem, "Download it again", "damaged") from error


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """A temporary folder with the archive's files. Errors about them name the archive."""
    with tempfile.TemporaryDirectory(prefix="pyagc-", ignore_cleanup_errors=True) as folder:
        _unpack(path, Path(folder))
        try:
            yield Path(folder)
        except InputError as error:
            error.args = (str(error).replace(folder, str(path)),)
            raise
