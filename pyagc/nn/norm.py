"""Normalisation that copes with the smallest graphs, and that kernels can take over."""

from typing import Any

import torch
from torch import Tensor, nn

from pyagc.ops.gating import ColumnNorm
from pyagc.ops.kernels import suits_row_kernels
from pyagc.ops.norms import column_moments, layer_norm
from pyagc.ops.products import full_precision
from pyagc.ops.torch_internals import eager, may_bypass


class BatchNorm(nn.BatchNorm1d):
    """A ``BatchNorm1d`` that gives a lone node, which has no statistics, the running ones."""

    def forward(self, x: Tensor) -> Tensor:
        """Normalise each column of ``[n, channels]``."""
        if x.size(0) > 1:
            return super().forward(x)
        return nn.functional.batch_norm(
            x, self.running_mean, self.running_var, self.weight, self.bias, eps=self.eps
        )


def may_defer(norm: Any, x: Tensor) -> bool:
    """Whether :func:`deferred` can stand for ``norm(x)``."""
    if not (may_bypass(norm, BatchNorm) and suits_row_kernels(x) and len(x) > 1):
        return False
    return norm.affine and norm.track_running_stats and norm.momentum is not None


@eager
def deferred(norm: Any, x: Tensor) -> ColumnNorm:
    """What a kernel needs to compute ``norm(x)``. The running statistics take their step now."""
    if norm.training:
        moments = column_moments(x)
        mean, variance = moments.to(norm.running_mean.dtype)
        norm.num_batches_tracked.add_(1)
        # As in torch's own BatchNorm, this is no edit that stops an earlier call's backward pass.
        norm.running_mean.data.lerp_(mean, norm.momentum)
        norm.running_var.data.lerp_(variance * (len(x) / (len(x) - 1)), norm.momentum)
    else:
        moments = torch.stack([norm.running_mean, norm.running_var]).to(full_precision(x.dtype))
    moments[1].add_(norm.eps).rsqrt_()
    return ColumnNorm(norm.weight, norm.bias, moments, norm.training, norm.eps)


def normalized(norm: Any, x: Tensor, h: Tensor | None = None, beta: Tensor | None = None) -> Tensor:
    """``norm(x)``, times ``h + β`` if they are given; by a kernel if `norm` is a ``LayerNorm``."""
    plain = may_bypass(norm, nn.LayerNorm) and norm.bias is not None
    if plain and suits_row_kernels(x, x if h is None else h):
        return layer_norm(x, norm.weight, norm.bias, norm.eps, h, beta)
    return norm(x) if h is None or beta is None else norm(x) * (h + beta).to(h.dtype)
