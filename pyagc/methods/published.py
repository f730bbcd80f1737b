"""What the entries of the published methods share: their features, encoders and defaults."""

from collections.abc import Mapping
from typing import Any, ClassVar

import scipy.sparse as sp
from torch import Tensor, nn

from pyagc.graph import Matrix
from pyagc.methods.compression import FEATURE_DEFAULTS
from pyagc.methods.encoders import build_encoder, get_encoder
from pyagc.methods.procedure import Procedure
from pyagc.methods.registry import Method
from pyagc.methods.trained import TrainedProcedure
from pyagc.methods.trained_settings import ENCODER_DEFAULTS, LOOP_DEFAULTS
from pyagc.models.smoothing import row_blocks
from pyagc.ops.propagation import as_tensor
from pyagc.utils.memory import allocate


def dense_tensor(features: Matrix | None, memory_limit: int | None) -> Tensor:
    """`features` as a tensor that is only to be read, and lies on disk if memory is short."""
    assert features is not None
    if not isinstance(features, sp.csr_array):
        return as_tensor(features)
    dense = allocate(features.shape, limit=memory_limit)
    for rows in row_blocks(*features.shape):
        dense[rows] = features[rows].toarray()
    return as_tensor(dense)


def pick(procedure: Procedure, *names: str) -> dict[str, Any]:
    """The settings that a model's constructor takes under the same `names`."""
    return {name: procedure.settings[name] for name in names}


class Published(TrainedProcedure):
    """A published model.

    Attributes:
        encoder_hints: Options for the built-in encoders that have them, such as the paper's
            activation. The setting ``encoder_options`` goes over them.
    """

    encoder_hints: ClassVar[Mapping[str, Any]] = {}

    def make_encoder(self, out_channels: int | None = None) -> nn.Module:
        s = self.settings
        known = get_encoder(s["encoder"]).options or ()
        options = {name: value for name, value in self.encoder_hints.items() if name in known}
        widths = self.in_channels, s["hidden_channels"], out_channels or self.width
        options.update(s["encoder_options"])
        return build_encoder(s["encoder"], *widths, s["num_layers"], options)


def encoder_method(
    name: str,
    procedure: type[Published],
    summary: str,
    citation: str,
    defaults: Mapping[str, Any],
    **abilities: Any,
) -> Method:
    """The entry of a model that trains an encoder. `defaults` go over the shared settings.

    A model that k-means follows keeps the weights of its lowest loss; one that assigns nodes
    itself, and so needs k, keeps the last.
    """
    shared = {**FEATURE_DEFAULTS, **ENCODER_DEFAULTS, **LOOP_DEFAULTS}
    settings = {**shared, "keep_best": not abilities.get("needs_k"), **defaults}
    return Method(name, procedure, summary, citation, settings, trainable=True, **abilities)
