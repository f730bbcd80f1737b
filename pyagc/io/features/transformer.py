"""A released import path, kept for the programs that use it."""

from pyagc.features.transformer import FeatureTransformer

__all__ = ["FeatureTransformer"]
