"""The table with a row per cluster."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from pyagc.explain.attributes import find_traits
from pyagc.explain.members import node_ids, node_names, typical_members
from pyagc.explain.naming import name_clusters
from pyagc.explain.sample import first_of_each
from pyagc.explain.traits import sentence
from pyagc.graph import Graph
from pyagc.metrics.partition import shared_scores

_MEMBERS = 5
_HUBS = 3
_LINKS = 3


def describe_clusters(
    graph: Graph,
    labels: np.ndarray,
    embedding: np.ndarray,
    confidence: np.ndarray,
    stability: np.ndarray,
) -> pd.DataFrame:
    """A row per cluster, which says what it is. The graph's own labels are never looked at.

    Args:
        graph: The graph as it was read.
        labels: The cluster of each node, from 0.
        embedding: A row per node, possibly a memory map.
        confidence: From 0 to 1 per node.
        stability: From 0 to 1 per cluster.

    Returns:
        The columns ``cluster``, ``size``, ``name``, ``attributes``, ``typical_members``,
        ``best_connected``, ``conductance``, ``stability``, ``confidence``, ``links_to`` and
        ``traits``, which holds the attributes as numbers.
    """
    labels, edges = np.asarray(labels, np.int64), graph.adjacency
    sizes, degrees = np.bincount(labels), np.diff(edges.indptr)
    k = len(sizes)
    structure = shared_scores(edges, labels)
    source, target, _ = strongest_links(structure.links, _LINKS)
    typical = typical_members(embedding, labels, degrees, _MEMBERS)
    hubs = first_of_each(labels, _HUBS, -degrees, -confidence)
    traits = find_traits(graph, labels)
    return pd.DataFrame(
        {
            "cluster": np.arange(k),
            "size": sizes,
            "name": name_clusters(traits, _split(node_names(graph, hubs), labels[hubs], k)),
            "attributes": [sentence(found) for found in traits],
            "typical_members": _split(node_ids(graph, typical), labels[typical], k),
            "best_connected": _split(node_ids(graph, hubs), labels[hubs], k),
            "conductance": structure.conductances,
            "stability": np.asarray(stability, np.float64),
            "confidence": np.bincount(labels, confidence) / sizes.clip(min=1),
            "links_to": _split(target.tolist(), source, k),
            "traits": traits,
        }
    )


def strongest_links(links: sp.csr_array, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each cluster, its `count` heaviest links to others: both their ends, and their weight."""
    entries = links.tocoo()
    between = (entries.row != entries.col) & (entries.data > 0)
    source, target, weight = entries.row[between], entries.col[between], entries.data[between]
    kept = first_of_each(source, count, -weight)
    return source[kept], target[kept], weight[kept]


def _split(items: Sequence[Any], clusters: np.ndarray, k: int) -> list[list[Any]]:
    lists: list[list[Any]] = [[] for _ in range(k)]
    for item, cluster in zip(items, clusters.tolist(), strict=True):
        lists[cluster].append(item)
    return lists
