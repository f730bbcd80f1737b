"""A released import path, which an estimator that was pickled whole names."""

from pyagc.methods.auto.weighing import Plan

__all__ = ["Plan"]
