"""Which tables make a typed graph, and which types their names tell."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from pyagc.features import headings, name_words
from pyagc.graph.read_info import Trial
from pyagc.io.limits import file_error
from pyagc.io.options import ReadOptions
from pyagc.io.tables.folder import table_files
from pyagc.io.tables.sources import open_table
from pyagc.io.text import plain_name
from pyagc.utils.errors import InputError
from pyagc.utils.spelling import spell

Source: TypeAlias = Path | pd.DataFrame
Ends = tuple[str | None, str | None]
_FILLERS = {"node", "nodes", "edge", "edges", "id", "ids", "table"}
_IRREGULAR = {"people": "person", "children": "child"}
_MOST_FILES = 100


@dataclass(frozen=True)
class Layout:
    """The tables of a typed graph.

    Attributes:
        nodes: By the name of their type.
        edges: By the name of their relation.
        by_name: Whether each edge table must name its two types, as in a folder.
    """

    nodes: dict[str, Source]
    edges: dict[str, Source]
    by_name: bool = False


def _key(name: str) -> list[str]:
    """The words of a name, without the endings in which a plural may differ."""
    words = [_IRREGULAR.get(word, word) for word in name_words.words(name) if word not in _FILLERS]
    return [word[:2] + word[2:].rstrip("seiy") for word in words]


def kind_in(name: str) -> str:
    """What a column such as ``product_id`` holds."""
    return " ".join(word for word in name_words.words(name) if word not in _FILLERS) or name


def type_named(name: str, types: Collection[str]) -> str | None:
    """The type that a column such as ``Paper_ID`` is named after."""
    return next((kind for kind in types if _key(kind) and _key(kind) == _key(name)), None)


def ends_named(name: str, types: Collection[str]) -> Ends:
    """The types at the start and the end of ``paper_author`` or ``user_rates_film``."""
    words = _key(name)
    shorter = [kind for kind in types if 0 < len(_key(kind)) < len(words)]
    shorter.sort(key=lambda kind: -len(_key(kind)))
    first = next((kind for kind in shorter if words[: len(_key(kind))] == _key(kind)), None)
    rest = words[len(_key(first)) :] if first else words
    return first, next((kind for kind in shorter if rest[-len(_key(kind)) :] == _key(kind)), None)


def _stem(path: Path) -> str:
    """The name of a file without its suffixes, in the user's own case."""
    return path.name[: len(Path(plain_name(path)).stem)]


def _by_name(tables: Any, what: str) -> dict[str, Source]:
    """Tables that are given as a mapping, or as files that are named after what they hold."""
    if not isinstance(tables, Mapping):
        if not all(isinstance(table, Path) for table in tables):
            example = "{'paper': papers, 'author': authors}"
            message = f"Several DataFrames need the names of their types: nodes={example}."
            raise InputError(message, option="nodes")
        if len({_stem(path) for path in tables}) < len(tables):
            raise InputError(f"Two files give the same {what} its name. Rename one, or join them.")
        tables = {_stem(path): path for path in tables}
    for name, table in tables.items():
        if not isinstance(table, Path | pd.DataFrame):
            kind = type(table).__name__
            raise InputError(f"The {what} {name!r} is a {kind}. Pass a file or a DataFrame.")
    return {
        "_".join(name) if isinstance(name, tuple) else str(name): table
        for name, table in tables.items()
    }


def find_layout(source: Any, nodes: Any, options: ReadOptions) -> Layout | None:
    """The tables of a typed graph, or None if `source` and `nodes` are not one."""
    several = isinstance(nodes, Mapping | list)
    if isinstance(source, Path) and source.is_dir() and not options.format:
        if several:
            return _in_folder(source, _by_name(nodes, "node type"), options, sure=True)
        if nodes is None and (found := _in_folder(source, {}, options, sure=False)):
            return found
    if not (several or isinstance(source, Mapping) or options.relation_column is not None):
        return None
    types = _by_name(nodes, "node type") if several else {}
    if isinstance(nodes, Path | pd.DataFrame):
        types = _by_name([nodes] if isinstance(nodes, Path) else {"node": nodes}, "node type")
    if isinstance(source, Mapping):
        return Layout(types, _by_name(source, "relation"))
    if isinstance(source, Path) and source.is_dir():
        return _in_folder(source, types, options, sure=True)
    if not isinstance(source, Path | pd.DataFrame):
        option = "nodes" if several else "relation_column"
        raise InputError(
            f"{spell(option)} describes a typed graph here, whose edges must be a table or a "
            "folder of tables.",
            option=option,
        )
    return Layout(types, {_stem(source) if isinstance(source, Path) else "links": source})


def _in_folder(
    folder: Path, given: dict[str, Source], options: ReadOptions, sure: bool
) -> Layout | None:
    """A folder's tables. Unless it is `sure` to be typed, their names or headers must show it."""
    listed = [path.resolve() for path in given.values() if isinstance(path, Path)]
    files = [file for file in table_files(folder) if file.resolve() not in listed]
    stems = {_stem(file): file for file in files}
    if not sure and not (len(stems) == len(files) and 2 < len(files) <= _MOST_FILES):
        return None
    files_by_name, names = _by_name(files, "table"), [*given, *stems]
    ends = {stem: ends_named(stem, names) for stem in stems}
    headers = {stem: _header(file, options) for stem, file in stems.items()}
    if not sure and any(map(name_words.NEO4J.fullmatch, chain(*headers.values()))):
        return None  # Neo4j's own export is read as one graph.
    keys = {stem: _foreign_keys(stem, headers[stem], names) for stem in stems}
    referred = {name for stem in stems for name in (*keys[stem], *ends[stem])}
    named = {s for s in stems if all(ends[s]) or (len(keys[s]) > 1 and s not in referred)}
    plain = {stem for stem in stems if headings.endpoints(headers[stem])}
    half_named = {stem for stem in plain if any(ends[stem])}
    has_types = half_named and (len(half_named) > 1 or len(stems) - len(plain) > 1)
    if not (sure or named or has_types or (plain and options.relation_column)):
        return None
    # A table of nodes starts with its own ids, and one of links with another table's.
    led = {stem for stem in stems if _foreign_keys(stem, headers[stem][:1], names)}
    edges = {stem: files_by_name[stem] for stem in stems if stem in named | plain | led}
    if not edges:
        remedy = f"Pass the edge file itself, and the node files with {spell('nodes')}"
        raise file_error(folder, None, "the folder holds no edge table", remedy, "not_found")
    others = {stem: file for stem, file in stems.items() if stem not in edges and headers[stem]}
    return Layout(given | others, edges, by_name=options.relation_column is None and not sure)


def _header(file: Path, options: ReadOptions) -> list[str]:
    try:
        return open_table(file, replace(options, sheet=None), Trial()).names
    except InputError:
        return [] if file.suffix in ("", ".txt") else ["unreadable"]  # Reading it will say why.


def _foreign_keys(stem: str, header: list[str], names: Collection[str]) -> list[str]:
    """The other tables that columns are named after, as ``user_id`` and ``film_id`` are."""
    others = [name for name in names if name != stem]
    return [kind for column in header if (kind := type_named(column, others))]
