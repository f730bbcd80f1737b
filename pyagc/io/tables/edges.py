"""The ends and weights of edges, from the columns of a table."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import headings, name_words, node_kinds, values
from pyagc.features.id_spaces import in_space
from pyagc.features.ids import as_integers, first_of_run, unfloated
from pyagc.features.values import find
from pyagc.graph import ReadInfo
from pyagc.io.options import ReadOptions
from pyagc.io.tables.margins import is_total, outer_rows, without_footer, without_totals
from pyagc.io.tables.strays import warn_of_strays
from pyagc.io.tables.table import Chunk, Table
from pyagc.io.tables.weights import find_weight
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

_SAMPLE_ROWS = 10_000
_MAX_LISTED = 12
_MOST_VERBS = 3
_FEW_ROWS, _FIRST_COLUMNS = 200, 6
# Two columns hold the same ids if they share so many names, and such a part of the first's.
_LEAST_SHARED, _LEAST_SHARED_PART = 3, 0.3
_LEAST_FLOAT_IDS, _LEAST_COUNTED = 3, 8
_MANY_SHARED = 15  # So many shared ids tell the ends from a key before them.
_RELATION_WORDS = ("relation", "relationship", "edge_type")
# The entries of a matrix, as DataFrame.melt and COO name them.
_ENTRIES = (["index", "variable"], ["row", "col"], ["row", "column"])
_ARROWS = ("->", "-->", "--", "-", "<->", "=>", "→")


def read_ids(table: Table, chunk: Chunk, at: int) -> pa.Array:
    """Column `at` as ids: exact text, none of it empty."""
    column, name = chunk.columns[at], quote(table.names[at])
    if pa.types.is_floating(column.type):
        exact = 2.0 ** (np.finfo(column.type.to_pandas_dtype()).nmant + 1)
        if (rounded := np.abs(values.to_numbers(column)) >= exact).any():
            problem = f"the ids in {name} are floats too large to be exact"
            line = chunk.lines[rounded.argmax()]
            raise table.error(line, problem, "Store them as integers or text")
    ids = values.as_text(column)
    blank = ~values.flags(pc.not_equal(ids, ""))
    if blank.any():
        raise table.error(
            chunk.lines[blank.argmax()],
            f"the id in {name} is empty",
            "Fill it in, or remove the row if it holds units or totals, and check that the file "
            "is not cut short",
        )
    return ids


def _has_key(table: Table) -> bool:
    """Whether a database's key leads the ends, as in ``id,user_id,friend_id``."""
    names = table.names
    if not 2 < len(names) <= _FIRST_COLUMNS or name_words.id_rank(names[0]) < name_words.ID_IN_NAME:
        return False
    are_peers = node_kinds.are_peers(*names[1:3])
    if not (are_peers or (headings.endpoints(names[1:3]) and not headings.endpoints(names))):
        return False
    key, source, target = (values.present(c[:_SAMPLE_ROWS]) for c in table.sample.columns[:3])
    if target.null_count or not len(key.unique()) == len(key) > len(source.unique()):
        return False
    if are_peers or _count_shared_names(source, target) >= _MANY_SHARED:
        return True
    # As in id,u,v,w, while id,a,b,c names three measures.
    is_lettered = all(len(name) == 1 for name in names[1:3]) and not {"c", "k"} & set(names)
    return is_lettered and _are_numbered_ends(source, target)


def _are_numbered_ends(source: pa.Array, target: pa.Array) -> bool:
    """Whether columns share many whole numbers but never in a row, as measures would by chance."""
    first, second = as_integers(source), as_integers(target)
    if first is None or second is None or (first == second).any():
        return False
    shared = len(np.intersect1d(first, second))
    return shared >= max(_MANY_SHARED, _LEAST_SHARED_PART * len(np.unique(first)))


def _count_shared_names(first: pa.Array, second: pa.Array) -> int:
    """Numbers and dates recur in unrelated columns, and are not counted."""
    shared = first.filter(find(first, second) >= 0).unique()
    return int(values.flags(pc.match_substring_regex(shared, r"\pL\pL|^\pL")).sum())


def count_row_numbers(table: Table) -> int:
    """How many of the first columns only number the rows, as pandas and R do on each saving."""
    count, lead = 0, [name.lower() for name in table.names[:2]]
    # pandas writes both ends so, if they are the index.
    if lead == ["index", "column2"] or (lead in _ENTRIES and len(table.names) == len(lead) + 1):
        return count
    if _has_key(table):
        return 1
    while table.has_header and len(table.names) > count + 2:
        name, column = table.names[count], table.sample.columns[count]
        if not (
            name_words.is_row_number(name) or (name == "X" and first_of_run(column) is not None)
        ):
            break
        count += 1
    return count


def _linked_columns(table: Table, first: int) -> tuple[int, int]:
    """Columns `first` and the next, unless they share no id and one shares ids with another."""
    leading = table.sample.columns[:_FIRST_COLUMNS]
    columns = [values.present(column[:_SAMPLE_ROWS]).drop_null() for column in leading]
    for i, j in combinations(range(first, len(columns)), 2):
        if j == first + 1 and (find(columns[i], columns[j]) >= 0).any():
            break
        least = max(_LEAST_SHARED, _LEAST_SHARED_PART * len(columns[i].unique()))
        if i <= first + 1 and _count_shared_names(columns[i], columns[j]) >= least:
            return i, j
    return first, first + 1


def _verb_column(table: Table) -> int | None:
    """In rows without a header, the column of ``knows`` in ``ann knows bo``, or of ``e 1 2``."""
    if table.has_header:
        return None
    columns = [values.as_text(column[:_SAMPLE_ROWS]) for column in table.sample.columns[:3]]
    for at in (1, 0):
        verbs, (source, target) = columns[at].unique(), (columns[1 - at], columns[2])
        few = len(verbs) <= _MOST_VERBS and len(verbs) < len(source)
        words = not any(values.is_number(str(verb)) for verb in verbs[:_MOST_VERBS])
        apart = (find(verbs, source) < 0).all() and (find(verbs, target) < 0).all()
        if few and words and apart and (find(source, target) >= 0).mean() >= 0.5:
            return at
    return None


def _is_counted(table: Table) -> bool:
    """Whether rows without a header start with their number, before two columns of the same ids."""
    count, source, target = (as_integers(each[:_SAMPLE_ROWS]) for each in table.sample.columns[:3])
    if table.has_header or count is None or source is None or target is None:
        return False
    if len(count) < _LEAST_COUNTED or len(np.unique(count)) < len(count):
        return False
    source, target = np.unique(source), np.unique(target)
    shared, most = len(np.intersect1d(source, target)), max(len(source), len(target))
    if count[0] <= 1 and (np.diff(count) == 1).all():
        return shared >= _LEAST_SHARED_PART * most
    # A frame that was sorted or filtered keeps its old row numbers.
    return shared >= max(_MANY_SHARED, most / 2) and len(count) > 2 * most


def _guess_ends(table: Table, first: int, bipartite: bool, info: ReadInfo) -> tuple[int, int]:
    """Columns `first` and the next, unless other names or values say more."""
    header, plain = table.names, (first, first + 1)
    if set(values.as_text(table.sample.columns[first + 1][:_FEW_ROWS]).to_pylist()) <= set(_ARROWS):
        return (first, first + 2) if len(table.sample.lines) else plain
    if (verb := _verb_column(table)) is not None:
        ends, why = (1 - verb, 2), "share ids, beside a few words that name the relation,"
    elif _is_counted(table):
        ends, why = (1, 2), "share ids, beside a column that counts the rows,"
    elif pair := node_kinds.parties(header[first:]):
        ends, why = (first + pair[0], first + pair[1]), "name two kinds of node"
    else:
        ends, why = plain if bipartite else _linked_columns(table, first), "hold the same ids"
    if ends != plain:
        info.note(
            f"{quote(header[ends[0]])} and {quote(header[ends[1]])} of {table.title} {why} and "
            f"were taken as the ends. {spell('source_column')} and {spell('target_column')} name "
            "others.",
            warning=True,
        )
    return ends


def find_endpoints(table: Table, options: ReadOptions, info: ReadInfo) -> tuple[int, int]:
    """The source and target columns: as the options or the header say, or else by their values."""
    header = table.names
    if len(header) < 2:
        raise table.error(
            table.sample.lines[0] if len(table.sample.lines) else 1,
            f"an edge needs a source and a target, but there is only the column {quote(header[0])}",
            f"Add the missing column, or name the separator with {spell('delimiter')}",
            "delimiter",
        )
    named = headings.endpoints(header) if table.has_header else None
    skip = count_row_numbers(table)
    if not skip and len(header) > 2 and name_words.words(header[0]) == ["id"]:
        skip = int(all(map(name_words.id_rank, header[1:3])))
    guess = named or (skip, skip + 1)
    stated = {"source_column": options.source_column, "target_column": options.target_column}
    if not (named or any(stated.values())) and len(header) > skip + 2:
        guess = _guess_ends(table, skip, options.bipartite, info)
    source, target = (
        None if name is None else headings.position(name, header, option, table.where)
        for option, name in stated.items()
    )
    if source is None:
        source = guess[0] if guess[0] != target else guess[1]
    if target is None:
        target = guess[1] if guess[1] != source else guess[0]
    if source == target:
        raise table.error(
            None, "the source and target are one column", "Name two columns", "target_column"
        )
    if not (named or any(stated.values())):
        _check_end(table, "source", header[source], header[target])
        _check_end(table, "target", header[target], header[source])
    return source, target


def _check_end(table: Table, role: str, name: str, other: str) -> None:
    """Refuse a column that was taken as an end only because the true one is missing."""
    if name_words.words(other) in (["source"], ["target"]) and not headings.is_generic(name):
        role = "target" if name_words.words(other) == ["source"] else "source"
    elif name_words.words(name) not in (["weight"], ["type"]):
        return
    problem = f"it has no {role} column, only {', '.join(map(quote, table.names[:_MAX_LISTED]))}"
    option = f"{role}_column"
    raise table.error(1, problem, f"Add one, or name it with {spell(option)}", option)


class EdgeColumns:
    """The columns of one table that make its edges. If they are `typed`, ids get no spaces.

    Attributes:
        ends: The positions of the source and target columns.
        spaces: The id space of each end, if ids are unique only within a space.
        weight: The position of the weight column, if there is one.
    """

    def __init__(
        self, table: Table, options: ReadOptions, info: ReadInfo, typed: bool = False
    ) -> None:
        self.table, self.options, self._info = table, options, info
        self._lines: list[np.ndarray] = []
        self.ends = find_endpoints(table, options, info)
        self._floats = self._float_end(info)
        source, target = (table.names[at] for at in self.ends)
        self.spaces = headings.space(source), headings.space(target)
        if typed:
            self.spaces = None, None
        elif options.bipartite and self.spaces[0] == self.spaces[1]:
            self.spaces = (source, target) if table.has_header else ("source", "target")
        elif self.spaces[0] == self.spaces[1]:
            self._warn_of_two_kinds(info)
        self._warn_of_lists(info)
        self.weight = find_weight(table, self.ends, options, info)
        weight = "" if self.weight is None else f", weighted by {quote(table.names[self.weight])}"
        note = f"Edges of {table.title} run from {quote(source)} to {quote(target)}{weight}"
        if guessed := self._guessed():
            note += f" (change with {', '.join(map(spell, guessed))})"
        unused = [n for i, n in enumerate(table.names) if i not in (*self.ends, self.weight)]
        listed = ", ".join(map(quote, unused[:_MAX_LISTED]))
        if unused or guessed or weight or not typed:
            info.note(f"{note}. Not used: {listed}." if unused else f"{note}.")
        if not table.aside and (kinds := [n for n in unused if n.lower() in _RELATION_WORDS]):
            info.note(f"To weigh each kind of link, use {spell('relation_column', kinds[0])}.")

    def _guessed(self) -> list[str]:
        """The options that would overrule a choice which neither they nor the header made."""
        names, options, guessed = self.table.names, self.options, []
        stated = options.source_column or options.target_column
        if len(names) > 2 and not (stated or headings.endpoints(names)):
            guessed += ["source_column", "target_column"]
        if self.weight is not None and options.weight_column is None:
            sure = headings.weight_rank(names[self.weight]) == headings.WEIGHT
            guessed += [] if sure else ["weight_column"]
        return guessed

    def _float_end(self, info: ReadInfo) -> int | None:
        """The end whose ids are all written like ``1.0`` while the other's are written ``1``."""
        cells = [values.as_text(self.table.sample.columns[at][:_FEW_ROWS]) for at in self.ends]
        for at, own, other in zip(self.ends, cells, cells[::-1], strict=True):
            if len(own) < _LEAST_FLOAT_IDS or as_integers(other) is None:
                continue
            plain = unfloated(own)
            if as_integers(plain) is not None and values.flags(pc.not_equal(plain, own)).all():
                info.note(
                    f"The ids in {quote(self.table.names[at])} are written as floats, such as "
                    f"{quote(own[0].as_py())}, and were read as whole numbers.",
                    warning=True,
                )
                return at
        return None

    def _ids(self, chunk: Chunk, at: int, space: str | None) -> pa.Array:
        ids = read_ids(self.table, chunk, at)
        ids = unfloated(ids) if at == self._floats else ids
        return ids if space is None else in_space(ids, space)

    def _warn_of_two_kinds(self, info: ReadInfo) -> None:
        """Warn if customer 7 and product 7 are about to become one node."""
        names = [self.table.names[at] for at in self.ends]
        if not (self.table.has_header and node_kinds.are_two_kinds(*names)):
            return
        source, target = (values.as_text(self.table.sample.columns[at]) for at in self.ends)
        shared = source.filter(find(source, target) >= 0)
        numbers = shared.filter(pc.utf8_is_digit(shared))
        if len(numbers):
            info.note(
                f"{quote(names[0])} and {quote(names[1])} of {self.table.title} share ids, such as "
                f"{quote(numbers[0].as_py())}, and each was read as one node. If they number "
                f"different things, pass {spell('bipartite', True)}.",
                warning=True,
            )

    def _warn_of_lists(self, info: ReadInfo) -> None:
        """Warn if targets such as ``bo;cy`` list several of the nodes."""
        source, target = (self.table.sample.columns[at][:_SAMPLE_ROWS] for at in self.ends)
        target = values.as_text(target)
        lists = target.filter(pc.match_substring_regex(target, "[;,|]"))
        parts = pc.list_flatten(pc.split_pattern_regex(lists, "[;,|]"))
        if len(parts) and (find(parts, source) >= 0).mean() > 0.5:
            info.note(
                f"Cells such as {quote(lists[0].as_py())} in {self.table.title} seem to list "
                "several nodes, but each was read as one id. Give each edge a row of its own.",
                warning=True,
            )

    def _without_totals(self, chunk: Chunk) -> Chunk:
        """`chunk` without a footer, and outer rows whose ends are only words such as Total."""
        chunk = without_footer(self.table, chunk, None, self._info)
        outer = outer_rows(chunk)
        cells = (values.present(chunk.columns[at].take(outer)) for at in (0, *self.ends))
        totals = [
            any(map(is_total, row)) and all(end is None or is_total(end) for end in row[1:])
            for row in zip(*(column.to_pylist() for column in cells), strict=True)
        ]
        return without_totals(self.table, chunk, outer[totals], self._info)

    def whole(self) -> tuple[pa.Array, pa.Array, np.ndarray | None]:
        """All that :meth:`chunks` yields, at once."""
        parts = list(self.chunks())
        source, target = (
            pa.concat_arrays([pa.array([], pa.large_string()), *(part[side] for part in parts)])
            for side in (0, 1)
        )
        weights = [part[2] for part in parts if part[2] is not None]
        return source, target, np.concatenate(weights) if weights else None

    def aside(self, key: str) -> tuple[pa.Array, np.ndarray]:
        """For the edges that have been read, the cells of a column that is aside, and the lines."""
        lines, chunk = np.concatenate([np.zeros(0, np.int64), *self._lines]), self.table.aside[key]
        return chunk.columns[0].take(np.searchsorted(chunk.lines, lines)), lines

    def chunks(self) -> Iterator[tuple[pa.Array, pa.Array, np.ndarray | None]]:
        """Yield the ids at both ends of some edges, and their weights."""
        table, decimal = self.table, self.options.decimal
        if self.weight is not None and decimal is None:
            column = table.sample.columns[self.weight]
            cells = values.present(column[:0] if values.is_numeric(column) else column)
            name = table.names[self.weight]
            decimal = values.choose_decimal(name, cells, table.delimiter, None, self._info)
        n_bad, first_bad = 0, (0, "")
        for chunk in map(self._without_totals, table.read()):
            weights = None
            if self.weight is not None:
                column = chunk.columns[self.weight]
                weights = values.to_numbers(column, decimal or ".")
                bad = np.flatnonzero(~((weights >= 0) & (weights <= np.finfo(np.float32).max)))
                if len(bad) and not n_bad:
                    first_bad = chunk.lines[bad[0]], column[int(bad[0])].as_py()
                n_bad += len(bad)
            if not n_bad:
                warn_of_strays(table, chunk, self.ends, self._info)
                source, target = (
                    self._ids(chunk, at, space)
                    for at, space in zip(self.ends, self.spaces, strict=True)
                )
                if table.aside:
                    self._lines.append(chunk.lines)
                yield source, target, weights
        if n_bad and self.weight is not None:
            line, cell = first_bad
            raise table.error(
                line,
                f"{n_bad:,} of the weights in column {quote(table.names[self.weight])} are blank, "
                f"negative or not finite numbers; the first is {quote(cell or '')}",
                f"Correct them ({spell('decimal')} names the decimal mark), choose another column "
                f"with {spell('weight_column')}, or pass {spell('weight_column', 'none')}",
                "weight_column",
            )
