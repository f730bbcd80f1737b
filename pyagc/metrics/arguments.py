"""The arguments that all metrics share."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from pyagc.utils.errors import InputError


def as_array(values: Any) -> np.ndarray:
    """A tensor on any device, an array or a list, as an array."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.double() if values.is_floating_point() else values
    return np.asarray(values)


def as_labels(values: Any, name: str) -> np.ndarray:
    """One label per node, as a flat array."""
    labels = as_array(values)
    if labels.ndim == 2 and 1 in labels.shape:
        return labels.ravel()
    if labels.ndim != 1:
        message = f"{name} must hold one label per node, not shape {list(labels.shape)}."
        raise InputError(message, option=name)
    return labels


def metric_names(metrics: str | Sequence[str], known: Collection[str]) -> list[str]:
    """The names asked for, all of which are known."""
    names = [metrics] if isinstance(metrics, str) else list(metrics)
    if unknown := [name for name in names if name not in known]:
        message = f"Invalid metric(s): {unknown}. The choices are: {', '.join(known)}."
        raise InputError(message, kind="unknown_name", option="metrics")
    return names
