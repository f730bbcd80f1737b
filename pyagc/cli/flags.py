"""The flag that stands for each keyword of the library, and flags that are given twice."""

import shlex
from collections import Counter
from collections.abc import Mapping
from typing import Any

from typer.core import TyperCommand

from pyagc.utils.errors import InputError, warn

_RENAMED = {"n_clusters": "-k", "random_state": "--seed", "settings": "--set", "types": "--type"}
_OPPOSITES = {"day_first": "--month-first", "header": "--no-header"}
# To keep only the last of these would lose a file of data.
_JOINS = {"features": "Put the arrays side by side first, as with numpy.hstack."}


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


class Command(TyperCommand):
    """A command that does not drop the earlier value of a repeated flag in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for parameter, count in Counter(given).items():
            is_switch = getattr(parameter, "is_flag", False) and not parameter.secondary_opts
            if count == 1 or parameter.multiple or is_switch or getattr(parameter, "count", False):
                continue
            flag = "/".join([*parameter.opts, *parameter.secondary_opts])
            problem = f"{flag} takes one value, but is given {count} times."
            if parameter.name in _JOINS:
                raise InputError(f"{problem} {_JOINS[parameter.name]}", option=parameter.name)
            warn(f"{problem} Only the last counts.")
        return super().parse_args(ctx, args)
