"""A released import path, kept for the programs that use it."""

from pyagc.features.transformer import FeatureTransformer
from pyagc.features.words import split_words

__all__ = ["FeatureTransformer", "split_words"]
