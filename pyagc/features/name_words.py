"""The words in the name of a column, and whether they speak of an id."""

import re

# The ranks of :func:`id_rank`, for names such as ``age``, ``user``, ``user_id`` and ``id``.
NO_ID, MAYBE_ID, ID_IN_NAME, ID = range(4)
_MAX_LETTERS = 200
ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "key", "identifier", "idx", "index"}
NODE_WORDS = {
    "node", "nodes", "vertex", "name", "user", "username", "person", "member", "account",
    "customer", "client", "employee", "student", "author", "paper", "item", "product", "actor",
    "character", "gene", "protein", "entity", "ent", "page", "label", "friend", "movie",
    "manager", "coauthor", "neighbor", "neighbour", "partner", "contact", "player",
}  # fmt: skip
NEO4J = re.compile(
    r"(?P<name>[^:]*):(?P<type>id|start_id|end_id|label|type|ignore|int|long|float|double|boolean"
    r"|byte|short|char|string|point|date|localtime|time|localdatetime|datetime|duration)"
    r"(?P<array>\[\])?(?:\((?P<space>[^)]*)\))?(?:\{.*\})?",
    re.IGNORECASE,
)


def words(name: str) -> list[str]:
    """The words of a name in lower case: ``FromNodeId2`` gives from, node, id and 2."""
    name = re.sub(r"\(.*?\)", "", name[:_MAX_LETTERS])
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    name = re.sub(r"^(from|to|source|target|src|dst|start|end)(?=node|id$)", r"\1 ", name)
    name = re.sub(r"(node|user|vertex|edge|row)(?=id\b)", r"\1 ", name)
    return re.findall(r"[^\W\d_]+|\d+", name)


def id_rank(name: str) -> int:
    """How surely the name is that of an id, from `NO_ID`, which is 0, to `ID`."""
    parts = words(name)
    typed = NEO4J.fullmatch(name)
    if parts in (["id"], ["node"], ["node", "id"]) or (typed and typed["type"].lower() == "id"):
        return ID
    if parts and (parts[-1] in ID_WORDS or parts[0] == "id") and not parts[-1].isdigit():
        return ID_IN_NAME
    return MAYBE_ID if parts and set(parts) <= NODE_WORDS else NO_ID


def is_row_number(name: str) -> bool:
    """Whether the name is one that tools give to a column of row numbers."""
    parts = words(name)
    again = re.fullmatch(r"Unnamed: 0(\.\d)?|\.\.\.1", name)  # read by pandas or readr, and saved
    return bool(again) or parts in ([], ["index"], ["row"], ["row", "id"], ["edge", "id"])
