"""PyG's aggregations and degree scalers, on messages that are made in chunks."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn import aggr

from pyagc.ops.messages import Messages, Reduction
from pyagc.ops.torch_internals import is_unwatched

_NAMES = {
    aggr.SumAggregation: "sum",
    aggr.MeanAggregation: "mean",
    aggr.MaxAggregation: "amax",
    aggr.MinAggregation: "amin",
    aggr.VarAggregation: "var",
    aggr.StdAggregation: "std",
}
_NEEDS: dict[str, tuple[Reduction, ...]] = {
    "sum": ("sum",),
    "mean": ("sum",),
    "amax": ("amax",),
    "amin": ("amin",),
    "var": ("sum", "squares"),
    "std": ("sum", "squares"),
}
_LEAST_VARIANCE = 1e-5  # PyG takes a smaller one for zero.
#: The factor of each of PNA's scalers, from the degrees and PyG's module of their averages.
SCALERS: dict[str, Callable[[Tensor, Any], Tensor]] = {
    "identity": lambda degree, _: torch.ones_like(degree),
    "amplification": lambda degree, usual: degree.log1p() / usual.avg_deg_log,
    "attenuation": lambda degree, usual: usual.avg_deg_log / degree.clamp(min=1).log1p(),
    "linear": lambda degree, usual: degree / usual.avg_deg_lin,
    "inverse_linear": lambda degree, usual: usual.avg_deg_lin / degree.clamp(min=1),
}


def aggregation_names(module: Any) -> list[str] | None:
    """What `module` puts side by side, or None if :func:`aggregate` cannot do the same."""
    several = type(module) is aggr.MultiAggregation and module.mode == "cat"
    parts = list(module.aggrs) if several else [module]
    if not all(type(part) in _NAMES for part in parts) or not is_unwatched(module):
        return None
    if any(getattr(part, "semi_grad", False) for part in module.modules()):
        return None
    return [_NAMES[type(part)] for part in parts]


def in_degrees(messages: Messages) -> Tensor:
    """The number of messages to each receiver, ``[size, 1]``."""
    receivers = messages.edge_index[1]
    counts = receivers.new_zeros(messages.size)
    return counts.index_add_(0, receivers, torch.ones_like(receivers)).unsqueeze(1)


def aggregate(messages: Messages, names: Sequence[str]) -> Tensor:
    """The aggregations `names` of each receiver's messages, side by side; zeros if it has none."""
    own = None
    if not messages.steps:  # The receiver's part is then the same in all its messages.
        own = messages.target
        messages = Messages(messages.edge_index, messages.size, messages.source)
    needs = list(dict.fromkeys(kind for name in names for kind in _NEEDS[name]))
    reduced: dict[str, Tensor] = dict(zip(needs, messages.reduce(*needs), strict=True))
    degree = in_degrees(messages)
    parts = [_finish(name, reduced, degree, own) for name in names]
    return parts[0] if len(parts) == 1 else torch.cat(parts, dim=1)


def _finish(name: str, reduced: dict[str, Tensor], degree: Tensor, own: Tensor | None) -> Tensor:
    count = degree.clamp(min=1)
    if name == "sum":
        return reduced[name] if own is None else reduced[name] + degree * own
    if name in ("var", "std"):
        variance = reduced["squares"] / count - (reduced["sum"] / count).square()
        if name == "var":
            return variance
        deviation = variance.clamp(min=_LEAST_VARIANCE).sqrt()
        return deviation.masked_fill(deviation <= math.sqrt(_LEAST_VARIANCE), 0)
    value = reduced["sum"] / count if name == "mean" else reduced[name]
    return (value if own is None else value + own).masked_fill(degree == 0, 0)
