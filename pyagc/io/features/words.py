"""A released import path, kept for the programs that use it."""

from pyagc.features.words import split_words

__all__ = ["split_words"]
