"""From each older format of a saved model to the next."""

import numpy as np

from pyagc.utils.state import State

_ASSIGNMENT = "fit/assignment/"


def add_levels(old: State) -> State:
    """Format 1 to 2: the clusters become the one level, and k-means' centres its boundaries."""
    meta, arrays = old.meta, dict(old.arrays)
    level: dict[str, object] = {}
    for name in ("labels", "confidence", "stability"):
        arrays[f"{_ASSIGNMENT}level0/{name}"] = arrays.pop(_ASSIGNMENT + name)
    if (centers := arrays.pop(f"{_ASSIGNMENT}partition/centers", None)) is not None:
        del arrays[f"{_ASSIGNMENT}partition/stability"]
        order = np.lexsort(centers.T)  # The order in which format 1 broke ties.
        arrays[f"{_ASSIGNMENT}level0/boundaries/centers"] = centers[order]
        arrays[f"{_ASSIGNMENT}level0/boundaries/clusters"] = order
        level["boundaries"] = {}
    assignment = {"level": 0, "best": 0, "rival": None, "n_levels": 1, "level0": level}
    assignment["k_scores"] = meta["fit"]["assignment"]["k_scores"]
    metrics = {**meta["metrics"], "level": 0, "best_level": 0, "rival_level": None}
    metrics["levels"] = [{"n_clusters": metrics["n_clusters"]}]
    fit = {**meta["fit"], "assignment": assignment}
    return State({**meta, "fit": fit, "metrics": metrics}, arrays)
