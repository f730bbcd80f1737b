"""The table of methods that feeds the estimator, the command line, the docs and the tests."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from pyagc.graph import Graph
from pyagc.methods.procedure import Procedure
from pyagc.methods.settings import overlay
from pyagc.utils.errors import InputError, unknown_name
from pyagc.utils.process_state import make_forks_wait_for
from pyagc.utils.runtime import Runtime
from pyagc.utils.spelling import spell


@dataclass(frozen=True)
class Method:
    """An entry of the registry.

    Attributes:
        name: The lower-case name that selects it.
        procedure: Builds the procedure from settings and a runtime.
        summary: One line on what it does.
        citation: The paper that it follows.
        defaults: Every setting with its default. One named ``encoder`` means that it takes any
            registered encoder.
        trainable: Whether it trains by gradient steps.
        uses_weights: Whether edge weights count (given an encoder that uses them).
        uses_features: Whether node features count.
        needs_features: Whether it cannot run without them.
        needs_edges: Whether it cannot run without edges.
        needs_k: Whether the number of clusters must be known before it runs.
        generalises: Whether a fitted model can assign the nodes of another graph.
        uses_fields: Whether its graph comes with the other ``fields`` of a ``Data``.
        uses_edges: Whether the edges have any say.
        typed: Builds a procedure that tells types and relations apart, from settings, a runtime
            and a schema. Without it, a typed graph reaches `procedure` as one weighted graph.
    """

    name: str
    procedure: Callable[[Mapping[str, Any], Runtime], Procedure]
    summary: str = ""
    citation: str = ""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    trainable: bool = False
    uses_weights: bool = True
    uses_features: bool = True
    needs_features: bool = True
    needs_edges: bool = False
    needs_k: bool = False
    generalises: bool = True
    uses_fields: bool = False
    uses_edges: bool = True
    typed: Callable[[Mapping[str, Any], Runtime, Mapping[str, Any]], Procedure] | None = None

    @property
    def takes_encoder(self) -> bool:
        """Whether it works with any registered encoder."""
        return "encoder" in self.defaults

    def check(self, graph: Graph) -> None:
        """Refuse a graph that lacks what the method needs."""
        if self.needs_features and graph.features is None:
            raise InputError(
                f"The method {self.name} needs node features, and the graph has none. Add them "
                f"with {spell('nodes')} or {spell('features')}, or use the method auto.",
                option="features",
            )
        if self.needs_edges and graph.n_edges == 0:
            raise InputError(
                f"The method {self.name} needs edges, and the graph has none. Use the method auto.",
                option="method",
            )

    def settings(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults overlaid with `overrides`, whose names and types are checked."""
        return overlay(self.defaults, overrides, self.name)


_METHODS: dict[str, Method] = {}
# The modules of the light methods. The rest are in `built_in`, which is slow to import.
_LIGHT = {"auto": "auto.entry", "leiden": "leiden"}
_loading = threading.RLock()
make_forks_wait_for(_loading)


def _table(name: str | None = None) -> dict[str, Method]:
    """The registry, with the library's method `name` in it; or with all of them."""
    if name not in _METHODS:
        home = _LIGHT.get(name or "", "built_in")
        with _loading:
            module = import_module(f"pyagc.methods.{home}")
        for method in module.METHODS:
            _METHODS.setdefault(method.name, method)
    return _METHODS


def register_method(method: Method, replace: bool = False) -> Method:
    """Add `method` to the registry. A name that is taken is an error unless `replace`."""
    name = method.name.lower()
    if name in _table(name) and not replace:
        message = f"A method named {name!r} exists. Choose another name, or replace=True."
        raise InputError(message, option="replace")
    _METHODS[name] = method
    return method


def get_method(name: str) -> Method:
    """The method registered under `name`, in any case."""
    try:
        return _table(key := str(name).lower())[key]
    except KeyError:
        raise unknown_name("method", name, _METHODS, "method") from None


def list_methods() -> list[Method]:
    """Every registered method, by name."""
    return [method for _, method in sorted(_table().items())]
