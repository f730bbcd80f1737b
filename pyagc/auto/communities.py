"""A released import path, which an estimator that was pickled whole names."""

from pyagc.methods.auto.communities import Memberships
from pyagc.partition.search import Search

__all__ = ["Memberships", "Search"]
