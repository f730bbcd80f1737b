"""Edge tables joined to node tables, whole or in chunks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from pyagc.features import headings
from pyagc.features.id_spaces import in_own_spaces, shown, without_space
from pyagc.features.ids import IdIndex, as_integers, as_stored, warn_of_spellings
from pyagc.features.values import as_text, find, is_number
from pyagc.graph import ReadInfo
from pyagc.graph.read_info import Trial
from pyagc.io.options import ReadOptions
from pyagc.io.parsed import Parsed
from pyagc.io.tables.edges import EdgeColumns
from pyagc.io.tables.nodes import Nodes, match_rows, open_nodes, read_nodes, stack
from pyagc.io.tables.sources import open_table
from pyagc.io.tables.table import Source, Table
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

Edges: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray | None]
_BATCH_ROWS = 2**22
_SIZES = 3  # of rows, columns and entries
_FEWEST_ENTRIES = 3  # Above fewer, an edge would often pass for the sizes.
_FEW_ROWS, _ROWS_TO_MATCH, _MOSTLY = 20, 100, 0.9


class EdgeTables:
    """The graph of some edge tables and node tables. Take :meth:`chunks`, then :meth:`parsed`.

    Memory grows with the nodes, and not with the edges.
    """

    def __init__(
        self,
        edges: Sequence[Source],
        nodes: Sequence[Source],
        options: ReadOptions,
        info: ReadInfo | None = None,
    ) -> None:
        self.info = info or ReadInfo("edge table")
        self._nodes, self._options, self._index = nodes, options, IdIndex()
        self.parts = [EdgeColumns(self._open(source), options, self.info) for source in edges]
        self._spaces = list(dict.fromkeys(s for part in self.parts for s in part.spaces if s))
        self._n_rows = 0
        self._first_uses = np.zeros(2, int)  # Of the first two ids.
        self.weighted = any(part.weight is not None for part in self.parts)

    def _open(self, source: Source) -> Table:
        table = (
            source if isinstance(source, Table) else open_table(source, self._options, self.info)
        )
        if table.path is not None and table.path not in self.info.files:
            self.info.files.append(table.path)
        if table.path and self._header_is_open(table) and self._nodes_show_header(table):
            return open_table(table.path, replace(self._options, header=True), self.info)
        if not self._nodes and self._header_is_a_guess(table):
            self.info.note(
                f"The first row of {table.title} ({', '.join(map(quote, table.names))}) is unlike "
                f"the others and was read as a header. If it is an edge, pass "
                f"{spell('header', False)}.",
                warning=True,
            )
        return table

    def _header_is_a_guess(self, table: Table) -> bool:
        """Whether two unknown words above other words were taken as a header, by their looks."""
        if not table.has_header or table.delimiter is None or self._options.header is not None:
            return False
        header, below = table.names, table.sample.columns[0][:_FEW_ROWS].to_pylist()
        known = (
            len(header) != 2 or headings.endpoints(header) or any(map(headings.is_generic, header))
        )
        return not known and not any(char.isdigit() for char in "".join(below))

    def _header_is_open(self, table: Table) -> bool:
        """Whether the first row of a text file was taken as an edge only for want of evidence."""
        if table.has_header or table.delimiter is None or self._options.header is not None:
            return False
        return not any(is_number(column[0].as_py().strip()) for column in table.sample.columns)

    def _nodes_show_header(self, table: Table) -> bool:
        """Whether a node table holds ids of the rows below the first, but none of the first."""
        if len(self._nodes) != 1 or isinstance(self._nodes[0], Table) or len(table.names) < 2:
            return False
        ends = [column[:_ROWS_TO_MATCH] for column in table.sample.columns[:2]]
        if any((find(end[:1], other[1:]) >= 0).any() for end in ends for other in ends):
            return False
        info, known = Trial(), as_text(pa.concat_arrays([end[1:] for end in ends])).unique()
        nodes = open_nodes(self._nodes[0], self._options, info, known)
        if (ids := read_nodes(nodes, self._options, info, known).ids) is None:
            return False
        listed = np.any([find(end, ids) >= 0 for end in ends], axis=0)
        return bool(len(listed) > 1 and not listed[0] and listed[1:].mean() > _MOSTLY)

    def chunks(self) -> Iterator[Edges]:
        """Yield the provisional positions of both ends of some edges, and their weights."""
        batch: list[tuple[pa.Array, pa.Array, np.ndarray | None]] = []
        size = 0
        for part in self.parts:
            for chunk in part.chunks():
                batch.append(chunk)
                size += len(chunk[0])
                # Each batch hashes the known ids again, so it must be large beside them.
                if size >= max(_BATCH_ROWS, 4 * len(self._index.ids)):
                    yield self._number(batch)
                    batch, size = [], 0
        yield self._number(batch)

    def _number(self, batch: list[tuple[pa.Array, pa.Array, np.ndarray | None]]) -> Edges:
        source, target = self._index.add([ids for ids, _, _ in batch], [ids for _, ids, _ in batch])
        for ends in source, target:
            self._first_uses += np.bincount(ends[ends < 2], minlength=2)
        self._n_rows += len(source)
        if not self.weighted:
            return source, target, None
        weights = [np.ones(len(ids)) if given is None else given for ids, _, given in batch]
        return source, target, np.concatenate([np.zeros(0), *weights])

    def parsed(self) -> tuple[Parsed, np.ndarray | None]:
        """The graph without its edges, and the final position for each provisional one."""
        known, first = self._index.ids, self.parts[0]
        if not len(known):
            if not self._nodes:
                no_header = spell("header", False)
                remedy = f"Check that it was saved whole; if its row is an edge, pass {no_header}"
                raise first.table.error(None, "it has a header but no edges", remedy, "header")
            self.info.note(f"There are no edges in {first.table.title}.", warning=True)
        integers = all(
            pa.types.is_integer(part.table.sample.columns[at].type)
            for part in self.parts
            for at in part.ends
        )
        parsed = Parsed(len(known), info=self.info, n_listed=0)
        ids, position = known, None
        if self._nodes:
            nodes = self._read_nodes(known)
            listed, position = match_rows(nodes, known, self.info)
            lost = position < 0
            position = np.where(lost, len(listed) + np.cumsum(lost) - 1, position).astype(np.int32)
            ids = pa.concat_arrays([listed, known.filter(lost)])
            parsed.n_nodes, parsed.n_listed = len(ids), len(listed)
            parsed.table = nodes.frame.reindex(range(len(ids))) if lost.any() else nodes.frame
        self._warn_of_first_row(position, parsed.n_listed or 0)
        warn_of_spellings(ids, self.info)
        ids = shown(ids) if self._spaces else ids
        parsed.ids = as_stored(ids, integers)
        return parsed, position

    def _warn_of_first_row(self, position: np.ndarray | None, n_listed: int) -> None:
        """Warn if a first row that was read as an edge may be names, or the graph's counts."""
        table, known = self.parts[0].table, self._index.ids
        if table.has_header or self._options.header is not None or len(known) < 2:
            return
        cells = (table.sample.columns[at][:1] for at in self.parts[0].ends)
        first, second = (as_text(cell)[0].as_py() for cell in cells)
        unlisted = position is None or bool((position[:2] >= n_listed).all())
        if (self._first_uses == 1).all() and unlisted and self._header_is_open(table):
            doubt = "occur nowhere else"
        elif (first, second) == ("0", "1") and self._zero_is_a_name(table):
            doubt = "may be pandas' names for two columns"
        elif self._are_sizes(table):
            doubt = f"may be the size of a matrix, which {spell('format', 'mtx')} reads"
        elif self._are_counts(first, second):
            doubt = "are the numbers of nodes and edges"
        else:
            return
        self.info.note(
            f"The first row of {table.title} was read as an edge, though {quote(first)} and "
            f"{quote(second)} {doubt}. Say which it is with {spell('header', True)} or "
            f"{spell('header', False)}.",
            warning=True,
        )

    def _zero_is_a_name(self, table: Table) -> bool:
        """Whether a CSV file has node 0 only in its first row, though the graph is dense."""
        is_dense = self._n_rows > max(_FEW_ROWS, 2 * len(self._index.ids))
        return table.delimiter == "," and is_dense and bool(self._first_uses[0] == 1)

    def _are_counts(self, first: str, second: str) -> bool:
        """Whether the first row's cells count the nodes and the edges of the rows below."""
        if not first.isdecimal() or second != str(self._n_rows - 1):
            return False
        only_there = self._first_uses[:1] == 2 if first == second else self._first_uses == 1
        linked = len(self._index.ids) - only_there.sum()
        # Nodes without edges count too, but among few rows that would often fit by chance.
        if self._n_rows > _FEW_ROWS or float(first) == linked:
            return float(first) >= linked
        numbers = as_integers(self._index.ids) if len(self.parts[0].table.names) == 2 else None
        return numbers is not None and float(first) >= max(numbers.max(), linked)

    def _are_sizes(self, table: Table) -> bool:
        """Whether the first row bounds the two ends, which count from 1, and counts the others."""
        columns = table.sample.columns
        if len(columns) != _SIZES or self._n_rows <= _FEWEST_ENTRIES:
            return False
        if as_text(columns[-1][:1])[0].as_py() != str(self._n_rows - 1):
            return False
        ends = [as_integers(column) for column in columns[:2]]
        return all(end is not None and end.min() > 0 and end.max() == end[0] for end in ends)

    def _read_nodes(self, known: pa.Array) -> Nodes:
        bare = without_space(known) if self._spaces else known
        if self._spaces:
            bare = pa.concat_arrays([bare, shown(known)]).unique()
        parts = []
        for source in self._nodes:
            table = open_nodes(source, self._options, self.info, bare)
            parts.append(read_nodes(table, self._options, self.info, bare if len(bare) else None))
        spaced = bool(self._spaces) and any(headings.space(part.id_name) for part in parts)
        if self._spaces and not spaced:
            for part in parts:
                if part.ids is not None:
                    part.ids = in_own_spaces(
                        part.ids, part.id_name, part.where, self._spaces, known, self.info
                    )
        return stack(parts, spaced)

    def whole(self) -> Parsed:
        """The graph with all its edges."""
        sources, targets, weights = zip(*self.chunks(), strict=True)
        parsed, position = self.parsed()
        parsed.source, parsed.target = (
            np.concatenate(ends) if position is None else position[np.concatenate(ends)]
            for ends in (sources, targets)
        )
        parsed.weights = np.concatenate(weights) if self.weighted else None
        return parsed
