"""Readers of graph file formats and of graphs in memory. Each returns a ``Parsed``."""

from pyagc.io.formats.detection import FORMATS, detect, pair_folder, read, warn_of_node_tables
from pyagc.io.formats.objects import from_object

__all__ = ["FORMATS", "detect", "from_object", "pair_folder", "read", "warn_of_node_tables"]
