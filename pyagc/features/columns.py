"""Read the columns of a node table in their roles: as found or stated, or as a model did."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import headings, values
from pyagc.features.dates import day_order, to_dates
from pyagc.features.roles import SAMPLE_ROWS, guess_role, holds_dicts, tag_separator
from pyagc.features.single_quotes import without_quotes
from pyagc.features.stated import ColumnOptions, named_columns, stated_roles
from pyagc.graph import Column, ReadInfo
from pyagc.graph.read_info import DESCRIBE_ONLY
from pyagc.utils.errors import InputError, quote
from pyagc.utils.spelling import spell

_SEPARATORS = ";|,"
# So many columns of a kind are asked for the spelling that is usual in their table.
_MAX_WITNESSES = 100
_MAX_LISTED = 20
_WORDED = ("tags", "text", "category", "identifier")


def _commonest_separator(text: pa.Array) -> str:
    """The separator that most cells hold. A space counts only where there is no other."""
    closed = values.entities_closed(text)
    counts = {by: values.flags(pc.match_substring(closed, by)).sum() for by in _SEPARATORS + " "}
    commonest = max(_SEPARATORS, key=counts.__getitem__)
    return " " if counts[" "] and not counts[commonest] else commonest


def _reading(
    name: str,
    kind: str,
    column: pa.Array,
    options: ColumnOptions,
    delimiter: str | None,
    usual: Callable[[str], Any],
    info: ReadInfo,
) -> dict[str, Any]:
    """How a text column is spelt: as stated, else as it proves, else as is `usual`."""
    if kind not in ("number", "date", "tags") or not pa.types.is_large_string(column.type):
        return {}
    if kind == "number" and values.plain_numbers(column) is not None:
        return {}
    text = values.present(column).drop_null()
    if kind == "tags":
        found = tag_separator(text[:SAMPLE_ROWS]) if len(text) else None
        return {"separator": found or usual("separator") or _commonest_separator(text)}
    if kind == "number":
        mark, doubt = (options.decimal, None) if options.decimal else values.decimal_mark(text)
        if mark is None and doubt is not None:
            mark = values.choose_decimal(name, text, delimiter, usual("decimal"), info)
        return {"decimal": mark} if mark else {}
    order, doubt = day_order(text) if options.day_first is None else (options.day_first, None)
    if order is None and doubt is not None and (order := usual("day_first")) is None:
        raise InputError(
            f"The dates in column {quote(name)}, such as {quote(doubt)}, may have the day or the "
            f"month first. Say which with {spell('day_first', True)} or "
            f"{spell('day_first', False)}.",
            kind="ambiguous",
            option="day_first",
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
            retype = spell("types", {spec.name: "KIND"})
            remedy = f"Correct them, or give the column another kind with {retype}."
            if strict and len(strays) > len(series) - len(gaps):
                raise InputError(f"{problem}. {remedy}", option="types")
            info.note(f"{problem}, and count as missing. {remedy}", warning=True)
    return series


def _idle_role(series: pd.Series, kind: str) -> tuple[str, str] | None:
    """The role and reason of a typed column that is empty or constant."""
    cells = values.as_arrow(series)
    if kind == "tags":
        n_distinct = len(pc.list_flatten(cells).unique())
        lengths = pc.list_value_length(cells).to_numpy()
        constant = (lengths[lengths > 0] == n_distinct).all()
    else:
        n_distinct = len(cells.drop_null().unique())
        constant = n_distinct == 1
    if not n_distinct:
        return "empty", "no values"
    return ("constant", "one value") if constant else None


def read_columns(
    table: pd.DataFrame, options: ColumnOptions, info: ReadInfo
) -> tuple[list[Column], pd.DataFrame]:
    """The role of each column, and those that give features or only describe, typed."""
    columns = {name: values.as_arrow(series) for name, series in table.items()}
    stated = stated_roles(list(columns), options)
    described = named_columns(options.describe_only, list(columns), "describe_only")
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
        alike = [name for name in columns if roles[name][0] == kind][:_MAX_WITNESSES]
        proven = {prove(values.present(columns[name][:SAMPLE_ROWS]))[0] for name in alike} - {None}
        return proven.pop() if len(proven) == 1 else None

    specs, typed = [], {}
    for name, column in columns.items():
        role, reason = roles[name]
        reading = _reading(name, role, column, options, table.attrs.get("delimiter"), usual, info)
        spec = Column(name, role, reason, reading)
        if spec.used:
            series = _read(column, spec, info, strict=name in stated)
            if idle := _idle_role(series, role):
                spec = Column(name, *idle)
            else:
                typed[name] = series
        elif role == "dropped" and name not in stated:
            info.note(f"Column {quote(name)} is not used: it holds {reason}.", warning=True)
        if role in _WORDED and name not in stated and holds_dicts(column):
            info.note(
                f"Column {quote(name)} holds dicts, whose attributes are not read apart. Give each "
                "a column of its own, as pandas.json_normalize does.",
                warning=True,
            )
        if name in described and spec.used:
            spec = Column(name, DESCRIBE_ONLY, f"read as {role}", reading | {"kind": role})
        elif name in described:
            problem = f"Column {quote(name)} cannot describe clusters ({spec.role}: {spec.reason})"
            info.note(f"{problem}. See {spell('types', {name: 'KIND'})}.", warning=True)
        specs.append(spec)
    return specs, pd.DataFrame(typed, index=pd.RangeIndex(len(table)), copy=False)


def _find_columns(wanted: list[str], header: list[str]) -> list[str]:
    """What the header calls each column that a model needs."""
    exact = {name: at for at, name in enumerate(header)}
    bare = list(map(without_quotes, header))
    places = {
        name: exact[name] if name in exact else headings.match(without_quotes(name), bare)
        for name in wanted
    }
    if missing := [name for name, at in places.items() if at is None]:
        raise InputError(
            f"The model needs the {'column' if len(missing) == 1 else 'columns'} "
            f"{', '.join(map(quote, missing[:_MAX_LISTED]))}, missing from the nodes "
            f"(they have {', '.join(map(quote, header[:_MAX_LISTED])) or 'no columns'}). "
            f"Give a node table ({spell('nodes')}) with the columns that it was fitted on.",
            kind="not_found",
            option="nodes",
        )
    return [header[at] for at in places.values() if at is not None]


def read_as(
    table: pd.DataFrame, specs: list[Column], options: ColumnOptions, info: ReadInfo
) -> pd.DataFrame:
    """The columns that `specs` type, matched by name. Those that only describe may be absent."""
    header = list(table.columns)
    wanted = [
        spec
        for spec in specs
        if spec.used or (spec.kind and headings.match(spec.name, header) is not None)
    ]
    found = _find_columns([spec.name for spec in wanted], header)
    delimiter, typed = table.attrs.get("delimiter"), {}
    for spec, name in zip(wanted, found, strict=True):
        column, kind = values.as_arrow(table[name]), str(spec.kind)
        reading = _reading(spec.name, kind, column, options, delimiter, spec.reading.get, info)
        again = Column(spec.name, kind, spec.reason, spec.reading | reading)
        typed[spec.name] = _read(column, again, info, strict=spec.used)
    return pd.DataFrame(typed, index=pd.RangeIndex(len(table)), copy=False)
