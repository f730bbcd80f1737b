"""The graph type. Nothing here imports torch."""

from pyagc.graph.csr import Adjacency
from pyagc.graph.graph import Graph, Matrix, Span
from pyagc.graph.read_info import KINDS, Column, ReadInfo

__all__ = ["KINDS", "Adjacency", "Column", "Graph", "Matrix", "ReadInfo", "Span"]
