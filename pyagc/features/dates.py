"""Dates in their usual spellings, for any year."""

import re
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from pyagc.features.values import as_arrow, present, try_cast

UNIX_SECONDS = 3e8, 4e9  # Numbers that pass for seconds since 1970: from 1979 to 2096.
UNIX_UNITS = {"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}

# Not pandas.to_datetime, which takes 10:30 for today, loses 1638 and is 6 to 14 times slower.
_MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
)  # fmt: skip
_MONTH_NUMBERS = {name[:k]: i for i, name in enumerate(_MONTHS, 1) for k in (3, 4, 9)}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_ZONE = r"\s*(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zh>\d\d):?(?P<zm>\d\d)?)?"
_CLOCK = r"(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d)(?:[.,]\d+)?)?\s*(?P<half>[ap])?(?:\.?m\.?)?"
_TIME = rf"(?:(?:t|,?\s+(?:at )?){_CLOCK}{_ZONE})?"
_DAY, _NAME, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<m>[a-z]{3,9})\.?", r"(?P<y>\d{4}|\d\d)"
_EITHER_ORDER = re.compile(rf"(?P<d>\d\d?)(?P<by>[-/.]) ?(?P<m>\d\d?)(?P=by) ?{_YEAR}{_TIME}")
_SPELLINGS = [
    re.compile(_WEEKDAY + pattern)
    for pattern in (
        r"(?P<y>\d{4})[-/.年] ?(?P<m>\d\d?|[a-z]{3})[-/.月] ?(?P<d>\d\d?)日?" + _TIME,
        _EITHER_ORDER.pattern,
        rf"{_DAY}\.?[-/ ]?{_NAME}[-/, ]*{_YEAR}{_TIME}",
        rf"{_NAME}[-/ ]+{_DAY}[-/, ]+{_YEAR}{_TIME}",
        rf"{_NAME} +{_DAY} {_CLOCK}{_ZONE} (?P<y>\d{{4}})",
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
        r"(?P<y>\d{4})[-/](?P<m>\d\d)",
        rf"{_NAME}[-, ]+(?P<y>\d{{4}})",
    )
]
_CENTURY_TURNS = 50  # a year of two digits is between 1950 and 2049
_MAX_CELLS_FOR_ORDER = 100_000


def _parse(cell: str, day_first: bool) -> datetime | None:
    cell = cell.lower()
    match = next(filter(None, (spelling.fullmatch(cell) for spelling in _SPELLINGS)), None)
    if match is None:
        return None
    parts = {key: text for key, text in match.groupdict().items() if text}
    month, day = parts["m"], parts.get("d", "1")
    if "by" in parts and not day_first:
        month, day = day, month
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 2000 if year < _CENTURY_TURNS else 1900
    hour, minute, second = (int(parts.get(key, 0)) for key in "HMS")
    if "half" in parts:
        hour = hour % 12 + (12 if parts["half"] == "p" else 0)
    offset = timedelta(hours=int(parts.get("zh", 0)), minutes=int(parts.get("zm", 0)))
    if parts.get("sign") == "-":
        offset = -offset
    try:
        number = _MONTH_NUMBERS.get(month) or int(month)
        return datetime(year, number, int(day), hour, minute, second) - offset
    except (ValueError, OverflowError):
        return None


def day_order(text: pa.Array) -> tuple[bool | None, str | None]:
    """Whether the cells prove that days come first, and a cell such as 01/02/2024 that needs it."""
    doubt, dotted = None, False
    for cell in text.drop_null().unique()[:_MAX_CELLS_FOR_ORDER].to_pylist():
        if match := _EITHER_ORDER.fullmatch(cell.lower()):
            first, second = int(match["d"]), int(match["m"])
            if min(first, second) <= 12 < max(first, second) <= 31:
                return first > 12, None
            if first != second:
                doubt, dotted = doubt or cell, match["by"] == "."
    return (True, None) if dotted else (None, doubt)


def to_dates(column: Any, day_first: bool = False) -> np.ndarray:
    """A column as ``datetime64[s]`` in UTC, NaT where a cell is missing or is no date."""
    values = as_arrow(column)
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        return values.to_numpy(zero_copy_only=False).astype("datetime64[s]")
    text = present(values)
    for zone in (None, "UTC"):
        if (stamps := try_cast(text, pa.timestamp("us", zone))) is not None:
            return to_dates(stamps)
    coded = text.dictionary_encode()
    dates = [_parse(cell, day_first) for cell in coded.dictionary.to_pylist()]
    return to_dates(pa.array(dates, pa.timestamp("s")).take(coded.indices))
