"""Text that becomes a plain table once each line is rewritten."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

from pyagc.features import headings
from pyagc.graph import ReadInfo
from pyagc.io.limits import file_error
from pyagc.io.options import ReadOptions
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

Rewrite: TypeAlias = Callable[[bytes], bytes]

# networkx ends each row with the edge's attributes as a dict.
_NETWORKX_DICT = re.compile(r"([ \t,;|])\{(?:'.*)?\}$")
_NETWORKX_WEIGHT = re.compile(rb"\{'(?:.*, ')?weight': (?:np\.\w+\()?([^,)}]+).*\}$", re.MULTILINE)
_NETWORKX_NUMBER = re.compile(r"[{ ]'(\w+)': (?:np\.\w+\()?\d")
_NETWORKX_REST = re.compile(rb"([ \t,;|])\{(?:'.*)?\}$", re.MULTILINE)
# uniq -c pads its counts to so many places, and puts one space between them and the line.
_GNU_PLACES, _BSD_PLACES = 7, 4
_COUNT = re.compile(r"( *[1-9]\d*) (\S.*)")
_COUNTED_LINE = re.compile(rb"^ *(\d+) (.*)$", re.MULTILINE)
_SEPARATORS = "\t;|, "
_SINGLE_QUOTED = re.compile(rb"(?<![^\n\t;|, ])'((?:[^'\n]|'')*+)'(?![^\n\t;|, ])")


def find_rewrite(
    path: Path, lines: Sequence[str], options: ReadOptions, info: ReadInfo
) -> Rewrite | None:
    """What makes blocks of a file plain, if its first `lines` show that they are not."""
    numbered = {n: line for n, line in enumerate(lines, 1) if line[:1] not in ("", "#")}
    rows = list(numbered.values())
    if not rows:
        return None
    if all(_ends_in_dict(path, *row) for row in numbered.items()):
        return _dicts_as_weights(path, rows, info)
    if _are_single_quoted(rows):
        return lambda block: _SINGLE_QUOTED.sub(_double_quoted, block)
    # Stated columns are counted as the file has them.
    stated = options.source_column or options.target_column or options.weight_column
    return None if stated or options.format == "nodes" else _counts_last(path, rows, info)


def _ends_in_dict(path: Path, number: int, line: str) -> bool:
    """Whether a line is two ids and a dict, as networkx writes an edge."""
    if not line.endswith("}") or not (found := _NETWORKX_DICT.search(line)):
        return False
    ends = line[: found.start()].split(found[1])
    if len(ends) > 2 and found[1] == " " and not re.search(r"[\t,;|]", " ".join(ends)):
        problem = f"the ids in {quote(line)} hold spaces, which also separate them"
        raise file_error(path, number, problem, "Write the edges with delimiter='\\t'")
    return len(ends) == 2


def _dicts_as_weights(path: Path, rows: list[str], info: ReadInfo) -> Rewrite:
    """Keep the weight of networkx's dicts, and name numbers that might have been meant as one."""
    text = "\n".join(rows)
    names = sorted(filter(headings.weight_rank, set(_NETWORKX_NUMBER.findall(text))))
    if names and "weight" not in names:
        info.note(
            f"The edges of {path.name} have no 'weight', and {quote(names[0])} is not "
            "used. To weigh them by it, name it in the data argument of write_edgelist.",
            warning=True,
        )
    otherwise = rb"\g<1>1" if "'weight': " in text else b""
    return lambda block: _NETWORKX_REST.sub(otherwise, _NETWORKX_WEIGHT.sub(rb"\1", block))


def _are_single_quoted(rows: list[str]) -> bool:
    """Whether the first row or all others have cells in single quotes, and no quote is left."""
    if not any("'" in row for row in rows[:2]):
        return False
    rests, counts = zip(*(_SINGLE_QUOTED.subn(b"", row.encode()) for row in rows), strict=True)
    return bool(counts[0] or all(counts[1:])) and not re.search(b"['\"]", b"".join(rests))


def _double_quoted(cell: re.Match[bytes]) -> bytes:
    return b'"' + cell[1].replace(b"''", b"'").replace(b'"', b'""') + b'"'


def _counts_last(path: Path, rows: list[str], info: ReadInfo) -> Rewrite | None:
    """Move the counts that ``uniq -c`` puts before pairs to the place of the weights."""
    found = [counted for row in rows if (counted := _COUNT.fullmatch(row))]
    places = {len(counted[1]) for counted in found}
    if len(found) < len(rows) or places not in ({_GNU_PLACES}, {_BSD_PLACES}):
        return None
    pairs = [counted[2] for counted in found]
    separator = next((by for by in _SEPARATORS if all(pair.count(by) == 1 for pair in pairs)), None)
    is_padded = sum(row.startswith("  ") for row in rows) > len(rows) / 2
    if separator is None or not is_padded or _end_in_fractions(pairs, separator):
        return None
    is_doubtful = places == {_BSD_PLACES}  # Ids are often padded to this width.
    if is_doubtful and len(set(pairs)) < len(pairs):
        return None
    info.note(
        f"The first column of {path.name} was read as the counts of uniq -c, and weighs the edges. "
        f"If it holds ids, pass {spell('source_column', '1')}.",
        warning=is_doubtful,
    )
    moved = rb"\2" + separator.encode() + rb"\1"
    return lambda block: _COUNTED_LINE.sub(moved, block)


def _end_in_fractions(pairs: list[str], separator: str) -> bool:
    """Whether the last cells are fractions, and so the weights of a table with fixed widths."""
    return all(re.fullmatch(r"\d+\.\d+", pair.partition(separator)[2]) for pair in pairs)
