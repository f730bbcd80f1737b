"""A released import path, which an estimator that was pickled whole names."""

from pyagc.methods.auto.contrast import Contrast

__all__ = ["Contrast"]
