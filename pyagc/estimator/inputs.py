"""Whatever the user hands to the estimator, as a graph that a method may see."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from pyagc.features.transformer import FeatureTransformer
from pyagc.graph import Graph, Matrix
from pyagc.graph.typed import TypedGraph
from pyagc.io import ReadOptions, load_graph
from pyagc.utils.digest import digest
from pyagc.utils.memory import blocks

# Features are stored by their density, not by how they came, so that a file and the Data read
# from it take the same path through the kernels and give the same clusters.
_SPARSE_BELOW = 0.1


def as_graph(
    source: Any, features: Any = None, transformer: FeatureTransformer | None = None
) -> Graph:
    """Read `source`, which may also be a pair ``(adjacency, features)``."""
    if isinstance(source, tuple) and len(source) == 2 and features is None:
        source, features = source
    graph = load_graph(source, options=ReadOptions(features=features), transformer=transformer)
    if isinstance(graph, TypedGraph):
        types = {name: as_graph(nodes) for name, nodes in graph.types.items()}
        if all(types[name].features is graph.types[name].features for name in types):
            return graph
        return TypedGraph.of(types, graph.relations, graph.info, graph.focus)
    if graph.n_features == 0 or graph.features is None:
        return replace(graph, features=None)
    stored = _by_density(graph.features)
    matrix = stored if graph.matrix is graph.features else graph.matrix
    return replace(graph, features=stored, matrix=matrix)


def _by_density(features: Matrix) -> Matrix:
    if isinstance(features, np.memmap):
        return features
    filled = np.count_nonzero(features if isinstance(features, np.ndarray) else features.data)
    if filled >= _SPARSE_BELOW * features.shape[0] * features.shape[1]:
        return features if isinstance(features, np.ndarray) else features.toarray()
    matrix = features if isinstance(features, sp.csr_array) else sp.csr_array(features)
    if matrix.nnz != filled or not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    return matrix


def without_labels(graph: Graph) -> Graph:
    """`graph` with nothing left in it that could steer a method toward the true classes."""
    if isinstance(graph, TypedGraph):
        graph = replace(graph, types={name: without_labels(g) for name, g in graph.types.items()})
    return replace(graph, labels=None, label_names=None, splits={})


def has_constant_features(graph: Graph) -> bool:
    """Whether `graph` has features, and they are the same for all of its nodes."""
    if (x := graph.features) is None:
        return False
    parts = (x[rows] for rows in blocks(graph.n_nodes, 256))
    first = sp.csr_array(x[:1]).toarray()
    return all((sp.csr_array(part).toarray() == first).all() for part in parts)


def fingerprint(graph: Graph) -> str:
    """A digest of edges and features, by which a model knows its training graph again."""
    if isinstance(graph, TypedGraph):
        parts: list[Any] = [f"{name} {fingerprint(g)}" for name, g in graph.types.items()]
        for each in graph.relations:
            links = each.links
            parts += [each.name, np.array(links.tocoo().coords, np.int64), links.data]
        return digest([str(graph.focus), *parts])
    adjacency, features = graph.adjacency, graph.features
    arrays = [adjacency.indptr, adjacency.indices, adjacency.weights]
    if isinstance(features, np.ndarray | None):
        arrays.append(features)
    else:
        arrays += [features.indptr.astype(np.int64), features.indices.astype(np.int32, copy=False)]
        arrays.append(features.data)
    return digest([f"{graph.n_nodes} {graph.n_features}", *arrays])
