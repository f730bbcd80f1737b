"""What the names in a header say about its columns."""

import re
from collections.abc import Sequence

from pyagc.features.name_words import (
    ID_IN_NAME,
    ID_WORDS,
    NEO4J,
    NODE_WORDS,
    id_rank,
    is_row_number,
    words,
)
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
# Only so many of the first names of a wide table are looked at.
MAX_NAMES = 200
# The ranks of :func:`weight_rank`.
NO_WEIGHT, MAYBE_WEIGHT, WEIGHT_IN_NAME, WEIGHT = range(4)
_WEIGHT_WORDS = {"weight", "weights", "gewicht", "poids", "peso"}
# What a third column would be called, were the first two part of a numbered run.
_THIRD = {"0": "2", "1": "3", "a": "c"}
_RANGE_WORDS = {"valid", "date", "time", "year", "age", "price", "active", "period"}
_ENDPOINT_WORDS = {word for pair in _STRONG_PAIRS for word in pair}
_NO_WEIGHT_WORDS = ID_WORDS | {
    "unnamed", "row", "time", "timestamp", "ts", "date", "datetime", "year", "month", "week",
    "day", "hour", "since", "created", "updated", "at", "start", "end", "type", "kind", "label",
    "class", "category", "group", "layer", "relation", "book", "season", "chapter", "episode",
    "distance", "dist", "lat", "lon", "latitude", "longitude", "code", "port", "sign", "directed",
    "color", "colour", "zip", "zipcode", "postcode", "postal", "plz", "fips", "phone", "sku",
    "isbn", "status", "version", "yr", "epoch", "unixtime", "when", "datum", "jahr", "zeit",
    "quarter", "period", "semester", "wave", "room", "distanz", "entfernung",
}  # fmt: skip


def endpoints(names: Sequence[str]) -> tuple[int, int] | None:
    """The positions of the source and target columns, if the names tell."""
    split = [words(name) for name in names[:MAX_NAMES]]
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
                run = [_THIRD.get(word, word) for word in parts]
                numbered = run != parts and run in split and len(split) > 3
                apoc = names[i] == "_start"
                plausible = apoc or ((leads or (bool(rest) and of_nodes)) and not numbered)
            if plausible:
                oddness = not rest & ID_WORDS, not of_nodes, len(rest)
                found.append((oddness, (i, j)))
        if found:
            _, plainest = min(found)
            return plainest
    return None


def is_header(cells: Sequence[str]) -> bool:
    """Whether the names alone show that a row is a header. ``a,b`` and ``node1,node2`` do not."""
    if (pair := endpoints(cells)) is not None:
        parts = set(words(cells[pair[0]]))
        if parts & (_ENDPOINT_WORDS | {"start", "head", "parent", "subject"}):
            return True
    named = [cell for cell in cells[:MAX_NAMES] if not re.search(r"\d", cell)]
    return (len(named) == len(cells[:MAX_NAMES]) or cells[0].lower() == "id") and any(
        id_rank(cell) >= ID_IN_NAME or cell.lower() in ("weight", "name") for cell in named
    )


def is_generic(name: str) -> bool:
    """Whether the name is a usual word for a node."""
    return bool(set(words(name)) & (ID_WORDS | NODE_WORDS | _ENDPOINT_WORDS))


def weight_rank(name: str) -> int:
    """How surely the name is that of a weight, from `NO_WEIGHT`, which is 0, to `WEIGHT`."""
    parts = words(name)
    if _WEIGHT_WORDS & set(parts):
        return WEIGHT if len(parts) == 1 else WEIGHT_IN_NAME
    if parts == ["t"]:  # the time of a contact
        return NO_WEIGHT
    numbered = len(parts) > 1 and parts[-1] in ("number", "no", "nr")  # as in flight_number
    return MAYBE_WEIGHT if parts and not (numbered or _NO_WEIGHT_WORDS & set(parts)) else NO_WEIGHT


def match(name: str, names: Sequence[str]) -> int | None:
    """The position of a column named exactly so, or else but for case and spacing."""
    if name in names:
        return names.index(name)
    wanted, *others = (re.sub(r"[\s_-]+", "", other).casefold() for other in (name, *names))
    return others.index(wanted) if wanted in others else None


def position(name: str, names: Sequence[str], option: str, where: str) -> int:
    """The position of the column that `option` names, by its name or its number from 1."""
    name = str(name)
    found = match(name, names)
    if found is None:
        found = match(name, [plain(other) for other in names])
    if found is None and name.isdecimal() and 1 <= int(name) <= len(names):
        found = int(name) - 1
    if found is None:
        error = unknown_name(option.replace("_", " "), name, names, option)
        error.args = (f"{where}: {error}",)
        raise error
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
