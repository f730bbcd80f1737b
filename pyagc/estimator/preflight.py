"""What is checked before any training starts."""

import secrets
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from pyagc import methods
from pyagc.graph import Graph
from pyagc.graph.typed import TypedGraph
from pyagc.methods import Method
from pyagc.utils.devices import resolve_device
from pyagc.utils.distributed import from_first_rank
from pyagc.utils.errors import InputError, unknown_name, warn
from pyagc.utils.runtime import Runtime
from pyagc.utils.sizes import parse_size

EFFORTS = ("fast", "default", "best")


def make_runtime(parameters: dict[str, Any]) -> Runtime:
    """The runtime that the estimator's parameters describe. Those of training may be absent."""
    if parameters["effort"] not in EFFORTS:
        raise unknown_name("effort", parameters["effort"], EFFORTS, "effort")
    limit, folder = parameters["memory_limit"], parameters.get("checkpoint_dir")
    if parameters.get("resume") and folder is None:
        raise InputError(
            "resume=True needs the checkpoint_dir of the run to go on from.",
            option="checkpoint_dir",
        )
    if (mixed := parameters.get("mixed_precision")) not in (True, False, None):
        raise InputError(
            f"mixed_precision must be true or false; got {mixed!r}.", option="mixed_precision"
        )
    return Runtime(
        seed=_seed(parameters["random_state"]),
        device=str(resolve_device(str(parameters["device"]))),
        effort=parameters["effort"],
        memory_limit=None if limit is None else parse_size(limit),
        mixed_precision=bool(mixed),
        checkpoint_dir=None if folder is None else Path(folder),
        resume=bool(parameters.get("resume")),
        progress=bool(parameters.get("verbose", True)),
    )


def _seed(random_state: Any) -> int:
    """The seed that is given, or one that is drawn for all the ranks."""
    if random_state is None:
        return from_first_rank(secrets.randbits(31))
    if isinstance(random_state, np.random.RandomState):
        return from_first_rank(int(random_state.randint(2**31 - 1)))
    return check_seed(random_state)


def check_seed(seed: Any) -> int:
    """`seed`, if every generator takes it."""
    if isinstance(seed, Integral) and 0 <= int(seed) < 2**32:
        return int(seed)
    raise InputError(
        f"The seed must be a whole number from 0 to 2**32 - 1; got {seed!r}.", option="random_state"
    )


def method_settings(method: Method, encoder: Any, overrides: Any) -> dict[str, Any]:
    """The method's defaults with the user's encoder and settings."""
    if not isinstance(overrides, dict | None):
        raise InputError(
            f"settings must be a dict, such as {{'epochs': 50}}; got {overrides!r}.",
            option="settings",
        )
    overrides = dict(overrides or {})
    if encoder is not None:
        if not method.takes_encoder:
            raise InputError(
                f"The method {method.name} takes no encoder. Leave the encoder out, or choose a "
                "method that takes one: `pyagc methods` lists them.",
                option="encoder",
            )
        if not isinstance(encoder, str):
            raise InputError(
                "Pass the encoder by name; register_encoder gives your own a name.",
                option="encoder",
            )
        overrides["encoder"] = encoder
    settings = method.settings(overrides)
    if method.takes_encoder:
        settings["encoder"] = methods.get_encoder(settings["encoder"]).name
    return settings


def check_callbacks(method: Method, callbacks: Any) -> tuple[Any, ...]:
    """One callback or several as a tuple, with a warning if `method` will call none."""
    listed = tuple(callbacks) if isinstance(callbacks, list | tuple) else (callbacks,)
    if not all(map(callable, listed)):
        raise InputError(
            f"callbacks must be a list of functions that take an event; got {callbacks!r}.",
            option="callbacks",
        )
    if listed and not method.trainable:
        warn(f"The method {method.name} does not train in epochs, so it calls no callbacks.")
    return listed


def check_k(n_clusters: Any, n_nodes: int) -> int | None:
    """The number of clusters, if it is possible for `n_nodes` nodes."""
    if n_clusters is None:
        return None
    if isinstance(n_clusters, bool) or not isinstance(n_clusters, Integral) or int(n_clusters) < 1:
        raise InputError(
            f"The number of clusters must be a whole number from 1; got {n_clusters!r}. "
            "Leave it out to have it chosen.",
            option="n_clusters",
        )
    if int(n_clusters) > n_nodes:
        raise InputError(
            f"Cannot make {n_clusters} clusters of {n_nodes} nodes. Ask for fewer, or leave the "
            "number out to have it chosen.",
            option="n_clusters",
        )
    return int(n_clusters)


def check_graph(method: Method, settings: dict[str, Any], graph: Graph) -> None:
    """Refuse a graph that the method cannot use, and warn of what it will ignore."""
    if graph.n_nodes == 0:
        raise InputError("The graph has no nodes. Check the source.")
    is_typed = isinstance(graph, TypedGraph)
    if not is_typed:  # What a typed graph gives a method is known only once it is weighed.
        if graph.n_edges == 0 and graph.features is None:
            message = "The graph has neither edges nor features, so nothing can be clustered."
            raise InputError(message)
        method.check(graph)
    if not (graph.weighted or is_typed):
        return
    if not method.uses_weights:
        warn(f"The method {method.name} ignores the edge weights.")
    elif method.takes_encoder and not methods.get_encoder(settings["encoder"]).uses_weights:
        warn(f"The encoder {settings['encoder']} ignores the edge weights; gcn uses them.")
