"""The registry of methods and encoders."""

from pyagc.methods import (
    autoencoders,
    contrastive,
    end_to_end,
    leiden,
    polynormer,
    presmoothed,
    sdcn,
    smoothed,
    walkers,
)
from pyagc.methods.auto import entry as auto_entry
from pyagc.methods.custom import register_model
from pyagc.methods.encoders import get_encoder, list_encoders, register_encoder
from pyagc.methods.procedure import Output, Procedure
from pyagc.methods.registry import Method, get_method, list_methods, register_method
from pyagc.methods.trained import TrainedProcedure
from pyagc.methods.typed import polynormer as typed_polynormer

__all__ = [
    "Method",
    "Output",
    "Procedure",
    "TrainedProcedure",
    "get_encoder",
    "get_method",
    "list_encoders",
    "list_methods",
    "register_encoder",
    "register_method",
    "register_model",
]

for _family in (
    auto_entry,
    autoencoders,
    contrastive,
    end_to_end,
    leiden,
    polynormer,
    presmoothed,
    sdcn,
    smoothed,
    typed_polynormer,
    walkers,
):
    for _method in _family.METHODS:
        register_method(_method)

BUILT_IN = frozenset(method.name for method in list_methods())
