"""The setting ``compress``, which any method that reads features may have."""

from pyagc.features.compressor import Compressor
from pyagc.graph import Graph
from pyagc.methods.procedure import Procedure
from pyagc.ops.checks import check_not_negative

#: Features are weighted, centred and cut to this many columns. 0 leaves them as they are.
FEATURE_DEFAULTS = {"compress": 128}


def fit_compressor(procedure: Procedure, graph: Graph) -> Compressor | None:
    """The compressor that the setting ``compress`` asks for, fitted to `graph`."""
    width = procedure.settings.get("compress", 0)
    check_not_negative(compress=width)
    if not width or graph.features is None:
        return None
    compressor = Compressor(width, graph.transformer is None, procedure.runtime.seed)
    return compressor.fit(graph.features)
