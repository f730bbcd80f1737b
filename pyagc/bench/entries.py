"""The entries of a plan's datasets and methods, in whichever way they were written."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from pyagc.utils.errors import InputError

Entries = dict[str, dict[str, Any]]


def listed(value: Any) -> list[Any]:
    """The items of a list, or else `value` alone."""
    return list(value) if isinstance(value, list | tuple | range) else [value]


def as_settings(value: Any, owner: str, option: str) -> dict[str, Any]:
    """A copy of the mapping `value`, which may also be None for an empty one."""
    if not isinstance(value, Mapping | None):
        message = f"{owner} must hold settings, such as {{epochs: 50}}; got {value!r}."
        raise InputError(message, option=option)
    return {str(key): item for key, item in (value or {}).items()}


def named_entries(written: Any, option: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each name with its settings, from a mapping or from a list of names and mappings."""
    for item in listed(written):
        for name, own in item.items() if isinstance(item, Mapping) else [(item, None)]:
            yield str(name), as_settings(own, name, option)


def method_entries(written: Any) -> Entries:
    """Each row's settings. Entries of one name are told apart by the settings that differ."""
    variants: dict[str, list[dict[str, Any]]] = {}
    for name, own in named_entries(written, "methods"):
        if own not in variants.setdefault(name, []):
            variants[name].append(own)
    entries: Entries = {}
    for name, alike in variants.items():
        for own in alike:
            differing = {
                key: value
                for key, value in own.items()
                if any(other.get(key, ...) != value for other in alike)
            }
            own = {"method": name, **own} if differing else own
            add_entry(entries, titled(name, differing), own)
    return entries


def add_entry(entries: dict[str, Any], name: str, entry: Any) -> None:
    """Add a row under a `name` that no other has."""
    if entries.setdefault(name, entry) != entry:
        message = f"Two different rows are named {name!r}. Rename one, and name its method."
        raise InputError(message, option="methods")


def titled(name: str, settings: Mapping[str, Any]) -> str:
    """`name` with the `settings` that set it apart, as ``dmon (lam=0.1)``."""
    pairs = ", ".join(f"{key}={value}" for key, value in settings.items())
    return f"{name} ({pairs})" if pairs else name


def grid_points(name: str, grid: Any) -> list[dict[str, Any]]:
    """Every combination of the values in the `grid` of the method `name`."""
    lists = as_settings(grid, f"The grid of {name}", "methods")
    for key, values in lists.items():
        if not (isinstance(values, list | tuple | range) and values):
            raise InputError(
                f"In the grid of {name}, {key} must list values, such as [0.1, 1]; got {values!r}.",
                option="methods",
            )
    return [dict(zip(lists, point, strict=True)) for point in product(*lists.values())]
