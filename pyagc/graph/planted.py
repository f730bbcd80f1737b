"""Random graphs with planted classes, for examples, tests and benchmarks."""

from math import isqrt

import numpy as np


def planted_graph(
    n_nodes: int,
    n_edges: int,
    n_classes: int,
    n_features: int,
    seed: int,
    inside: float,
    signal: float,
    evenness: float | None,
    degree_exponent: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges ``[2, m]``, features and labels. See :func:`pyagc.io.datasets.write_planted`."""
    rng = np.random.default_rng(seed)
    if evenness is None:
        labels = rng.integers(n_classes, size=n_nodes)
    else:
        labels = rng.choice(n_classes, n_nodes, p=rng.dirichlet(np.full(n_classes, evenness)))

    # Each end of an edge is a ticket, drawn at random. A few nodes hold many.
    held = rng.zipf(degree_exponent, n_nodes).clip(max=isqrt(n_nodes))
    tickets = np.repeat(np.arange(n_nodes), held)
    edges = rng.choice(tickets, (2, n_edges))
    within = np.where(rng.random(n_edges) < inside, labels[edges[0]], -1)
    ticket_labels = labels[tickets]
    for label in np.unique(labels):
        chosen = np.flatnonzero(within == label)
        edges[1, chosen] = rng.choice(tickets[ticket_labels == label], len(chosen))

    features = rng.standard_normal((n_nodes, n_features), np.float32)
    centres = signal * rng.standard_normal((n_classes, n_features), np.float32)
    features += centres[labels]
    return edges, features, labels
