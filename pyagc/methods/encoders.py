"""The table of encoders, any of which goes with any method that takes one."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import nn

from pyagc import encoders
from pyagc.utils.errors import InputError, unknown_name

EncoderFactory = Callable[..., nn.Module]


@dataclass(frozen=True)
class Encoder:
    """An entry of the table.

    Attributes:
        name: The lower-case name that selects it.
        factory: Called as ``factory(in_channels, hidden_channels, out_channels, num_layers,
            **options)``.
        uses_weights: Whether its ``forward`` takes ``edge_weight`` into account.
        options: The options that it takes, or None if the factory's signature tells.
    """

    name: str
    factory: EncoderFactory
    uses_weights: bool = False
    options: frozenset[str] | None = None

    def takes(self, option: str) -> bool:
        """Whether `option` may be passed to the factory."""
        if self.options is not None:
            return option in self.options
        parameters = inspect.signature(self.factory).parameters.values()
        return any(p.name == option or p.kind is p.VAR_KEYWORD for p in parameters)


_ENCODERS: dict[str, Encoder] = {}


def register_encoder(
    name: str, factory: EncoderFactory, uses_weights: bool = False, replace: bool = False
) -> None:
    """Make an encoder available by name to the estimator and to ``bench``.

    Args:
        name: The name that selects it, in any case.
        factory: Called as ``factory(in_channels, hidden_channels, out_channels, num_layers,
            **encoder_options)``; returns a module with ``forward(x, edge_index)``.
        uses_weights: Whether ``forward`` also takes ``edge_weight``.
        replace: Whether a name that is taken may be given to this encoder.
    """
    if name.lower() in _ENCODERS and not replace:
        message = f"An encoder named {name!r} exists. Choose another name, or replace=True."
        raise InputError(message, option="replace")
    _ENCODERS[name.lower()] = Encoder(name.lower(), factory, uses_weights)


def get_encoder(name: str) -> Encoder:
    """The encoder registered under `name`, in any case."""
    try:
        return _ENCODERS[str(name).lower()]
    except KeyError:
        raise unknown_name("encoder", name, _ENCODERS, "encoder") from None


def list_encoders() -> list[Encoder]:
    """Every registered encoder, by name."""
    return [_ENCODERS[name] for name in sorted(_ENCODERS)]


def build_encoder(
    name: str,
    in_channels: int,
    hidden_channels: int,
    out_channels: int,
    num_layers: int,
    options: Mapping[str, Any] | None = None,
) -> nn.Module:
    """A new encoder from `in_channels` to `out_channels`. An unknown option is an error."""
    encoder, options = get_encoder(name), dict(options or {})
    for option in options:
        if not encoder.takes(option):
            known = encoder.options or list(inspect.signature(encoder.factory).parameters)[4:]
            raise unknown_name(f"{encoder.name} encoder option", option, known, "settings")
    try:
        return encoder.factory(in_channels, hidden_channels, out_channels, num_layers, **options)
    except (AssertionError, TypeError, ValueError) as error:  # PyG checks options by assert.
        cause = str(error) or f"{options} do not suit the width {hidden_channels}."
        message = f"The {encoder.name} encoder refuses its settings: {cause}"
        raise InputError(message, option="settings") from error


def _tuned(kind: str, n_in: int, hidden: int, n_out: int, layers: int, **options: Any) -> nn.Module:
    return encoders.create_tuned_gnn(kind, n_in, hidden, layers, n_out, **options)


def _sgformer(n_in: int, hidden: int, n_out: int, layers: int, **options: Any) -> nn.Module:
    defaults = {"trans_num_layers": 1, "trans_dropout": 0.0, "gnn_dropout": 0.0}
    return encoders.SGFormer(n_in, hidden, n_out, gnn_num_layers=layers, **{**defaults, **options})


def _keywords(cls: type) -> frozenset[str]:
    """The named options of a constructor, without those that the method's settings fix."""
    fixed = {"in_channels", "hidden_channels", "out_channels", "kwargs"}
    fixed |= {"num_layers", "local_layers", "gnn_num_layers"}
    return frozenset(inspect.signature(cls).parameters) - fixed


def _register_builtin() -> None:
    attention = {"heads", "concat", "negative_slope", "add_self_loops", "bias"}
    convolution_options = {
        "gcn": {"improved", "cached", "add_self_loops", "normalize", "bias"},
        "sage": {"aggr", "normalize", "root_weight", "project", "bias"},
        "gat": attention,
        "gatv2": attention | {"share_weights"},
        "gin": {"eps", "train_eps"},
        "edgecnn": {"aggr"},
    }
    tuned = _keywords(encoders.TunedGNN)
    entries = [
        Encoder(kind, partial(_tuned, kind), kind == "gcn", tuned | own)
        for kind, own in convolution_options.items()
    ]
    # The histogram of degrees only sets a constant factor in the scalers, which the layer's
    # weights absorb. A fixed one keeps the encoder independent of the graph.
    aggregators, scalers = ["mean", "max", "std"], ["identity", "amplification"]
    pna = partial(_tuned, "pna", aggregators=aggregators, scalers=scalers, deg=torch.ones(16))
    # The class's own defaults suit supervised training; these suit short runs without labels.
    polynormer = partial(
        encoders.Polynormer, global_layers=1, in_dropout=0.0, dropout=0.0, global_dropout=0.0
    )
    entries += [
        Encoder("pna", pna, False, tuned | {"aggregators", "scalers", "towers"}),
        Encoder("polynormer", polynormer, True, _keywords(encoders.Polynormer)),
        Encoder("sgformer", _sgformer, True, _keywords(encoders.SGFormer)),
        Encoder("h2gcn", partial(encoders.H2GCN, dropout=0.0), True, _keywords(encoders.H2GCN)),
    ]
    _ENCODERS.update({entry.name: entry for entry in entries})


_register_builtin()
