"""From an embedding, or from edges, to numbered clusters."""

__all__: list[str] = []
