"""A fitted model as a page to show, as figures for a notebook, or as a file for others."""

from pyagc.report.export import export_model
from pyagc.report.figures import (
    plot_cluster_graph,
    plot_confusion,
    plot_history,
    plot_k_scores,
    plot_map,
)
from pyagc.report.page import explore, write_report

__all__ = [
    "explore",
    "export_model",
    "plot_cluster_graph",
    "plot_confusion",
    "plot_history",
    "plot_k_scores",
    "plot_map",
    "write_report",
]
