"""Pair the edge table and the node table of a folder or a workbook."""

from dataclasses import replace
from pathlib import Path

from pyagc.features import headings, name_words
from pyagc.graph import ReadInfo
from pyagc.graph.read_info import Trial
from pyagc.io.limits import file_error
from pyagc.io.options import ReadOptions
from pyagc.io.tables.shapes import shape_of
from pyagc.io.tables.sources import open_table, sheet_names
from pyagc.io.tables.table import Table
from pyagc.io.text import plain_name
from pyagc.utils.errors import InputError, Kind
from pyagc.utils.spelling import spell

_SUFFIXES = {
    "", ".csv", ".tsv", ".txt", ".tab", ".dat", ".edges", ".edgelist", ".el", ".ncol", ".links",
    ".nodes", ".adjlist", ".parquet", ".pq", ".xlsx", ".xlsm",
}  # fmt: skip
_ASIDE = {"readme", "license", "licence", "citation", "changelog", "makefile", "notes", "header"}
_EDGE_WORDS = {"edge", "edges", "edgelist", "links", "rels", "relationships", "ties", "ungraph"}
_NODE_WORDS = {"node", "nodes", "nodelist", "vertices", "attributes", "features"}
LABEL_WORDS = {"labels", "label", "classes", "groundtruth", "truth", "communities"}
_MAX_FILES = 100


def _role(title: str, table: Table) -> str:
    """``edges`` if the header or the title says so, ``nodes``, or ``perhaps edges``."""
    words = set(name_words.words(title))
    if (table.has_header and headings.endpoints(table.names)) or words & _EDGE_WORDS:
        return "edges"
    if words & (_NODE_WORDS | LABEL_WORDS) or len(table.names) == 1:
        return "nodes"
    shape = shape_of(table, ReadOptions(), Trial())
    return "nodes" if shape in ("nodes", "two-mode") else "perhaps edges"


def _too_many(where: Path, kind: str, titles: list[str]) -> InputError:
    problem = f"it holds {len(titles)} {kind} tables ({', '.join(titles[:10])})"
    if where.is_dir():
        return _unpaired(where, problem, "ambiguous")
    remedy = f"Choose the sheet to read with {spell('sheet')}"
    return file_error(where, None, problem, remedy, "ambiguous", "sheet")


def _unpaired(folder: Path, problem: str, kind: Kind) -> InputError:
    remedy = f"Pass the edge file itself, and the node file with {spell('nodes')}"
    return file_error(folder, None, problem, remedy, kind, "nodes")


def _pair(tables: dict[str, Table], where: Path, info: ReadInfo) -> tuple[list[str], list[str]]:
    roles = {title: _role(title, table) for title, table in tables.items()}
    edges, nodes, doubtful = (
        [title for title in roles if roles[title] == role]
        for role in ("edges", "nodes", "perhaps edges")
    )
    if not edges:
        edges = doubtful
    elif not nodes:
        nodes = doubtful
    for kind, titles in (("edge", edges), ("node", nodes)):
        neo4j = all(any(map(name_words.NEO4J.fullmatch, tables[title].names)) for title in titles)
        parts = all(title.startswith("part-") for title in titles)  # as Spark writes a table
        if len(titles) > 1 and not (neo4j or parts):
            raise _too_many(where, kind, titles)
    _note_unread([title for title in tables if title not in (*edges, *nodes)], info)
    return edges, nodes


def _note_unread(titles: list[str], info: ReadInfo) -> None:
    if titles:
        info.note(
            f"Beside the tables of the graph, not read: {', '.join(titles[:10])}. If that holds "
            "more attributes, join it to the node table.",
            warning=True,
        )


def table_files(folder: Path) -> list[Path]:
    """The files of a folder that may be tables."""
    return [
        file
        for file in sorted(folder.iterdir())
        if file.is_file()
        and Path(plain_name(file)).suffix in _SUFFIXES
        and not file.name.startswith((".", "~$", "_SUCCESS"))
        and not set(name_words.words(file.name)) & _ASIDE
    ]


def pair_files(
    folder: Path, options: ReadOptions, nodes: Path | None, info: ReadInfo
) -> tuple[list[Path], ...]:
    """The edge files and node files of a folder. Neo4j's and Spark's may be several each."""
    files = [
        file
        for file in table_files(folder)
        if not (nodes and nodes.exists() and file.samefile(nodes))
    ]
    if not files:
        raise _unpaired(folder, "the folder holds no graph and no table", "not_found")
    if len(files) > _MAX_FILES:
        raise _unpaired(folder, "the folder holds too many tables", "limit")
    if len(files) == 1:
        return files, []
    tables = {}
    for file in files:
        try:
            tables[file.name] = open_table(file, replace(options, sheet=None), Trial())
            _ = tables[file.name].sample
        except InputError:
            tables.pop(file.name, None)
            if file.suffix and (file.suffix != ".txt" or len(files) == 2):  # not just some prose
                raise
    if nodes is not None:
        tables = {name: table for name, table in tables.items() if _role(name, table) != "nodes"}
    edges, found = _pair(tables, folder, info)
    if not (edges or found):
        raise _unpaired(folder, "the folder holds no edge table", "not_found")
    return [folder / name for name in edges], [folder / name for name in found]


def _sheets(path: Path, options: ReadOptions, info: ReadInfo) -> dict[str, Table]:
    """The sheets of a workbook that hold tables, and not notes."""
    tables = {
        title: open_table(path, replace(options, sheet=title), info)
        for title in sheet_names(path)
        if not set(name_words.words(title)) & _ASIDE
    }
    return {title: table for title, table in tables.items() if len(table.names) > 1}


def node_sheet(path: Path, options: ReadOptions) -> str | None:
    """The sheet of a workbook that holds the nodes, if it has several to choose from."""
    tables = _sheets(path, options, Trial()) if len(sheet_names(path)) > 1 else {}
    titles = [title for title, table in tables.items() if _role(title, table) != "edges"]
    if len(titles) > 1:
        raise _too_many(path, "node", titles)
    return titles[0] if titles else None


def pair_sheets(path: Path, options: ReadOptions, info: ReadInfo) -> tuple[list[Table], ...]:
    """The edge sheet and the node sheet of a workbook."""
    tables = _sheets(path, options, info)
    if len(tables) < 2 and options.sheet is None:
        return list(tables.values()) or [open_table(path, options, info)], []
    if options.sheet is not None:
        chosen = open_table(path, options, info)
        rest = [t for s, t in tables.items() if s != chosen.sheet and _role(s, t) == "nodes"]
        is_edges = _role(chosen.sheet or "", chosen) != "nodes"
        return [chosen], rest if is_edges and len(rest) == 1 else []
    edges, nodes = _pair(tables, path, info)
    return [tables[title] for title in edges], [tables[title] for title in nodes]
