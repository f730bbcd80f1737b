"""Columns of ids whose names speak of different kinds of node, such as customers and products."""

from collections.abc import Sequence

from pyagc.features import headings
from pyagc.features.name_words import ID_WORDS, words

_PEOPLE = {
    "user", "customer", "client", "member", "person", "student", "author", "actor", "patient",
    "employee", "player", "reviewer", "shopper", "visitor", "voter", "donor", "cust",
}  # fmt: skip
_THINGS = {
    "product", "item", "movie", "film", "book", "paper", "article", "course", "song", "track",
    "artist", "game", "business", "store", "shop", "merchant", "sku", "video", "post", "event",
    "project", "group", "team", "club", "company", "tag", "venue", "place", "drug", "disease",
}  # fmt: skip
# These name a node by what it is to another, and so say nothing of its kind.
_PEERS = {
    "friend", "partner", "contact", "peer", "colleague", "coauthor", "neighbor", "neighbour",
    "follower", "follows", "following", "followed", "followee", "opponent", "other", "related",
    "similar", "linked", "recipient",
}  # fmt: skip
_ROLES = _PEERS | {
    "node", "vertex", "manager", "boss", "supervisor", "lead", "mentor", "advisor", "parent",
    "child", "spouse", "referrer", "referred", "next", "previous", "prev", "ref", "reference",
    "cites", "cited", "reports", "reply", "source", "target", "from", "to", "sender",
}  # fmt: skip
_SHORT = {"uid": "user id", "iid": "item id", "asin": "product id", "isbn": "book id"}
_CODE_WORDS = {"code", "no", "nr"}


def _kind(name: str) -> set[str]:
    """The words that say what a column's ids stand for; none if it is not named as ids are."""
    parts = set(words(_SHORT.get(name.lower(), name)))
    parts = {"id" if word in _CODE_WORDS else word for word in parts}
    kind = {word for word in parts - ID_WORDS if len(word) > 1 and not word.isdigit()}
    return kind if parts & ID_WORDS or kind <= _PEOPLE | _THINGS else set()


def are_two_kinds(first: str, second: str) -> bool:
    """Whether the names of an edge's ends are like ``customer_id`` and ``product_id``."""
    one, other = _kind(first), _kind(second)
    if not one or not other or one & other or headings.endpoints([first, second]):
        return False
    return not (one | other) & _ROLES and not one | other <= _PEOPLE


def are_peers(first: str, second: str) -> bool:
    """Whether two names are like ``user_id`` and ``friend_id``."""
    return _is_party(first) and bool(_kind(second) & _PEERS)


def _is_party(name: str) -> bool:
    """Whether a column names the people or the things that a record is about."""
    return bool(_kind(name) & (_PEOPLE | _THINGS | _ROLES))


def parties(names: Sequence[str]) -> tuple[int, int] | None:
    """In a table of records, such as orders, the columns of a person and of a thing."""
    if _is_party(names[0]):
        return None
    kinds = [_kind(name) for name in names[: headings.MAX_NAMES]]
    person, thing = (
        next((at for at, kind in enumerate(kinds) if kind & known), None)
        for known in (_PEOPLE, _THINGS)
    )
    if person is None or thing is None or person == thing:
        return None
    return min(person, thing), max(person, thing)
