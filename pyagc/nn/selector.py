"""A layer that answers each input with a mixture of learned slots."""

from typing import Any

import torch
from torch import Tensor, nn

from pyagc.nn.linear import LinearLayer
from pyagc.ops.checks import check_positive


class SelectorZU(nn.Module):
    """Gives each output a mixture of its own memory slots, chosen by the input.

    The layer comes from PyTorch Concepts. Here the weights sum to one over the memory slots; the
    original normalises over the outputs, and so ignores its input when there is one output.

    Args:
        in_features: The width of the input.
        memory_size: The number of slots of each output.
        exogenous_size: The width of a slot, and of the selector's hidden layer.
        out_features: The number of outputs.
        temperature: Divides the logits; lower values give sharper mixtures.
        *args: Passed to the selector's last linear layer.
        **kwargs: Likewise.

    Attributes:
        memory: An embedding with a row of ``memory_size × exogenous_size`` for each output.
        selector: Maps the input to logits, ``[B, out_features, memory_size]``.

    Example:
        >>> selector = SelectorZU(in_features=8, memory_size=3, exogenous_size=5, out_features=2)
        >>> selector(torch.randn(4, 8)).shape
        torch.Size([4, 2, 5])
    """

    def __init__(
        self,
        in_features: int,
        memory_size: int,
        exogenous_size: int,
        out_features: int,
        temperature: float = 1.0,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        check_positive(temperature=temperature)
        self.in_features, self.out_features = in_features, out_features
        self.memory_size, self.exogenous_size = memory_size, exogenous_size
        self.temperature = temperature
        last = LinearLayer(exogenous_size, out_features * memory_size, *args, **kwargs)
        self.memory = nn.Embedding(out_features, memory_size * exogenous_size)
        self.selector = nn.Sequential(
            LinearLayer(in_features, exogenous_size),
            nn.LeakyReLU(),
            last,
            nn.Unflatten(-1, (out_features, memory_size)),
        )
        self.to(last.weight)

    @property
    def slots(self) -> Tensor:
        """The memory as ``[out_features, memory_size, exogenous_size]``."""
        return self.memory.weight.view(self.out_features, self.memory_size, self.exogenous_size)

    def reset_parameters(self) -> None:
        """Draw the memory and the selector afresh."""
        for module in self.modules():
            if isinstance(module, nn.Embedding | nn.Linear):
                module.reset_parameters()

    def weights(self, input: Tensor, sampling: bool = False) -> Tensor:
        """Each slot's share, ``[B, out_features, memory_size]``; one-hot when `sampling`."""
        logits = self.selector(input)
        if sampling:
            return nn.functional.gumbel_softmax(logits, tau=self.temperature, hard=True, dim=-1)
        return (logits / self.temperature).softmax(dim=-1)

    def forward(self, input: Tensor, sampling: bool = False) -> Tensor:
        """Map ``[B, in_features]`` to ``[B, out_features, exogenous_size]``.

        Args:
            input: What the choice depends on.
            sampling: Whether to pick one slot by hard Gumbel-softmax instead of mixing them.
        """
        return torch.einsum("...om,ome->...oe", self.weights(input, sampling), self.slots)
