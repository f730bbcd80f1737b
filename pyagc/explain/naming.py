"""A short name for each cluster, unlike any other's."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from pyagc.explain.traits import Trait, shorten, title

_WIDTH = 40
_MOST_PARTS = 3
_MOST_MEMBERS = 0.7
_STRONG = 0.5  # Of the best trait's worth.
_SHARED = 0.3  # A trait whose contrast is under this part of its effect is the parent's.
# A category that few members have would misname the rest; words are rarer by nature.
_LEAST_SHARE = {
    "category": 0.3, "boolean": 0.3, "tags": 0.15, "present": 0.05, "text": 0.03, "link": 0.03,
}  # fmt: skip
# Words say what a cluster is about. A date, a code such as m17 or a lack says little.
_WORTH = {
    "text": 1.0, "tags": 0.9, "link": 0.9,
    "category": 0.7, "boolean": 0.7, "present": 0.7, "number": 0.5,
}  # fmt: skip
_LITTLE_WORTH = 0.3
_ENDING = re.compile(r"(?<=..)(.)(?:\1?ing|s)$")  # As of "runs" and "running".
_CODE = re.compile(r"[^\W\d]{0,3}[-_]?\d+")


class Subject(NamedTuple):
    """What a cluster's name is made from. Clusters with one `parent` are siblings."""

    number: int
    traits: list[Trait]
    hubs: list[str]
    is_leftovers: bool
    parent: int


def name_clusters(clusters: Sequence[Subject], settled: Mapping[int, str]) -> list[str]:
    """Name clusters by what tells them from their siblings, or else by their hubs.

    Clusters that would share a name get more exact or longer ones, and in the end their numbers.
    The `settled` names stay as they are.
    """
    numbers = [cluster.number for cluster in clusters]
    titles = Counter((c.parent, text) for c in clusters for text in {*map(title, c.traits)})
    choices = [
        [settled[cluster.number]] * 3 if cluster.number in settled else _choices(cluster, titles)
        for cluster in clusters
    ]
    names = [options[0] for options in choices]
    for step in (1, 2):
        keys = [frozenset(name.casefold().removeprefix("features ").split(", ")) for name in names]
        shared = {key for key, count in Counter(keys).items() if count > 1}
        names = [choices[c][step] if key in shared else names[c] for c, key in enumerate(keys)]
    while True:
        uses = Counter(names)
        marked = [
            f"{name} #{number}" if uses[name] > 1 and number not in settled else name
            for number, name in zip(numbers, names, strict=True)
        ]
        if marked == names:
            return names
        names = marked


def _choices(cluster: Subject, titles: Counter[tuple[int, str]]) -> list[str]:
    """Three names, from the shortest to the most likely to be unique."""
    hubs = [shorten(hub, 28) for hub in cluster.hubs]
    fit = [
        trait
        for trait in _merge_levels(cluster.traits)
        if trait["measure"] != "share" or trait["inside"] >= _LEAST_SHARE[trait["kind"]]
    ]
    own = _best([trait for trait in fit if not _is_shared(trait)], "contrast")
    shared = _best([trait for trait in fit if _is_shared(trait)], "effect")
    context = f" ({title(shared[0])})" if shared else ""
    if cluster.is_leftovers:
        return ["leftovers"] * 3
    if not own:
        if len(hubs) < 2:
            return [f"only {hubs[0]}"] * 3
        comma = "; " if "," in hubs[0] + hubs[1] else ", "
        return [f"around {comma.join(hubs[:n])}{context}" for n in (_fitting(hubs[:2]), 2, 2)]
    # Where a sibling is high too, "high" does not tell them apart, and the figure does.
    parts = _distinct([title(t, exact=titles[cluster.parent, title(t)] > 1) for t in own])
    exact = _distinct([title(trait, exact=True) for trait in own])
    count = _fitting(parts, _WIDTH - len(context) // 2)
    name = _join(parts[:count])
    longer = exact[: count + 1] if exact[:count] == parts[:count] else exact[:count]
    return [name + context, _join(longer) + context, f"{name} (around {hubs[0]})"]


def _is_shared(trait: Trait) -> bool:
    return trait["contrast"] < _SHARED * trait["effect"]


def _best(traits: list[Trait], figure: Literal["effect", "contrast"]) -> list[Trait]:
    """The traits that are nearly as good for a name as the best, from the best."""
    worth = [trait[figure] * _worth(trait) for trait in traits]
    order = sorted(range(len(traits)), key=worth.__getitem__, reverse=True)
    return [traits[i] for i in order if worth[i] >= _STRONG * worth[order[0]]]


def _worth(trait: Trait) -> float:
    is_code = trait["measure"] == "share" and _CODE.fullmatch(trait["value"].split(" or ")[0])
    is_lack = trait["kind"] == "boolean" and trait["value"] == "no"
    return _LITTLE_WORTH if is_code or is_lack else _WORTH.get(trait["kind"], _LITTLE_WORTH)


def _distinct(parts: list[str]) -> list[str]:
    """Parts without those that say nothing new, as ``font`` or ``x11::font`` after ``fonts``."""
    kept, said = [], set[str]()
    for part in parts:
        words = re.findall(r"[\w+#]+", part.casefold().rpartition("::")[2]) or [part]
        stems = {_ENDING.sub(r"\1", word) for word in words}
        if not stems <= said:
            kept.append(part)
            said |= stems
    return kept


def _merge_levels(traits: list[Trait]) -> list[Trait]:
    """A column's categories as one trait, ``Oslo or Lima``, until it covers most of the cluster."""
    merged: list[Trait] = []
    for trait in traits:
        if not merged or trait["kind"] != "category" or trait["column"] != merged[-1]["column"]:
            merged.append(trait.copy())
        elif merged[-1]["inside"] < _MOST_MEMBERS:
            merged[-1]["value"] += f" or {trait['value']}"
            merged[-1]["inside"] += trait["inside"]
    return merged


def _join(parts: list[str]) -> str:
    """Parts in a row; columns that have only numbers read as ``features 19, 774``."""
    if len(parts) > 1 and all(re.fullmatch(r"feature \d+", part) for part in parts):
        return "features " + ", ".join(part.removeprefix("feature ") for part in parts)
    return ", ".join(parts)


def _fitting(parts: list[str], width: int = _WIDTH) -> int:
    """How many of `parts` make a short name."""
    counts = range(2, min(len(parts), _MOST_PARTS) + 1)
    return max((n for n in counts if len(_join(parts[:n])) <= width), default=1)
