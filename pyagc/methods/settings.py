"""Checking a user's settings against a method's defaults."""

import copy
import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from pyagc.utils.errors import InputError, unknown_name

# Settings that None switches off, whatever their default.
OPTIONAL = {"batch_size", "clip_norm", "max_batches", "num_samples", "out_channels", "patience"}


def wrong_setting(name: str, expected: str, value: Any) -> InputError:
    """The error for a setting that is not what is `expected`."""
    return InputError(f"The setting {name} must be {expected}; got {value!r}.", option="settings")


def is_number(value: Any, kind: Any = Real) -> bool:
    """Whether `value` is a finite number of that `kind`, and no boolean."""
    return isinstance(value, kind) and not isinstance(value, bool) and math.isfinite(value)


def overlay(
    defaults: Mapping[str, Any], overrides: Mapping[str, Any], method: str
) -> dict[str, Any]:
    """`defaults` with `overrides` applied. ``name.key`` sets one key of a dictionary setting."""
    settings = copy.deepcopy(dict(defaults))
    for name, value in overrides.items():
        outer, _, inner = str(name).partition(".")
        if outer not in defaults or (inner and not isinstance(defaults[outer], Mapping)):
            raise unknown_name(f"{method} setting", name, defaults, "settings")
        if isinstance(defaults[outer], Mapping):
            update = {inner: value} if inner else value
            if not isinstance(update, Mapping):
                message = f"The setting {name} takes keys: write {name}.KEY={value}."
                raise InputError(message, option="settings")
            settings[outer] = {**settings[outer], **update}
        else:
            settings[outer] = _like(defaults[outer], value, name)
    return settings


def _like(default: Any, value: Any, name: str) -> Any:
    """`value` as the type of `default`. A default of None goes with any type."""
    if default is None or (value is None and name in OPTIONAL):
        return value
    if isinstance(default, bool):
        if isinstance(value, bool):
            return value
        expected = "true or false"
    elif isinstance(default, Integral):
        if is_number(value) and value == int(value):
            return int(value)
        expected = "a whole number"
    elif isinstance(default, Real):
        if is_number(value):
            return float(value)
        expected = "a number"
    elif isinstance(default, str) and not isinstance(value, str):
        expected = "a name"
    else:
        return value
    raise wrong_setting(name, f"{expected}, such as {default!r}", value)
