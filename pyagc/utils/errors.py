"""The errors and warnings that speak to the user."""

import difflib
import warnings
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType
from typing import Literal

Kind = Literal[
    "invalid",
    "ambiguous",
    "damaged",
    "not_found",
    "unknown_name",
    "limit",
    "newer_version",
    "missing_extra",
]


class InputError(ValueError):
    """A mistake that the user can mend. The message names the cause and the remedy.

    Attributes:
        kind: What went wrong, for programs to act on: ``invalid``, ``ambiguous``, ``damaged``,
            ``not_found``, ``unknown_name``, ``limit``, ``newer_version`` or ``missing_extra``.
        option: The keyword that is wrong or that would mend it, such as ``weight_column``.
        nearest: The known name that is most like an unknown one, if any is close.
    """

    nearest: str | None = None

    def __init__(self, *args: object, kind: Kind = "invalid", option: str | None = None) -> None:
        super().__init__(*args)
        self.kind = kind
        self.option = option


class MissingExtraError(InputError, ImportError):
    """An optional dependency is not installed."""


class PyagcWarning(UserWarning):
    """Something that the user should know about the input or the result."""


def warn(message: str) -> None:
    """Issue a :class:`PyagcWarning`."""
    warnings.warn(message, PyagcWarning, stacklevel=3)


def unknown_name(
    what: str, name: str, choices: Iterable[str], option: str | None = None
) -> InputError:
    """The error for a misspelt name, which offers the nearest right one."""
    known = sorted(map(str, choices))
    by_lower = {choice.lower(): choice for choice in known}
    close = difflib.get_close_matches(str(name).lower(), by_lower, n=1)
    nearest = by_lower[close[0]] if close else None
    hint = f" Did you mean {nearest!r}?" if close else ""
    listed = ", ".join(known[:40]) + (", ..." if len(known) > 40 else "")
    message = f"Unknown {what} {name!r}.{hint} The choices are: {listed or 'none'}."
    error = InputError(message, kind="unknown_name", option=option)
    error.nearest = nearest
    return error


def require(module: str, package: str, purpose: str) -> ModuleType:
    """Import an optional `module`, or say which `package` to install for `purpose`."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {package}, which could not be imported ({error}). "
            f"Install it with: pip install {package}",
            kind="missing_extra",
        ) from error


def quote(value: object, width: int = 60) -> str:
    """A value from a file as it may stand in a message: quoted, escaped and short."""
    text = str(value)
    return repr(text if len(text) <= width else text[: width - 3] + "...")
