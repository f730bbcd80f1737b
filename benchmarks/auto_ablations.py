"""What each part of ``auto`` is worth: on real graphs, and on the same graphs made harder."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import scipy.sparse as sp
from auto_common import NINE, fit, load, n_classes, score
from common import publish, table

from pyagc.graph import Adjacency, Graph
from pyagc.partition.search import Search

VARIANTS = {
    "auto": {},
    "No learned view": {"learned": 0},
    "Never pooled": {"pooling": 0},
    "Always pooled": {"hops": 6, "pooling": 1},
    "Features alone": {"hops": 0},
    "Edges alone": {"structure": 1},
}


def spoiled(graph: Graph, how: str) -> Graph:
    """`graph` with its features or its edges made worse, or replaced by a few columns."""
    rng, n = np.random.default_rng(0), graph.n_nodes
    if how == "random edges":
        source, target = graph.adjacency.edge_index()
        once = source < target
        edges = source[once], rng.permutation(target[once])
        return replace(graph, adjacency=Adjacency.from_edges(*edges, None, n))
    if how == "a quarter of the words":
        x = sp.csr_array(graph.features, copy=True)
        x.data *= rng.random(x.nnz) < 0.25
    else:
        width, signal = {"noise": (64, 0), "4 noisy columns": (4, 1.5), "8 clear columns": (8, 3)}[
            how
        ]
        centres = signal * rng.standard_normal((graph.labels.max() + 1, width))
        x = (centres[graph.labels] + rng.standard_normal((n, width))).astype(np.float32)
    return replace(graph, features=x, matrix=x)


def main() -> None:
    graphs = {name: load(name) for name in NINE}
    for how in (
        "a quarter of the words",
        "noise",
        "4 noisy columns",
        "8 clear columns",
        "random edges",
    ):
        graphs[f"Cora, {how}"] = spoiled(load("Cora"), how)
    rows = {}
    for name, graph in graphs.items():
        models = (fit(graph, n_classes(graph), 0, settings=s)[0] for s in VARIANTS.values())
        rows[name] = [score(graph.labels, model.labels_) for model in models]
        with patch.object(Search, "LARGE", 0):
            rows[name].append(score(graph.labels, fit(graph, n_classes(graph), 0)[0].labels_))
    rows["Mean"] = np.mean(list(rows.values()), axis=0)
    cells = [[name, *(f"{value:.1f}" for value in row)] for name, row in rows.items()]
    text = (
        "NMI in percent with k given and seed 0, so differences of about a point are noise. Each "
        "column overrides one choice of the recipe; the last takes the short cuts of a graph of "
        "millions of edges. The columns of the changed Cora are made up: a centre per class plus "
        "Gaussian noise."
    )
    figures = table(["Graph", *VARIANTS, "As if large"], cells)
    publish("auto_ablations", "Ablations of auto", f"{text}\n\n{figures}")


if __name__ == "__main__":
    main()
