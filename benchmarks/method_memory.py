"""The peak memory of every method at 200,000 nodes and a million edges, at width 64."""

import argparse
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from common import publish, table

from pyagc.graph import Adjacency, Graph
from pyagc.methods import get_method, list_methods
from pyagc.utils.runtime import Runtime

NODES, EDGES, WIDTH, CLUSTERS = 200_000, 1_000_000, 64, 16
LIMIT = 4 * 2**30


def planted() -> Graph:
    """Equal groups, with four fifths of the edges inside them."""
    rng = np.random.default_rng(0)
    source, target = rng.integers(NODES, size=(2, EDGES))
    inside = rng.random(EDGES) < 0.8
    target[inside] += source[inside] % CLUSTERS - target[inside] % CLUSTERS
    x = rng.standard_normal((NODES, WIDTH), np.float32)
    x += rng.standard_normal((CLUSTERS, WIDTH), np.float32)[np.arange(NODES) % CLUSTERS]
    return Graph(Adjacency.from_edges(source, target, None, NODES), x)


def measure(name: str) -> tuple[int, int | None]:
    """Fit for an epoch of each stage. Returns peak bytes and the batch size."""
    method, graph = get_method(name), planted()
    small = {"epochs": 1, "pretrain_epochs": 1, "hidden_channels": WIDTH, "max_batches": None}
    settings = method.settings({key: small[key] for key in small.keys() & method.defaults.keys()})
    output = method.procedure(settings, Runtime(progress=False)).fit(graph, CLUSTERS)
    assert np.isfinite(output.embedding).all()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    return peak, output.details.get("batch_size")


def main() -> None:
    """Measure each method in a process of its own, and publish the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help="by default, all")
    names = parser.parse_args().methods or [method.name for method in list_methods()]
    rows = []
    for name in names:
        # A fork saves importing torch again. The child's peak still counts the libraries it uses.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            peak, batch = pool.submit(measure, name).result()
        within = "yes" if peak <= LIMIT else "**no**"
        rows.append([f"`{name}`", f"{peak / 2**30:.2f}", within, batch or "all"])
        print(*rows[-1], file=sys.stderr)
    body = (
        f"One epoch of each stage and the embedding, on a planted graph of {NODES:,} nodes, "
        f"{EDGES:,} edges and {WIDTH} features, at width {WIDTH} with {CLUSTERS} clusters. The "
        "peak is the resident memory of the whole process, the graph and the libraries included."
    )
    header = ["Method", "Peak, GiB", "Within 4 GiB", "Nodes per step"]
    publish("method_memory", "Memory of every method", f"{body}\n\n{table(header, rows)}")


if __name__ == "__main__":
    main()
