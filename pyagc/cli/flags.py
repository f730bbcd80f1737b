"""The flag that stands for each keyword of the library."""

import shlex
from collections.abc import Mapping
from typing import Any

_RENAMED = {"n_clusters": "-k", "random_state": "--seed", "settings": "--set", "types": "--type"}
_OPPOSITES = {"day_first": "--month-first", "header": "--no-header"}


def as_flag(option: str, value: Any) -> str:
    """What to type on the command line for the keyword `option`, with `value` unless it is ..."""
    flag = _RENAMED.get(option, "--" + option.replace("_", "-"))
    if value is ... or value is True:
        return flag
    if value is False and option in _OPPOSITES:
        return _OPPOSITES[option]
    if value is False or value is None:
        return f"no {flag}"
    if isinstance(value, Mapping):
        words = [f"{key}={item}" for key, item in value.items()]
    elif isinstance(value, list | tuple):
        words = [str(item) for item in value]
    else:
        words = [str(value)]
    return " ".join(f"{flag} {shlex.quote(word)}" for word in words)
