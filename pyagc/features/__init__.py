"""Columns and text to numbers. Nothing here imports torch."""

__all__: list[str] = []
