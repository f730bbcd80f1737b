"""An encoder's exact output, one layer and one batch of nodes at a time."""

__all__: list[str] = []
