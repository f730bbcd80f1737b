"""Fetch a named dataset, so that it appears whole or not at all."""

import http.client
import os
import shutil
import tempfile
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from pyagc.io.datasets.catalog import Entry
from pyagc.io.datasets.layouts import find_layout
from pyagc.io.datasets.verification import reading
from pyagc.utils.errors import InputError
from pyagc.utils.progress import progress

_TIMEOUT = 30
_MAX_EXPANSION = 200


def _fetch(url: str, path: Path) -> None:
    with urllib.request.urlopen(url, timeout=_TIMEOUT) as response, open(path, "wb") as file:
        total = int(response.headers.get("Content-Length") or 0)
        with progress(f"Downloading {path.name}", total or None) as advance:
            while block := response.read(2**18):
                advance(file.write(block))
        if file.tell() < total:
            raise OSError(f"{path.name} broke off after {file.tell():,} of {total:,} bytes")


def _unpack(path: Path, folder: Path) -> None:
    """Unpack an archive into `folder`, without the one folder that may wrap its files."""
    with reading(path), zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not member.filename.startswith("__MACOSX/")
        ]
        names = [PurePosixPath(member.filename.replace("\\", "/")) for member in members]
        for name in names:
            if name.is_absolute() or ".." in name.parts or ":" in str(name):
                raise InputError(f"{path.name} would write outside its folder, to {name}")
        size = sum(member.file_size for member in members)
        if size > min(2**24 + _MAX_EXPANSION * path.stat().st_size, shutil.disk_usage(folder).free):
            raise InputError(f"{path.name} would unpack to {size / 2**20:,.0f} MiB, too much")
        wrapped = len({name.parts[0] for name in names}) == 1 and len(names[0].parts) > 1
        with progress(f"Unpacking {path.name}", size) as advance:
            for member, name in zip(members, names, strict=True):
                target = folder.joinpath(*name.parts[wrapped:])
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as source, open(target, "wb") as file:
                    while block := source.read(2**20):
                        advance(file.write(block))


@contextmanager
def _staging(root: Path) -> Iterator[Path]:
    """A temporary folder in `root`. Folders that were made only to hold it go with it."""
    made = [folder for folder in (root, *root.parents) if not folder.exists()]
    try:
        root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".download-", dir=root) as folder:
            yield Path(folder)
    finally:
        for empty in made:
            with suppress(OSError):
                empty.rmdir()


def _install(draft: Path, target: Path) -> None:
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
            _install(child, target / child.name)


def download(entry: Entry, root: Path, target: Path) -> None:
    """Put the files of `entry` into `target`, a folder under `root`.

    Where ``PYAGC_MIRROR`` is set, they come from ``MIRROR/NAME/FILE``.
    """
    mirror = os.environ.get("PYAGC_MIRROR", "").rstrip("/")
    urls = {f: f"{mirror}/{entry.name}/{f}" if mirror else url for f, url in entry.urls.items()}
    packed = next(iter(urls)).endswith(".zip")
    try:
        with _staging(root.absolute()) as staging:
            draft = staging / "files"
            draft.mkdir()
            for file, url in urls.items():
                _fetch(url, (staging if packed else draft) / file)
                if packed:
                    _unpack(staging / file, draft)
            layout = find_layout(draft)
            if layout is None:
                raise InputError("the server sent something else")
            if not packed:  # An archive has checksums. Loose files show damage only when read.
                layout.read()
            _install(draft, target)
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = "what arrived is damaged" if "is damaged" in str(error) else str(error)
        bases = {url.removesuffix(file) for file, url in urls.items()}
        if len(bases) == 1 and len(urls) > 1:
            wanted = f"{', '.join(urls)} from {bases.pop()}"
        else:
            wanted = ", ".join(f"{file} from {url}" for file, url in urls.items())
        raise InputError(
            f"{entry.name} is not in {root} and could not be downloaded ({cause}). Fetch {wanted} "
            f"and put {'the files that it holds' if packed else 'them'} in {target}."
        ) from error
