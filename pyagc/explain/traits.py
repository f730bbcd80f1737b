"""One way in which a cluster differs from the other nodes, and how it is put in words."""

from collections.abc import Iterable
from itertools import groupby
from typing import TypedDict

import numpy as np

_DAY = 86_400


class Trait(TypedDict):
    """One way in which a cluster differs from the other nodes.

    Attributes:
        column: The user's name for the column.
        kind: Its role; ``present`` for a count that is mostly zero; or ``link`` for a node of
            another type, which the members link to.
        value: The word, tag or category; for numbers and dates ``high``, ``low`` or ``mid``.
        measure: What `inside` and `overall` are: a ``share``, a ``median`` or a ``mean``.
        inside: The figure in the cluster. Dates are in seconds from 1970.
        overall: The figure among all nodes.
        effect: Cohen's h against the other nodes, from 0 to π, or its equivalent for ranks.
        contrast: For a share, the same against the cluster's siblings, which may be negative.
            Without siblings, and for numbers and dates, it is `effect`.
    """

    column: str
    kind: str
    value: str
    measure: str
    inside: float
    overall: float
    effect: float
    contrast: float


def shorten(text: str, width: int) -> str:
    """`text` on one line of at most `width` characters. A long word, like a URL, keeps its end."""
    text = " ".join(text.split())
    if len(text) <= width:
        return text
    end = "" if " " in text else text[-width // 2 :]
    return f"{text[: width - 3 - len(end)].rstrip()}...{end}"


def percent(share: float) -> str:
    """A share as a percentage that is 0% or 100% only if it is exactly so."""
    if 1e-12 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"


def title(trait: Trait, exact: bool = False) -> str:
    """The trait in a word or two, as part of a name. If `exact`, with a number for high or low."""
    column, value = shorten(trait["column"], 28), shorten(trait["value"], 28)
    match trait["kind"]:
        case "text" | "tags":
            return value
        case "link":
            far = trait["column"].rpartition(" to ")[2].partition(" (")[0]
            return value if value.casefold().startswith(far.casefold()) else f"{far} {value}"
        case "category":
            return f"{column}: {value}"
        case "present" | "boolean":
            return column if value == "yes" else f"not {column}"
        case "date" if not exact and abs(trait["inside"] - trait["overall"]) > 31 * _DAY:
            return f"{column} ~{figures(trait)[0][:-3]}"
        case "number" if not exact:
            return f"{value} {column}"
    return f"{column} ~{figures(trait)[0]}"


def figures(trait: Trait) -> tuple[str, str]:
    """The figure in the cluster and among all nodes, in the user's units."""
    inside, overall = trait["inside"], trait["overall"]
    if trait["measure"] == "share":
        return percent(inside), percent(overall)
    gap = abs(inside - overall)
    if trait["kind"] == "date" and not (inside % _DAY or overall % _DAY):
        gap = 0
    return figure(inside, trait["kind"], gap), figure(overall, trait["kind"], gap)


def figure(value: float, kind: str, gap: float) -> str:
    """A number, or a date in seconds, exact enough to show a difference of `gap`."""
    if kind != "date":
        return _number(value, gap)
    unit = "s" if 0 < gap < _DAY else "D"
    return str(np.array(value).astype("M8[s]").astype(f"M8[{unit}]")).replace("T", " ")


def _number(value: float, gap: float) -> str:
    """Three significant digits, and more for whole units or to show a difference of `gap`."""
    if value == 0 or not 1e-4 <= abs(value) < 1e15:
        return f"{value + 0:.4g}"
    decimals = 2 - int(np.floor(np.log10(abs(value))))
    if gap:
        decimals = max(decimals, min(decimals + 6, -int(np.floor(np.log10(gap)))))
    rounded = round(value, max(decimals, 0))
    return f"{rounded:,.15g}" if abs(rounded) >= 10_000 else f"{rounded:.15g}"


def phrase(trait: Trait) -> str:
    """The trait's value with its figures, to follow its column's name."""
    inside, overall = figures(trait)
    if trait["measure"] != "share":
        narrow = "close to its " if trait["value"] == "mid" else ""
        return f"{narrow}{trait['measure']} {inside} (all: {overall})"
    value = "" if trait["kind"] == "present" else f"{shorten(trait['value'], 60)} "
    return f"{value}{inside} (all: {overall})"


def sentence(traits: Iterable[Trait]) -> str:
    """Traits in a line, column by column."""
    columns = groupby(traits, lambda trait: trait["column"])
    return "; ".join(f"{name}: {', '.join(map(phrase, group))}" for name, group in columns)
