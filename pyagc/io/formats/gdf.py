"""GDF, of GUESS and Gephi: a table under ``nodedef>``, then one under ``edgedef>``."""

import re
from typing import Any, NamedTuple

from pyagc.io import limits
from pyagc.io.formats.collecting import Records
from pyagc.io.formats.markup import typed
from pyagc.io.formats.request import CUT_SHORT, Request
from pyagc.io.parsed import Parsed

HEADING = re.compile(r"(node|edge)def\s*>", re.IGNORECASE)
# Not the csv module: a value stands in single or in double quotes, and is closed by the first
# such quote that is neither doubled nor followed by more text.
_CELL = re.compile(r"""\s*+(?:(['"])((?:\1\1|(?!\1\s*+(?:,|$)).)*+)\1\s*+|(?!['"])([^,]*+))(,|$)""")
_DEFAULT = re.compile(r"\sdefault\s", re.IGNORECASE)
_TYPE = re.compile(
    r"\s(varchar|string|bool(?:ean)?|double|float|(?:tiny|big)?int|integer|long)(?:\(\d+\))?$",
    re.IGNORECASE,
)
_SAME_TYPES = {"bool": "boolean", "tinyint": "int", "bigint": "int"}
_COLOUR = re.compile(r"\d{1,3}(?:, ?\d{1,3}){2}")


class _Column(NamedTuple):
    name: str
    kind: str
    default: str

    @classmethod
    def declared(cls, text: str) -> "_Column":
        """The column of ``NAME [TYPE] [DEFAULT VALUE]``."""
        name, *default = (part.strip() for part in _DEFAULT.split(text, maxsplit=1))
        kind = "varchar"
        if match := _TYPE.search(name):
            name, kind = name[: match.start()], match[1].lower()
        return cls(name.strip(" '\""), _SAME_TYPES.get(kind, kind), "".join(default).strip("'\""))

    def value(self, cell: str) -> Any:
        cell = cell or self.default
        if "color" in self.name.lower() and _COLOUR.fullmatch(cell):
            return f"rgb({cell})"
        return typed(cell, self.kind) if cell else None


def _cells(request: Request, line: int, text: str) -> list[str]:
    cells, at = [], 0
    while match := _CELL.match(text, at):
        mark, quoted, bare, comma = match.groups()
        cells.append(quoted.replace(2 * mark, mark) if mark else bare.strip())
        limits.check_columns(request.path, line, len(cells))
        if not comma:
            return cells
        at = match.end()
    raise request.damaged(line, "a quote is not closed", CUT_SHORT)


def _columns(request: Request, line: int, text: str, n_ids: int) -> list[_Column]:
    """The columns of attributes, which follow `n_ids` columns of node ids."""
    limits.check_columns(request.path, line, text.count(",") + 1)
    columns = [_Column.declared(part) for part in text.split(",")]
    if len(columns) < n_ids or len({column.name for column in columns}) < len(columns):
        problem = "the heading lacks a column of nodes, or names a column twice"
        raise request.error(line, problem, "Correct it")
    return columns[n_ids:]


def read_gdf(request: Request) -> Parsed:
    """Read a GDF file. The first column holds the ids, and of edges the first two."""
    records = Records(request)
    n_ids = 0
    columns: list[_Column] = []
    for line, text in request.lines():
        if heading := HEADING.match(text):
            n_ids = 1 if heading[1].lower() == "node" else 2
            columns = _columns(request, line, text[heading.end() :], n_ids)
        elif n_ids:
            cells = _cells(request, line, text)
            ids, width = cells[:n_ids], n_ids + len(columns)
            if len(cells) < width or any(cells[width:]):
                problem = f"the row has {len(cells):,} values, but its heading names {width:,}"
                remedy = "Put quotes around values with commas, or check if the file is cut short"
                raise request.damaged(line, problem, remedy)
            if not all(ids):
                raise request.error(line, "the id of a node is empty", "Fill it in")
            pairs = zip(columns, cells[n_ids:], strict=False)
            values = {column.name: column.value(cell) for column, cell in pairs}
            if n_ids == 1:
                records.add_node(ids[0], values, line)
            else:
                records.add_edge(ids[0], ids[1], values, line)
        elif not text.startswith("#"):
            raise request.wrong_format(line, "a GDF file starts with nodedef>")
    if n_ids != 2:
        raise request.damaged(None, "no edgedef> follows the nodes, so it may be cut short")
    return records.finish()
