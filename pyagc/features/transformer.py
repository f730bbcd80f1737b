"""The fitted map from a node table to features."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import scipy.sparse as sp

from pyagc.features import wide
from pyagc.features.blocks import BLOCKS, Block, CategoryBlock
from pyagc.features.columns import read_as, read_columns
from pyagc.features.stated import ColumnOptions, stated_weights
from pyagc.graph import Column, Matrix, ReadInfo, Span
from pyagc.utils.envelope import Envelope
from pyagc.utils.errors import InputError, quote
from pyagc.utils.memory import blocks as row_blocks
from pyagc.utils.spelling import spell
from pyagc.utils.state import State

# Version 2 may hold weights and columns that only describe; version 1 reads as having neither.
_ENVELOPE: Envelope[State] = Envelope(version=2, migrations={1: lambda state: state})
_LARGE_TABLE = 200_000
# The most features of one column, in a table up to that size and past it.
_MAX_WIDTH, _MAX_WIDTH_IF_LARGE = 64, 32
_SENTENCES_TO_FIT = 10_000
_BLOCK_ROWS = 2**16
_MANY_UNSEEN = 0.25


class FeatureTransformer:
    """Turns the columns of a node table into features, each column with the same variance.

    :func:`~pyagc.io.load_graph` fits one, and takes one to read new nodes as it read the first.

    Attributes:
        columns: The name, role and reason of every column that it was fitted on.
        neighbors: To how many nearest nodes each was joined, if the table came without edges.
    """

    def __init__(self) -> None:
        self.neighbors: int | None = None
        self.columns: list[Column] = []
        self._blocks: dict[str, Block] = {}
        self._counts: State | None = None
        self._matrix: State | None = None

    @property
    def n_features(self) -> int:
        """The width of the features."""
        return max((span.features.stop for span in self.spans()), default=0)

    def spans(self) -> list[Span]:
        """Where each feature comes from, in the order of the features."""
        parts = [(name, b.state.meta["kind"], b.state) for name, b in self._blocks.items()]
        if self._counts is not None:
            parts.append(("word counts", "counts", self._counts))
        if self._matrix is not None:
            parts.append(("ready-made features", "matrix", self._matrix))
        spans, start = [], 0
        for name, kind, part in parts:
            stop = start + int(part.meta["width"])
            spans.append(Span(name, kind, slice(start, stop), part.meta.get("weight", 1.0)))
            start = stop
        return spans

    def fit(
        self, table: pd.DataFrame, matrix: Matrix | None, options: ColumnOptions, info: ReadInfo
    ) -> pd.DataFrame:
        """Learn from a table and the ready-made features beside it. Returns the table, typed."""
        self.columns, typed = read_columns(table, options, info)
        weighed = stated_weights(self.columns, options)
        counted = wide.count_columns(typed, [c for c in self.columns if c.name not in weighed])
        together = set(counted)
        max_width = _MAX_WIDTH if len(table) <= _LARGE_TABLE else _MAX_WIDTH_IF_LARGE
        self._blocks, self._counts, self._matrix = {}, None, None
        for i, column in enumerate(self.columns):
            if column.name in together:
                self.columns[i] = replace(column, reason=f"one of {len(counted):,} sparse counts")
            elif column.used:
                block = _new_block(column.role, options.text_model)
                block.fit(typed[column.name], max_width)
                if column.name in weighed:
                    block.state.meta["weight"] = weighed[column.name]
                if block.width:
                    self._blocks[column.name] = block
                    self.columns[i] = replace(column, reason=_reason(column, block, typed))
                else:
                    self.columns[i] = Column(column.name, "dropped", "no words or tags recur")
                    del typed[column.name]
                    info.note(
                        f"Column {quote(column.name)} is not used: no words or tags recur in it.",
                        warning=True,
                    )
        stated_weights(self.columns, options)  # A column may have proved to give nothing.
        if counted:
            self._counts = wide.fit_wide(wide.count_matrix(typed, counted), len(self._blocks))
            self._counts.meta["names"] = counted
        if matrix is not None:
            self._matrix = wide.fit_wide(matrix, len(self._blocks))
        return typed

    def read(self, table: pd.DataFrame, options: ColumnOptions, info: ReadInfo) -> pd.DataFrame:
        """The columns that it was fitted on, found in `table` by name and typed as they were."""
        typed = read_as(table, self.columns, options, info)
        for name, block in self._blocks.items():
            cells = typed[name].dropna()
            if cells.empty:
                info.note(f"Column {quote(name)} is empty and counts as missing.", warning=True)
            elif isinstance(block, CategoryBlock) and "codes" not in block.state.arrays:
                unseen = cells[block.positions(cells) < 0]
                if len(unseen):
                    info.note(
                        f"{len(unseen):,} of the values in column {quote(name)}, such as "
                        f"{quote(unseen.iloc[0])}, are new to the model and count as missing.",
                        warning=len(unseen) > _MANY_UNSEEN * len(cells),
                    )
        return typed

    def transform(self, typed: pd.DataFrame, matrix: Matrix | None = None) -> Matrix:
        """The float32 features of a table that :meth:`fit` or :meth:`read` returned."""
        dense = np.empty((len(typed), sum(b.width for b in self._blocks.values())), np.float32)
        for span, block in zip(self.spans(), self._blocks.values(), strict=False):
            series = typed[span.name]
            for rows in row_blocks(len(typed), _BLOCK_ROWS):
                dense[rows, span.features] = block.transform(series.iloc[rows]) * span.weight**0.5
        parts: list[Matrix] = [dense]
        if self._counts is not None:
            counts = wide.count_matrix(typed, self._counts.meta["names"])
            parts.append(wide.transform_wide(counts, self._counts))
        if self._matrix is not None:
            width = self._matrix.meta["width"]
            if matrix is None or matrix.shape[1] != width:
                raise InputError(
                    f"The model was fitted with {width:,} ready-made features beside its columns, "
                    f"but these nodes have {0 if matrix is None else matrix.shape[1]:,}. "
                    f"Use {spell('features')} to pass the same kind.",
                    option="features",
                )
            parts.append(wide.transform_wide(matrix, self._matrix))
        if any(sp.issparse(part) for part in parts):
            return sp.hstack([sp.csr_array(part) for part in parts], "csr", np.float32)
        return np.hstack(parts) if len(parts) > 1 else dense

    def state(self) -> State:
        """All that was learnt, as JSON values and arrays."""
        columns = [asdict(column) for column in self.columns]
        state = State(
            {"version": _ENVELOPE.version, "columns": columns, "blocks": list(self._blocks)}
        )
        state.meta["neighbors"] = self.neighbors
        for i, block in enumerate(self._blocks.values()):
            state.put(f"block{i}", block.state)
        for name, part in (("counts", self._counts), ("matrix", self._matrix)):
            if part is not None:
                state.put(name, part)
        return state

    @classmethod
    def from_state(cls, state: State) -> "FeatureTransformer":
        """The transformer whose :meth:`state` this is."""
        state = _ENVELOPE.open(state, state.meta["version"], "The feature transformer")
        self = cls()
        self.neighbors = state.meta.get("neighbors")
        self.columns = [Column(**column) for column in state.meta["columns"]]
        for i, name in enumerate(state.meta["blocks"]):
            part = state.part(f"block{i}")
            self._blocks[name] = BLOCKS[part.meta["kind"]](part)
        self._counts, self._matrix = (
            state.part(name) if name in state.meta else None for name in ("counts", "matrix")
        )
        return self


def _new_block(kind: str, text_model: str | None) -> Block:
    if kind == "text" and text_model:
        meta = {"kind": "sentences", "model": str(text_model), "rows": _SENTENCES_TO_FIT}
        return BLOCKS["sentences"](State(meta))
    return BLOCKS[kind](State({"kind": kind}))


def _reason(column: Column, block: Block, typed: pd.DataFrame) -> str:
    """The reason for a column's role, with what was done to it."""
    meta, parts = block.state.meta, [column.reason]
    if "terms" in meta:
        unit = {"category": "levels", "tags": "tags", "text": "words"}[column.role]
        parts.append(f"{len(meta['terms']):,} {unit}")
    if "model" in meta:
        parts.append(f"embedded by {meta['model']}")
    if "weight" in meta:
        parts.append(f"weight {meta['weight']:g}")
    if meta.get("log"):
        parts.append("skewed, so on a log scale")
    if gaps := int(typed[column.name].isna().sum()):
        parts.append(f"{gaps:,} missing, filled with the mean")
    return "; ".join(parts)
