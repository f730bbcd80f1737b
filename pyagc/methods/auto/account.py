"""What the recipe chose and why, in words, and what to doubt in its clusters."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from pyagc.graph import Graph
from pyagc.methods.auto.chance import REAL_COMMUNITIES
from pyagc.methods.auto.evidence import Evidence
from pyagc.methods.auto.information import entropy, mutual_information
from pyagc.methods.auto.recipe import Recipe
from pyagc.methods.auto.weighing import Plan
from pyagc.utils.arrays import sample_rows
from pyagc.utils.errors import quote
from pyagc.utils.spelling import spell

_MOSTLY = 0.5  # The structural share from which the clusters follow the edges.
_ALIGNED = 0.7  # From this likeness, attributes go with the communities and not across them.
_GROUPING = ("boolean", "category", "tags")
_LISTED_COLUMNS = 5
_CARRIES = 0.25  # The share from which a column carries the result.
_SHORT_TEXT = 30  # Words.
_TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_SAMPLE_ROWS = 10_000
_RESTATED = 0.9  # The share of the clusters' entropy that one column accounts for.
# A column of many more values than there are clusters, or of few rows each, tells any clusters.
_VALUES_PER_CLUSTER, _ROWS_PER_VALUE = 8, 5
_MANY_GROUPS, _TIMES_MORE = 200, 3


def account(recipe: Recipe, graph: Graph, fixed: dict[str, Any]) -> dict[str, Any]:
    """The plan, its evidence, each column's share and a ``summary``, as JSON values."""
    plan, evidence = recipe.plan, recipe.evidence
    roles = recipe.memberships is not None and recipe.memberships.roles
    shares = _column_shares(recipe)
    why = "the settings say so" if fixed and evidence else _reason(plan, evidence, roles)
    sentences = [
        f"Clustered on {_basis(plan, roles)}, because {why}.",
        _share_sentence(shares),
        None if fixed else _other_reading(recipe),
        _text_advice(recipe, graph, shares),
    ]
    if recipe.n_stray:
        sentences.append(
            f"Small separate components hold {recipe.n_stray:,} of the nodes, which had no say and "
            "were put in the nearest cluster."
        )
    details = {
        "summary": " ".join(filter(None, sentences)),
        **asdict(plan),
        "column_shares": shares,
        "real_groups": recipe.found_groups,
        "evidence": asdict(evidence) if evidence else {},
    }
    if recipe.memberships is not None and plan.structure >= _MOSTLY:
        sizes = np.bincount(recipe.memberships.communities[0])
        details["communities"] = int(np.count_nonzero(sizes > 2))
    return details


def _basis(plan: Plan, roles: bool) -> str:
    edges = "whom the nodes link to" if roles else "the communities of the edges"
    steps = "1 step" if plan.hops == 1 else f"{plan.hops} steps"
    features = f"the features averaged over {steps} of neighbours"
    features = features if plan.hops else "each node's own features"
    features += " and over whole communities" if plan.pooling else ""
    if plan.structure in (0, 1):
        return edges if plan.structure else features
    return f"{edges} ({plan.structure:.0%}) and {features}"


def _reason(plan: Plan, evidence: Evidence | None, roles: bool) -> str:
    if roles:
        return "the edges show roles and no communities: a group's members link to the same others"
    if evidence is None:
        return "no feature tells the nodes apart" if plan.structure else "the graph has no edges"
    alike = f"correlation {evidence.neighbour_likeness:.2f}"
    scores = (
        f"modularity {evidence.modularity:.2f} against {evidence.chance_modularity:.2f} by chance"
    )
    if plan.hops == 0:
        return (
            f"linked nodes are not much alike ({alike}) and the communities of the edges "
            f"are weak ({scores})"
        )
    if evidence.crisp_features and plan.structure < _MOSTLY:
        return f"the features form clear groups of their own, and linked nodes agree ({alike})"
    if plan.structure > 0:
        return f"the communities are real ({scores}) and the features miss part of them"
    if plan.pooling > 0:
        return f"a node's communities ({scores}) say more about its group than its own features"
    return f"linked nodes are alike ({alike}) and the communities add little to that"


def _column_shares(recipe: Recipe) -> dict[str, float]:
    """Each column's share of all that the clusters rest on, from the largest."""
    if recipe.columns is None:
        return {}
    shares = recipe.columns.shares * (1 - recipe.plan.structure)
    order = np.argsort(-shares, kind="stable")
    return {recipe.columns.spans[at].name: round(float(shares[at]), 4) for at in order}


def _share_sentence(shares: dict[str, float]) -> str | None:
    counted = [f"{quote(name)} {share:.0%}" for name, share in shares.items() if share >= 0.01]
    if len(shares) < 2 or not counted:
        return None
    listed, rest = counted[:_LISTED_COLUMNS], len(shares) - len(counted[:_LISTED_COLUMNS])
    others = f"; {rest:,} more had less" if rest else ""
    return f"The columns' shares are {', '.join(listed)}{others}."


def _other_reading(recipe: Recipe) -> str | None:
    """Where the communities are real and the attributes cut across them, the one not followed."""
    plan, evidence = recipe.plan, recipe.evidence
    if evidence is None or evidence.excess <= REAL_COMMUNITIES:
        return None
    spans = recipe.columns.spans if recipe.columns else []
    has_groups = evidence.feature_groups or any(span.kind in _GROUPING for span in spans)
    if plan.hops == 0:
        other = f"to follow the edges, use {spell('settings', {'structure': 1})}"
    elif plan.structure >= _MOSTLY and has_groups and evidence.neighbour_likeness < _ALIGNED:
        other = f"to group by the attributes alone, use {spell('settings', {'hops': 0})}"
    else:
        return None
    return f"The attributes cut across the communities, so there are two readings: {other}."


def _text_advice(recipe: Recipe, graph: Graph, shares: dict[str, float]) -> str | None:
    if recipe.columns is None or graph.table is None:
        return None
    texts = [span.name for span in recipe.columns.spans if span.kind == "text"]
    rows = graph.table.iloc[sample_rows(graph.n_nodes, _SAMPLE_ROWS)]
    short = [name for name in texts if rows[name].str.count(r"\s+").mean() < _SHORT_TEXT]
    if sum(shares[name] for name in short) < _CARRIES:
        return None
    return (
        f"Short text carries much of this ({', '.join(map(quote, short))}), and a language model "
        f"often reads it better than word counts do: try {spell('text_model', _TEXT_MODEL)}."
    )


def doubts(details: dict[str, Any], graph: Graph, labels: np.ndarray, chosen: bool) -> list[str]:
    """What `details` give reason to doubt in `labels`, whose number was `chosen` or given."""
    count, found = int(labels.max()) + 1, []
    by_columns = details["structure"] < _MOSTLY  # Otherwise the edges confirm what one column says.
    for name, share in details.get("column_shares", {}).items() if by_columns else ():
        if share >= _CARRIES and count > 1 and _restates(graph, name, labels):
            found.append(
                f"The clusters do little more than restate the column {quote(name)}. If that is "
                f"not what you are after, use {spell('describe_only', [name])}."
            )
    communities = details.get("communities", 0)
    if chosen and communities > max(_MANY_GROUPS, _TIMES_MORE * count):
        found.append(
            f"The edges hold about {communities:,} communities, far more than the {count:,} "
            f"clusters made. For them all, use {spell('method', 'leiden')}."
        )
    return found


def _restates(graph: Graph, name: str, labels: np.ndarray) -> bool:
    """Whether one plain column of the table nearly tells each node's cluster."""
    roles = {column.name: column.role for column in graph.info.columns}
    if graph.table is None or roles.get(name) not in ("number", "date", "boolean", "category"):
        return False
    rows = sample_rows(graph.n_nodes, _SAMPLE_ROWS)
    cells = graph.table[name].iloc[rows]
    most = min(_VALUES_PER_CLUSTER * (int(labels.max()) + 1), len(rows) // _ROWS_PER_VALUE)
    if roles[name] in ("number", "date"):
        cells = np.ceil(cells.rank(pct=True) * most)
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    told = mutual_information(labels[rows], codes)
    return len(values) <= most and told > _RESTATED * entropy(labels[rows])
