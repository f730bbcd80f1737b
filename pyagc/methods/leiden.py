"""The registry entry of Leiden, which clusters on the edges alone."""

import numpy as np

from pyagc.graph import Graph
from pyagc.methods.auto.communities import Memberships
from pyagc.methods.auto.recipe import check_room
from pyagc.methods.procedure import Output, Procedure
from pyagc.methods.registry import Method
from pyagc.ops.row_math import read_rows
from pyagc.partition.leiden import leiden
from pyagc.partition.search import own_share
from pyagc.utils.arrays import unit_rows
from pyagc.utils.errors import InputError

_MOST_RAISES = 24


class LeidenProcedure(Procedure):
    """Leiden's communities as they are, or merged by k-means into as many as are asked for."""

    def fit(self, graph: Graph, n_clusters: int | None) -> Output:
        resolution, iterations = self.settings["resolution"], self.settings["iterations"]
        if not (resolution and iterations and resolution > 0 and iterations > 0):
            raise InputError(
                f"The settings resolution ({resolution}) and iterations ({iterations}) "
                "must be above 0."
            )
        adjacency, seed, limit = graph.adjacency, self.runtime.seed, self.runtime.memory_limit
        check_room(Graph(adjacency), self.runtime, "leiden")
        edges = adjacency.indptr, adjacency.indices, adjacency.weights
        linked = np.diff(adjacency.indptr) > 0
        wanted = min(n_clusters or 1, linked.sum())
        labels = leiden(*edges, resolution, seed, iterations, limit)
        for _ in range(_MOST_RAISES):
            if len(np.unique(labels[linked])) >= wanted:
                break
            resolution *= 1.3
            labels = leiden(*edges, resolution, seed, iterations, limit)
        memberships = Memberships.fit(Graph(adjacency), labels[None], None, seed)
        view = memberships.view(adjacency, labels[None], self.runtime)
        embedding = unit_rows(read_rows(view, slice(None)))
        count = int(labels.max()) + 1
        summary = f"Leiden found {count} communities at resolution {resolution:.3g}"
        details = {"resolution": resolution, "communities": count, "summary": f"{summary}."}
        if n_clusters not in (None, count):
            details["summary"] = f"{summary}, and k-means regrouped them."
            return Output(embedding, details=details)
        confidence = own_share(adjacency, labels)
        return Output(embedding, labels=labels, confidence=confidence, details=details)


METHODS = [
    Method(
        "leiden",
        LeidenProcedure,
        summary="Communities of high modularity, from the edges alone.",
        citation="Traag, Waltman and van Eck, Scientific Reports 2019",
        defaults={"resolution": 1.0, "iterations": 2},
        uses_features=False,
        needs_features=False,
        needs_edges=True,
        generalises=False,
    )
]
