"""The registry of methods and encoders."""

from typing import TYPE_CHECKING

from pyagc.methods.procedure import Output, Procedure
from pyagc.methods.registry import Method, get_method, list_methods, register_method
from pyagc.utils.exports import lazy_names

if TYPE_CHECKING:
    from pyagc.methods.custom import register_model
    from pyagc.methods.encoders import get_encoder, list_encoders, register_encoder
    from pyagc.methods.trained import TrainedProcedure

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

# These need PyG.
_HOMES = {
    "BUILT_IN": "methods.built_in",
    "TrainedProcedure": "methods.trained",
    "register_model": "methods.custom",
    **dict.fromkeys(("get_encoder", "list_encoders", "register_encoder"), "methods.encoders"),
}
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
