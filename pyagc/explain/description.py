"""The table with a row per cluster."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from pyagc.explain.attributes import find_traits
from pyagc.explain.leftovers import find_leftovers
from pyagc.explain.members import node_captions, node_ids, node_names, typical_members
from pyagc.explain.naming import Subject, name_clusters
from pyagc.explain.sample import first_of_each
from pyagc.explain.traits import sentence
from pyagc.graph import Graph
from pyagc.graph.typed import degrees_of, hides_types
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
    *,
    names: Mapping[int, str] | None = None,
    parents: np.ndarray | None = None,
) -> pd.DataFrame:
    """A row per cluster, which says what it is. The graph's own labels are never looked at.

    Args:
        graph: The graph as it was read.
        labels: The cluster of each node, from 0. A number that is not used gets no row.
        embedding: A row per node, possibly a memory map.
        confidence: From 0 to 1 per node.
        stability: From 0 to 1, indexed by cluster number.
        names: The names that are settled, by cluster number. The others will differ from them.
        parents: Each node's cluster at the next coarser level, if there is one. Names then say
            what tells a cluster from its siblings.

    Returns:
        The columns ``cluster``, ``size``, ``name``, ``attributes``, ``typical_members``,
        ``best_connected``, ``conductance``, ``stability``, ``confidence``, ``links_to``,
        ``traits``, which holds the attributes as numbers, ``examples``, which shows the typical
        members by name or text, and ``leftovers``. The index is the cluster number.
    """
    labels, edges = np.asarray(labels, np.int64), graph.adjacency
    structure, degrees = shared_scores(edges, labels), degrees_of(graph)
    source, target, _ = strongest_links(structure.links, _LINKS)
    used = np.bincount(labels) > 0
    numbers, row_of = np.flatnonzero(used), np.cumsum(used) - 1
    labels, k = row_of[labels], len(numbers)
    sizes = np.bincount(labels)
    typical = typical_members(embedding, labels, degrees, _MEMBERS)
    hubs = first_of_each(labels, _HUBS, -degrees, -confidence)
    parent_of = None
    if parents is not None:
        parent_of = np.zeros(k, np.int64)
        parent_of[labels] = parents
    traits, conductance = find_traits(graph, labels, parent_of), structure.conductances[numbers]
    leftovers = find_leftovers(edges, labels, traits, conductance)
    if hides_types(graph):
        leftovers[:] = False  # Nodes of other types hold these clusters together.
    hub_names = _split(_short_names(graph, hubs), labels[hubs], k)
    families = [0] * k if parent_of is None else parent_of.tolist()
    subjects = map(Subject, numbers.tolist(), traits, hub_names, leftovers, families)
    return pd.DataFrame(
        {
            "cluster": numbers,
            "size": sizes,
            "name": name_clusters(list(subjects), names or {}),
            "attributes": [sentence(found) for found in traits],
            "typical_members": _split(node_ids(graph, typical), labels[typical], k),
            "best_connected": _split(node_ids(graph, hubs), labels[hubs], k),
            "conductance": conductance,
            "stability": np.asarray(stability, np.float64)[numbers],
            "confidence": np.bincount(labels, confidence) / sizes,
            "links_to": _split(target.tolist(), row_of[source], k),
            "traits": traits,
            "examples": _split(node_captions(graph, typical), labels[typical], k),
            "leftovers": leftovers,
        },
        index=numbers,
    )


def strongest_links(links: sp.csr_array, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each cluster, its `count` heaviest links to others: both their ends, and their weight."""
    entries = links.tocoo()
    between = (entries.row != entries.col) & (entries.data > 0)
    source, target, weight = entries.row[between], entries.col[between], entries.data[between]
    kept = first_of_each(source, count, -weight)
    return source[kept], target[kept], weight[kept]


def _short_names(graph: Graph, rows: np.ndarray) -> list[str]:
    """Names or ids, and captions only for the nodes that go by a bare number."""
    pairs = zip(node_names(graph, rows), node_captions(graph, rows), strict=True)
    return [caption if name.isdecimal() else name for name, caption in pairs]


def _split(items: Sequence[Any], clusters: np.ndarray, k: int) -> list[list[Any]]:
    lists: list[list[Any]] = [[] for _ in range(k)]
    for item, cluster in zip(items, clusters.tolist(), strict=True):
        lists[cluster].append(item)
    return lists
