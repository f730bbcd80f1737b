"""Which column of an edge table holds the weights."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import headings, name_words, values
from pyagc.features.dates import UNIX_SECONDS, UNIX_UNITS
from pyagc.features.ids import as_integers
from pyagc.graph import ReadInfo
from pyagc.io.options import ReadOptions
from pyagc.io.tables.table import Table
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

_SAMPLE_ROWS, _FEW_ROWS = 10_000, 200
_MOSTLY = 0.9
_MAX_LISTED = 12
# Times since 1970, seconds first; then dates that are written 20240314 or 20240314153000.
_TIMES = (
    *((UNIX_SECONDS[0] * scale, UNIX_SECONDS[1] * scale) for scale in UNIX_UNITS.values()),
    (19000101, 21001231),
    (19000101e6, 21001231e6),
)
_YEARS = (1900, 2100)
# A column that is named so is an amount, however large.
_AMOUNTS = {
    "amount", "count", "value", "total", "sum", "volume", "bytes", "size", "score", "strength",
    "quantity", "usd", "eur",
}  # fmt: skip
# A column that is named so is meant as the weight, even where it holds words.
_STRENGTHS = {"strength", "count", "frequency", "freq", "intensity"}
# More of these is often a weaker tie.
_INVERSE = {
    "cost", "costs", "price", "p", "pvalue", "pval", "padj", "q", "qvalue", "evalue", "fdr", "rank",
    "error", "length", "km", "miles", "delay", "latency", "dissimilarity", "penalty", "age",
}  # fmt: skip


def find_weight(
    table: Table, ends: tuple[int, int], options: ReadOptions, info: ReadInfo
) -> int | None:
    """The column that the options name, or one called weight, or else the first that could be."""
    option = spell("weight_column")
    if (stated := options.weight_column) is not None:
        if str(stated).lower() == "none":
            return None
        return headings.position(stated, table.names, "weight_column", table.where)
    ranks = {
        at: rank
        for at, name in enumerate(table.names[: headings.MAX_NAMES])
        if (rank := headings.weight_rank(name)) and at not in ends
    }
    found = [at for at in ranks if _could_weigh(table, at, at < min(ends), info)]
    if not found:
        _warn_of_unused(table, ends, info)
        return None
    best = max(found, key=ranks.__getitem__)
    name = table.names[best]
    if len(found) > 1:
        listed = ", ".join(quote(table.names[at]) for at in found[:_MAX_LISTED])
        info.note(f"{listed} could each be the weight; took {quote(name)}. {option} picks another.")
    warn_if_inverse(name, table.title, info)
    if ranks[best] == headings.MAYBE_WEIGHT and _is_flag(table.sample.columns[best]):
        info.note(
            f"{quote(name)} of {table.title} holds only 0 and 1 and was taken as the weight, so "
            f"rows with 0 make no edge. To keep them, pass {spell('weight_column', 'none')}.",
            warning=True,
        )
    return best


def _warn_of_unused(table: Table, ends: tuple[int, int], info: ReadInfo) -> None:
    """Warn of a blank column that is named as a strength, or of weights inside dicts."""
    for at, name in enumerate(table.names[: headings.MAX_NAMES]):
        if at in ends or not len(column := table.sample.columns[at][:_FEW_ROWS]):
            continue
        cells = values.present(column).drop_null()
        if not len(cells) and _STRENGTHS.intersection(name_words.words(name)):
            _warn_of_no_numbers(table, name, info)
        elif values.any_holds(cells, ("'weight':", '"weight":')):
            info.note(
                f"The weights inside the cells of {quote(name)} in {table.title} are not used. "
                "Give them a column of their own, as networkx.to_pandas_edgelist does.",
                warning=True,
            )


def _warn_of_no_numbers(table: Table, name: str, info: ReadInfo) -> None:
    info.note(
        f"Column {quote(name)} of {table.title} is blank or holds no numbers, and is not "
        f"the weight. Fill in numbers, or name another with {spell('weight_column')}.",
        warning=True,
    )


def _is_flag(column: pa.Array) -> bool:
    return set(np.unique(values.to_numbers_either_way(column[:_SAMPLE_ROWS]))) == {0, 1}


def warn_if_inverse(name: str, title: str, info: ReadInfo) -> None:
    """Warn if what was taken for the weight is named like a cost or a p-value."""
    is_guess = headings.weight_rank(name) == headings.MAYBE_WEIGHT
    if is_guess and _INVERSE & set(name_words.words(name)):
        info.note(
            f"{quote(name)} of {title} was taken as the weight, so larger values make "
            f"stronger ties. If they do not, pass {spell('weight_column', 'none')}.",
            warning=True,
        )


def _could_weigh(table: Table, at: int, leads: bool, info: ReadInfo) -> bool:
    """Whether a column holds amounts. One that `leads` the ends may number the rows."""
    name, column = table.names[at], table.sample.columns[at][:_SAMPLE_ROWS]
    rank = headings.weight_rank(name)
    cells = values.present(column[:0] if pa.types.is_boolean(column.type) else column).drop_null()
    if rank == headings.WEIGHT and len(cells):
        return True
    numbers = values.to_numbers_either_way(cells)
    numbers = numbers[np.isfinite(numbers)]
    if len(numbers) <= len(cells) / 2:
        worded = len(cells) and _STRENGTHS.intersection(name_words.words(name))
        if worded or (rank > headings.MAYBE_WEIGHT and len(column)):
            _warn_of_no_numbers(table, name, info)
        return False
    counter = as_integers(cells) if leads and len(cells) > 2 else None
    if counter is not None:
        is_index = not table.has_header and len(np.unique(counter)) == len(counter)
        if is_index or (np.diff(counter) == 1).all():
            return False
    return rank > headings.MAYBE_WEIGHT or are_amounts(name, cells, numbers, info)


def are_amounts(name: str, cells: pa.Array, numbers: np.ndarray, info: ReadInfo) -> bool:
    """Whether the finite `numbers` of some `cells` are amounts. Times and codes get a note."""
    if _AMOUNTS & set(name_words.words(name)):
        return True
    if kind := _times_or_codes(cells, numbers):
        info.note(
            f"{quote(name)} holds {kind}, and is not the weight unless "
            f"{spell('weight_column', name)} says so."
        )
    return not kind


def _times_or_codes(cells: pa.Array, numbers: np.ndarray) -> str | None:
    whole = (numbers % 1 == 0).all()
    for low, high in (*_TIMES, _YEARS) if whole else _TIMES[:1]:
        if ((low <= numbers) & (numbers <= high)).mean() >= _MOSTLY:
            return "times"
    padded = pc.any(pc.match_substring_regex(cells, r"^0\d\d+$")).as_py()
    return "codes" if padded and whole else None
