"""A released import path, kept for the programs that use it."""

from pyagc.graph.census import summarize

__all__ = ["summarize"]
