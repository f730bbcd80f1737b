"""A fit, bent to the user's hints."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyagc.estimator.fitted import Fitted
from pyagc.estimator.given_hints import no_room
from pyagc.features.compressor import Compressor
from pyagc.graph import Graph
from pyagc.partition.steering.hints import Hints
from pyagc.partition.steering.pair_moves import Unsolvable
from pyagc.partition.steering.spreading import Spreader
from pyagc.partition.steering.steer import steer
from pyagc.utils.memory import check_fits

_ARRAYS_OF_SCORES = 12  # Of a float32 for each node and group, alive at once.


def steered(
    fitted: Fitted, graph: Graph, hints: Hints, k: int | None
) -> tuple[Fitted, dict[str, Any]]:
    """`fitted`, whose clusters are still the method's, after `hints`; and figures about these."""
    found, embedding = fitted.assignment.partition, fitted.output.embedding
    limit, n_groups = fitted.procedure.runtime.memory_limit, len(hints.names)
    features = graph.features if fitted.method.uses_features else None
    own = None
    if n_groups:
        width = k or n_groups + found.current.n_clusters
        needed = np.float32().nbytes * _ARRAYS_OF_SCORES * graph.n_nodes * width
        check_fits(f"Following {n_groups:,} known groups", needed, limit=limit)
        if features is not None:
            compressor = Compressor(reweight=graph.transformer is None).fit(features)
            own = compressor.transform(features, limit)
    spreader = Spreader(graph.adjacency, embedding, [level.labels for level in found.levels], own)
    try:
        result = steer(found, spreader, features, hints, k)
    except Unsolvable as error:
        raise no_room(error, fitted.roster) from None
    if result.taught is not None:
        embedding = result.taught.widen(embedding, features, limit)
    curation = replace(fitted.curation, embedding=embedding, hints=hints, taught=result.taught)
    fresh = result.partition.level if n_groups else None
    curation = curation.changed(result.partition, found, fresh)
    return replace(fitted, curation=curation), about_hints(hints, result.accuracy)


def about_hints(hints: Hints, accuracy: float | None) -> dict[str, Any]:
    """The entry ``known`` of the metrics."""
    n_pairs = len(hints.together) + len(hints.apart)
    counts = {"n_nodes": len(hints.rows), "n_groups": len(hints.names), "n_pairs": n_pairs}
    return counts if accuracy is None else {**counts, "accuracy": accuracy}
