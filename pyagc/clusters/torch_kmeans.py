"""A released import path, kept for the programs that use it."""

from pyagc.partition.kmeans.torch_kmeans import TorchKMeans

__all__ = ["TorchKMeans"]
