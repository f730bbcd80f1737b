"""From a dataset's name to its files, which are downloaded if they are absent."""

import os
from collections.abc import Iterator
from pathlib import Path

from pyagc.io.datasets.catalog import ENTRIES, Entry, fold, lookup
from pyagc.io.datasets.download import download
from pyagc.io.datasets.layouts import find_layout, read_layout
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import InputError, unknown_name

Root = str | os.PathLike[str] | None


def _root(root: Root) -> Path:
    """`root`, or the cache."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(root or os.environ.get("PYAGC_CACHE") or caches / "pyagc").expanduser()


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError:
        return []


def _in_any_case(root: Path, relative: str) -> Path:
    """``root / relative``, with each part spelt as it is on disk where it exists."""
    for part in Path(relative).parts:
        alike = (path for path in _children(root) if fold(path.name) == fold(part))
        root = root / part if (root / part).exists() else next(alike, root / part)
    return root


def _matches(name: str, root: Path) -> Iterator[Path]:
    """The folders in `root` that are called `name`, then the files, ``.npz`` first."""
    for path in sorted(_children(root), key=lambda path: (path.is_file(), path.suffix != ".npz")):
        stem = path.name.partition(".")[0] if path.is_file() else path.name
        if fold(name) in (fold(path.name), fold(stem)):
            yield path


def _find(entry: Entry, name: str, root: Path) -> Path | None:
    """The files of `entry`: where PyG or OGB would put them, or else under any of its names."""
    home, files = _in_any_case(root, entry.folder), list(entry.urls)
    if not entry.archive:
        # Only files that carry the dataset's name can be told from another's in a shared folder.
        shared = [root, root / "raw"] if entry.family == "planetoid" else []
        for folder in home, *shared:
            needed = [file for file in files if not file.endswith(".x")]
            if all((folder / file).is_file() for file in needed):
                return folder / files[0]
    for spelling in dict.fromkeys([name, entry.name, *entry.aliases]):
        for path in _matches(spelling, root):
            layout = find_layout(path)
            unfinished = not entry.archive and layout and layout.anchor.name in files
            if layout and not (unfinished and layout.anchor.parent == home):
                return path
    return None


def is_name(name: str, root: Root = None) -> bool:
    """Whether `name` is a known dataset, or a file or folder in `root` is called so."""
    return lookup(name) is not None or any(_matches(name, _root(root)))


def locate(name: str, root: Root = None) -> Path:
    """The file or folder of dataset `name` under `root`, or in the cache if there is no root.

    A known dataset that is not there is downloaded.
    """
    folder, entry = _root(root), lookup(name)
    if entry is None:
        if found := next(_matches(name, folder), None):
            return found
        present = {path.name.partition(".")[0] for path in _children(folder)}
        raise unknown_name("dataset", name, present | {entry.name for entry in ENTRIES})
    if found := _find(entry, name, folder):
        return found
    home = _in_any_case(folder, entry.folder)
    download(entry, folder, home)
    return _find(entry, name, folder) or home


def read_named(name: str, root: Root = None) -> Parsed:
    """Read the benchmark dataset `name`, as :func:`locate` finds it."""
    path = locate(name, root)
    parsed = read_layout(path)
    if parsed is None:
        raise InputError(f"{path} is in no benchmark layout. Give its path as the source.")
    return parsed
