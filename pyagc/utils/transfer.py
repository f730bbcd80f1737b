"""Download files and unpack archives through pooch, and put them in place whole."""

import errno
import http.client
import logging
import shutil
import threading
import urllib.error
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from pyagc._version import __version__
from pyagc.utils.atomic import draft_of
from pyagc.utils.errors import InputError
from pyagc.utils.progress import progress

_TIMEOUT = 30
_RETRIES = 3
_BUSY = (429, 500, 502, 503, 504)
_BLOCK = 2**18
# An archive may always unpack to _FREE_BYTES, and past that by _MAX_EXPANSION times its size.
_FREE_BYTES = 2**24
_MAX_EXPANSION = 200


class _WorthRetrying(ValueError):
    """A failure that may pass. pooch tries again after a ValueError."""


class _Downloader:
    """Ours, since pooch's neither resumes, nor checks the disk, nor reads ``file://``."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        self.partial = path.with_name(f"{path.name}.partial")
        self.version: str | None = None

    def __call__(self, url: str, output_file: str, pooch: object) -> None:
        headers = {"User-Agent": f"pyagc/{__version__}"}
        if self.version and self.partial.exists():
            headers |= {"Range": f"bytes={self.partial.stat().st_size}-", "If-Range": self.version}
        request = urllib.request.Request(url, headers=headers)
        try:
            with urllib.request.urlopen(request, timeout=_TIMEOUT) as response:
                self._receive(response)
        except urllib.error.HTTPError as error:
            if error.code in _BUSY:
                raise _WorthRetrying(error) from error
            raise
        except (ConnectionError, TimeoutError, http.client.HTTPException) as error:
            raise _WorthRetrying(error) from error
        self.partial.replace(output_file)

    def _receive(self, response: http.client.HTTPResponse) -> None:
        self.version = response.headers.get("ETag") or response.headers.get("Last-Modified")
        length = int(response.headers.get("Content-Length") or 0)
        free = shutil.disk_usage(self.partial.parent).free
        if length > free:
            problem = f"{self.name} needs {length:,} bytes, and the disk has {free:,} free"
            raise OSError(errno.ENOSPC, problem)
        resumed = response.status == http.HTTPStatus.PARTIAL_CONTENT
        with open(self.partial, "ab" if resumed else "wb") as file:
            total = file.tell() + length
            with progress(f"Downloading {self.name}", length or None) as advance:
                while block := response.read(_BLOCK):
                    advance(file.write(block))
            if file.tell() < total:
                problem = f"{self.name} broke off after {file.tell():,} of {total:,} bytes"
                raise _WorthRetrying(problem)


def fetch(url: str, path: Path) -> Path:
    """Download `url` to `path`. A busy server is asked again, and a broken transfer resumed."""
    with _quiet_pooch() as pooch:
        source = pooch.Pooch(
            path.parent, "", {path.name: None}, {path.name: url}, retry_if_failed=_RETRIES
        )
        return Path(source.fetch(path.name, downloader=_Downloader(path)))


def unzip(path: Path, folder: Path) -> Path:
    """Unpack an archive into the empty `folder`. Returns that, or the one folder that wraps all."""
    _check_archive(path, shutil.disk_usage(folder).free)
    with _quiet_pooch() as pooch, progress(f"Unpacking {path.name}", None):
        pooch.Unzip(extract_dir=str(folder.absolute()))(str(path), "download", None)
    shutil.rmtree(folder / "__MACOSX", ignore_errors=True)
    children = list(folder.iterdir())
    return children[0] if len(children) == 1 and children[0].is_dir() else folder


@contextmanager
def _quiet_pooch() -> Iterator[Any]:
    """pooch, without the line that it logs for each file. Other threads keep theirs."""
    import pooch

    thread = threading.get_ident()

    def is_shown(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING or threading.get_ident() != thread

    pooch.get_logger().addFilter(is_shown)
    try:
        yield pooch
    finally:
        pooch.get_logger().removeFilter(is_shown)


def _check_archive(path: Path, free: int) -> None:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    for member in members:
        name = PurePosixPath(member.filename.replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts or ":" in str(name):
            raise InputError(f"{path.name} would write outside its folder, to {name}")
    size = sum(member.file_size for member in members)
    if size > min(_FREE_BYTES + _MAX_EXPANSION * path.stat().st_size, free):
        problem = f"{path.name} would unpack to {size / 2**20:,.0f} MiB, too much"
        raise InputError(problem, kind="limit")


@contextmanager
def staging_folder(root: Path) -> Iterator[Path]:
    """A temporary folder in `root`. Folders that were made only to hold it go with it."""
    made = [folder for folder in (root, *root.parents) if not folder.exists()]
    try:
        with draft_of(root / "download") as folder:
            folder.mkdir()
            yield folder
    finally:
        for empty in made:
            with suppress(OSError):
                empty.rmdir()


def install(draft: Path, target: Path) -> None:
    """Move `draft` to `target`. A file that is already there stays as it is."""
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.rename(target)
            return
        except OSError:
            if not target.exists():  # Otherwise another process was quicker.
                raise
    if draft.is_dir():
        for child in list(draft.iterdir()):
            install(child, target / child.name)
