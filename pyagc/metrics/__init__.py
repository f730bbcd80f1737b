"""Scores of a clustering, against known classes, on the graph or in an embedding."""

from pyagc.metrics.label_metrics import label_metrics
from pyagc.metrics.overlapping import overlapping_nmi
from pyagc.metrics.partition import PartitionScores, partition_scores
from pyagc.metrics.silhouette import silhouette
from pyagc.metrics.structure_metrics import conductance, cut_fraction, modularity, structure_metrics

__all__ = [
    "PartitionScores",
    "conductance",
    "cut_fraction",
    "label_metrics",
    "modularity",
    "overlapping_nmi",
    "partition_scores",
    "silhouette",
    "structure_metrics",
]
