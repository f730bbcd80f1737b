"""Find and explain groups in graphs whose nodes carry attributes."""

from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

from pyagc._version import __version__

# Everything loads on first use, so that `pyagc --help` does not wait for torch.
_HOMES = {
    "GraphClusterer": "estimator",
    "InputError": "utils",
    "PyagcWarning": "utils",
    "read_graph": "data",
    "track": "estimator.tracking",
}

__all__ = ["GraphClusterer", "InputError", "PyagcWarning", "__version__", "read_graph", "track"]

if TYPE_CHECKING:
    from pyagc.data.read_graph import read_graph
    from pyagc.estimator import GraphClusterer
    from pyagc.estimator.tracking import track
    from pyagc.utils import InputError, PyagcWarning


def _subpackages() -> list[str]:
    return [module.name for module in iter_modules(__path__) if module.ispkg]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"pyagc.{_HOMES[name]}"), name)
    if name in _subpackages():
        return import_module(f"pyagc.{name}")
    raise AttributeError(f"module 'pyagc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_subpackages()])
