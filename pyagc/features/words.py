"""Free text as lists of words."""

import re
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features.values import as_text, filter_lists, flags, normalized

_NO_WORD = r"&#?\w{2,8};|</?[a-z][^<>]{0,200}>|[^\pL\pM\pN]+"
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}])"
# Thai, Lao, Myanmar and Khmer, which have alphabets but no spaces between words.
_RUN_ON = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_RUN = re.compile(f"[{_RUN_ON}]+")
# With kana and Tibetan, in all of which a word has about so many code points.
_LETTER_WITHOUT_SPACES = f"[{_RUN_ON}\u3040-\u30ff\u0f00-\u0fff]"
_LETTERS_PER_WORD = 5


def count_han_words(text: pa.Array) -> float:
    """About how many words in Chinese characters a cell holds."""
    return _mean_count(text, r"\p{Han}") / 2


def count_run_on_words(text: pa.Array) -> float:
    """About how many words a cell holds in alphabets that are written without spaces."""
    return _mean_count(text, _LETTER_WITHOUT_SPACES) / _LETTERS_PER_WORD


def _mean_count(text: pa.Array, pattern: str) -> float:
    return 0 if _is_ascii(text) else pc.mean(pc.count_substring_regex(text, pattern)).as_py()


def _is_ascii(text: pa.Array) -> bool:
    return bool(np.all(flags(pc.string_is_ascii(text.drop_null()))))


def _triples(run: re.Match[str]) -> str:
    """Each three letters in a row, with their marks, as words."""
    letters = run[0]
    starts = [i for i, c in enumerate(letters) if i == 0 or unicodedata.category(c)[0] != "M"]
    ends = [*starts[3:], len(letters)]
    return "".join(f" {letters[start:end]} " for start, end in zip(starts, ends, strict=False))


def split_words(column: Any, triples: bool = True) -> pa.Array:
    """The words of each cell, in lower case and without English stop words, as an Arrow list.

    Chinese and Japanese are split into characters. Thai, Lao, Burmese and Khmer are split into
    overlapping `triples` of letters, or else left whole.
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    text = pc.replace_substring_regex(pc.utf8_lower(normalized(as_text(column))), _NO_WORD, " ")
    if not _is_ascii(text):
        text = pc.replace_substring_regex(text, _UNSPACED, r" \1 ")
        if triples and (runs := flags(pc.match_substring_regex(text, _RUN.pattern))).any():
            cells = [_RUN.sub(_triples, cell) for cell in text.filter(runs).to_pylist()]
            text = pc.replace_with_mask(text, runs, pa.array(cells, text.type))
    lists = pc.utf8_split_whitespace(text)
    items = pc.list_flatten(lists)
    stop = pc.is_in(items, pa.array(sorted(ENGLISH_STOP_WORDS)))
    return filter_lists(lists, items, flags(pc.greater(pc.binary_length(items), 1)) & ~flags(stop))
