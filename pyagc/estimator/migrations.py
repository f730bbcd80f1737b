"""From each older format of a saved model to the next."""

import copy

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


def add_curation(old: State) -> State:
    """Format 2 to 3: clusters have no names, nodes no ids, and there are no edits."""
    meta, arrays = copy.deepcopy(old.meta), dict(old.arrays)
    assignment = meta["fit"]["assignment"]
    for number in range(assignment["n_levels"]):
        assignment[f"level{number}"] |= {"names": [], "made": []}
    arrays[f"{_ASSIGNMENT}pinned"] = np.empty(0, np.int64)
    state = State(meta, arrays)
    fit = state.part("fit")
    found = fit.part("assignment")
    found.arrays.pop("head_outputs", None)
    edits = {"format": "pyagc-edits", "format_version": 1, "edits": []}
    curation = State({"edits": edits, "n_steps": 0})
    curation.put("partition", found.against(found))
    fit.put("curation", curation)
    state.put("fit", fit)
    return state


def add_types(old: State) -> State:
    """Format 3 to 4: the graph has no types, and the clusters do not overlap."""
    fit = {**old.meta["fit"], "typed": False, "types_with_tables": []}
    added = {"node_type": None, "relation_weight": None, "overlap": False}
    return State({**old.meta, "fit": fit, "parameters": old.meta["parameters"] | added}, old.arrays)
