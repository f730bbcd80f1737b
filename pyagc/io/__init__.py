"""Reading and writing graphs. Nothing here imports torch."""

from typing import TYPE_CHECKING

from pyagc.graph import Adjacency, Column, Graph, ReadInfo
from pyagc.io.options import ReadOptions
from pyagc.io.parsed import Parsed
from pyagc.utils.exports import lazy_names

if TYPE_CHECKING:
    from pyagc.features.transformer import FeatureTransformer
    from pyagc.graph.census import summarize
    from pyagc.io.load import load_graph

# The readers need pandas and pyarrow, which those who only hold a graph should not wait for.
_HOMES = {
    "FeatureTransformer": "features.transformer",
    "load_graph": "io.load",
    "summarize": "graph.census",
}

__all__ = [
    "Adjacency",
    "Column",
    "FeatureTransformer",
    "Graph",
    "Parsed",
    "ReadInfo",
    "ReadOptions",
    "load_graph",
    "summarize",
]


__getattr__, __dir__ = lazy_names(__name__, _HOMES)
