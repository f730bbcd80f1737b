"""A description, cut to fit a terminal."""

from itertools import zip_longest

import pandas as pd

from pyagc.explain.traits import Trait, figures, shorten, title
from pyagc.utils.plural import counted

_MOST_ROWS = 20
_WIDTH = 100


def compact(description: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    """A header and at most 21 rows of text, which make a table about 100 columns wide."""
    shown = description.nlargest(_MOST_ROWS, "size").sort_index()
    header = ["#", "size", "stability", "name"]
    rows = [
        [str(row.cluster), f"{row.size:,}", f"{row.stability:.2f}", shorten(row.name, 44)]
        for row in shown.itertuples()
    ]
    if len(rest := description.drop(shown.index)):
        rows.append(["", f"{rest['size'].sum():,}", "", f"in {counted(len(rest), 'more cluster')}"])
    room = _WIDTH - sum(max(map(len, column)) + 2 for column in zip(header, *rows, strict=True))
    if any(shown["traits"]):
        last, cells = "here / all nodes", [[*map(_brief, traits)] for traits in shown["traits"]]
    else:
        last, cells = "typical members", shown["examples"].tolist()
    for row, parts in zip_longest(rows, cells, fillvalue=list[str]()):
        row.append(_fill(parts, room))
    return [*header, last], rows


def _brief(trait: Trait) -> str:
    subject = title(trait) if trait["measure"] == "share" else trait["column"]
    subject = trait["value"] if trait["kind"] == "category" else subject
    return f"{shorten(subject, 20)} {'/'.join(figures(trait))}"


def _fill(parts: list[str], room: int) -> str:
    """As many whole parts as fit."""
    while len(parts) > 1 and len(", ".join(parts)) > room:
        parts = parts[:-1]
    return shorten(", ".join(parts), room)
