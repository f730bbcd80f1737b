"""A released import path, which an estimator that was pickled whole names."""

from pyagc.methods.auto.recipe import Recipe

__all__ = ["Recipe"]
