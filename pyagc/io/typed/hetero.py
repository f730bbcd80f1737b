"""A PyG ``HeteroData``, read through its attributes so that torch is never imported."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from pyagc.graph import ReadInfo
from pyagc.graph.typed import TypedGraph
from pyagc.io.formats.pyg import as_array, read_data
from pyagc.io.formats.request import Request
from pyagc.io.options import ReadOptions
from pyagc.io.origin import node_ids
from pyagc.io.parsed import Parsed
from pyagc.io.typed.assemble import Links, assemble
from pyagc.utils.digest import digest
from pyagc.utils.errors import quote, unknown_name

EdgeType = tuple[str, str, str]
_REVERSED = "rev_"
_PLAIN_NAME = "to"  # What PyG calls a relation that was given no name.


class TypedOrigin:
    """The graph that a ``HeteroData`` from ``read_graph`` was made of. Copies share it."""

    def __init__(self, graph: TypedGraph, data: Any) -> None:
        self._graph, self._digest = graph, _digest(data)

    def __deepcopy__(self, memo: dict[int, Any]) -> "TypedOrigin":
        return self

    def graph_of(self, data: Any) -> TypedGraph | None:
        """The graph with its tables, if `data` is unchanged."""
        return self._graph if _digest(data) == self._digest else None


def _digest(data: Any) -> str:
    parts: list[Any] = []
    for key, store in [*data.node_items(), *data.edge_items()]:
        for name, value in store.items():
            array = as_array(value) if hasattr(value, "detach") else None
            parts += [f"{key} {name}", array if isinstance(array, np.ndarray) else repr(value)]
    return digest(parts, fast=True)


def read_hetero(data: Any, label: str | None, options: ReadOptions) -> TypedGraph:
    """Read `data`, which is left as it is. A relation and its reverse become one."""
    origin = getattr(data, "_origin", None)
    as_it_was = label is None and not options.choose_features and options.weight_column is None
    if as_it_was and isinstance(origin, TypedOrigin) and (graph := origin.graph_of(data)):
        return graph
    info, weight = ReadInfo("PyG HeteroData"), options.weight_column
    stores = dict(data.edge_items())
    fields = {name for store in stores.values() for name in store}
    if weight is not None and weight.lower() != "none" and weight not in fields:
        raise unknown_name("edge attribute", weight, fields, "weight_column")
    edges = {key: _read_edges(key, store, options, info) for key, store in stores.items()}
    own = dict(data.node_items())
    names = dict.fromkeys([*own, *(name for key in edges for name in key[::2])])
    nodes = {name: _read_nodes(name, own.get(name, {}), edges, label, info) for name in names}
    kept: dict[EdgeType, Parsed] = {}
    for key, parsed in edges.items():
        if not any(_mirrors(key, parsed, *earlier) for earlier in kept.items()):
            kept[key] = parsed
    if mirrored := len(edges) - len(kept):
        info.note(f"Links are undirected, so {mirrored} reversed relations were merged.")
    uses = Counter(name for _, name, _ in kept)
    links = [
        Links(_name(key, uses), key[::2], parsed.source, parsed.target, parsed.weights)
        for key, parsed in kept.items()
    ]
    return assemble(nodes, links, label, options, info)


def _name(key: EdgeType, uses: Counter[str]) -> str:
    source, name, target = key
    if name == _PLAIN_NAME:
        return f"{source}_{target}"
    return name if uses[name] == 1 else "_".join(key)


def _read_edges(key: EdgeType, store: Any, options: ReadOptions, info: ReadInfo) -> Parsed:
    stored = dict(store.items())
    if options.weight_column not in stored and str(options.weight_column).lower() != "none":
        options = replace(options, weight_column=None)
    request = Request(Path(f"The relation {key}"), options, info=info)
    if "edge_index" not in stored:
        raise request.error(None, "it has no edge_index", "Give it one, or delete it")
    return read_data(request, stored)


def _read_nodes(
    name: str, store: Any, edges: dict[EdgeType, Parsed], label: str | None, info: ReadInfo
) -> Parsed:
    stored = dict(store.items())
    highest = {
        key: int(ends.max(initial=-1))
        for key, parsed in edges.items()
        for ends in [_ends_in(name, key, parsed)]
    }
    if not {"x", "num_nodes"} & set(stored):
        listed = max(len(stored.get(field, ())) for field in ("y", "node_ids"))
        stored["num_nodes"] = max(listed, max(highest.values(), default=-1) + 1)
    where = Path(f"The type {quote(name)}")
    request = Request(where, ReadOptions(), label=label if label in stored else None, info=info)
    parsed = read_data(request, stored)
    for key, position in highest.items():
        if position >= parsed.n_nodes:
            problem = f"it has {parsed.n_nodes:,} nodes, but {key} names node {position:,}"
            raise request.error(None, problem, "Number each type's nodes from 0")
    if not parsed.n_nodes:
        raise request.error(None, "it has no nodes", "Give it x or num_nodes, or delete it")
    parsed.ids, parsed.info = node_ids(store, parsed.n_nodes), ReadInfo()
    return parsed


def _ends_in(name: str, key: EdgeType, parsed: Parsed) -> np.ndarray:
    sides = zip(key[::2], (parsed.source, parsed.target), strict=True)
    return np.concatenate([parsed.source[:0], *(ends for kind, ends in sides if kind == name)])


def _mirrors(key: EdgeType, parsed: Parsed, other_key: EdgeType, other: Parsed) -> bool:
    """Whether one relation lists the links of the other, each from its other end."""
    if key[::2] != other_key[::-2] or len(parsed.source) != len(other.source):
        return False
    size = max(parsed.n_nodes, other.n_nodes)
    ours, theirs = (
        sp.csr_array((np.ones(len(rows), bool), (rows, columns)), (size, size))
        for rows, columns in ((parsed.source, parsed.target), (other.target, other.source))
    )
    # Within one type, two symmetric relations may hold the same pairs with other weights.
    is_named_so = key[1] == _REVERSED + other_key[1] or key[0] != key[2]
    return not (ours != theirs).nnz and (is_named_so or parsed.weights is None)
