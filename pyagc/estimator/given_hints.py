"""``known``, ``together`` and ``apart`` as the user gives them, checked before any training."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyagc.estimator.roster import Roster, as_list
from pyagc.features.ids import unfloated
from pyagc.features.stated import KNOWN
from pyagc.features.values import as_text
from pyagc.graph import Graph
from pyagc.partition.overlap import UNKNOWN
from pyagc.partition.steering.hints import Hints
from pyagc.partition.steering.pair_moves import Unsolvable, honour
from pyagc.utils.errors import InputError, quote, warn
from pyagc.utils.spelling import spell

_LISTED = 6
_NO_GROUP = ("", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "?", "-")


def read_hints(graph: Graph, known: Any, together: Any, apart: Any) -> Hints | None:
    """The hints, if there are any. Without `known`, the graph's column of known groups is used."""
    column = next((each.name for each in graph.info.columns if each.role == KNOWN), None)
    if known is None and together is None and apart is None and column is None:
        return None
    roster = Roster.of(graph)
    if known is None and column is not None and graph.raw_table is not None:
        rows, cells = np.arange(graph.n_nodes), graph.raw_table[column]
    else:
        nodes, cells = _entries(known)
        rows = roster.rows(nodes, "known")
    text = pd.Series(as_text(cells).to_numpy(zero_copy_only=False), rows, object)
    text = text[text.notna() & ~text.isin(_NO_GROUP)]
    codes = unfloated(as_text(text)).to_numpy(zero_copy_only=False)
    if (text != codes).all():  # Blanks have turned them into floats.
        text = pd.Series(codes, text.index, object)
    if known is None and column is not None and text.empty:
        warn(f"The column {quote(column)} is blank, so no node's group is known.")
    entries = text.rename("group").reset_index().drop_duplicates().sort_values("index")
    groups, names = pd.factorize(entries["group"], sort=True)
    pairs = _pairs(together, roster, "together"), _pairs(apart, roster, "apart")
    hints = Hints(entries["index"].to_numpy(np.int64), groups, names.tolist(), *pairs)
    _check_agreement(hints, roster)
    _warn_of_spellings(hints.names)
    return hints if len(hints.nodes) else None


def check_room(hints: Hints, roster: Roster, k: int | None) -> None:
    """Refuse hints that `k` clusters cannot honour."""
    if k is None:
        return
    remedy = f"Raise {spell('n_clusters')}, or leave it out."
    if len(hints.names) > k:
        raise InputError(
            f"The known nodes are in {len(hints.names):,} groups ({_listed(hints.names)}), but "
            f"only {k:,} clusters are asked for. {remedy}",
            option="n_clusters",
        )
    try:
        honour(hints, np.zeros((len(hints.nodes), k)), may_add=False)
    except Unsolvable as error:
        raise no_room(error, roster) from None


def no_room(error: Unsolvable, roster: Roster) -> InputError:
    """The error for pairs that need more clusters than there are."""
    return InputError(
        f"There are too few clusters to keep the pairs among {_listed(roster.plain(error.rows))} "
        f"apart. Raise {spell('n_clusters')}, leave it out, or drop some pairs.",
        option="apart",
    )


def _entries(known: Any) -> tuple[list[Any], pd.Series]:
    if isinstance(known, pd.Series):
        return known.index.tolist(), known
    if not isinstance(known, Mapping | None):
        raise InputError(
            "known maps nodes to their groups, as in known={'ann': 'sales'}. To take them from a "
            "column, name it when reading: read_graph(..., known='team').",
            option="known",
        )
    entries = dict(known or {})
    for node, group in entries.items():
        if not pd.api.types.is_scalar(group):
            raise InputError(
                f"known gives {quote(node)} the group {quote(group)}. It maps each node to the "
                "name of one group, as in known={'ann': 'sales', 'bo': 'sales'}.",
                option="known",
            )
    return list(entries), pd.Series(list(entries.values()), dtype=object)


def _pairs(pairs: Any, roster: Roster, option: str) -> np.ndarray:
    if isinstance(pairs, pd.DataFrame):
        pairs = list(pairs.itertuples(index=False))
    listed = [as_list(pair) for pair in as_list(() if pairs is None else pairs)]
    if wrong := [pair for pair in listed if len(pair) != 2]:
        raise InputError(
            f"{option} takes pairs of nodes, as in {option}=[('ann', 'bo')]; got {wrong[0]!r:.60}.",
            option=option,
        )
    return roster.rows([node for pair in listed for node in pair], option).reshape(-1, 2)


def _check_agreement(hints: Hints, roster: Roster) -> None:
    def named(*rows: int) -> str:
        return " and ".join(map(quote, roster.plain(np.array(rows))))

    nodes, bundles = hints.nodes, hints.bundles()
    of_known = bundles[np.searchsorted(nodes, hints.rows)]
    witness = np.full(len(nodes), UNKNOWN)
    witness[of_known] = np.arange(len(of_known))
    if len(clashes := np.flatnonzero(hints.groups != hints.groups[witness[of_known]])):
        both = [clashes[0], witness[of_known[clashes[0]]]]
        groups = " and ".join(quote(hints.names[group]) for group in hints.groups[both])
        one, other = hints.rows[both]
        who = (
            f"{named(one)} is" if one == other else f"{named(one, other)} must be together, but are"
        )
        raise InputError(f"{who} known to be in {groups}. Drop one of these.", option="known")

    # The bundles of one group are one.
    group = np.r_[hints.groups, 0][witness]
    bound = np.where(witness == UNKNOWN, np.arange(len(nodes)), len(nodes) + group)[bundles]
    ends = np.searchsorted(nodes, hints.apart)
    if len(joined := ends[np.equal(*bound[ends].T)]):
        first, second = joined[0]
        if first == second:
            reason = "they are the same node"
        elif bundles[first] == bundles[second]:
            reason = "the pairs in together join them"
        else:
            reason = f"both belong to the known group {quote(hints.names[group[bundles[first]]])}"
        raise InputError(
            f"{named(nodes[first], nodes[second])} must be apart, but {reason}. Drop one of these.",
            option="apart",
        )


def _warn_of_spellings(names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.setdefault(" ".join(name.casefold().split()), name)) != name:
            warn(
                f"The known groups {quote(first)} and {quote(name)} count as two. If they are "
                "one, spell them alike."
            )


def _listed(items: list[Any]) -> str:
    shown = ", ".join(map(quote, items[:_LISTED]))
    return f"{shown}, ..." if len(items) > _LISTED else shown
