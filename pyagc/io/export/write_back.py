"""Results written back into the user's own networkx graph or AnnData."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyagc.io.formats.objects import object_kind
from pyagc.utils.errors import InputError, quote, warn


def write_back(target: Any, ids: np.ndarray, columns: Mapping[str, Any]) -> None:
    """Give the nodes of a networkx graph attributes, or the ``obs`` of an AnnData columns.

    Nodes are matched by id, so `target` may hold them in any order, and only some of them. If it
    has all of `columns` already, they are earlier results and are replaced. If it has only some,
    those are the user's own, and are kept with ``input_`` in front. In ``obs``, whole numbers and
    text become categories, which is how scanpy knows groups.

    Args:
        target: The object to change. After an error it is as it was.
        ids: The id of each node that has results.
        columns: By name, arrays with a value for each of `ids`.
    """
    kind = object_kind(target)
    if kind not in ("networkx graph", "AnnData"):
        raise InputError(
            f"Results can be written into a networkx graph or an AnnData, not into a "
            f"{type(target).__name__}. For other objects, use labels_ and node_ids_.",
            option="target",
        )
    rows = _rows(list(target.obs_names if kind == "AnnData" else target), ids)
    values = {name: pd.Series(column).iloc[rows] for name, column in columns.items()}
    (_into_anndata if kind == "AnnData" else _into_networkx)(target, values)


def _rows(nodes: list[Any], ids: np.ndarray) -> list[int]:
    """Where each of `nodes` is in `ids`. A file gives as text what an object has as numbers."""
    row_of = {node: row for row, node in enumerate(np.asarray(ids).tolist())}
    if any(node not in row_of for node in nodes):
        row_of = {str(node): row for node, row in row_of.items()} | row_of
        nodes = [node if node in row_of else str(node) for node in nodes]
    if unknown := [node for node in nodes if node not in row_of]:
        raise InputError(
            f"{len(unknown):,} of these {len(nodes):,} nodes were not clustered, such as "
            f"{quote(unknown[0])}. Pass the graph that was fitted, or a part of it.",
            option="target",
        )
    return [row_of[node] for node in nodes]


def _kept_names(held: set[Any], wanted: list[str]) -> dict[str, str]:
    """New names for the user's own columns that are in the way."""
    kept: dict[str, str] = {}
    if not held.issuperset(wanted):
        for name in filter(held.__contains__, wanted):
            kept[name] = name
            while kept[name] in held:
                kept[name] = "input_" + kept[name]
            warn(f"The nodes already had {quote(name)}, which is now {quote(kept[name])}.")
    return kept


def _into_networkx(graph: Any, columns: dict[str, pd.Series]) -> None:
    nodes = [attributes for _, attributes in graph.nodes(data=True)]
    for old, new in _kept_names(set().union(*nodes), list(columns)).items():
        for attributes in nodes:
            if old in attributes:
                attributes[new] = attributes.pop(old)
    for name, column in columns.items():
        # Plain Python values, which all of networkx's writers take.
        for attributes, value in zip(nodes, column.tolist(), strict=True):
            attributes[name] = value


def _into_anndata(data: Any, columns: dict[str, pd.Series]) -> None:
    obs = data.obs.rename(columns=_kept_names(set(data.obs), list(columns)))
    for name, column in columns.items():
        values = column.to_numpy()
        if column.dtype.kind not in "fb":
            codes, categories = pd.factorize(values, sort=True)
            # An explicit type, since anndata cannot save pandas' own type for text by default.
            values = pd.Categorical.from_codes(codes, pd.Index(categories, categories.dtype))
        obs[name] = values
    data.obs = obs
