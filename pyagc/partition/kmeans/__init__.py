"""k-means: its first centres, Lloyd's loop and its restarts."""

__all__: list[str] = []
