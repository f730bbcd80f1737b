"""Tell a file's format by its content and its name, and hand it to its reader."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pyagc.graph import ReadInfo
from pyagc.io import text
from pyagc.io.formats import gdf, json_graphs, konect, linqs, musae, pajek
from pyagc.io.formats.annotated import read_anndata
from pyagc.io.formats.companions import files_in, suffix
from pyagc.io.formats.gexf import read_gexf
from pyagc.io.formats.gml import read_gml
from pyagc.io.formats.graphml import read_graphml
from pyagc.io.formats.market import read_market
from pyagc.io.formats.matlab import read_matlab
from pyagc.io.formats.request import Request, listed
from pyagc.io.limits import file_error
from pyagc.io.options import ReadOptions
from pyagc.io.parsed import Parsed
from pyagc.io.pickles import refuse_pickle
from pyagc.utils.errors import InputError, unknown_name
from pyagc.utils.spelling import spell

_READERS: dict[str, Callable[[Request], Parsed]] = {
    "anndata": read_anndata,
    "gdf": gdf.read_gdf,
    "gexf": read_gexf,
    "gml": read_gml,
    "graphml": read_graphml,
    "json": json_graphs.read_json,
    "konect": konect.read_konect,
    "linqs": linqs.read_linqs,
    "matlab": read_matlab,
    "mtx": read_market,
    "musae": musae.read_musae,
    "pajek": pajek.read_pajek,
}
FORMATS = tuple(_READERS)

_XML = r"(?:<\?[^>]*+>\s*+|<!--.*?-->\s*+|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*+)?>\s*+)*+<(?:\w+:)?"
_GML_PAIR = r'\w++[ \t]++(?:"[^"]*+"|[\d.]++)\s++'
_SIGNATURES = {
    "mtx": r"%+\s*MatrixMarket",
    "konect": konect.HEADER.pattern,
    "gexf": _XML + "gexf",
    "graphml": _XML + "graphml",
    "gml": rf"(?:#[^\n]*+\s*+|{_GML_PAIR})*+graph\s*\[",
    "pajek": r"(?:[%#][^\n]*+\s*+)*+\*\s*(?:vertices\s+\d|network\b)",
    "gdf": r"(?:#[^\n]*+\s*+)*+" + gdf.HEADING.pattern,
    "json": json_graphs.SIGNATURE,
}
_SUFFIXES = {
    ".content": "linqs",
    ".cyjs": "json",
    ".gdf": "gdf",
    ".gexf": "gexf",
    ".gml": "gml",
    ".graphml": "graphml",
    ".graphmlz": "graphml",
    ".h5ad": "anndata",
    ".mat": "matlab",
    ".mtx": "mtx",
} | dict.fromkeys((*pajek.NETWORK_SUFFIXES, *pajek.VALUE_SUFFIXES), "pajek")
_NUMBERED_EDGE = re.compile(r"(?:%[^\n]*+\s*+)*+\d+[ \t]+\d+\s")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".edges", ".edgelist")
_MOST_FILES = 500
# Files in these formats mostly lie beside the graph that they are a drawing of.
_DRAWINGS = ("gdf", "json")
_NO_EDGES = re.compile(r"readme|licen[cs]e|nodes")
_NODE_TABLE = re.compile(r".*(?:node|vertices|attributes|features).*\.(?:csv|tsv|parquet|xlsx)")


def detect(path: Path, nodes: Path | None = None) -> str | None:
    """The name of the format of `path`, or None if it is a plain table or is not known.

    Args:
        path: A file or a zarr folder.
        nodes: The user's node file, which may be the companion that tells.

    Raises:
        InputError: If it is a pickle.
    """
    if path.is_dir():
        is_zarr = any((path / name).is_file() for name in (".zgroup", "zarr.json"))
        return "anndata" if is_zarr else None
    if not path.is_file():
        return None
    refuse_pickle(path)
    magic = text.head(path, 20)
    if magic.startswith(b"MATLAB") and b"MAT-file" in magic:
        return "matlab"
    if magic.startswith(b"\x89HDF") and suffix(path) != ".mat":
        return "anndata"
    start = text.head_text(path).lstrip()
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start, re.IGNORECASE | re.DOTALL):
            return name
    if suffix(path) in _SUFFIXES:
        return _SUFFIXES[suffix(path)]
    if start.startswith(("<?xml", "<!DOCTYPE")) and not re.search("(?i)xgmml|<html", start):
        return "graphml"  # The reader says what is wrong with it.
    name = path.name.lower()
    if suffix(path) not in _TABLE_SUFFIXES:
        if name.startswith("out.") and _NUMBERED_EDGE.match(start):
            return "konect"
        if name.startswith("ent.") and konect.edge_file(path):
            return "konect"
    if all(linqs.find_files(path, nodes)):
        return "linqs"
    return "musae" if musae.find_files(path, nodes) else None


def read(
    path: Path,
    format: str,
    options: ReadOptions,
    nodes: Path | None = None,
    label: str | None = None,
) -> Parsed:
    """Read a file, and its companions, in one of `FORMATS`.

    Args:
        path: Any file of the graph.
        format: The name of its format.
        options: How to read it.
        nodes: The user's node file. If it is part of the format, it is read and listed
            in ``info.files``.
        label: The attribute that holds the labels.
    """
    if format.lower() not in _READERS:
        raise unknown_name("format", format, FORMATS, "format")
    request = Request(path, options, nodes, label, ReadInfo(format.lower()))
    parsed = _READERS[format.lower()](request)
    if parsed.n_nodes == 0:
        raise request.damaged(None, "the graph has no nodes")
    return parsed


def _main_file(path: Path) -> Path | None:
    """The file with the edges of the graph that `path` is part of, if it is of a known format."""
    name = detect(path)
    if name == "musae" and (files := musae.find_files(path)):
        return files.edges
    if name == "konect" and path.name.lower().startswith("ent."):
        return konect.edge_file(path)
    if name == "linqs":
        return linqs.find_files(path)[0]
    if suffix(path) in pajek.VALUE_SUFFIXES:
        return pajek.network_file(path)
    if name == "graphml" and suffix(path) not in _SUFFIXES:  # Other XML is no graph.
        return path if "graphml" in text.head_text(path) else None
    return path if name else None


def _may_hold_edges(path: Path) -> bool:
    is_table = suffix(path) in (*_TABLE_SUFFIXES, ".parquet", ".xlsx")
    return is_table and not _NO_EDGES.search(path.name.lower())


def pair_folder(folder: Path) -> Path | None:
    """The file to read for a folder that holds one graph in one of `FORMATS`, or else None."""
    if detect(folder):
        return folder
    found = set()
    candidates = [*files_in(folder), *files_in(folder / "edges"), *folder.glob("*.zarr")]
    for path in candidates[:_MOST_FILES]:
        with suppress(InputError):
            found.add(_main_file(path))
    graphs = sorted(path for path in found if path is not None)
    drawings = [path for path in graphs if path.is_file() and detect(path) in _DRAWINGS]
    if len(drawings) < len(graphs) or any(map(_may_hold_edges, files_in(folder))):
        graphs = [path for path in graphs if path not in drawings]
    if graphs:  # A table of edges beside it is another graph, which must not be passed over.
        tables = (path for path in files_in(folder) if suffix(path) in (".csv", ".tsv", ".parquet"))
        graphs += [path for path in tables if "edges" in path.name.lower() and path not in found]
    if len(graphs) > 1:
        listed = ", ".join(str(path.relative_to(folder)) for path in graphs[:10])
        problem = f"the folder holds {len(graphs)} graphs ({listed})"
        raise file_error(folder, None, problem, "Pass the file of one", "ambiguous")
    return graphs[0] if graphs else None


def warn_of_node_tables(folder: Path, info: ReadInfo) -> None:
    """Name the tables of nodes in `folder` that are no part of the graph that was read there."""
    unread = (path for path in files_in(folder) if path not in info.files)
    if names := [path.name for path in unread if _NODE_TABLE.fullmatch(text.plain_name(path))]:
        sentence = f"Not read: {listed(names)}. Pass a table of nodes with {spell('nodes')}."
        info.note(sentence, warning=True)
