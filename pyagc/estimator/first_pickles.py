"""An estimator that the first release pickled whole, read as if that release had saved it.

Unpickling gives today's classes the attributes of then, which are enough for their ``state``.
"""

from typing import Any

import numpy as np

from pyagc.estimator.fitted import Fitted
from pyagc.estimator.storage import ENVELOPE
from pyagc.utils.state import State


def upgraded(attributes: dict[str, Any]) -> tuple[Fitted, dict[str, Any], dict[str, Any]]:
    """Today's fit, metrics and parameters, from the `attributes` of such an estimator."""
    old = attributes["_fitted"]
    state = State({"parameters": attributes["_parameters"], "metrics": attributes["metrics_"]})
    state.put("fit", _fit_state(old))
    state = ENVELOPE.migrate(state, 1)
    fitted = Fitted.from_state(state.part("fit"), old.procedure.runtime)
    return fitted, state.meta["metrics"], state.meta["parameters"]


def _fit_state(fitted: Any) -> State:
    meta = {
        "method": fitted.method.name,
        "settings": fitted.procedure.settings,
        "n_features": fitted.n_features,
        "graph_sha256": fitted.digest,
        "weighted": fitted.weighted,
        "details": fitted.output.details,
    }
    history = np.asarray(fitted.output.history, np.float64)
    state = State(meta, {"embedding": fitted.output.embedding, "history": history})
    state.put("assignment", _assignment_state(**vars(fitted.assignment)))
    _complete(fitted.procedure)
    state.put("procedure", fitted.procedure.state())
    if fitted.transformer is not None:
        state.put("transformer", fitted.transformer.state())
    return state


def _assignment_state(rule: Any, k_scores: dict[int, float], **arrays: np.ndarray) -> State:
    state = State({"k_scores": list(k_scores.items())}, arrays)
    if isinstance(rule, np.ndarray):
        state.arrays["head_outputs"] = rule
    else:
        state.put("partition", State({}, {"centers": rule.centers, "stability": rule.stability}))
    return state


def _complete(procedure: Any) -> None:
    """Add the attributes that `procedure` has gained since, and that its ``state`` reads."""
    procedure._field_names = []
    if recipe := getattr(procedure, "recipe", None):
        recipe.memberships, recipe._tamed, recipe._narrowing = recipe._memberships, False, None
    if joined := getattr(procedure, "polynormer", None):
        _complete(joined)
