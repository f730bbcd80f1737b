"""For models of the first release, which read single quotes around a cell as part of it."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

_QUOTED = r"^'.*'$"


def without_quotes(name: str) -> str:
    """A column's name as it is read now."""
    return name[1:-1].replace("''", "'") if _is_quoted(name) else name


def all_quoted(levels: Sequence[str]) -> bool:
    """Whether a column's `levels` were learnt with their quotes."""
    return len(levels) > 0 and all(map(_is_quoted, levels))


def with_quotes(cells: pa.Array) -> pa.Array:
    """Text `cells` as they were read then."""
    doubled = pc.replace_substring(cells, "'", "''").fill_null("")
    mark, nothing = (pa.scalar(text, cells.type) for text in ("'", ""))
    enclosed = pc.binary_join_element_wise(mark, doubled, mark, nothing)
    return pc.if_else(pc.match_substring_regex(cells, _QUOTED).fill_null(False), cells, enclosed)


def _is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] == "'"
