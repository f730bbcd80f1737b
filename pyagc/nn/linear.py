"""Linear layers that can compute only some of their outputs."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from pyagc.ops import SparseMatrix, compact_features
from pyagc.ops.dense import as_autocast, linear, transposed


def _outputs(layer: Any, output_subset: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """The weight and the bias of `layer`, for the outputs wanted."""
    if output_subset is None:
        return layer.weight, layer.bias
    subset = torch.as_tensor(output_subset)
    if subset.dim() != 1:
        raise NotImplementedError(
            f"output_subset must have one dimension, but has the shape {list(subset.shape)}."
        )
    return layer.weight[..., subset, :], None if layer.bias is None else layer.bias[..., subset]


class LinearLayer(nn.Linear):
    """A :class:`torch.nn.Linear` that can compute a subset of its outputs, at their cost alone.

    The constructor and the ``state_dict`` are those of :class:`torch.nn.Linear`.

    Example:
        >>> layer, x = LinearLayer(8, 1000), torch.randn(4, 8)
        >>> layer(x, output_subset=torch.tensor([7, 2])).shape
        torch.Size([4, 2])
    """

    def forward(self, x: Tensor | SparseMatrix, output_subset: Tensor | None = None) -> Tensor:
        """Map ``[..., in_features]`` to ``[..., out_features]``.

        Args:
            x: Dense, or a sparse matrix.
            output_subset: A one-dimensional index of the outputs to compute, in their order.
        """
        weight, bias = _outputs(self, output_subset)
        if isinstance(x, Tensor) and x.layout == torch.strided:
            return linear(x, weight, bias)
        out = compact_features(x) @ transposed(weight)
        return as_autocast(out if bias is None else out + bias)


class StackedLinearLayer(nn.Module):
    """Independent linear layers of one shape, applied in one batched product.

    Args:
        n_stacks: The number of layers.
        in_features: The width of each layer's input.
        out_features: The width of each layer's output.
        bias: Whether the layers have biases.
        device: Where the parameters live.
        dtype: Their type.

    Attributes:
        weight: ``[n_stacks, out_features, in_features]``.
        bias: ``[n_stacks, out_features]``, or None.
    """

    def __init__(
        self,
        n_stacks: int,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.n_stacks, self.in_features, self.out_features = n_stacks, in_features, out_features
        weight = torch.empty(n_stacks, out_features, in_features, device=device, dtype=dtype)
        self.weight = nn.Parameter(weight)
        self.bias: nn.Parameter | None
        offsets = nn.Parameter(weight.new_empty(n_stacks, out_features)) if bias else None
        self.register_parameter("bias", offsets)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw each layer's parameters as :class:`torch.nn.Linear` does."""
        bound = 1 / math.sqrt(self.in_features) if self.in_features else 0
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -bound, bound)

    def forward(
        self, x: Tensor, output_subset: Tensor | None = None, stack_subset: Tensor | None = None
    ) -> Tensor:
        """Map ``[..., n_stacks, in_features]`` to ``[..., n_stacks, out_features]``.

        Args:
            x: One input for each stack, or for each of the `s` that `stack_subset` names.
            output_subset: A one-dimensional index of the outputs to compute.
            stack_subset: ``[..., s]``: for each row, the stacks that its inputs go through.
        """
        weight, bias = _outputs(self, output_subset)
        if stack_subset is not None:
            weight, bias = weight[stack_subset], None if bias is None else bias[stack_subset]
        out = torch.einsum("...si,...soi->...so", x, weight)
        return out if bias is None else out + bias

    def extra_repr(self) -> str:
        """The sizes, for printing."""
        return (
            f"n_stacks={self.n_stacks}, in_features={self.in_features}, "
            f"out_features={self.out_features}, bias={self.bias is not None}"
        )
