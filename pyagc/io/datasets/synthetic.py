"""A made-up dataset in OGB's binary layout, for examples and benchmarks that need no download."""

import os
from pathlib import Path

import numpy as np

from pyagc.graph.planted import planted_graph
from pyagc.utils.atomic import atomic_folder
from pyagc.utils.errors import InputError


def write_planted(
    folder: str | os.PathLike[str],
    n_nodes: int = 2000,
    n_edges: int = 20_000,
    n_classes: int = 5,
    n_features: int = 32,
    seed: int = 0,
    *,
    inside: float = 0.5,
    signal: float = 0.25,
    evenness: float | None = None,
    degree_exponent: float = 2.5,
) -> Path:
    """Write a graph with planted classes and heavy-tailed degrees into `folder`, and return that.

    The split is 60% training, 20% validation and 20% test.

    Args:
        folder: A new or empty folder.
        n_nodes: The number of nodes.
        n_edges: The number of edges drawn, repeats and self loops included.
        n_classes: The number of classes.
        n_features: The number of features.
        seed: The same seed gives the same graph.
        inside: The share of edges that are drawn within a class. The others ignore the classes.
        signal: The spread of the classes' mean features, where the noise has a spread of 1.
        evenness: The Dirichlet concentration of the classes' shares, which differ more as it
            falls. With None, they are equal.
        degree_exponent: The exponent of the degrees' power law. Hubs grow as it falls towards 1.
    """
    if Path(folder).exists() and any(Path(folder).iterdir()):
        raise InputError(f"{folder} is not empty. Name a new folder.", option="folder")
    sizes = (n_nodes, n_edges, n_classes, n_features)
    edges, features, labels = planted_graph(*sizes, seed, inside, signal, evenness, degree_exponent)
    splits = np.split(np.arange(n_nodes), [n_nodes * 3 // 5, n_nodes * 4 // 5])

    with atomic_folder(folder) as draft:
        raw, split = draft / "raw", draft / "split" / "random"
        raw.mkdir()
        split.mkdir(parents=True)
        np.savez(
            raw / "data.npz",
            edge_index=edges,
            node_feat=features,
            num_nodes_list=[n_nodes],
            num_edges_list=[n_edges],
        )
        np.savez(raw / "node-label.npz", node_label=labels[:, None])
        for name, nodes in zip(("train", "valid", "test"), splits, strict=True):
            np.savetxt(split / f"{name}.csv.gz", nodes, "%d")
    return Path(folder)
