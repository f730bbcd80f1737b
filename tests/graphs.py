"""Small made-up graphs that tests share."""

from dataclasses import replace

import numpy as np

from pyagc.graph import Adjacency, Graph


def planted(blocks=4, size=30, p_in=0.3, p_out=0.01, width=16, signal=2.0, weighted=False, seed=0):
    """Equal blocks that show in the edges and in the features, in shuffled order."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(blocks), size))
    chance = np.where(labels[:, None] == labels, p_in, p_out)
    source, target = np.nonzero(np.triu(rng.random(chance.shape) < chance, 1))
    weights = rng.uniform(0.5, 3, len(source)) if weighted else None
    x = None
    if width:
        centres = signal * rng.standard_normal((blocks, width))
        x = (centres[labels] + rng.standard_normal((len(labels), width))).astype(np.float32)
    adjacency = Adjacency.from_edges(source, target, weights, len(labels))
    return Graph(adjacency, features=x, matrix=x, labels=labels)


def needing_both(seed=0):
    """Blocks in which a quarter of the nodes have no edges, and a third only noise for features."""
    graph, rng = planted(size=45, p_in=0.3, p_out=0.005, seed=seed), np.random.default_rng(seed + 1)
    n, (source, target) = graph.n_nodes, graph.adjacency.edge_index()
    lone, blank, _ = np.split(rng.permutation(n), [n // 4, n // 4 + n // 3])
    kept = ~np.isin(source, lone) & ~np.isin(target, lone)
    x = graph.features.copy()
    x[blank] = x.mean(axis=0) + rng.standard_normal(x[blank].shape)
    adjacency = Adjacency.from_edges(source[kept], target[kept], None, n)
    return replace(graph, adjacency=adjacency, features=x, matrix=x)


def as_data(graph):
    """`graph` as a PyG Data."""
    import torch
    from torch_geometric.data import Data

    arrays = {
        "x": graph.features,
        "edge_index": graph.adjacency.edge_index(),
        "edge_weight": graph.adjacency.weights,
        "y": graph.labels,
    }
    tensors = {name: torch.tensor(array) for name, array in arrays.items() if array is not None}
    return Data(**tensors, num_nodes=graph.n_nodes)


def two_levels(seed=0):
    """Three blocks of three blocks each, in the edges and in the features. Labels are the nine."""
    rng, fine = np.random.default_rng(seed), np.arange(270) % 9
    coarse = fine // 3
    chance = np.select([fine[:, None] == fine, coarse[:, None] == coarse], [0.6, 0.06], 0.003)
    source, target = np.nonzero(np.triu(rng.random(chance.shape) < chance, 1))
    x = np.hstack([np.eye(9)[fine], 0.7 * np.eye(3)[coarse], np.zeros((270, 12))])
    x = (x + 0.25 * rng.standard_normal(x.shape)).astype(np.float32)
    return Graph(Adjacency.from_edges(source, target, None, 270), x, matrix=x, labels=fine)
