"""Free text as lists of words."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features.values import as_text, filter_lists, flags, normalized

_NO_WORD = r"&#?\w{2,8};|</?[a-z][^<>]{0,200}>|[^\pL\pM\pN]+"
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}])"


def split_words(column: Any) -> pa.Array:
    """The words of each cell, in lower case and without English stop words, as an Arrow list.

    Chinese and Japanese are split into characters.
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    text = pc.replace_substring_regex(pc.utf8_lower(normalized(as_text(column))), _NO_WORD, " ")
    if not np.all(flags(pc.string_is_ascii(text.drop_null()))):
        text = pc.replace_substring_regex(text, _UNSPACED, r" \1 ")
    lists = pc.utf8_split_whitespace(text)
    items = pc.list_flatten(lists)
    stop = pc.is_in(items, pa.array(sorted(ENGLISH_STOP_WORDS)))
    return filter_lists(lists, items, flags(pc.greater(pc.binary_length(items), 1)) & ~flags(stop))
