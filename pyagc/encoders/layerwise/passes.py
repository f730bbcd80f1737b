"""The driver of layer-wise inference: a pass over all nodes for each layer."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from pyagc.utils.progress import progress

#: Maps a table with a row for each node to the next one, working a batch at a time.
Pass = Callable[[Any], Tensor]


@torch.no_grad()
def run_passes(encoder: nn.Module, passes: Sequence[Pass], x: Any, show: bool = False) -> Tensor:
    """Take the features `x` through `passes`, with `encoder` in evaluation mode meanwhile."""
    modes = {module: module.training for module in encoder.modules()}
    encoder.eval()
    try:
        with progress("Inference", len(passes), show) as advance:
            for one_pass in passes:
                x = one_pass(x)
                advance(1)
    finally:
        for module, training in modes.items():
            module.training = training
    return x
