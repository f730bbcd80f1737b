"""Tell what each column of a node table is."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features import name_words, values
from pyagc.features.dates import to_dates
from pyagc.features.words import count_han_words, count_run_on_words
from pyagc.utils.arrays import sample_rows

SAMPLE_ROWS = 20_000
_FEW_ROWS = 200
_MOSTLY = 0.9
_TINY_COLUMN, _SHORT_COLUMN = 4, 50  # rows
_MOST_CATEGORIES = 20  # So few values are categories, however they read.
# The mean number of words in a cell.
_PHRASE, _LONG_PHRASE, _SENTENCE = 1.5, 2.5, 4
# Cells are tags if so many hold the separator, and their pieces are short and recur.
_LEAST_SEPARATED, _MOST_SPACES_IN_TAG, _MOST_DISTINCT_TAGS = 0.1, 1.5, 0.8
# The share of cells that differ in a column of names, which people may share, and in free text.
_DISTINCT_NAMES, _DISTINCT_TEXT = 0.6, 1 / 3
_MOST_DISTINCT_WORDS = 0.5  # Words recur if there are so few for each distinct cell.
_LEAST_CONTACT_NUMBER = 1000
_VECTOR = r"^\[[-+\d\se,]*\.[-+\d\se,.]*\]$"
_DICT = r"""^\{\s*['"][^'"]*['"]\s*:.*\}$"""
# Each number and each date holds one of these.
_OF_A_NUMBER = (*"0123456789", "inf")
_VECTORS = "dropped", "lists of numbers; pass them as ready-made features"
_CODE_WORDS = {
    "code", "zip", "zipcode", "postcode", "type", "category", "class", "group", "region", "dept",
    "department", "segment", "cluster", "community", "team",
}  # fmt: skip
_CONTACT_WORDS = {"phone", "mobile", "fax", "ssn", "isbn", "number", "no", "nr"}
_NAME_WORDS = {"name", "label", "email", "url", "uri", "address"}


def _mostly(valid: np.ndarray) -> bool:
    return valid.mean() >= _MOSTLY or (len(valid) > _TINY_COLUMN and (~valid).sum() == 1)


def holds_dicts(column: pa.Array) -> bool:
    """Whether most cells hold several attributes each, as in ``{'age': 31, 'team': 'red'}``."""
    cells = values.present(column[:_FEW_ROWS]).drop_null()
    return bool(values.flags(pc.match_substring_regex(cells, _DICT)).sum() > len(cells) / 2)


def tag_separator(text: pa.Array) -> str | None:
    """The separator by which cells split into short pieces that recur."""
    if not values.any_holds(text, ";|,[{"):
        return None
    bracketed = (
        values.flags(pc.match_substring_regex(text, r"^\[.*\]$|^\{[^:]*\}$")).mean() > _MOSTLY
    )
    closed = values.entities_closed(text)
    for separator in (";", "|", ","):
        if bracketed and separator != ",":
            continue
        if (
            bracketed
            or values.flags(pc.match_substring(closed, separator)).mean() >= _LEAST_SEPARATED
        ):
            tags = pc.list_flatten(values.to_lists(text.unique(), separator))
            spaces = pc.mean(pc.count_substring(tags, " ")).as_py() or 0
            recur = len(tags.unique()) <= _MOST_DISTINCT_TAGS * len(tags)
            if bracketed or (spaces < _MOST_SPACES_IN_TAG and recur):
                return separator
    return None


def _number_role(name: str, numbers: np.ndarray, padded: bool) -> tuple[str, str]:
    numbers = numbers[np.isfinite(numbers)]
    distinct, words = np.unique(numbers), set(name_words.words(name))
    if len(distinct) == 2 and distinct[0] == 0 and distinct[1] == 1:
        return "boolean", "only 0 and 1"
    if len(numbers) and (distinct % 1 == 0).all():
        unique = len(distinct) > _MOSTLY * len(numbers)
        is_id = name_words.id_rank(name) >= name_words.ID_IN_NAME and (
            name.lower() == "index" or "index" not in words
        )
        contact = words & _CONTACT_WORDS and distinct[0] >= _LEAST_CONTACT_NUMBER
        if unique and (is_id or padded or contact):
            return "identifier", "a different code in almost every row"
        counts_up = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
        many = len(numbers) > _MOST_CATEGORIES
        if unique and (name_words.is_row_number(name) or (counts_up and many)):
            return "identifier", "it numbers the rows"
        # A column called row that starts over is more likely a place in a grid.
        is_index = name_words.is_row_number(name) and words != {"row"}
        if is_index and many and (np.diff(numbers) > 0).mean() > _MOSTLY:
            return "identifier", "it numbers the rows of tables that were stacked"
        last = name_words.words(name)[-1:]
        if not unique and (is_id or padded or set(last) & _CODE_WORDS):
            return "category", f"{len(distinct):,} codes"
    return "number", "numbers"


def _text_role(name: str, text: pa.Array) -> tuple[str, str]:
    n_distinct = len(text.unique())
    unique = n_distinct > _MOSTLY * len(text)
    words = set(name_words.words(name))
    share = _DISTINCT_NAMES if len(text) > _SHORT_COLUMN else _MOSTLY
    if n_distinct > share * len(text) and (words & _NAME_WORDS or name_words.id_rank(name)):
        return "identifier", "a different name in most rows"
    if values.flags(pc.match_substring_regex(text, _VECTOR)).mean() > _MOSTLY:
        return _VECTORS
    if tag_separator(text):
        return "tags", "lists of short values"
    pieces = pc.list_flatten(pc.utf8_split_whitespace(text))
    length = len(pieces) / len(text) + count_han_words(text[:_FEW_ROWS])
    run_on = count_run_on_words(text[:_FEW_ROWS])
    varied = n_distinct > _DISTINCT_TEXT * len(text)
    if run_on >= _SENTENCE and varied:  # Else names of people or categories.
        length = max(length, run_on)
    recurring = len(pieces.unique()) < _MOST_DISTINCT_WORDS * n_distinct
    phrases = length >= _PHRASE and n_distinct > _MOST_CATEGORIES
    if length >= _SENTENCE or (phrases and (recurring or length >= _LONG_PHRASE)):
        return "text", f"about {length:.0f} words a cell"
    if unique:
        return "identifier", "a different value in almost every row"
    if phrases and varied:
        return "text", f"about {length:.0f} words a cell"
    return "category", "values that repeat"


def guess_role(name: str, column: pa.Array) -> tuple[str, str]:
    """The role of a column and the reason for it."""
    kind = column.type
    if values.is_list(column):
        items = pc.list_flatten(column)
        if pa.types.is_floating(items.type):
            return _VECTORS
        return "tags", "lists"
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "date", "dates"
    if pa.types.is_boolean(kind):
        return "boolean", "true or false"
    if pa.types.is_duration(kind):
        return "number", "durations, in seconds"
    cells = column.drop_null()
    numbers = values.plain_numbers(cells)
    if numbers is None:
        cells = values.present(column).drop_null()
    cells = cells.take(sample_rows(len(cells), SAMPLE_ROWS))
    if not len(cells):
        return "empty", "no values"
    if numbers is None:
        if np.isfinite(values.to_booleans(cells)).all():
            return "boolean", "true or false"
        if not values.any_holds(pc.utf8_lower(values.normalized(cells)), _OF_A_NUMBER):
            return _text_role(name, cells)
        numbers = values.to_numbers_either_way(cells)
    dated = {"date", "day", "dob", "birthday"} & set(name_words.words(name))
    if _mostly(~np.isnan(numbers)) or values.is_numeric(column):
        if dated and not np.isnat(to_dates(cells[:_FEW_ROWS])).any():
            return "date", "dates"
        padded = not values.is_numeric(cells) and (
            pc.any(pc.match_substring_regex(cells.unique(), r"^0\d\d+$")).as_py()
        )
        return _number_role(name, numbers, bool(padded))
    some = cells.take(sample_rows(len(cells), _FEW_ROWS))
    if _mostly(~np.isnat(to_dates(some, True)) | ~np.isnat(to_dates(some, False))):
        return "date", "dates"
    return _text_role(name, cells)
