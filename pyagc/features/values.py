"""Cells as people write them, to text, numbers, booleans and lists. All of it is vectorised."""

import re
import unicodedata
from collections.abc import Iterable
from html.entities import name2codepoint
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.graph import ReadInfo
from pyagc.utils.errors import InputError, quote
from pyagc.utils.spelling import spell

MISSING = frozenset((
    "", "-", "--", "---", "–", "—", "?", ".", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null",
    "(null)", "none", "nil", "missing", "unknown", "undefined", "(blank)", "<na>", "\\n", "#n/a",
    "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!",
))  # fmt: skip
_MISSING = pa.array(sorted(MISSING))
_TRUE = pa.array(["true", "t", "yes", "y", "1", "on", "wahr", "ja", "vrai", "oui", "sí", "si"])
_FALSE = pa.array(["false", "f", "no", "n", "0", "off", "falsch", "nein", "faux", "non"])
_SIGNS = r"^(?:USD|EUR|GBP|CHF|R\$|US\$)|(?:USD|EUR|GBP|CHF)$|[$€£¥₹%]"
_NUMBER = r"^[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:{1}\d{{2,3}})*{1}\d{{3}})(?:{0}\d*)?|{0}\d+)"
_PATTERNS = {
    mark: _NUMBER.format(f"[{mark}]", f"[{other} '’]") + r"(?:[eE][+-]?\d{1,4})?$"
    for mark, other in (".,", ",.")
}
_LOOSE_NUMBER = re.compile(r"[+-]?[$€£]?[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?%?")
_ENTITY = rf"(&(?:#\d+|#[xX][0-9a-fA-F]+|apos|{'|'.join(name2codepoint)}));"
_ENTITY_END = "\ufdd0"  # Unicode keeps this code point out of all text.


def is_number(cell: str) -> bool:
    """Whether one cell looks like a number, with either decimal mark."""
    return _LOOSE_NUMBER.fullmatch(cell) is not None


def is_numeric(values: pa.Array) -> bool:
    """Whether the array is typed as numbers."""
    kind = values.type
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def is_list(values: pa.Array) -> bool:
    """Whether each cell is a list."""
    return isinstance(values.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def cell_text(cell: Any) -> str | None:
    """One cell of any type as text, or None if it is missing. A whole float loses its ``.0``."""
    if isinstance(cell, str):
        return cell.encode("utf-8", "replace").decode()
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "replace")
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return None
    if isinstance(cell, float | np.floating) and cell.is_integer() and abs(float(cell)) < 2.0**53:
        return str(int(cell))
    return str(cell)


def as_arrow(column: Any) -> pa.Array:
    """Any column as one Arrow array. Cells of mixed types become text."""
    if not isinstance(column, pa.Array | pa.ChunkedArray):
        if isinstance(getattr(column, "dtype", None), pd.SparseDtype):
            column = np.asarray(column)
        try:
            typed = pa.array(column, from_pandas=True)
            if isinstance(getattr(typed.type, "value_type", typed.type), pa.BaseExtensionType):
                raise TypeError("pandas' intervals and periods are best known by their text")
            column = typed
        except (pa.ArrowException, OverflowError, TypeError, ValueError):
            column = pa.array([cell_text(cell) for cell in column], pa.large_string())
    if pa.types.is_string(column.type):
        column = column.cast(pa.large_string())
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return as_arrow(column.dictionary_decode()) if pa.types.is_dictionary(column.type) else column


def as_text(column: Any) -> pa.Array:
    """A column as text without outer spaces. Whole numbers are written exactly."""
    values = as_arrow(column)
    if pa.types.is_integer(values.type) or pa.types.is_null(values.type):
        return values.cast(pa.large_string())
    if pa.types.is_floating(values.type):
        coded = values.cast(pa.float64()).dictionary_encode()
        cells = [cell_text(cell) for cell in coded.dictionary.to_pylist()]
        return pa.array(cells, pa.large_string()).take(coded.indices)
    if not pa.types.is_large_string(values.type):
        values = pa.array([cell_text(cell) for cell in values.to_pylist()], pa.large_string())
    return pc.utf8_trim_whitespace(values)


def present(column: Any) -> pa.Array:
    """A column as text, null wherever it holds a spelling of "missing"."""
    text = as_text(column)
    return pc.if_else(pc.is_in(pc.utf8_lower(text), _MISSING), None, text)


def normalized(text: pa.Array) -> pa.Array:
    """Text in Unicode's compatibility form, where full-width digits and odd spaces are plain."""
    odd = pc.invert(pc.string_is_ascii(text)).fill_null(False)
    cells = [unicodedata.normalize("NFKC", cell) for cell in text.filter(odd).to_pylist()]
    return pc.replace_with_mask(text, odd, pa.array(cells, text.type)) if cells else text


def any_holds(text: pa.Array, pieces: Iterable[str]) -> bool:
    """Whether some cell holds one of `pieces`. Arrow takes longer to compile a large pattern."""
    return bool(pc.any(pc.match_substring_regex(text, "|".join(map(re.escape, pieces)))).as_py())


def folded(text: pa.Array) -> pa.Array:
    """Categories but for the way they were typed: ``Male``, ``male.`` and `` MALE`` are one."""
    coded = text.dictionary_encode()
    levels = pc.replace_substring_regex(normalized(coded.dictionary), r"\s+", " ")
    if any_holds(levels, "."):
        levels = pc.replace_substring_regex(levels, r"^(-?\d+)\.0$|(\pL\pL\pL)\.$", r"\1\2")
    # In codes such as "Aa" and "AA", case is the meaning.
    levels = pc.if_else(pc.greater(pc.utf8_length(levels), 2), pc.utf8_lower(levels), levels)
    return levels.take(coded.indices)


def try_cast(text: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """Text cast to a type, or None if some cell does not fit."""
    try:
        text[:100].cast(kind)  # Arrow is slow to fail, since it words an error for every cell
        return text.cast(kind)
    except pa.ArrowInvalid:
        return None


def plain_numbers(cells: pa.Array) -> np.ndarray | None:
    """The cells as float64 if they are typed as numbers, or are plainly spelt integers."""
    if pa.types.is_large_string(cells.type):
        integers = try_cast(cells, pa.int64())
        return None if integers is None else to_numbers(integers)
    return to_numbers(cells) if is_numeric(cells) else None


def flags(mask: pa.Array) -> np.ndarray:
    """An Arrow mask as NumPy booleans, false where it is null."""
    return mask.fill_null(False).to_numpy(zero_copy_only=False)


def _bare(text: pa.Array) -> pa.Array:
    """Numbers without currency or percent signs, and with a plain minus."""
    text = pc.replace_substring_regex(pc.replace_substring(normalized(text), "−", "-"), _SIGNS, "")
    return pc.replace_substring_regex(pc.utf8_trim_whitespace(text), r"^\((.+)\)$", r"-\1")


def decimal_mark(text: pa.Array) -> tuple[str | None, str | None]:
    """The decimal mark that cells prove, if any, and a cell such as ``1,234`` that needs it."""
    text = _bare(
        pc.unique(text.filter(pc.match_substring_regex(text, r"^\D{0,5}\d.*[.,]|^.?[.,]")))
    )
    point, comma = (flags(pc.match_substring_regex(text, _PATTERNS[mark])) for mark in ".,")
    lead = int(point.sum()) - int(comma.sum())
    either = np.flatnonzero(point & comma)
    mark = "." if lead > 0 else "," if lead < 0 else None
    return mark, text[int(either[0])].as_py() if len(either) else None


def choose_decimal(
    name: str, text: pa.Array, delimiter: str | None, usual: str | None, info: ReadInfo
) -> str:
    """The decimal mark of column `name`: the one it proves, else the `usual` one of its table."""
    mark, doubt = decimal_mark(text)
    if mark or usual or doubt is None:
        return mark or usual or "."
    remedy = (
        f"Say which is the decimal mark with {spell('decimal', '.')} or {spell('decimal', ',')}"
    )
    problem = f"{quote(doubt)} in column {quote(name)} may hold decimals or thousands"
    if "," not in doubt:
        if delimiter != ";":
            return "."
        mark = "." if pc.all(pc.match_substring(text, ".")).as_py() else None
    else:
        mark = {",": ".", ";": ","}.get(delimiter or "")
    if mark is not None:
        number = to_numbers([doubt], mark)[0]
        info.note(f"{problem}, and was read as {number:g}. {remedy}.", warning=True)
        return mark
    raise InputError(f"{problem}. {remedy}", kind="ambiguous", option="decimal")


def to_numbers(column: Any, decimal: str = ".") -> np.ndarray:
    """A column as float64, NaN where a cell is missing or is no number."""
    values = as_arrow(column)
    if is_numeric(values) or pa.types.is_boolean(values.type):
        return values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    text = as_text(values)
    if decimal == "." and (plain := try_cast(text, pa.float64())) is not None:
        return plain.to_numpy(zero_copy_only=False)
    coded = text.dictionary_encode()
    cells = _bare(coded.dictionary)
    cells = pc.if_else(pc.match_substring_regex(cells, _PATTERNS[decimal]), cells, None)
    cells = pc.replace_substring_regex(cells, rf"^\+|[^\d{decimal}eE+-]", "")
    numbers = pc.replace_substring(cells, ",", ".").cast(pa.float64())
    return numbers.take(coded.indices).to_numpy(zero_copy_only=False)


def to_numbers_either_way(column: Any) -> np.ndarray:
    """A column as float64, with a decimal comma in the cells that a point does not fit."""
    numbers = to_numbers(column)
    gaps = np.isnan(numbers)
    return np.where(gaps, to_numbers(column, ","), numbers) if gaps.any() else numbers


def to_booleans(column: Any) -> np.ndarray:
    """A column as 1.0 and 0.0, NaN where a cell is missing or is no boolean."""
    values = as_arrow(column)
    numbers = to_numbers(values) if pa.types.is_boolean(values.type) else plain_numbers(values)
    if numbers is not None:
        return np.where((numbers == 0) | (numbers == 1), numbers, np.nan)
    text = pc.utf8_lower(as_text(values))
    text = pc.replace_substring_regex(text, r"^([01])[.,]0+$", r"\1")
    return np.select([flags(pc.is_in(text, _TRUE)), flags(pc.is_in(text, _FALSE))], [1, 0], np.nan)


def entities_closed(text: pa.Array) -> pa.Array:
    """`text` with a stand-in for each ``;`` that ends an HTML entity, and so separates nothing."""
    if not any_holds(text, "&"):
        return text
    return pc.replace_substring_regex(text, _ENTITY, rf"\1{_ENTITY_END}")


def to_lists(column: Any, separator: str) -> pa.Array:
    """A column as lists of text. Cells may be lists, ``a;b`` or ``['a', 'b']``."""
    values = as_arrow(column)
    if not is_list(values):
        text = pc.replace_substring_regex(present(values), r"^[\[{](.*)[\]}]$", r"\1")
        values = pc.split_pattern(entities_closed(text), separator)
    items = pc.replace_substring(as_text(pc.list_flatten(values)), _ENTITY_END, ";")
    items = present(pc.utf8_trim(items, " '\""))
    return filter_lists(values, items, flags(items.is_valid()))


def filter_lists(lists: pa.Array, items: pa.Array, keep: np.ndarray) -> pa.Array:
    """Lists shaped like `lists` that hold those of `items` to `keep`. A null becomes empty."""
    ends = np.cumsum(pc.list_value_length(lists).fill_null(0).to_numpy())
    offsets = np.concatenate([[0], np.cumsum(keep)])[np.concatenate([[0], ends])]
    return pa.LargeListArray.from_arrays(offsets.astype(np.int64), items.filter(keep))


def as_series(values: pa.Array) -> pd.Series:
    """An Arrow array as a pandas column, without a copy."""
    return pd.Series(pd.arrays.ArrowExtensionArray(values))


def find(ids: Any, among: Any) -> np.ndarray:
    """The position of each of `ids` in `among`, or -1."""
    return pc.index_in(as_text(ids), as_text(among)).fill_null(-1).to_numpy()
