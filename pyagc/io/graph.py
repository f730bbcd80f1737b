"""A released import path, kept for the programs that use it."""

from pyagc.graph import Column, Graph, Matrix, ReadInfo
from pyagc.io.parsed import Parsed

__all__ = ["Column", "Graph", "Matrix", "Parsed", "ReadInfo"]
