"""The words in the name of a column, and whether they speak of an id."""

import re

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
    name = re.sub(r"\(.*?\)", "", name[:200])
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    name = re.sub(r"^(from|to|source|target|src|dst|start|end)(?=node|id$)", r"\1 ", name)
    name = re.sub(r"(node|user|vertex|edge|row)(?=id\b)", r"\1 ", name)
    return re.findall(r"[^\W\d_]+|\d+", name)


def id_rank(name: str) -> int:
    """3 for ``id`` itself, 2 for names such as ``user_id``, 1 for ``name`` or ``user``, else 0."""
    parts = words(name)
    typed = NEO4J.fullmatch(name)
    if parts in (["id"], ["node"], ["node", "id"]) or (typed and typed["type"].lower() == "id"):
        return 3
    if parts and (parts[-1] in ID_WORDS or parts[0] == "id") and not parts[-1].isdigit():
        return 2
    return int(bool(parts) and set(parts) <= NODE_WORDS)


def is_row_number(name: str) -> bool:
    """Whether the name is one that tools give to a column of row numbers."""
    parts = words(name)
    again = re.fullmatch(r"Unnamed: 0(\.\d)?|\.\.\.1", name)  # read by pandas or readr, and saved
    return bool(again) or parts in ([], ["index"], ["row"], ["row", "id"], ["edge", "id"])
