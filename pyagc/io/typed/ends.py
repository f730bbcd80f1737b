"""The type of the node at each end of each link."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from pyagc.features import name_words
from pyagc.features.ids import examples, match
from pyagc.features.values import find
from pyagc.io.tables.table import Table
from pyagc.utils.errors import InputError, quote
from pyagc.utils.spelling import spell

UNTYPED = "node"
_LEAST_FOUND = 0.2  # Of an end's ids, in the table of its type.
_CLEARLY_FEWER = 0.8
_SAMPLE_IDS = 1000


@dataclass(eq=False)
class End:
    """One end of the links of one relation.

    Attributes:
        table: The edge table.
        relation: The relation's name.
        side: 0 for the source, and 1 for the target.
        ids: An id per link.
        types: A type per link, once it is known.
    """

    table: Table
    relation: str
    side: int
    ids: pa.Array
    types: np.ndarray | None = None

    @property
    def title(self) -> str:
        """What messages call it."""
        return f"the {('first', 'second')[self.side]} ends of {quote(self.relation)}"

    def set_type(self, name: str) -> None:
        """Give all its nodes one type."""
        self.types = np.full(len(self.ids), name, object)


def settle_types(ends: Sequence[End], tables: Mapping[str, pa.Array]) -> None:
    """Give every end its types: that of the table that holds its ids, or else one of its own."""
    for end in ends:
        if end.types is None:
            _look_up(end, tables)
    for first, second in zip(ends[::2], ends[1::2], strict=True):
        if len(tables) > 1 and first.types is None and second.types is None:
            raise _unmatched(first, tables)
    _make_up([end for end in ends if end.types is None], ends, tables)


def check_found(end: End, ids: pa.Array, name: str, own: pa.Array) -> None:
    """Refuse `ids` that are said to be of a type whose table holds hardly any of them."""
    ids = ids.unique()
    if (match(ids, own) >= 0).sum() <= _LEAST_FOUND * min(len(ids), len(own)):
        raise _unmatched(end, {name: own}, ids)


def _unmatched(end: End, tables: Mapping[str, pa.Array], ids: pa.Array | None = None) -> InputError:
    looks = "; ".join(f"{quote(name)} has {examples(own, 2)}" for name, own in tables.items())
    return end.table.error(
        None,
        f"{end.title} ({examples(end.ids.unique() if ids is None else ids, 2)}) match hardly any "
        f"ids: {looks}",
        "Check that the files belong together, and that the columns are in the order of the "
        f"types. Name the column of ids with {spell('id_column')}",
        "id_column",
    )


def _look_up(end: End, tables: Mapping[str, pa.Array]) -> None:
    distinct, names = end.ids.unique(), np.array([*tables], object)
    found = np.array([match(distinct, own) >= 0 for own in tables.values()], bool)
    if not found.any():
        return
    counts = found.sum(axis=1)
    best, *others = np.argsort(-counts, kind="stable")
    if found.sum(axis=0).max() == 1:
        own = np.where(found.any(axis=0), found.argmax(axis=0), best)
        end.types = names[own][find(end.ids, distinct)]
    elif counts[others[0]] < _CLEARLY_FEWER * counts[best]:
        end.set_type(names[best])
    else:
        first, second = names[best], names[others[0]]
        raise InputError(
            f"{end.table.where}: {end.title} may be of {quote(first)} or of {quote(second)}, which "
            "have the same ids. Name the columns of the ends after their types, or add the columns "
            "source_type and target_type. If the two tables are about the same nodes, join them "
            "first, as with a.merge(b, on='id', how='outer') in pandas.",
            kind="ambiguous",
            option="nodes",
        )


def _make_up(open_: Sequence[End], ends: Sequence[End], tables: Mapping[str, pa.Array]) -> None:
    """Ends without a table are of one type if they share an id."""
    groups: list[tuple[list[End], pa.Array]] = []
    for end in open_:
        ids = end.ids.unique()
        met = [group for group in groups if (find(ids, group[1]) >= 0).any()]
        groups = [group for group in groups if not any(group is each for each in met)]
        members = [*(each for group in met for each in group[0]), end]
        groups.append((members, pa.concat_arrays([ids, *(group[1] for group in met)]).unique()))
    taken = {*tables, *(name for end in ends if end.types is not None for name in set(end.types))}
    for members, ids in groups:
        names = [UNTYPED] if len(groups) == 1 and not taken else _names(members[0], ids)
        name = next((name for name in names if name and name not in taken), names[-1])
        taken.add(name)
        for end in members:
            end.set_type(name)


def _names(end: End, ids: pa.Array) -> list[str]:
    """Names for a type, from the best: what its ids start with, or a word of the relation."""
    prefixes = {node.rstrip("0123456789_-: ") for node in ids[:_SAMPLE_IDS].to_pylist()}
    prefix = prefixes.pop() if len(prefixes) == 1 else ""
    words = name_words.words(end.relation)
    return [
        prefix if len(prefix) > 2 and prefix.isalpha() and len(ids) > 1 else "",
        words[end.side] if len(words) == 2 else "",
        f"{end.relation} {('source', 'target')[end.side]}",
    ]
