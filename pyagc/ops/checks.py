"""Checks of the options of layers, encoders, transforms and models."""

from collections.abc import Callable, Collection
from numbers import Real
from typing import Any

from torch import Tensor

from pyagc.utils.errors import InputError, unknown_name


def _check(options: dict[str, float], rule: str, holds: Callable[[Any], Any]) -> None:
    for name, value in options.items():
        if not (isinstance(value, Real | Tensor) and holds(value)):
            raise InputError(f"{name} must be {rule}; got {value!r}.", option=name)


def check_positive(**options: float) -> None:
    """Raise unless each of `options` is above zero."""
    _check(options, "positive", lambda value: value > 0)


def check_not_negative(**options: float) -> None:
    """Raise unless each of `options` is zero or more."""
    _check(options, "0 or more", lambda value: value >= 0)


def check_at_least(least: int, /, **options: float) -> None:
    """Raise unless each of `options` is `least` or more."""
    _check(options, f"at least {least}", lambda value: value >= least)


def check_share(**options: float) -> None:
    """Raise unless each of `options` is a share or a probability."""
    _check(options, "between 0 and 1, as a share or a probability", lambda value: 0 <= value <= 1)


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    """Raise unless the option `name` has one of `choices`."""
    if value not in choices:
        raise unknown_name(name, value, choices, option=name)


def check_batch(batch: Tensor | None, n_nodes: int, edge_index: Any) -> None:
    """Raise unless `batch` can name each node's graph, and is not the edges' weights instead."""
    if batch is None:
        return
    if batch.dim() != 1 or batch.size(0) != n_nodes:
        cause = f"batch has the shape {list(batch.shape)}, for {n_nodes} nodes."
    elif batch.is_floating_point() and getattr(edge_index, "shape", None) == (2, n_nodes):
        cause = f"batch must hold integers, not {batch.dtype}."
    else:
        return
    raise InputError(
        f"{cause} This third argument names the graph of each node. Pass what belongs to the "
        "edges by name, as in edge_weight=weights.",
        option="batch",
    )
