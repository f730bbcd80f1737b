"""Read the columns of a node table in their roles: as found or stated, or as a model did."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import values
from pyagc.features.dates import day_order, to_dates
from pyagc.features.roles import SAMPLE_ROWS, guess_role, tag_separator
from pyagc.graph import KINDS, Column, ReadInfo
from pyagc.io.options import ReadOptions
from pyagc.io.tables import names
from pyagc.utils.errors import InputError, quote, unknown_name

_SYNONYMS = {
    "numeric": "number", "float": "number", "int": "number", "categorical": "category",
    "bool": "boolean", "datetime": "date", "list": "tags",
}  # fmt: skip


def _reading(
    name: str,
    kind: str,
    column: pa.Array,
    options: ReadOptions,
    delimiter: str | None,
    usual: Callable[[str], Any],
) -> dict[str, Any]:
    """How a text column is spelt: as stated, else as it proves, else as is `usual`."""
    if kind not in ("number", "date", "tags") or not pa.types.is_large_string(column.type):
        return {}
    if kind == "number" and values.plain_numbers(column) is not None:
        return {}
    text = values.present(column).drop_null()
    if kind == "tags":
        closed = values.entities_closed(text)
        counts = {by: values.flags(pc.match_substring(closed, by)).sum() for by in ";|, "}
        present = [by for by in ";|," if counts[by]] or [" " if counts[" "] else ";"]
        found = len(text) and tag_separator(text[:SAMPLE_ROWS])
        return {"separator": found or usual("separator") or max(present, key=counts.__getitem__)}
    if kind == "number":
        mark, doubt = (options.decimal, None) if options.decimal else values.decimal_mark(text)
        if mark is None and doubt is not None:
            mark = values.choose_decimal(name, text, delimiter, usual("decimal"))
        return {"decimal": mark} if mark else {}
    order, doubt = day_order(text) if options.day_first is None else (options.day_first, None)
    if order is None and doubt is not None and (order := usual("day_first")) is None:
        raise InputError(
            f"The dates in column {quote(name)}, such as {quote(doubt)}, may have the day or the "
            "month first. Say which with --day-first or --month-first."
        )
    return {} if order is None else {"day_first": order}


def _typed(column: pa.Array, kind: str, reading: dict[str, Any]) -> pd.Series:
    if kind == "number":
        if pa.types.is_duration(column.type):
            return column.to_pandas().dt.total_seconds()
        numbers = values.to_numbers(column, reading.get("decimal", "."))
        return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan))
    if kind == "boolean":
        truths = values.to_booleans(column)
        return pd.Series(pd.arrays.BooleanArray(truths == 1, np.isnan(truths)))
    if kind == "date":
        return pd.Series(to_dates(column, reading.get("day_first", False)))
    if kind == "tags":
        return values.as_series(values.to_lists(column, reading.get("separator", ";")))
    text = values.present(column)
    if kind == "text":
        return values.as_series(text)
    counted = pc.value_counts(text.drop_null())
    spellings = counted.field("values").take(
        pc.array_sort_indices(counted.field("counts"), "descending")
    )
    usual = spellings.take(pc.index_in(values.folded(text), values.folded(spellings)))
    return usual.dictionary_encode().to_pandas()


def _read(column: pa.Array, spec: Column, info: ReadInfo, strict: bool) -> pd.Series:
    """The column in its role. Cells that do not fit are missing; if `strict`, most must fit."""
    series = _typed(column, spec.role, spec.reading)
    gaps = np.flatnonzero(series.isna().to_numpy())
    if spec.role in ("number", "boolean", "date") and len(gaps):
        strays = values.present(column.take(gaps)).drop_null()
        if len(strays):
            problem = (
                f"{len(strays):,} of the cells in column {quote(spec.name)}, such as "
                f"{quote(strays[0].as_py())}, are not a {spec.role}"
            )
            remedy = f"Correct them, or give the column another kind with --type {spec.name}=KIND."
            if strict and len(strays) > len(series) - len(gaps):
                raise InputError(f"{problem}. {remedy}")
            info.note(f"{problem}, and count as missing. {remedy}", warning=True)
    return series


def _spread(series: pd.Series, kind: str) -> int:
    """0 if a typed column is empty, 1 if it is constant, else 2."""
    if kind == "tags":
        lists = values.as_arrow(series)
        tags, lengths = pc.list_flatten(lists), pc.list_value_length(lists).to_numpy()
        return (
            0 if not len(tags) else 1 if (lengths[lengths > 0] == len(tags.unique())).all() else 2
        )
    return min(len(values.as_arrow(series).drop_null().unique()), 2)


def _stated(header: list[str], options: ReadOptions) -> dict[str, tuple[str, str]]:
    """The roles that the options give."""

    def named(name: str, flag: str) -> str:
        at = names.match(str(name), header)
        if at is None:
            raise unknown_name(f"{flag} column", name, header)
        return header[at]

    stated = {}
    for name, kind in options.types.items():
        role = _SYNONYMS.get(kind.lower(), kind.lower())
        if role not in KINDS:
            raise unknown_name("kind of column", kind, KINDS)
        stated[named(name, "--type")] = role, "set by --type"
    if options.columns is not None:
        chosen = {named(name, "--columns") for name in options.columns}
        stated |= {name: ("dropped", "not in --columns") for name in header if name not in chosen}
    return stated | {named(name, "--drop"): ("dropped", "set by --drop") for name in options.drop}


def read_columns(
    table: pd.DataFrame, options: ReadOptions, info: ReadInfo
) -> tuple[list[Column], pd.DataFrame]:
    """The role of each column, and those that give features, typed."""
    columns = {name: values.as_arrow(series) for name, series in table.items()}
    stated = _stated(list(columns), options)
    for name, dtype in table.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and values.is_numeric(columns[name]):
            stated.setdefault(name, ("category", "typed as categories"))
    roles = {name: stated.get(name) or guess_role(name, column) for name, column in columns.items()}

    @cache
    def usual(key: str) -> Any:
        """The spelling on which the table's other columns agree."""
        if key == "separator":
            return None
        kind, prove = ("number", values.decimal_mark) if key == "decimal" else ("date", day_order)
        alike = [name for name in columns if roles[name][0] == kind][:100]
        proven = {prove(values.present(columns[name][:SAMPLE_ROWS]))[0] for name in alike} - {None}
        return proven.pop() if len(proven) == 1 else None

    specs, typed = [], {}
    for name, column in columns.items():
        role, reason = roles[name]
        reading = _reading(name, role, column, options, table.attrs.get("delimiter"), usual)
        spec = Column(name, role, reason, reading)
        if spec.used:
            series = _read(column, spec, info, strict=name in stated)
            if (spread := _spread(series, role)) == 2:
                typed[name] = series
            else:
                spec = Column(name, *(("empty", "no values"), ("constant", "one value"))[spread])
        specs.append(spec)
    return specs, pd.DataFrame(typed, index=pd.RangeIndex(len(table)), copy=False)


def read_as(
    table: pd.DataFrame, specs: list[Column], options: ReadOptions, info: ReadInfo
) -> pd.DataFrame:
    """The columns that `specs` use, matched by name and typed as they say."""
    header, typed = list(table.columns), {}
    exact = set(header)
    found = {
        spec.name: spec.name if spec.name in exact else header[at]
        for spec in specs
        if spec.used
        and (at := 0 if spec.name in exact else names.match(spec.name, header)) is not None
    }
    if missing := [spec.name for spec in specs if spec.used and spec.name not in found]:
        raise InputError(
            f"The model needs the column{'s' * (len(missing) > 1)} "
            f"{', '.join(map(quote, missing[:20]))}, missing from the nodes "
            f"(they have {', '.join(map(quote, header[:20])) or 'no columns'}). "
            "Give a node table (--nodes) with the columns that it was fitted on."
        )
    delimiter = table.attrs.get("delimiter")
    for spec in specs:
        if spec.used:
            column = values.as_arrow(table[found[spec.name]])
            reading = _reading(spec.name, spec.role, column, options, delimiter, spec.reading.get)
            again = Column(spec.name, spec.role, spec.reason, spec.reading | reading)
            typed[spec.name] = _read(column, again, info, strict=True)
    return pd.DataFrame(typed, index=pd.RangeIndex(len(table)), copy=False)
