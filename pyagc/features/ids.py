"""Node ids, which are compared as text and never pass through a float."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features.id_spaces import without_space
from pyagc.features.values import as_text, find, flags, normalized, try_cast
from pyagc.graph import ReadInfo
from pyagc.utils.errors import quote

_SHELVES = 64
_FEW_IDS = 50_000
# How pandas, numpy.savetxt and R write a whole number that is held as a float.
_FLOAT = r"^-?(?:(?:0|[1-9]\d{0,14})\.0+|\d(?:\.\d{1,30})?e\+(?:0\d|1[0-4]))$"
# How a spreadsheet cuts a long number to a few digits: 1.23457E+17.
_ROUNDED = r"^\d[.,]\d{1,5}E\+[1-3]\d$"


def _shelves(ids: pa.Array) -> np.ndarray:
    """A number below `_SHELVES` for each id, from its length and a few of its bytes."""
    _, offsets, data = ids.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(ids) + 1, 8 * ids.offset)
    text, start, last = np.frombuffer(data, np.uint8), bounds[:-1], bounds[1:] - 1
    key = (last - start).astype(np.uint8)
    for at in (last, np.maximum(last - 1, start), (start + last) >> 1, (3 * start + last) >> 2):
        key = key * np.uint8(11) + text[at]
    return key % np.uint8(_SHELVES)


def _factorize(chunks: Sequence[pa.Array]) -> tuple[pa.Array, np.ndarray]:
    """The distinct ids, none of them empty, in any order, and the position of each id among them.

    The ids are dealt onto shelves and hashed a shelf at a time, so that the hash table stays in
    the processor's cache: with one ``dictionary_encode``, a million nodes load 30% slower.
    """
    filled = [chunk for chunk in chunks if len(chunk)]
    codes = np.empty(sum(map(len, filled)), np.int32)
    shelves: list[list[tuple[pa.Array, np.ndarray]]] = [[] for _ in range(_SHELVES)]
    start = 0
    for chunk in filled:
        key = _shelves(chunk) if len(codes) > _FEW_IDS else np.zeros(len(chunk), np.uint8)
        order = np.argsort(key, kind="stable")
        dealt, rows = chunk.take(order), (order + start).astype(np.min_scalar_type(len(codes)))
        bounds = np.cumsum([0, *np.bincount(key)])
        for shelf, low, high in zip(shelves, bounds, bounds[1:], strict=False):
            if high > low:
                shelf.append((dealt[low:high], rows[low:high]))
        start += len(chunk)
    distinct, count = [chunks[0][:0]], 0
    for shelf in filter(None, shelves):
        coded = pa.chunked_array([ids for ids, _ in shelf]).dictionary_encode()
        for part, (_, rows) in zip(coded.chunks, shelf, strict=True):
            codes[rows] = part.indices.to_numpy() + count
        distinct.append(coded.chunks[-1].dictionary)
        count += len(distinct[-1])
    return pa.concat_arrays(distinct), codes


class IdIndex:
    """Numbers ids in the order in which the edges first name them."""

    def __init__(self) -> None:
        self.ids = pa.array([], pa.large_string())

    def add(
        self, sources: Sequence[pa.Array], targets: Sequence[pa.Array]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The positions of both ends of some edges. Takes time in the edges plus the known ids."""
        known = len(self.ids)
        ids, codes = _factorize([self.ids, *sources, *targets])
        source, target = np.split(codes[known:], 2)
        first = np.full(len(ids), np.iinfo(np.int64).max)
        first[codes[:known]] = np.arange(-known, 0)
        np.minimum.at(first, source, np.arange(0, 2 * len(source), 2))
        np.minimum.at(first, target, np.arange(1, 2 * len(source), 2))
        order = np.argsort(first)
        position = np.empty(len(ids), np.int32)
        position[order] = np.arange(len(ids))
        self.ids = ids.take(order)
        return position[source], position[target]


def unfloated(ids: pa.Array) -> pa.Array:
    """Ids with whole numbers such as ``1.0`` and ``1e+05`` in their plain spelling."""
    floats = flags(pc.match_substring_regex(ids, _FLOAT))
    if not floats.any():
        return ids
    coded = ids.filter(floats).dictionary_encode()
    numbers = [(cell, Decimal(cell)) for cell in coded.dictionary.to_pylist()]
    plain = pa.array([cell if number % 1 else str(int(number)) for cell, number in numbers])
    return pc.replace_with_mask(ids, floats, plain.cast(ids.type).take(coded.indices))


def match(ids: pa.Array, among: pa.Array) -> np.ndarray:
    """:func:`find` for distinct ids, where ``1.0`` also finds ``1`` if no side holds both."""
    found = find(ids, among)
    if (found >= 0).all():
        return found
    plain = unfloated(ids), unfloated(among)
    if plain[0] is ids and plain[1] is among:
        return found
    return find(*plain) if all(len(side.unique()) == len(side) for side in plain) else found


def _lookalikes(ids: pa.Array) -> pa.Array:
    """The ids that differ from another only in how an accent or a space is encoded."""
    plain = normalized(ids)
    if plain.equals(ids):
        return ids[:0]
    first = find(plain, plain)
    return ids.filter((np.bincount(first)[first] > 1) & flags(pc.not_equal(plain, ids)))


def warn_of_spellings(ids: pa.Array, info: ReadInfo) -> None:
    """Warn of ids that may split one node in two, or make one of several."""
    if len(twins := _lookalikes(ids)):
        info.note(
            f"{len(twins):,} ids, such as {twins[0].as_py()[:60]!a}, differ from another "
            "only in invisible ways, and were kept apart. Spell each id alike everywhere.",
            warning=True,
        )
    if len(cut := ids.filter(pc.match_substring_regex(ids, _ROUNDED))):
        info.note(
            f"{len(cut):,} ids, such as {quote(cut[0].as_py())}, look rounded by a "
            "spreadsheet, which makes one node of several. Export them again as text.",
            warning=True,
        )


def as_integers(ids: Any) -> np.ndarray | None:
    """The ids as int64, if each is the plain spelling of an integer."""
    text = as_text(ids)
    if (numbers := try_cast(text, pa.int64())) is None:
        return None
    exact = not numbers.null_count and numbers.cast(text.type).equals(text)
    return numbers.to_numpy() if exact else None


def as_stored(ids: pa.Array, integers: bool) -> np.ndarray:
    """The ids as a graph holds them: int64 if the source typed them as `integers`, else text."""
    numbers = as_integers(ids) if integers else None
    return ids.to_numpy(zero_copy_only=False) if numbers is None else numbers


def first_of_run(ids: Any) -> int | None:
    """0 or 1 if the ids are all the numbers from there on, in any order, else None."""
    numbers = as_integers(ids)
    if numbers is None or not len(numbers) or (start := int(numbers.min())) not in (0, 1):
        return None
    return start if np.array_equal(np.sort(numbers), start + np.arange(len(numbers))) else None


def first_row_number(ids: Any, n_rows: int) -> int | None:
    """0 or 1 if the ids can be numbers of `n_rows` rows that count from there, else None."""
    numbers = as_integers(ids)
    if numbers is None:
        return None
    lowest, highest = numbers.min(initial=1), numbers.max(initial=0)
    start = 1 if lowest > 0 and highest == n_rows else 0
    return start if lowest >= 0 and highest < n_rows + start else None


def examples(ids: pa.Array, count: int = 3) -> str:
    """A few ids for a message."""
    listed = ", ".join(quote(cell, width=40) for cell in without_space(ids[:count]).to_pylist())
    return listed + (", ..." if len(ids) > count else "")
