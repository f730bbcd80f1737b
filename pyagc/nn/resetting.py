"""Fresh parameters for a module that is made of others."""

from torch import nn


def reset_nested(module: nn.Module) -> None:
    """Call `reset_parameters` on each part of `module` that has it, at every depth."""
    for part in module.modules():
        if part is not module and callable(reset := getattr(part, "reset_parameters", None)):
            reset()
