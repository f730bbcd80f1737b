"""A released import path, kept for the programs that use it."""

from pyagc.features.words import split_words
from pyagc.io.transformer import FeatureTransformer

__all__ = ["FeatureTransformer", "split_words"]
