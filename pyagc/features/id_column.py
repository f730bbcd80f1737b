"""Tell which column of a node table holds its ids."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pyagc.features import name_words, values
from pyagc.features.ids import as_integers, match, unfloated
from pyagc.features.name_words import ID, ID_IN_NAME, MAYBE_ID, NO_ID

# What a column scores before its cells are looked at.
_BY_RANK = {ID: 1.0, ID_IN_NAME: 0.9, MAYBE_ID: 0.8, NO_ID: 0.6}
_FIRST_COLUMN, _ROW_NUMBERS = 0.7, 0.5
# How many of the first columns may hold ids without a name that says so.
_MAX_UNNAMED, _MAX_UNNAMED_ALONE = 50, 2
_LEAST_MATCHES_BY_NUMBER = 10
_POOR_MATCH = 0.01
_FEW_ROWS, _ROWS_FOR_PROSE, _MOST_SPACES = 100, 20, 2
_MOSTLY, _LEAST_DISTINCT = 0.9, 0.25


def guess_id_column(
    header: Sequence[str] | None, columns: Sequence[pa.Array], known: pa.Array | None
) -> int | None:
    """The column that best matches the `known` ids, or that looks most like ids."""
    best, best_score = None, 0.0
    ranks = [name_words.id_rank(name) for name in header] if header else [NO_ID] * len(columns)
    for at, rank in enumerate(ranks):
        if not rank and at >= (_MAX_UNNAMED_ALONE if known is None else _MAX_UNNAMED):
            continue
        counter = header is not None and name_words.is_row_number(header[at])
        ids = values.as_text(columns[at])
        numeric = as_integers(unfloated(ids[:_FEW_ROWS])) is not None
        if counter and not numeric:
            rank = ID
        distinct = ids.unique()
        unique = len(distinct) == len(ids)
        if not rank and at > 0 and numeric:
            if not (unique and _holds_all(ids, known)):
                continue
        elif header is None and _is_feature(distinct, len(ids), known):
            continue
        score = _prior(at, rank, counter)
        unnamed_numbers = not rank and values.is_number(str(ids[0].as_py()))
        if known is not None:
            shared = float((match(distinct, known) >= 0).sum())
            if rank == ID and unique and shared == len(known):
                return at
            measure = header is not None and unnamed_numbers
            if measure and len(distinct) < _MOSTLY * len(ids):
                continue
            if counter and numeric and max(ranks) == ID:
                continue
            if rank == ID or (at == 0 and not measure and len(distinct) > len(ids) / 2):
                shared = max(shared, _POOR_MATCH)  # which is then reported as one
            score *= shared * (len(distinct) / max(len(ids), 1)) ** 2
        elif rank != ID:
            measure = unnamed_numbers and not counter and not (at == 0 and _counts_up(ids))
            if not unique or measure or (not rank and _is_prose(ids)):
                continue
        if score > best_score:
            best, best_score = at, score
    return best


def _prior(at: int, rank: int, counter: bool) -> float:
    if counter and rank != ID:
        return _ROW_NUMBERS
    return _FIRST_COLUMN if at == 0 and rank == NO_ID else _BY_RANK[rank]


def _holds_all(ids: pa.Array, known: pa.Array | None) -> bool:
    """Ages and counts match some numbered nodes by chance, but not every one of many."""
    if known is None or len(known) < _LEAST_MATCHES_BY_NUMBER:
        return False
    return bool((match(known, ids) >= 0).all())


def _counts_up(ids: pa.Array) -> bool:
    numbers = as_integers(ids)
    return numbers is not None and bool((np.diff(numbers) == 1).all())


def _is_prose(ids: pa.Array) -> bool:
    """Whether the first cells hold more spaces than names do."""
    spaces = sum(str(cell).count(" ") for cell in ids[:_ROWS_FOR_PROSE].to_pylist())
    return spaces > _MOST_SPACES * _ROWS_FOR_PROSE


def _is_feature(distinct: pa.Array, n_rows: int, known: pa.Array | None) -> bool:
    """Whether a column without a name holds fractions or a few numbers, and so no `known` ids."""
    numbers = values.to_numbers(distinct)
    if known is None or not np.isfinite(numbers).all():
        return False
    fractions = (numbers % 1 > 0).mean() > 0.5 and (values.find(distinct, known) < 0).mean() > 0.5
    return bool(fractions) or len(distinct) < _LEAST_DISTINCT * n_rows
