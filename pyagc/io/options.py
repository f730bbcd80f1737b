"""What the user can say about their files when a guess is wrong."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from pyagc.utils.errors import InputError, quote, unknown_name
from pyagc.utils.spelling import spell

# Sums of squared features must stay within float32.
_MAX_COLUMN_WEIGHT = 1e12


@dataclass(frozen=True)
class ReadOptions:
    """Keywords of ``read_graph``. Each is also a flag of the command line.

    Attributes:
        format: A graph format, or what a table holds: edges, nodes, adjlist or matrix.
        source_column: The column of each edge's first end, by name or by number from 1.
        target_column: The column of each edge's second end.
        weight_column: The column of weights, or ``none``.
        id_column: The node table's column of ids, or ``none`` if nodes go by row number.
        bipartite: Whether the two ends of an edge have separate ids.
        delimiter: The separator: a character, ``tab`` or ``space``.
        decimal: The decimal mark, ``.`` or ``,``.
        encoding: The encoding of text files.
        header: Whether the first row names the columns.
        day_first: Whether 01/02/2024 is in February.
        sheet: The sheet of a workbook, or the graph of a file that holds several.
        features: Ready-made features: a matrix, or a ``.npy`` or ``.npz`` file.
        columns: The only columns to make features from.
        drop: Columns to make no features from.
        types: The kind of some columns: number, boolean, category, date, tags or text.
        text_model: A sentence-transformers model for text columns, in place of TF-IDF.
        neighbors: The neighbours of each node, where a node table comes without edges.
        comment: What starts a comment line in a table, or ``none``.
        describe_only: Columns that explain the clusters but give no features.
        column_weight: How much some columns count, where every other counts 1.
        known: A column with the group of some nodes, blank for the others. It steers a fit.
        relation_column: The column that names the kind of each edge, which makes a typed graph.

    Example:
        >>> import pandas as pd
        >>> from pyagc.io import load_graph
        >>> calls = pd.DataFrame({"from": ["ann", "bo"], "to": ["bo", "cy"], "minutes": [3, 40]})
        >>> load_graph(calls).weighted
        True
        >>> load_graph(calls, options=ReadOptions(weight_column="none")).weighted
        False
    """

    format: str | None = None
    source_column: str | None = None
    target_column: str | None = None
    weight_column: str | None = None
    id_column: str | None = None
    bipartite: bool = False
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    day_first: bool | None = None
    sheet: str | None = None
    features: str | os.PathLike[str] | Any | None = None
    columns: Sequence[str] | None = None
    drop: Sequence[str] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    text_model: str | None = None
    neighbors: int | None = None
    comment: str | None = None
    describe_only: Sequence[str] = ()
    column_weight: Mapping[str, float] = field(default_factory=dict)
    known: str | None = None
    relation_column: str | None = None

    def __post_init__(self) -> None:
        for name in ("columns", "drop", "describe_only"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, (value,))
        if self.decimal not in (None, ".", ","):
            message = f"{spell('decimal')} is '.' or ',', not {self.decimal!r}."
            raise InputError(message, option="decimal")
        positive = isinstance(self.neighbors, Integral) and self.neighbors > 0
        if self.neighbors is not None and not positive:
            message = f"{spell('neighbors')} is a positive whole number, not {self.neighbors!r}."
            raise InputError(message, option="neighbors")
        self._check_column_weights()

    def _check_column_weights(self) -> None:
        if not isinstance(self.column_weight, Mapping):
            example = spell("column_weight", {"age": 2})
            message = f"Weights go by column, as in {example}; got {quote(self.column_weight)}."
            raise InputError(message, option="column_weight")
        for name, weight in self.column_weight.items():
            if not (isinstance(weight, Real) and 0 <= float(weight) <= _MAX_COLUMN_WEIGHT):
                given = spell("column_weight", {name: weight})
                message = f"{given} needs a number from 0 to {_MAX_COLUMN_WEIGHT:g}."
                raise InputError(message, option="column_weight")

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> "ReadOptions":
        """The options that `keywords` give. A misspelt one is an error naming the nearest."""
        known = [option.name for option in fields(cls)]
        for name in keywords:
            if name not in known:
                raise unknown_name("option", name, [*known, "nodes", "root", "label"], option=name)
        return cls(**{name: value for name, value in keywords.items() if value is not None})

    @property
    def choose_features(self) -> bool:
        """Whether any option says which features to make."""
        chosen = self.features is not None or self.columns is not None
        stated = self.drop, self.types, self.text_model, self.describe_only, self.column_weight
        return chosen or any(stated) or self.known is not None
