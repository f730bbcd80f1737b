"""A released import path, kept for the programs that use it."""

from pyagc.partition.kmeans.restarts import cluster_stability

__all__ = ["cluster_stability"]
