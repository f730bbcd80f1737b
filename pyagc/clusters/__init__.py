"""Cluster heads, which turn embeddings into clusters, and k-means."""

from pyagc.clusters.base_cluster_head import BaseClusterHead
from pyagc.clusters.dec_cluster_head import DECClusterHead
from pyagc.clusters.dink_cluster_head import DinkClusterHead
from pyagc.clusters.dmon_cluster_head import DMoNClusterHead
from pyagc.clusters.inc_cluster_head import INCClusterHead
from pyagc.clusters.kmeans_cluster_head import KMeansClusterHead
from pyagc.clusters.mincut_cluster_head import MinCutClusterHead
from pyagc.clusters.neuromap_cluster_head import NeuromapClusterHead
from pyagc.clusters.sbm_cluster_head import SBMClusterHead, SBMMatchClusterHead
from pyagc.clusters.selector_cluster_head import SelectorClusterHead
from pyagc.partition.kmeans.torch_kmeans import TorchKMeans
from pyagc.partition.kmeans.triton_kmeans import TritonKMeans

__all__ = [
    "BaseClusterHead",
    "DECClusterHead",
    "DMoNClusterHead",
    "DinkClusterHead",
    "INCClusterHead",
    "KMeansClusterHead",
    "MinCutClusterHead",
    "NeuromapClusterHead",
    "SBMClusterHead",
    "SBMMatchClusterHead",
    "SelectorClusterHead",
    "TorchKMeans",
    "TritonKMeans",
]
