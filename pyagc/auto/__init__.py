"""A released import path, kept for the programs that use it."""

from pyagc.auto.partitioning import Partition, partition
from pyagc.features.compressor import Compressor
from pyagc.methods.auto.evidence import groups_are_real
from pyagc.partition.kmeans.restarts import cluster_stability

__all__ = ["Compressor", "Partition", "cluster_stability", "groups_are_real", "partition"]
