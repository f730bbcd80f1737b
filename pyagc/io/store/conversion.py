"""A released import path, kept for the programs that use it."""

from pyagc.io.convert import convert, spilled

__all__ = ["convert", "spilled"]
