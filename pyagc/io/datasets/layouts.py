"""Which benchmark layout a file or folder is in."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pyagc.io.datasets import folders, graphland, npz, ogb, planetoid
from pyagc.io.datasets.verification import reading
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import InputError


class Layout(NamedTuple):
    """A dataset on disk: the reader, and the file by which it finds the others."""

    reader: Callable[[Path], Parsed]
    anchor: Path

    def read(self) -> Parsed:
        """Read the whole dataset."""
        with reading(self.anchor if self.reader is npz.read_npz else self.anchor.parent):
            return self.reader(self.anchor)


def _of_file(path: Path) -> Layout | None:
    name = path.name
    if planetoid.is_part(name):
        return Layout(planetoid.read_planetoid, path)
    if name == "data.npz" and ogb.is_binary(path):
        return Layout(ogb.read_ogb, path)
    if name == "adj_full.npz" and path.with_name("feats.npy").exists():
        return Layout(folders.read_graphsaint, path)
    if name == "reddit_data.npz":
        return Layout(folders.read_reddit, path)
    if name == "data.json" and folders.is_wikics(path):
        return Layout(folders.read_wikics, path)
    return Layout(npz.read_npz, path) if path.suffix.lower() == ".npz" else None


def _of_folder(folder: Path) -> Layout | None:
    """The layout of the files that lie directly in `folder`."""
    files = {path.name: path for path in sorted(folder.iterdir()) if path.is_file()}
    sets = {n.split(".")[1]: path for n, path in files.items() if planetoid.is_part(n)}
    if len(sets) > 1:
        raise InputError(
            f"{folder} holds several datasets ({', '.join(sets)}). "
            "Give one of those names as the source, and this folder as the root.",
            kind="ambiguous",
            option="root",
        )
    for marker in (ogb.NODE_COUNT, ogb.NODE_COUNTS_BY_KIND):
        if marker in files:
            return Layout(ogb.read_ogb, files[marker])
    if "edge.csv.gz" in files and folder.name == "raw":
        return Layout(ogb.read_ogb, files["edge.csv.gz"])
    if "info.yaml" in files and "edgelist.csv" in files:
        return Layout(graphland.read_graphland, files["info.yaml"])
    known = ("adj_full.npz", "reddit_data.npz", "data.npz", "data.json")
    anchors = [*sets.values(), *(files[name] for name in known if name in files)]
    for layout in filter(None, map(_of_file, anchors)):
        if layout.reader is not npz.read_npz:
            return layout
    archives = [path for path in files.values() if path.suffix.lower() == ".npz"]
    if len(archives) == 1 and (len(files) == 1 or npz.is_benchmark(archives[0])):
        return Layout(npz.read_npz, archives[0])
    return None


def find_layout(path: str | Path) -> Layout | None:
    """The dataset at `path`, which is its file, its folder or the folder above ``raw``."""
    path = Path(path)
    if not path.is_dir():
        return _of_file(path) if path.is_file() else None
    with reading(path):
        places = [path, path / "raw", *sorted(path.glob("raw/*/"))]
        return next(filter(None, (_of_folder(p) for p in places if p.is_dir())), None)


def read_layout(path: str | Path) -> Parsed | None:
    """Read a file or folder in a benchmark layout, or return None if it is in none."""
    layout = find_layout(path)
    return None if layout is None else layout.read()
