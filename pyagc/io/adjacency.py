"""A released import path, kept for the programs that use it."""

from pyagc.graph import Adjacency

__all__ = ["Adjacency"]
