"""Edges that are tuples in one column, as pandas saves a Series of pairs or their counts."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import values
from pyagc.features.ids import as_integers
from pyagc.graph import ReadInfo
from pyagc.io.tables.table import Chunk, Table
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

_END = r"""(?:np\.\w+\()?(?P<{}>'[^']*'|"[^"]*"|-?\d+)\)?"""
_PAIR = rf"^\({_END.format('source')}, {_END.format('target')}\)$"
_SAMPLE_ROWS = 200
# Under other names, such as id or position, a tuple is a node or a place.
_UNNAMED = {"index", "0", "column1", "column2"}
_PAIR_NAMES = _UNNAMED | {"edge", "edges", "pair", "pairs", "link", "links"}
_WEIGHT_NAMES = _UNNAMED | {"count", "proportion", "weight"}


def _column_of_pairs(table: Table) -> int | None:
    """The column of pairs, if it has at most row numbers before it and weights after it."""
    names = [name.lower() for name in table.names]
    for at, column in enumerate(table.sample.columns[:2]):
        after = names[at + 1 :]
        if names[at] not in _PAIR_NAMES or len(after) > 1 or not _WEIGHT_NAMES.issuperset(after):
            continue
        cells = values.as_text(column[:_SAMPLE_ROWS])
        if not (len(cells) and values.flags(pc.match_substring_regex(cells, _PAIR)).all()):
            continue
        others = [c[:_SAMPLE_ROWS] for i, c in enumerate(table.sample.columns) if i != at]
        is_numbered = not at or (names[0] in _UNNAMED and as_integers(others[0]) is not None)
        is_weighted = not after or (values.to_numbers_either_way(others[-1]) >= 0).all()
        return at if is_numbered and is_weighted else None
    return None


def _ends(table: Table, chunk: Chunk, at: int) -> list[pa.Array]:
    cells = values.as_text(chunk.columns[at])
    pairs = pc.extract_regex(cells, _PAIR)
    if pairs.null_count:
        row = int(values.flags(pairs.is_null()).argmax())
        problem = f"{quote(cells[row].as_py() or '')} is no pair of ids, as the cells above are"
        raise table.error(chunk.lines[row], problem, "Give each end a column of its own")
    return [pc.replace_substring_regex(end, "^['\"](.*).$", r"\1") for end in pairs.flatten()]


def with_pairs_split(table: Table, info: ReadInfo) -> Table:
    """`table` with a source and a target in place of cells such as ``('ann', 'bo')``."""
    if (at := _column_of_pairs(table)) is None:
        return table
    info.note(
        f"The pairs in column {quote(table.names[at])} of {table.title} were read as edges. If "
        f"each is one node, pass {spell('format', 'nodes')}, or name the ends with "
        f"{spell('source_column')} and {spell('target_column')}.",
        warning=True,
    )

    def read() -> Iterator[Chunk]:
        for chunk in table.read():
            yield Chunk([*_ends(table, chunk, at), *chunk.columns[at + 1 :]], chunk.lines)

    names = ["source", "target", *["weight" for _ in table.names[at + 1 :]]]
    return replace(table, names=names, read=read, has_header=True)
