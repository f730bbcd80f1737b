"""Making a method of a user's own trainable model."""

from collections.abc import Callable, Mapping
from typing import Any

from pyagc.methods.registry import Method, register_method
from pyagc.methods.trained import TrainedProcedure
from pyagc.methods.trained_settings import ENCODER_DEFAULTS, LOOP_DEFAULTS
from pyagc.models.base import TrainableModel


def register_model(
    name: str,
    factory: type[TrainedProcedure] | Callable[[TrainedProcedure], TrainableModel],
    defaults: Mapping[str, Any] | None = None,
    *,
    takes_encoder: bool = True,
    tied_to_graph: bool = False,
    replace: bool = False,
    **abilities: Any,
) -> Method:
    """Make a trainable model a method, with mini-batches, ranks, checkpoints and saving.

    Args:
        name: The name that selects it.
        factory: Builds the model from the :class:`TrainedProcedure` that it is given; or a
            subclass of that class, for more than one loss or stage.
        defaults: Its own settings, and changes to the shared ones.
        takes_encoder: Whether it has the settings of an encoder and its sampled neighbourhoods.
        tied_to_graph: Whether the model fits only the graph that it was built for, as with a
            parameter per node. It then meets no other graph, and trains on the whole one unless
            ``batch_size`` is set. Saving keeps its clusters and embedding, not its weights.
        replace: Whether a name that is taken may be given to this model.
        **abilities: Further fields of :class:`Method`, such as ``summary`` or ``needs_k``.

    Example:
        >>> from pyagc.models import DGI
        >>> method = register_model("my_dgi", lambda job: DGI(job.width, job.make_encoder()))
        >>> method.name, method.defaults["encoder"]
        ('my_dgi', 'gcn')
    """
    procedure: Any = factory
    if not (isinstance(factory, type) and issubclass(factory, TrainedProcedure)):
        build: Any = factory
        procedure = type(name, (TrainedProcedure,), {"build": lambda job: build(job)})
    if tied_to_graph:
        procedure = type(procedure.__name__, (procedure,), {"tied_to_graph": True})
    abilities = {"trainable": True, "uses_fields": True, **abilities}
    if procedure.tied_to_graph:
        abilities["generalises"] = False
    settings = {"compress": 0, **(ENCODER_DEFAULTS if takes_encoder else {}), **LOOP_DEFAULTS}
    if abilities.get("needs_k"):
        settings["warm_start"] = False
    method = Method(name.lower(), procedure, defaults={**settings, **(defaults or {})}, **abilities)
    return register_method(method, replace)
