"""SAGSC: subspace clustering of smoothed features, through a polynomial kernel."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from pyagc.models.base import BaseModel
from pyagc.models.encoding import encode
from pyagc.models.smoothing import dense_floats, smoother
from pyagc.models.subspace import left_singular_vectors
from pyagc.ops.checks import check_not_negative, check_positive


class SAGSC(BaseModel):
    """A spectral embedding of the kernel ``(u·v + bias)²``, without training.

    The rows u are those of the k leading left singular vectors of ``Â^p X``. Fettal, Labiod and
    Nadif, AAAI 2023.

    Args:
        p: The number of hops.
        k: The number of clusters, which is the embedding's width.
        bias: The kernel's constant.
    """

    def __init__(self, p: int, k: int, bias: float = 2**-0.5) -> None:
        super().__init__()
        check_not_negative(p=p, bias=bias)
        check_positive(k=k)
        self.p, self.k, self.bias = p, k, bias

    def embed(self, *args: Any, **kwargs: Any) -> Tensor:
        """The embedding, ``[n, k]``."""
        return encode(self, *args, **kwargs)

    @torch.no_grad()
    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        """The embedding, ``[n, k]``."""
        smooth = smoother(edge_index, edge_weight).polynomial(dense_floats(x), [0] * self.p + [1])
        u = left_singular_vectors(smooth, self.k)
        del smooth
        return left_singular_vectors(u, self.k + 1, iterations=3, lift=self._lift)[:, 1:]

    def _lift(self, u: Tensor) -> Tensor:
        """Unit rows whose products are in proportion to the kernel."""
        first, second = torch.triu_indices(self.k, self.k, 1, device=u.device)
        mixed = math.sqrt(2) * u[:, first] * u[:, second]
        parts = u.square(), mixed, math.sqrt(2 * self.bias) * u, u.new_full((len(u), 1), self.bias)
        return normalize(torch.cat(parts, dim=1), dim=1)
