"""``auto`` beside NetworKit's PLM and igraph's Leiden. Needs ``pip install networkit``."""

import time
from statistics import median

import networkit
import numpy as np
from auto_common import fit, igraph_leiden, load, n_classes, score
from auto_scale import WORK, cluster, planted
from common import publish, table

from pyagc.graph import Graph
from pyagc.io import load_graph

REPEATS = 3
REAL = ("walmart_trips", "ogbn_arxiv")
METHOD = f"""
`auto` is told k; the others choose it, and read only the edges. Times are of the fit alone, on a
graph that is built already, as the median of {REPEATS} seeds (one for igraph). AMI is in percent.
The planted graph is the medium one of [auto at scale](auto_scale.md).
The real ones have no features.
"""


def plm(graph: Graph, seed: int) -> tuple[np.ndarray, float, float]:
    """NetworKit's communities with its defaults, their seconds, and those of building its graph."""
    source, target = graph.adjacency.edge_index().astype(np.uint64)
    once, weighted = source < target, graph.weighted
    ends = source[once], target[once]
    edges = (graph.adjacency.weights[once].astype(float), ends) if weighted else ends
    networkit.setSeed(seed, False)
    start = time.perf_counter()
    other = networkit.Graph(graph.n_nodes, weighted)
    other.addEdges(edges)
    built = time.perf_counter()
    found = networkit.community.PLM(other).run().getPartition()
    return np.array(found.getVector()), time.perf_counter() - built, built - start


def compare(name: str, graph: Graph) -> tuple[list[str], float]:
    """A row of the table, and NetworKit's seconds with the building of its graph."""
    ours, theirs, with_building = [], [], []
    for seed in range(REPEATS):
        model, seconds = fit(graph, n_classes(graph), seed)
        ours.append((model.labels_, seconds))
        labels, seconds, building = plm(graph, seed)
        theirs.append((labels, seconds))
        with_building.append(building + seconds)
    row, times = [name, f"{graph.n_nodes:,}", f"{graph.n_edges:,}"], []
    for runs in (ours, theirs, [igraph_leiden(graph, 0)]):
        times.append(median(seconds for _, seconds in runs))
        ami = median(score(graph.labels, labels, "AMI") for labels, _ in runs)
        row += [f"{times[-1]:.1f}", f"{ami:.1f}"]
    return [*row, f"{times[0] / times[1]:.2f}×"], median(with_building)


def main() -> None:
    fit(load_graph(planted(WORK, "warm-up")), 47, 0)
    folder = planted(WORK, "medium")
    row, peer = compare("Planted", load_graph(folder))
    rows = [row, *(compare(name, load(name))[0] for name in REAL)]
    whole = median(cluster(folder, "--no-report")[1] for _ in range(REPEATS))
    methods = [f"{name}, {what}" for name in ("auto", "PLM", "igraph") for what in ("s", "AMI")]
    command = (
        f"On the planted graph, the whole command without its page takes {whole:.1f} s. That is "
        f"{whole / peer:.2f}× the {peer:.1f} s in which NetworKit builds its graph and runs PLM."
    )
    figures = table(["Graph", "Nodes", "Edges", *methods, "auto against PLM"], rows)
    publish("auto_peers", "auto beside its peers", "\n\n".join([METHOD.strip(), figures, command]))


if __name__ == "__main__":
    main()
