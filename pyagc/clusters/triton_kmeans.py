"""A released import path, kept for the programs that use it."""

from pyagc.partition.kmeans.triton_kmeans import TritonKMeans

__all__ = ["TritonKMeans"]
