"""From a dataset's name to its files, which are downloaded if they are absent."""

import os
from collections.abc import Iterator
from pathlib import Path

from pyagc.io.datasets.catalog import ENTRIES, Entry, fold, lookup
from pyagc.io.datasets.download import download
from pyagc.io.datasets.layouts import Layout, find_layout, read_layout
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import InputError, unknown_name

Root = str | os.PathLike[str] | None
# Families whose names other publishers use too: their cora.npz or flickr.npz is another graph.
_CONTESTED = ("planetoid", "graphsaint")
# Families with everyday names, such as wiki or europe, which a file of any format may have.
_EVERYDAY = ("airports", "attributed", "npy-set")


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


def _published(entry: Entry, root: Path) -> Iterator[Path]:
    """The first of the files of `entry`, wherever all lie as they are published."""
    places = [_in_any_case(root, place) for place in (entry.folder, entry.elsewhere) if place]
    # Only files that carry the dataset's name can be told from another's in a shared folder.
    shared = [root, root / "raw"] if entry.family in ("planetoid", "airports", "npy-set") else []
    needed = [file for file in entry.files if not file.endswith(".x")]
    for folder in *places, *shared:
        if needed and all((folder / file).is_file() for file in needed):
            yield folder / needed[0]


def _namesakes(entry: Entry, root: Path) -> Iterator[Path]:
    """Whatever goes by a name of `entry`, be it that dataset or not."""
    for spelling in entry.name, *entry.aliases:
        yield from (path for path in _matches(spelling, root) if path.name != entry.archive)


def _is_users_own(entry: Entry, path: Path, layout: Layout | None) -> bool:
    """Whether the user saved a graph under this name, which no publisher's other graph has."""
    if layout is not None:
        return path.is_file() and layout.kind == "npz" and entry.family not in _CONTESTED
    holds_files = path.is_file() or any(map(Path.is_file, _children(path)))
    is_unfinished = any((path / file).exists() for file in (*entry.urls, *entry.files))
    return entry.family in _EVERYDAY and holds_files and not is_unfinished


def _find(entry: Entry, root: Path) -> Path | None:
    """The files of `entry`: where PyG or OGB would put them, or else under any of its names."""
    for path in _published(entry, root):
        if (layout := find_layout(path)) and layout.can_be(entry):
            return path
    home = _in_any_case(root, entry.folder)
    for path in _namesakes(entry, root):
        layout = find_layout(path)
        if layout and layout.anchor.name in entry.files and layout.anchor.parent == home:
            continue  # Some of its files are missing.
        if (layout and layout.can_be(entry)) or _is_users_own(entry, path, layout):
            return path
    return None


def _passed_over(entry: Entry, root: Path) -> str:
    """A sentence on another dataset that goes by this name, if there is one."""
    for path in _namesakes(entry, root):
        if (layout := find_layout(path)) and not layout.can_be(entry):
            return f" {layout.anchor} is of another dataset: to read that, give its path."
    return ""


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
    if found := _find(entry, folder):
        return found
    home = _in_any_case(folder, entry.folder)
    try:
        download(entry, folder, home)
        if found := _find(entry, folder):
            return found
        raise InputError(f"{entry.name} cannot go in {home}, which is taken. Use another root.")
    except InputError as error:
        error.args = (f"{error}{_passed_over(entry, folder)}",)
        raise


def read_named(name: str, root: Root = None) -> Parsed:
    """Read the benchmark dataset `name`, as :func:`locate` finds it."""
    path = locate(name, root)
    parsed = read_layout(path)
    if parsed is None:
        raise InputError(f"{path} is in no benchmark layout. Give its path as the source.")
    return parsed
