"""Sums and softmax over groups of rows, through torch_scatter where it is installed."""

import os
from functools import cache
from importlib import import_module
from types import ModuleType

import torch
from torch import Tensor

from pyagc.ops.pattern import check_indices
from pyagc.ops.torch_internals import capturable, transforming


def scatter_module() -> ModuleType | None:
    """``torch_scatter``, unless it does not import or ``PYAGC_NO_SCATTER`` is set."""
    return None if os.environ.get("PYAGC_NO_SCATTER", "0") not in ("", "0") else _import_scatter()


@cache
def _import_scatter() -> ModuleType | None:
    try:
        return import_module("torch_scatter")
    except (ImportError, OSError, RuntimeError):  # the last two: built for another torch or CUDA
        return None


def _spread(index: Tensor, values: Tensor) -> Tensor:
    return index.long().view(-1, *[1] * (values.dim() - 1)).expand_as(values)


@capturable
def segment_sum(values: Tensor, index: Tensor, size: int) -> Tensor:
    """Add up the rows of `values` that share an `index`, into ``[size, ...]``."""
    if not transforming() and (scatter := scatter_module()):
        return scatter.scatter_sum(values, index.long(), dim=0, dim_size=size)
    return values.new_zeros(size, *values.shape[1:]).scatter_add_(0, _spread(index, values), values)


@capturable
def segment_softmax(values: Tensor, index: Tensor, size: int) -> Tensor:
    """Softmax over the rows of `values` that share an `index`, which is below `size`.

    A group whose values are all minus infinity gets zeros.
    """
    if not transforming():  # torch_scatter's compiled code would write out of bounds.
        check_indices(index.long(), size)
    return unchecked_softmax(values, index, size)


@capturable
def unchecked_softmax(values: Tensor, index: Tensor, size: int) -> Tensor:
    """:func:`segment_softmax`, for an `index` that is known to be in range."""
    index, logits = index.long(), values.detach()
    scatter = None if transforming() else scatter_module()
    if scatter and (values.is_cpu or (values.is_cuda and scatter.cuda_version != -1)):
        peak = scatter.scatter_max(logits, index, dim=0, dim_size=size)[0]
    else:
        peak = logits.new_full((size, *logits.shape[1:]), torch.finfo(logits.dtype).min)
        peak = peak.scatter_reduce(0, _spread(index, logits), logits, "amax")
    spread = _spread(index, values)
    weights = (values - peak.gather(0, spread)).exp()
    totals = segment_sum(weights, index, size)
    return weights / totals.where(totals > 0, 1).gather(0, spread)
