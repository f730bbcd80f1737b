"""A released import path, which an estimator that was pickled whole names."""

from pyagc.methods.auto.smoothed_view import Projection

__all__ = ["Projection"]
