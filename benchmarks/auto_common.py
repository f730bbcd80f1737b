"""What the benchmarks of ``auto`` share: the graphs, a timed fit, and the baselines."""

import random
import time
import warnings
from functools import cache

import numpy as np
from common import data_dir

from pyagc import GraphClusterer
from pyagc.graph import Graph
from pyagc.io import load_graph
from pyagc.metrics import label_metrics

PLANETOID = ["Cora", "CiteSeer", "PubMed"]
NINE = [*PLANETOID, "amazon_photo", "coauthor_cs", "acm", "wiki", "blogcatalog", "texas"]
SEEDS = (0, 1, 2)


@cache
def load(name: str) -> Graph:
    """The graph called `name`, with its labels."""
    if (tables := data_dir() / "tables" / name).is_dir():
        return load_graph(tables / "edges.csv", tables / "nodes.csv", label="label")
    return load_graph(
        data_dir() / (f"planetoid/{name}" if name in PLANETOID else f"npz/{name}.npz")
    )


def n_classes(graph: Graph) -> int:
    """The number of classes that have a node."""
    return len(np.unique(graph.labels[graph.labels >= 0]))


def fit(graph: Graph, k: int | None, seed: int, **options: object) -> tuple[GraphClusterer, float]:
    """A fitted model and the seconds that the fit took."""
    model = GraphClusterer(k, random_state=seed, device="cpu", verbose=False, **options)
    start = time.perf_counter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model.fit(graph)
    return model, time.perf_counter() - start


def score(truth: np.ndarray, clusters: np.ndarray, metric: str = "NMI") -> float:
    """A score against the classes, in percent."""
    return 100 * label_metrics(truth, clusters, [metric])[metric]


def subgraph(graph: Graph, nodes: np.ndarray) -> Graph:
    """`nodes` in this order, numbered from 0 and without ids, and the edges between them."""
    edges = graph.adjacency.to_scipy()[nodes][:, nodes].tocoo()
    weights = edges.data if graph.weighted else None
    adjacency = type(graph.adjacency).from_edges(edges.row, edges.col, weights, len(nodes))
    features = None if graph.features is None else graph.features[nodes]
    return Graph(adjacency, features, labels=graph.labels[nodes], matrix=features)


def igraph_leiden(graph: Graph, seed: int) -> tuple[np.ndarray, float]:
    """igraph's modularity communities with its default two iterations, and the seconds taken."""
    import igraph

    source, target = graph.adjacency.edge_index()
    once = source < target
    other = igraph.Graph(graph.n_nodes, np.stack([source[once], target[once]], 1))
    weights = graph.adjacency.weights[once].tolist() if graph.weighted else None
    random.seed(seed)
    start = time.perf_counter()
    found = other.community_leiden("modularity", weights)
    return np.array(found.membership), time.perf_counter() - start
