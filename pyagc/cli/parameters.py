"""The estimator's parameters from ``--config``, ``--set`` and flags; the later one wins."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pyagc.utils.config import parse_yaml, read_config
from pyagc.utils.errors import InputError, unknown_name

MethodName = Annotated[str | None, Option(help="See `pyagc methods`.  [default: auto]")]
Pairs = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting of the method.")
]
Effort = Annotated[str | None, Option(help="fast, default or best.")]
Seed = Annotated[int | None, Option(help="The seed.  [default: 0]")]
MemoryLimit = Annotated[str | None, Option(help="Such as 3GiB; more goes to disk.")]

_ALIASES = {"k": "n_clusters", "seed": "random_state"}
_GENERAL = (
    "n_clusters", "method", "encoder", "random_state",
    "effort", "device", "memory_limit", "mixed_precision",
    "node_type", "relation_weight", "overlap",
)  # fmt: skip


def parse_pairs(
    pairs: list[str], flag: str = "--set", example: str = "epochs=50"
) -> dict[str, Any]:
    """The ``KEY=VALUE`` texts of `flag` as a mapping. Values are YAML, and ``5,5`` is a list."""
    parsed = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (key and equals and text):
            raise InputError(f"{flag} takes KEY=VALUE, such as {example}; got {pair!r}.")
        if "," in text and text[0] not in "[{'\"":
            text = f"[{text}]"
        parsed[key] = parse_yaml(text, f"The value in {flag} {pair!r}", "Quote it.")
    return parsed


def gather(config: Path | None, pairs: list[str], flags: dict[str, Any]) -> dict[str, Any]:
    """Keywords for ``GraphClusterer``. Keys that are not its own are the method's settings."""
    from pyagc.estimator.preflight import method_settings
    from pyagc.methods import get_method

    from_file = read_config(config) if config else {}
    nested = from_file.pop("settings", None) or {}
    if not isinstance(nested, dict):
        raise InputError(f"In {config}, 'settings' must hold 'key: value' lines; got {nested!r}.")
    from_flags = {name: value for name, value in flags.items() if value is not None}
    settings: dict[str, Any] = {}
    for given in (nested, from_file, parse_pairs(pairs), from_flags):
        settings.update({_ALIASES.get(key, key): value for key, value in given.items()})
    parameters = {name: settings.pop(name) for name in _GENERAL if name in settings}
    method = get_method(parameters.get("method", "auto"))
    for name in settings:
        if str(name).partition(".")[0] not in method.defaults:
            raise unknown_name(f"{method.name} setting", name, {*method.defaults, *_GENERAL})
    method_settings(method, parameters.get("encoder"), settings)
    return {**parameters, "settings": settings}
