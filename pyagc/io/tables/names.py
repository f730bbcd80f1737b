"""What the names in a header say about its columns."""

import re
from collections.abc import Sequence

from pyagc.features.name_words import ID_WORDS, NEO4J, NODE_WORDS, id_rank, is_row_number, words
from pyagc.utils.errors import unknown_name

_STRONG_PAIRS = (
    ("source", "target"), ("src", "dst"), ("from", "to"), ("source", "destination"),
    ("source", "dest"), ("src", "dest"), ("src", "tgt"), ("src", "trg"), ("src", "target"),
    ("origin", "destination"), ("origin", "dest"), ("sender", "receiver"),
    ("sender", "recipient"), ("citing", "cited"), ("follower", "followee"),
    ("follower", "followed"), ("follower", "following"), ("caller", "callee"), ("ego", "alter"),
    ("payer", "payee"), ("buyer", "seller"), ("winner", "loser"), ("quelle", "ziel"),
    ("von", "nach"),
)  # fmt: skip
_WEAK_PAIRS = (
    ("start", "end"), ("head", "tail"), ("parent", "child"), ("subject", "object"), ("0", "1"),
    ("1", "2"), ("a", "b"), ("u", "v"), ("i", "j"), ("left", "right"), ("first", "second"),
    ("home", "away"),
)  # fmt: skip
_RANGE_WORDS = {"valid", "date", "time", "year", "age", "price", "active", "period"}
_ENDPOINT_WORDS = {word for pair in _STRONG_PAIRS for word in pair}
_NO_WEIGHT_WORDS = ID_WORDS | {
    "unnamed", "row", "time", "timestamp", "ts", "date", "datetime", "year", "month", "week",
    "day", "hour", "since", "created", "updated", "at", "start", "end", "type", "kind", "label",
    "class", "category", "group", "layer", "relation", "book", "season", "chapter", "episode",
    "distance", "dist", "lat", "lon", "latitude", "longitude", "code", "port", "sign", "directed",
    "color", "colour",
}  # fmt: skip


def endpoints(names: Sequence[str]) -> tuple[int, int] | None:
    """The positions of the source and target columns, if the names tell."""
    split = [words(name) for name in names[:200]]
    for first, second in _STRONG_PAIRS + _WEAK_PAIRS:
        found = []
        for i, parts in enumerate(split):
            twin = [second if word == first else word for word in parts]
            if first not in parts or twin not in split or _RANGE_WORDS.intersection(parts):
                continue
            rest, j = set(parts) - {first}, split.index(twin)
            of_nodes = rest <= ID_WORDS | NODE_WORDS
            if (first, second) in _STRONG_PAIRS:
                plausible = of_nodes or max(i, j) < 3
            else:  # also the names of dates, coordinates and numbered features
                leads = max(i, j) < 2 or (max(i, j) < 3 and is_row_number(names[0]))
                run = [{"0": "2", "1": "3", "a": "c"}.get(word, word) for word in parts]
                numbered = run != parts and run in split and len(split) > 3
                apoc = names[i] == "_start"
                plausible = apoc or ((leads or (bool(rest) and of_nodes)) and not numbered)
            if plausible:
                found.append((not rest & ID_WORDS, not of_nodes, len(rest), i, j))
        if found:
            return min(found)[3:]
    return None


def is_header(cells: Sequence[str]) -> bool:
    """Whether the names alone show that a row is a header. ``a,b`` and ``node1,node2`` do not."""
    if (pair := endpoints(cells)) is not None:
        parts = set(words(cells[pair[0]]))
        if parts & (_ENDPOINT_WORDS | {"start", "head", "parent", "subject"}):
            return True
    named = [cell for cell in cells[:200] if not re.search(r"\d", cell)]
    return (len(named) == len(cells[:200]) or cells[0].lower() == "id") and any(
        id_rank(cell) >= 2 or cell.lower() in ("weight", "name") for cell in named
    )


def is_generic(name: str) -> bool:
    """Whether the name is a usual word for a node."""
    return bool(set(words(name)) & (ID_WORDS | NODE_WORDS | _ENDPOINT_WORDS))


def weight_rank(name: str) -> int:
    """3 for ``weight``, 2 for names with that word, 1 if it could be one, 0 if it names none."""
    parts = words(name)
    if {"weight", "weights", "gewicht", "poids", "peso"} & set(parts):
        return 3 if len(parts) == 1 else 2
    return int(bool(parts) and not set(parts) & _NO_WEIGHT_WORDS)


def match(name: str, names: Sequence[str]) -> int | None:
    """The position of a column named exactly so, or else but for case and spacing."""
    if name in names:
        return names.index(name)
    folded = [re.sub(r"[\s_-]+", "", other).casefold() for other in (name, *names)]
    return folded[1:].index(folded[0]) if folded[0] in folded[1:] else None


def position(name: str, names: Sequence[str], flag: str, where: str) -> int:
    """The position of the column that a flag names, by its name or its number from 1."""
    name = str(name)
    found = match(name, names)
    if found is None:
        found = match(name, [plain(other) for other in names])
    if found is None and name.isdecimal() and 1 <= int(name) <= len(names):
        found = int(name) - 1
    if found is None:
        error = unknown_name(f"{flag} column" if "column" not in flag else flag, name, names)
        raise type(error)(f"{where}: {error}")
    return found


def plain(name: str) -> str:
    """A name without Neo4j's type: ``age:int`` gives ``age``, and ``:LABEL`` gives ``LABEL``."""
    typed = NEO4J.fullmatch(name)
    return (typed["name"] or typed["type"]) if typed else name


def space(name: str) -> str | None:
    """The id space in a Neo4j name such as ``:START_ID(Actor)``."""
    typed = NEO4J.fullmatch(name)
    return typed["space"] if typed else None


def distinct(names: Sequence[str]) -> list[str]:
    """Names without outer spaces, none empty and none repeated."""
    seen: dict[str, None] = {}
    for i, name in enumerate(names):
        name = name.strip() or ("index" if i == 0 else f"column{i + 1}")
        while name in seen:
            name = f"{name}.{i + 1}"
        seen[name] = None
    return list(seen)
