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
