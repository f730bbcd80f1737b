"""The public surface of the installed pyagc, and what a later one has lost of it.

To record a release, run this file with that release on the path:
``python tests/promises/surface.py > tests/promises/surfaces/COMMIT.json``.
"""

import inspect
import json
import pkgutil
from functools import cached_property
from importlib import import_module

import typer.main

import pyagc
from pyagc.cli.app import app

POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")


def is_ours(thing):
    return getattr(thing, "__module__", "").partition(".")[0] == "pyagc"


def parameters(function):
    """Each parameter as ``"name KIND required"`` or ``"name KIND optional"``."""
    described = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name == "self":
            continue
        required = parameter.default is parameter.empty and parameter.kind.name not in VARIADIC
        need = "required" if required else "optional"
        described.append(f"{parameter.name} {parameter.kind.name} {need}")
    return described


def callables(thing):
    """The parameters of a function under ``""``, or those of each method of a class.

    Properties and other attributes are listed with no parameters.
    """
    if not inspect.isclass(thing):
        return {"": parameters(thing)}
    names = {name for base in thing.__mro__ if is_ours(base) for name in vars(base)}
    found = {"__init__": parameters(thing.__init__) if is_ours(thing.__init__) else []}
    for name in sorted(names):
        member = inspect.getattr_static(thing, name)
        if name.startswith("_") and name != "__call__":
            continue
        if isinstance(member, property | cached_property):
            found[name] = []
        elif inspect.isroutine(getattr(thing, name)) and is_ours(getattr(thing, name)):
            found[name] = parameters(getattr(thing, name))
    return found


def public_names():
    """Every name in a package's ``__all__``, with the module that defines it and its calls."""
    walked = pkgutil.walk_packages(pyagc.__path__, "pyagc.")
    names = {}
    for package in ["pyagc", *(module.name for module in walked if module.ispkg)]:
        module = import_module(package)
        for name in module.__all__:
            thing, entry = getattr(module, name), {}
            if callable(thing) and is_ours(thing):
                entry = {"home": f"{thing.__module__}.{thing.__name__}", "calls": callables(thing)}
            names[f"{package}.{name}"] = entry
    return names


def commands():
    """The arguments and flags of each command, in the form of :func:`parameters`."""
    group = typer.main.get_command(app)
    found = {}
    for name, command in {"": group, **group.commands}.items():
        found[name] = []
        for parameter in command.params:
            need = "required" if parameter.required else "optional"
            if parameter.param_type_name == "argument":
                found[name].append(f"{parameter.name} POSITIONAL_ONLY {need}")
            else:
                flags = [*parameter.opts, *parameter.secondary_opts]
                found[name] += [f"{flag} KEYWORD_ONLY {need}" for flag in flags]
    return found


def breaks(released, current):
    """Why a call that fitted the `released` parameters may not fit the `current` ones."""
    old = [parameter.split() for parameter in released]
    new = [parameter.split() for parameter in current]
    kinds = {name: kind for name, kind, _ in new}
    for place, (name, kind, _) in enumerate(old):
        if kind in VARIADIC:
            if kind not in kinds.values():
                yield f"no longer takes *{name}"
        elif name not in kinds:
            yield f"lost {name}"
        elif kind in POSITIONAL and (list(kinds).index(name) != place or kinds[name] != kind):
            yield f"moved {name}"
    was_required = {name for name, _, need in old if need == "required"}
    for name, _, need in new:
        if need == "required" and name not in was_required:
            yield f"now requires {name}"


def resolve(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def losses(path, entry):
    """What the name at `path` has lost since `entry` was recorded."""
    thing = resolve(path)
    package, _, name = path.rpartition(".")
    if name not in import_module(package).__all__:
        yield "is not in __all__"
    if not entry:
        return
    if resolve(entry["home"]) is not thing:
        yield f"is not {entry['home']}"
    current = callables(thing)
    for member, released in entry["calls"].items():
        if member not in current:
            yield f"lost {member}"
        else:
            yield from (f"{member} {fault}" for fault in breaks(released, current[member]))


if __name__ == "__main__":
    rows = [f"{json.dumps(path)}: {json.dumps(entry)}" for path, entry in public_names().items()]
    print('{"commands":', json.dumps(commands()) + ',\n"names": {')
    print(",\n".join(rows) + "\n}}")
