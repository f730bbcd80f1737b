"""A table from any source, read in chunks that know their line numbers."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from pyagc.features.values import as_arrow, as_series
from pyagc.io.limits import file_error
from pyagc.utils.errors import InputError


class Chunk(NamedTuple):
    """Some rows, by column, and the line (or row) on which each starts."""

    columns: list[pa.Array]
    lines: np.ndarray

    def select(self, rows: np.ndarray) -> "Chunk":
        """The rows where a mask is true."""
        return Chunk([column.filter(rows) for column in self.columns], self.lines[rows])


@dataclass
class Table:
    """A table whose header is known and whose rows can be read any number of times.

    Attributes:
        where: What messages call it.
        names: Distinct column names; ``column1`` and so on if it has no header.
        read: Yields its rows.
        path: Its file, if it has one.
        has_header: Whether the names are the user's.
        delimiter: The separator, if it is a text file.
        unit: What the numbers in :attr:`Chunk.lines` count.
        sheet: Its name in a workbook.
        coded: The columns that are typed as categories.
        aside: Columns that were taken out, whole and with their lines, by what they are for.
    """

    where: str
    names: list[str]
    read: Callable[[], Iterator[Chunk]]
    path: Path | None = None
    has_header: bool = True
    delimiter: str | None = None
    unit: str = "row"
    sheet: str | None = None
    coded: frozenset[str] = frozenset()
    aside: Mapping[str, Chunk] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """What notes call it: no folder is named."""
        name = "the DataFrame" if self.path is None else self.path.name
        return name if self.sheet is None else f"sheet {self.sheet!r} of {name}"

    @cached_property
    def sample(self) -> Chunk:
        """The first chunk."""
        empty = [pa.array([], pa.large_string())] * len(self.names)
        return next((c for c in self.read() if len(c.lines)), Chunk(empty, np.zeros(0, np.int64)))

    def whole(self) -> Chunk:
        """All the rows."""
        chunks = list(self.read()) or [self.sample]
        parts = zip(*(chunk.columns for chunk in chunks), strict=True)
        columns = [as_arrow(pa.chunked_array(part)) for part in parts]
        return Chunk(columns, np.concatenate([chunk.lines for chunk in chunks]))

    def with_rows(self, names: list[str], chunk: Chunk) -> "Table":
        """A table from the same place that holds other columns."""
        return replace(self, names=names, read=lambda: iter([chunk]), has_header=True)

    def setting_aside(self, places: Mapping[str, int]) -> "Table":
        """The table without the columns at `places`, so that none passes for an end or a weight."""
        if not places:
            return self
        whole = self.whole()
        kept = [at for at in range(len(self.names)) if at not in places.values()]
        rest = Chunk([whole.columns[at] for at in kept], whole.lines)
        aside = {key: Chunk([whole.columns[at]], whole.lines) for key, at in places.items()}
        names = [self.names[at] for at in kept]
        return replace(self, names=names, read=lambda: iter([rest]), aside=aside)

    def error(
        self, line: int | None, problem: str, remedy: str, option: str | None = None
    ) -> InputError:
        """The error for a fault at a line or row of this table."""
        where = self.where if line is None else f"{self.where}, {self.unit} {line}"
        return file_error(where, None, problem, remedy, option=option)


Source: TypeAlias = Path | pd.DataFrame | Table


def edges_and_nodes(table: Table, edges: Chunk, ids: pa.Array) -> tuple[Table, Table]:
    """The tables of a graph that `table` holds in another shape."""
    header = ["source", "target", "weight"][: len(edges.columns)]
    nodes = Chunk([ids], np.arange(1, len(ids) + 1))
    return table.with_rows(header, edges), table.with_rows(["id"], nodes)


def to_frame(names: list[str], columns: list[pa.Array], n_rows: int) -> pd.DataFrame:
    """Arrow columns as a DataFrame, without a copy."""
    series = {name: as_series(column) for name, column in zip(names, columns, strict=True)}
    return pd.DataFrame(series, index=pd.RangeIndex(n_rows), copy=False)
