"""The clusters of every level, described for the page."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from pyagc.estimator import GraphClusterer
from pyagc.estimator.fitted import Fitted
from pyagc.estimator.questions import runners_up
from pyagc.explain import describe_clusters, traits
from pyagc.explain.traits import Trait
from pyagc.graph import Graph
from pyagc.metrics.partition import shared_scores
from pyagc.partition.overlap import plurality
from pyagc.report.packing import hundredths, packed
from pyagc.report.page_columns import NOTABLE

MOST_DESCRIBED = 200
_LONGEST_TEXT = 120
_NAMES_BYTES = 150_000  # Of a level. With very many clusters, names are shorter.
_MOST_LINKS = 20_000


def describe_levels(
    model: GraphClusterer, graph: Graph, in_use: pd.DataFrame
) -> list[pd.DataFrame]:
    """A description of each level, from the largest cluster. That of the one `in_use` is given."""
    levels, found = model._fitted.partition.levels, []
    for number, level in enumerate(levels):
        description = in_use
        if number != model.level_:
            figures = level.labels, model.embedding_, level.confidence, level.stability
            parents = levels[number - 1].labels if number else None
            names = level.made | level.names
            description = describe_clusters(graph, *figures, names=names, parents=parents)
        found.append(description.sort_values("size", ascending=False, kind="stable"))
    return found


def all_traits(descriptions: list[pd.DataFrame]) -> list[Trait]:
    """The traits that the page shows."""
    return [t for each in descriptions for own in each["traits"][:MOST_DESCRIBED] for t in own]


def nesting(fitted: Fitted, graph: Graph, rows: np.ndarray) -> dict[str, Any]:
    """Each drawn node's finest cluster, the sizes of those, and the heaviest links between them."""
    finest = fitted.partition.levels[-1].labels
    links = shared_scores(graph.adjacency, finest).links.tocoo()
    between = np.flatnonzero((links.row < links.col) & (links.data > 0))
    kept = between[np.argsort(-links.data[between], kind="stable")[:_MOST_LINKS]]
    weights = (float(f"{weight:.7g}") for weight in links.data[kept])
    return {
        "atoms": packed(finest[rows]),
        "atomSizes": np.bincount(finest).tolist(),
        "links": list(
            zip(links.row[kept].tolist(), links.col[kept].tolist(), weights, strict=True)
        ),
    }


def level_payload(
    fitted: Fitted, description: pd.DataFrame, rows: np.ndarray, ids: pd.Index
) -> dict[str, Any]:
    """The level that `fitted` has in use, for the drawn `rows`, which have these `ids`."""
    level, clusters = fitted.partition.current, []
    longest = int(np.clip(_NAMES_BYTES / len(description), 12, _LONGEST_TEXT))
    for rank, row in enumerate(description.to_dict("records")):
        number = int(row["cluster"])
        is_given = number in level.names
        name = str(row["name"]) if is_given else traits.shorten(str(row["name"]), longest)
        cluster = {"number": number, "name": name, "given": is_given}
        cluster["stability"] = round(float(row["stability"]), 2)
        if rank < MOST_DESCRIBED:
            typical = ids.get_indexer([str(node) for node in row["typical_members"]])
            cluster["typical"] = typical[typical >= 0].tolist()
            cluster["leftovers"] = row["leftovers"]
            cluster["traits"] = [_trait(trait) for trait in row["traits"]]
        clusters.append(cluster)
    return {
        "owners": plurality(fitted.partition.levels[-1].labels, level.labels).tolist(),
        "next": level.next_number,
        "clusters": clusters,
        "confidence": hundredths(level.confidence[rows]),
        "runnerUp": packed(runners_up(fitted, rows)),
    }


def _trait(trait: Trait) -> dict[str, Any]:
    shown = {key: trait[key][:_LONGEST_TEXT] for key in ("column", "kind", "value", "measure")}  # type: ignore[literal-required]
    figures = {"inside": trait["inside"], "overall": trait["overall"]}
    return shown | figures | {"figures": traits.figures(trait), "source": None}


def point_at_columns(levels: list[dict[str, Any]], names: Collection[str]) -> None:
    """Tell each trait which of the page's columns holds its values. A type's name may lead it."""
    for trait in (t for each in levels for c in each["clusters"] for t in c.get("traits", ())):
        own = trait["column"], trait["column"].partition(" ")[2]
        choices = [*own, NOTABLE] if trait["kind"] == "present" else own
        trait["source"] = next((name for name in choices if name in names), None)
