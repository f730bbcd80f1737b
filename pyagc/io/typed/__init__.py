"""Typed graphs: from tables, and from PyG's ``HeteroData``."""
