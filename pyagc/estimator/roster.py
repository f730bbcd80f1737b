"""The ids of the training nodes, by which the user names them and a later graph is matched."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.features.ids import examples, match
from pyagc.features.values import as_text
from pyagc.graph import Graph
from pyagc.partition.overlap import UNKNOWN
from pyagc.utils.errors import InputError
from pyagc.utils.state import State


class NoIds(InputError):
    """A model of format 1 or 2 was asked about nodes before it was given its graph."""


@dataclass(frozen=True, eq=False)
class Roster:
    """The id of each node, or its position where the graph has none."""

    ids: np.ndarray

    @classmethod
    def of(cls, graph: Graph) -> Self:
        """The nodes of `graph`."""
        return cls(np.arange(graph.n_nodes) if graph.ids is None else np.asarray(graph.ids))

    @cached_property
    def _index(self) -> pd.Index:
        return _as_index(self.ids)

    def find(self, nodes: Sequence[Any] | np.ndarray) -> np.ndarray:
        """The position of each of `nodes`, or ``UNKNOWN``. ``7`` also finds ``"7"``."""
        wanted = _as_index(nodes)
        rows = self._index.get_indexer(wanted)
        missing = np.flatnonzero(rows == UNKNOWN)
        if len(missing) and not wanted.dtype.kind == self._index.dtype.kind == "i":
            # A node that has been found under its own id is not also another's look-alike.
            found = match(_text(wanted[missing]), _text(self._index))
            rows[missing] = np.where(np.isin(found, rows), UNKNOWN, found)
        return rows.astype(np.int64)

    def rows(self, nodes: Sequence[Any] | np.ndarray, option: str) -> np.ndarray:
        """:meth:`find`, with an error that names those that are not there."""
        distinct = _as_index(nodes).unique()
        rows = self.find(distinct.to_numpy())
        if len(unknown := distinct[rows == UNKNOWN]):
            count = "no node" if len(unknown) == 1 else f"none of these {len(unknown):,} nodes:"
            raise InputError(
                f"The graph has {count} {examples(_text(unknown))}. Name nodes by their ids, such "
                f"as {examples(_text(self._index[:2]))}.",
                kind="unknown_name",
                option=option,
            )
        return rows[distinct.get_indexer(_as_index(nodes))]

    def row(self, node: Any) -> int:
        """:meth:`rows`, for a question about one node."""
        if not isinstance(node, Hashable):
            raise InputError(f"Name one node by its id, not {node!r:.60}.", option="node")
        return int(self.rows([node], "node")[0])

    def plain(self, rows: np.ndarray) -> list[int | str]:
        """The ids of some nodes, as JSON can hold them."""
        ids = self.ids[rows]
        return ids.tolist() if ids.dtype.kind in "iu" else _text(_as_index(ids)).to_pylist()

    def state(self) -> State:
        """What :meth:`from_state` needs. Ids other than whole numbers are kept as text."""
        if self.ids.dtype.kind in "iu":
            is_positions = np.array_equal(self.ids, np.arange(len(self.ids)))
            return State({"count": len(self.ids)}, {} if is_positions else {"numbers": self.ids})
        text = _text(self._index)
        whole = pc.binary_join(pa.LargeListArray.from_arrays([0, len(text)], text), _NOTHING)
        letters = np.frombuffer(whole[0].as_buffer(), np.uint8)
        ends = np.cumsum(pc.binary_length(text).to_numpy(), dtype=np.int64)
        return State({"count": len(text)}, {"utf8": letters, "ends": ends})

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The roster that gave `state`."""
        count, arrays = state.meta["count"], state.arrays
        if "utf8" not in arrays:
            return cls(arrays.get("numbers", np.arange(count)))
        offsets, letters = pa.py_buffer(np.r_[0, arrays["ends"]]), pa.py_buffer(arrays["utf8"])
        text = pa.LargeStringArray.from_buffers(count, offsets, letters)
        text.validate(full=True)
        return cls(text.to_numpy(zero_copy_only=False))


_NOTHING = pa.scalar("", pa.large_string())


def as_list(nodes: Any) -> list[Any]:
    """One node or several, as several. A tuple is several."""
    is_one = isinstance(nodes, str | bytes | os.PathLike) or not hasattr(nodes, "__iter__")
    if is_one:
        return [nodes]
    return nodes.tolist() if hasattr(nodes, "tolist") else list(nodes)


def _as_index(nodes: Sequence[Any] | np.ndarray) -> pd.Index:
    is_objects = isinstance(nodes, np.ndarray) and nodes.dtype.kind in "OU"
    return pd.Index(nodes, dtype=object if is_objects else None, tupleize_cols=False)


def _text(ids: pd.Index) -> pa.Array:
    if ids.inferred_type not in ("string", "integer", "floating"):
        ids = _as_index(np.array([str(node) for node in ids], object))
    return as_text(pd.Series(ids)).fill_null("")
