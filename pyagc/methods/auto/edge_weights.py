"""Edge weights on a logarithmic scale, so that a few huge ones do not hide all the others."""

from dataclasses import replace

import numpy as np

from pyagc.graph import Graph
from pyagc.utils.arrays import sample_rows
from pyagc.utils.memory import allocate, blocks

_SAMPLE = 1_000_000
_LIGHTEST = 1e-30  # Weights must stay positive in float32.


def with_tamed_weights(graph: Graph, memory_limit: int | None) -> Graph:
    """`graph` with each weight w as ``log(1 + w / median)``, which no unit changes."""
    weights = graph.adjacency.weights
    if weights is None or len(weights) == 0:
        return graph
    median = np.median(weights[sample_rows(len(weights), _SAMPLE)].astype(np.float64))
    tamed = allocate(weights.shape, np.float32, memory_limit)
    for part in blocks(len(weights), _SAMPLE):
        tamed[part] = np.log1p(weights[part] / median).clip(min=_LIGHTEST)
    return replace(graph, adjacency=replace(graph.adjacency, weights=tamed))
