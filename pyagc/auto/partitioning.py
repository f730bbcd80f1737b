"""A released import path, kept for the programs that use it."""

from pyagc.partition.partitioning import Partition, partition

__all__ = ["Partition", "partition"]
