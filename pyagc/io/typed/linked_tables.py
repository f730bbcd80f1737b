"""A typed graph from a table per node type and tables of links."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa

from pyagc.features import headings, name_words, node_kinds, values
from pyagc.features.ids import as_stored, examples, match, warn_of_spellings
from pyagc.features.values import find
from pyagc.graph import ReadInfo
from pyagc.graph.typed import TYPE_COLUMN, TypedGraph
from pyagc.io.limits import file_error
from pyagc.io.options import ReadOptions
from pyagc.io.parsed import Parsed
from pyagc.io.tables.edges import EdgeColumns
from pyagc.io.tables.nodes import Nodes, open_nodes, read_nodes
from pyagc.io.tables.sources import open_table
from pyagc.io.tables.table import Chunk, Table
from pyagc.io.typed.assemble import Links, assemble, check_count
from pyagc.io.typed.ends import End, check_found, settle_types
from pyagc.io.typed.layout import Layout, Source, ends_named, kind_in, type_named
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

_TYPE_COLUMNS = ("source_type", "target_type")
_Rows = tuple[End, End, np.ndarray | None]


def read_typed(layout: Layout, label: str | None, options: ReadOptions) -> TypedGraph:
    """Read the tables whole. Each type has its own ids."""
    info = ReadInfo("typed tables")
    nodes = {
        kind: part
        for name, table in layout.nodes.items()
        for kind, part in _read_types(name, table, len(layout.nodes) == 1, options, info)
    }
    tables = {name: part.ids for name, part in nodes.items() if part.ids is not None}
    rows = [
        relation
        for name, table in layout.edges.items()
        for relation in _read_links(name, table, layout, tables, options, info)
    ]
    ends = [end for relation in rows for end in relation[:2]]
    settle_types(ends, tables)
    named: dict[str, list[pa.Array]] = defaultdict(list)
    for end in ends:
        for name in pd.unique(end.types):
            named[name].append(ids := end.ids.filter(end.types == name))
            if name in tables:
                check_found(end, ids, name, tables[name])
    for name in [name for name in nodes if name not in named]:
        problem = f"no link names any of its ids ({examples(tables[name])})"
        remedy = f"Add its relation, name its ids with {spell('id_column')}, or leave the table out"
        raise file_error(nodes[name].where, None, problem, remedy, option="id_column")
    parsed, ids_of = {}, {}
    for name in dict.fromkeys([*nodes, *named]):
        parsed[name], ids_of[name] = _with_linked(name, nodes.get(name), named[name], info)
    links = [each for relation in rows for each in _by_types(*relation, ids_of)]
    return assemble(parsed, _distinct(links), label, options, info)


def _read_types(
    name: str, source: Source, is_only: bool, options: ReadOptions, info: ReadInfo
) -> Iterator[tuple[str, Nodes]]:
    """The nodes of a table. If it `is_only` one, a column may name the type of each."""
    table = open_nodes(source, options, info, None)
    at = headings.match(TYPE_COLUMN, table.names) if is_only else None
    if at is None:
        yield name, _read_type(name, table, options, info)
        return
    info.note(f"The column {quote(table.names[at])} gives each node's type.")
    rest = table.setting_aside({TYPE_COLUMN: at})
    (cells,), lines = rest.aside[TYPE_COLUMN]
    codes, kinds = pd.factorize(_filled(table, TYPE_COLUMN, cells, lines))
    check_count(len(kinds), table.where)
    for code, kind in enumerate(kinds):
        rows = rest.whole().select(codes == code)
        filled = [values.present(each).null_count < len(each) for each in rows.columns]
        own = Chunk(list(compress(rows.columns, filled)), rows.lines)
        part = rest.with_rows(list(compress(rest.names, filled)), own)
        yield kind, _read_type(kind, part, options, info)


def _read_type(name: str, table: Table, options: ReadOptions, info: ReadInfo) -> Nodes:
    stated = options.id_column
    if stated is None or headings.match(stated, table.names) is None:
        stated = next((column for column in table.names if type_named(column, [name])), None)
        stated = None if headings.match("id", table.names) is not None else stated
    if len(table.names) == 1:
        stated = table.names[0]
    nodes = read_nodes(table, replace(options, id_column=stated), info, None)
    if nodes.ids is None:
        remedy = (
            f"Add a column called id, or name it with {spell('id_column')}. If it lists links, "
            "call its ends source and target"
        )
        raise table.error(None, "it has no column of ids", remedy, "id_column")
    return nodes


def _read_links(
    name: str,
    source: Source,
    layout: Layout,
    types: Mapping[str, pa.Array],
    options: ReadOptions,
    info: ReadInfo,
) -> Iterator[_Rows]:
    """The rows of each relation in one table, with the types that any names tell."""
    table = open_table(source, options, info)
    if table.path is not None:
        info.files.append(table.path)
    table = _with_tags_aside(table, options)
    weight = options.weight_column
    if len(layout.edges) > 1 and weight and headings.match(weight, [*table.names, "none"]) is None:
        options = replace(options, weight_column="none")
    keys = [column for column in table.names if type_named(column, types)]
    is_told = options.source_column or options.target_column or headings.endpoints(table.names)
    if len(keys) == 2 and not is_told:
        options = replace(options, source_column=keys[0], target_column=keys[1])
    columns = EdgeColumns(table, replace(options, bipartite=True), info, typed=True)
    source_ids, target_ids, weights = columns.whole()
    if not len(source_ids):
        raise table.error(None, "it has a header but no links", "Check that it was saved whole")
    tags = {key: _filled(table, key, *columns.aside(key)) for key in table.aside}
    relations = tags.get("relation", np.full(len(source_ids), name, object))
    codes, names = pd.factorize(relations)
    check_count(len(names), table.where)
    _warn_of_spellings(names, table, info)
    header = [table.names[at] for at in columns.ends]
    for code, relation in enumerate(names):
        rows = np.flatnonzero(codes == code)
        pair, told = [], _told_types(table, header, relation, layout, types, options.bipartite)
        for side, ids in enumerate((source_ids, target_ids)):
            end = End(table, relation, side, ids.take(rows))
            if _TYPE_COLUMNS[side] in tags:
                given = pd.Series(tags[_TYPE_COLUMNS[side]][rows])
                own = {each: type_named(each, types) or each for each in given.unique()}
                end.types = given.map(own).to_numpy(object)
            elif kind := told[side]:
                end.set_type(kind)
            pair.append(end)
        yield pair[0], pair[1], None if weights is None else weights[rows]


def _warn_of_spellings(relations: Sequence[str], table: Table, info: ReadInfo) -> None:
    first: dict[str, str] = {}
    for name in relations:
        plain = normalize("NFKC", name).casefold().rstrip(".")
        if (twin := first.setdefault(plain, name)) != name:
            note = f"{quote(twin)} and {quote(name)} in {table.title} were read as two relations."
            info.note(f"{note} If they are one, spell them alike.", warning=True)


def _told_types(
    table: Table,
    header: list[str],
    relation: str,
    layout: Layout,
    types: Mapping[str, pa.Array],
    bipartite: bool,
) -> list[str | None]:
    """The types of the two ends, as far as the `header` or the relation's name tells."""
    named = ends_named(relation, types)
    told = [type_named(column, types) for column in header]
    if all(named) or layout.by_name:
        told = [first or second for first, second in zip(told, named, strict=True)]
    if layout.by_name and any(named) and not all(told):
        raise _no_table(table, relation, told.index(None), types)
    # Customer 7 is not product 7, even where no table lists the products.
    for kinds in header, name_words.words(relation):
        found = [type_named(kind, types) for kind in kinds]
        are_two = len(kinds) == 2 and (bipartite or node_kinds.are_two_kinds(*kinds))
        if are_two and not all(told) and (any(found) or not types):
            return [own or kind_in(kind) for own, kind in zip(found, kinds, strict=True)]
    return told


def _no_table(table: Table, relation: str, side: int, types: Mapping[str, pa.Array]) -> Exception:
    problem = (
        f"the {('first', 'last')[side]} part of {quote(relation)} names no table of nodes. Those "
        f"are {', '.join(map(quote, types))}"
    )
    return table.error(None, problem, "Rename the file, or add that table; its ids are enough")


def _with_tags_aside(table: Table, options: ReadOptions) -> Table:
    places = {key: headings.match(key, table.names) for key in _TYPE_COLUMNS}
    if (stated := options.relation_column) is not None:
        places["relation"] = headings.position(stated, table.names, "relation_column", table.where)
    return table.setting_aside({key: at for key, at in places.items() if at is not None})


def _filled(table: Table, what: str, cells: pa.Array, lines: np.ndarray) -> np.ndarray:
    text = values.as_text(cells).fill_null("").dictionary_encode()
    names = np.array(
        [normalize("NFC", name.strip()) for name in text.dictionary.to_pylist()], object
    )
    filled = names[text.indices.to_numpy()]
    if (blank := filled == "").any():
        problem = f"the {what.replace('_', ' ')} is empty"
        raise table.error(lines[blank.argmax()], problem, "Fill it in, or remove the row")
    return filled


def _with_linked(
    name: str, nodes: Nodes | None, linked: Sequence[pa.Array], info: ReadInfo
) -> tuple[Parsed, pa.Array]:
    """The nodes of a type and their ids: those of its table, then those that only links name."""
    ids, frame = pa.concat_arrays([*linked]).unique(), None
    if nodes is not None and nodes.ids is not None:
        lost = ids.filter(match(ids, nodes.ids) < 0)
        ids = pa.concat_arrays([nodes.ids, lost])
        frame = nodes.frame.reindex(range(len(ids))) if len(lost) else nodes.frame
        if len(lost):
            info.note(
                f"{len(lost):,} nodes of {quote(name)} appear only in the links ({examples(lost)}) "
                "and are kept with missing attributes.",
                warning=True,
            )
    warn_of_spellings(ids, info)
    own = as_stored(ids, nodes is not None and nodes.integers)
    return Parsed(len(ids), ids=own, table=frame), ids


def _by_types(
    source: End, target: End, weights: np.ndarray | None, ids: Mapping[str, pa.Array]
) -> Iterator[Links]:
    """The links of a relation, apart for each pair of types that they join in either order."""
    ends = pd.DataFrame({"first": source.types, "second": target.types})
    found: dict[tuple[str, str], list[tuple[np.ndarray, ...]]] = defaultdict(list)
    for (first, second), rows in ends.groupby(["first", "second"], sort=False).indices.items():
        a, b = (
            _positions(e.ids.take(rows), ids[t]) for e, t in ((source, first), (target, second))
        )
        if first != second and (second, first) in found:
            found[second, first].append((b, a, rows))
        else:
            found[first, second].append((a, b, rows))
    for types, parts in found.items():
        a, b, rows = map(np.concatenate, zip(*parts, strict=True))
        yield Links(source.relation, types, a, b, None if weights is None else weights[rows])


def _positions(ids: pa.Array, among: pa.Array) -> np.ndarray:
    distinct = ids.unique()
    return match(distinct, among)[find(ids, distinct)]


def _distinct(links: list[Links]) -> list[Links]:
    """Relations that share a name get their types beside it."""
    uses = Counter(each.name for each in links)
    return [
        each if uses[each.name] == 1 else replace(each, name=f"_{each.name}_".join(each.types))
        for each in links
    ]
