"""A tar archive of one graph's files, as KONECT and LINQS publish them."""

import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyagc.io import limits, text
from pyagc.utils.errors import InputError

_MAX_MEMBERS = 500
_MAGIC_AT = 257
_MAGICS = (b"ustar\x0000", b"ustar  \0")


def is_tar(path: Path) -> bool:
    """Whether `path` is a tar file, compressed or not."""
    return path.is_file() and text.head(path, tarfile.BLOCKSIZE).startswith(_MAGICS, _MAGIC_AT)


def _unpack(path: Path, folder: Path) -> None:
    """Copy the plain files under their last names, so that nothing can land outside `folder`."""
    # Not extractall: it keeps the archive's folders, and has no filter before Python 3.11.4.
    remedy = "Unpack it and pass the graph's file or folder"
    try:
        with text.open_bytes(path) as file, tarfile.open(fileobj=file, mode="r|") as archive:
            for count, member in enumerate(archive):
                if count == _MAX_MEMBERS:
                    raise limits.file_error(path, None, "it holds too many files", remedy, "limit")
                name = Path(member.name).name
                if not member.isfile() or member.issparse() or name[:1] in ("", "."):
                    continue
                if content := archive.extractfile(member):
                    with open(folder / name, "xb") as copy:
                        shutil.copyfileobj(content, copy)
    except FileExistsError as error:
        raise limits.file_error(path, None, "it holds two files of one name", remedy) from error
    except tarfile.TarError as error:
        problem = f"the archive is damaged or cut short ({error})"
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
