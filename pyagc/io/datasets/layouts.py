"""Which benchmark layout a file or folder is in."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pyagc.io.datasets import edge_lists, folders, graphland, npy_sets, npz, ogb, planetoid
from pyagc.io.datasets.catalog import Entry, fold, namesake_note
from pyagc.io.datasets.verification import reading
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import InputError

# The layouts of a family of the catalogue, where they do not share its name.
_FAMILY_LAYOUTS = {"gnn-benchmark": ("npz",), "yandex": ("npz", "geom-gcn")}


class Layout(NamedTuple):
    """A dataset on disk.

    Attributes:
        kind: The layout's name.
        reader: What reads it, given the anchor.
        anchor: The file by which the reader finds the others.
        name: The dataset's name, if the files carry one.
    """

    kind: str
    reader: Callable[[Path], Parsed]
    anchor: Path
    name: str | None = None

    def read(self) -> Parsed:
        """Read the whole dataset."""
        with reading(self.anchor if self.reader is npz.read_npz else self.anchor.parent):
            parsed = self.reader(self.anchor)
        if sentence := namesake_note(self.kind, self.name, self.anchor.absolute().parent):
            parsed.info.note(sentence)
        return parsed

    def can_be(self, entry: Entry) -> bool:
        """Whether this is a layout of `entry`, in files that name no other dataset."""
        is_its_own = self.kind in _FAMILY_LAYOUTS.get(entry.family, (entry.family,))
        if self.name is None or self.anchor.name in entry.files:
            return is_its_own
        return is_its_own and fold(self.name) in map(fold, (entry.name, *entry.aliases))


def _all_beside(path: Path, names: tuple[str, ...]) -> bool:
    return all(path.with_name(name).is_file() for name in names)


def _of_set(path: Path) -> Layout | None:
    """The layout of several files that `path` stands for."""
    name = path.name
    if planetoid.is_part(name):
        return Layout("planetoid", planetoid.read_planetoid, path, name.split(".")[1])
    if stem := npy_sets.set_name(path):
        return Layout("npy-set", npy_sets.read_npy_set, path, stem)
    if name.endswith(edge_lists.AIRPORT_EDGES) and _all_beside(
        path, edge_lists.airport_files(name)
    ):
        return Layout("airports", edge_lists.read_airports, path, path.stem)
    if name in edge_lists.GEOM_GCN_FILES and _all_beside(path, edge_lists.GEOM_GCN_FILES[:1]):
        return Layout("geom-gcn", edge_lists.read_geom_gcn, path)
    if name == edge_lists.ATTRIBUTED_FILES[0] and _all_beside(path, edge_lists.ATTRIBUTED_FILES):
        return Layout("attributed", edge_lists.read_attributed, path)
    if name == "data.npz" and ogb.is_binary(path):
        return Layout("ogb", ogb.read_ogb, path)
    if name == "adj_full.npz" and path.with_name("feats.npy").exists():
        return Layout("graphsaint", folders.read_graphsaint, path)
    if name == "reddit_data.npz":
        return Layout("reddit", folders.read_reddit, path)
    if name == "data.json" and folders.is_wikics(path):
        return Layout("wikics", folders.read_wikics, path)
    return None


def _of_file(path: Path) -> Layout | None:
    if (layout := _of_set(path)) or path.suffix.lower() != ".npz":
        return layout
    kind = "musae-npz" if npz.benchmark_layout(path) == npz.MUSAE else "npz"
    return Layout(kind, npz.read_npz, path, path.stem)


def _of_folder(folder: Path) -> Layout | None:
    """The layout of the files that lie directly in `folder`."""
    files = {path.name: path for path in sorted(folder.iterdir()) if path.is_file()}
    for marker in (ogb.NODE_COUNT, ogb.NODE_COUNTS_BY_KIND, "edge.csv.gz"):
        if marker in files and (marker != "edge.csv.gz" or folder.name == "raw"):
            return Layout("ogb", ogb.read_ogb, files[marker])
    if "info.yaml" in files and "edgelist.csv" in files:
        return Layout("graphland", graphland.read_graphland, files["info.yaml"])
    found = filter(None, map(_of_set, files.values()))
    sets = list({(layout.kind, layout.name): layout for layout in found}.values())
    if len(sets) > 1:
        names = ", ".join(layout.name or layout.kind for layout in sets[:10])
        raise InputError(
            f"{folder} holds several datasets ({names}). "
            f"Give a file of one as the source, such as {sets[0].anchor.name}.",
            kind="ambiguous",
            option="source",
        )
    if sets:
        return sets[0]
    archives = [path for path in files.values() if path.suffix.lower() == ".npz"]
    if len(archives) == 1 and (len(files) == 1 or npz.benchmark_layout(archives[0])):
        return _of_file(archives[0])
    return None


def find_layout(path: str | Path) -> Layout | None:
    """The dataset at `path`, which is its file, its folder or the folder above ``raw``."""
    path = Path(path)
    if not path.is_dir():
        return _of_file(path) if path.is_file() else None
    with reading(path):
        places = [path, path / "geom_gcn/raw", path / "raw", *sorted(path.glob("raw/*/"))]
        return next(filter(None, (_of_folder(p) for p in places if p.is_dir())), None)


def read_layout(path: str | Path) -> Parsed | None:
    """Read a file or folder in a benchmark layout, or return None if it is in none."""
    layout = find_layout(path)
    return None if layout is None else layout.read()
