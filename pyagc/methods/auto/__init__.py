"""The default recipe."""

__all__: list[str] = []
