"""Each kind of column as a block of features, centred and of total variance 1.

A missing or unseen value gives zeros, which is the mean of the block.
"""

from abc import ABC, abstractmethod
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from pyagc.features import values
from pyagc.features.single_quotes import all_quoted, with_quotes
from pyagc.features.svd import main_directions
from pyagc.features.tfidf import inverse_frequency, tf_idf
from pyagc.features.values import find
from pyagc.features.words import split_words
from pyagc.utils.arrays import sample_rows, unit_rows
from pyagc.utils.errors import InputError, require
from pyagc.utils.spelling import spell
from pyagc.utils.state import State

_CLIP = 4.0
_MAX_TERMS = 20_000
_FIT_ROWS = 100_000
# A block that hardly varies is not stretched past this, or its few odd rows would be outliers.
_LEAST_VARIANCE = 0.1


class Block(ABC):
    """The features of one column. All that it has learnt is in `state`."""

    def __init__(self, state: State) -> None:
        self.state = state

    @property
    def width(self) -> int:
        """The number of features."""
        return int(self.state.meta["width"])

    @abstractmethod
    def fit(self, series: pd.Series, max_width: int) -> None:
        """Learn from a typed column."""

    @abstractmethod
    def transform(self, series: pd.Series) -> np.ndarray:
        """The features of some rows."""


class NumberBlock(Block):
    """A number, date or boolean as a clipped z-score, on a logarithmic scale if it is skewed."""

    @staticmethod
    def _numbers(series: pd.Series) -> np.ndarray:
        if series.dtype.kind == "M":
            return (series.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return series.to_numpy(np.float64, na_value=np.nan)

    @staticmethod
    def _tamed(x: np.ndarray, shift: float, unit: float, log: bool) -> np.ndarray:
        with np.errstate(over="ignore"):
            scaled = np.clip((x / 2 - shift / 2) / unit * 2, -1e100, 1e100)
        return np.arcsinh(scaled) if log else scaled

    def fit(self, series: pd.Series, max_width: int) -> None:
        x = self._numbers(series)
        x = np.sort(x[~np.isnan(x)])
        median = float(x[len(x) // 2])
        offsets = np.abs(x[x != median] / 2 - median / 2)
        spread = float(np.quantile(offsets, 0.5, method="lower")) if len(offsets) else 0.0
        scales = [(median, max(spread, 1e-300), False)]
        if series.dtype.kind == "f" and _skew(_trimmed(self._tamed(x, *scales[0]))) > 1:
            small = float(np.quantile(np.abs(x[x != 0]), 0.05, method="lower"))
            scales += [(0.0, small, True), (median, scales[0][1], True)]
        # Of equally even scales the first wins, so that rounding cannot choose.
        skews = [_skew(_trimmed(self._tamed(x, *scale))) for scale in scales]
        best = next(i for i, skew in enumerate(skews) if skew <= max(1, min(skews) + 0.01))
        tamed = _trimmed(self._tamed(x, *scales[best]))
        self.state.meta |= dict(zip(("shift", "unit", "log"), scales[best], strict=True))
        self.state.meta |= {"width": 1, "mean": float(tamed.mean()), "std": float(tamed.std()) or 1}

    def transform(self, series: pd.Series) -> np.ndarray:
        meta = self.state.meta
        tamed = self._tamed(self._numbers(series), meta["shift"], meta["unit"], meta["log"])
        return np.nan_to_num(np.clip((tamed - meta["mean"]) / meta["std"], -_CLIP, _CLIP))[:, None]


def _trimmed(x: np.ndarray) -> np.ndarray:
    """Sorted values with the outer 1% moved in, so that a typing error sets no scale."""
    cut = max(len(x) // 100, int(len(x) >= 20))
    return np.clip(x, x[cut], x[-1 - cut]) if x[cut] < x[-1 - cut] else x


def _skew(x: np.ndarray) -> float:
    z = (x - x.mean()) / (x.std() or 1)
    return abs(float((z * z * z).mean()))


class VectorBlock(Block):
    """A block that maps each cell to a vector of length 1, or to zeros if it says nothing."""

    @abstractmethod
    def _learn(self, series: pd.Series, max_width: int) -> None: ...

    @abstractmethod
    def _vectors(self, series: pd.Series) -> np.ndarray: ...

    def fit(self, series: pd.Series, max_width: int) -> None:
        series = series.dropna()
        series = series.iloc[sample_rows(len(series), self.state.meta.get("rows", _FIT_ROWS))]
        self._learn(series, max_width)
        vectors = self._vectors(series)
        known = vectors[vectors.any(axis=1)] if vectors.any() else vectors
        variance = float(known.var(axis=0, dtype=np.float64).sum())
        self.state.arrays["mean"] = known.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.state.meta["width"] = vectors.shape[1] if variance > 1e-9 else 0
        self.state.meta["scale"] = max(variance, _LEAST_VARIANCE) ** -0.5

    def transform(self, series: pd.Series) -> np.ndarray:
        vectors = self._vectors(series)
        scale = vectors.any(axis=1, keepdims=True) * np.float32(self.state.meta["scale"])
        return (vectors - self.state.arrays["mean"]) * scale


def _terms(items: pa.Array, least: int) -> list[str]:
    """The most common values, in an order that does not depend on that of the rows."""
    counted = pa.Table.from_struct_array(pc.value_counts(items.drop_null()))
    counted = counted.filter(pc.greater_equal(counted["counts"], least))
    ranked = counted.sort_by([("counts", "descending"), ("values", "ascending")])
    return ranked["values"][:_MAX_TERMS].to_pylist()


class CategoryBlock(VectorBlock):
    """One-hot levels. If there are too many, each has a random code, nearly at right angles."""

    def _learn(self, series: pd.Series, max_width: int) -> None:
        cells = values.folded(values.as_text(series))
        levels = _terms(cells, 1)
        if len(levels) > max_width:
            levels = _terms(cells, 2) or levels
        self.state.meta["terms"] = levels
        if len(levels) > max_width:
            signs = np.random.default_rng(0).integers(0, 2, (len(levels), max_width))
            self.state.arrays["codes"] = (2 * signs - 1).astype(np.int8)

    def positions(self, series: pd.Series) -> np.ndarray:
        """The level of each cell, or -1."""
        cells, levels = values.as_text(series), self.state.meta["terms"]
        return find(values.folded(with_quotes(cells) if all_quoted(levels) else cells), levels)

    def _vectors(self, series: pd.Series) -> np.ndarray:
        levels, at = self.state.meta["terms"], self.positions(series)
        codes = self.state.arrays.get("codes")
        table = unit_rows((np.eye(len(levels)) if codes is None else codes).astype(np.float32))
        return table[at] * (at >= 0)[:, None]


class TagsBlock(VectorBlock):
    """TF-IDF of a cell's items, reduced to its main directions if there are too many."""

    def _lists(self, series: pd.Series) -> pa.Array:
        return values.as_arrow(series)

    def _counts(self, lists: pa.Array) -> sp.csr_array:
        terms = pa.array(self.state.meta["terms"], pa.large_string())
        at = pc.index_in(pc.list_flatten(lists), terms).fill_null(-1).to_numpy()
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        rows, at = np.repeat(np.arange(len(lists)), lengths)[at >= 0], at[at >= 0]
        return sp.csr_array((np.ones(len(at), np.float32), (rows, at)), (len(lists), len(terms)))

    def _learn(self, series: pd.Series, max_width: int) -> None:
        lists = self._lists(series)
        self.state.meta["terms"] = _terms(pc.list_flatten(lists), 2 if len(lists) > 20 else 1)
        counts = self._counts(lists)
        idf = self.state.arrays["idf"] = inverse_frequency(counts)
        if counts.shape[1] > max_width:
            self.state.arrays["directions"] = main_directions(tf_idf(counts, idf), max_width)

    def _vectors(self, series: pd.Series) -> np.ndarray:
        weighted = tf_idf(self._counts(self._lists(series)), self.state.arrays["idf"])
        if "directions" not in self.state.arrays:
            return weighted.toarray()
        vectors = weighted @ self.state.arrays["directions"]
        # A cell that the directions all but miss would be mere rounding error at full length.
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 0.1)


class TextBlock(TagsBlock):
    """TF-IDF of a cell's words."""

    def _lists(self, series: pd.Series) -> pa.Array:
        return split_words(series, self.state.meta.get("triples", False))

    def _learn(self, series: pd.Series, max_width: int) -> None:
        self.state.meta["triples"] = True  # Models that lack this key know such runs whole.
        super()._learn(series, max_width)


@cache
def _text_model(name: str) -> Any:
    library = require("sentence_transformers", "sentence-transformers", spell("text_model"))
    try:
        return library.SentenceTransformer(name)
    except Exception as error:  # the hub's client raises many kinds
        raise InputError(
            f"The text model {name!r} could not be loaded ({' '.join(str(error).split())[:200]}). "
            f"Give {spell('text_model')} a name on the Hugging Face hub, or a folder that holds "
            "a model.",
            kind="not_found",
            option="text_model",
        ) from error


class SentenceBlock(VectorBlock):
    """The embedding of a sentence-transformers model, reduced to its main directions."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._seen: dict[str, np.ndarray] = {}

    def _embed(self, cells: list[str]) -> dict[str, np.ndarray]:
        new = sorted(set(cells) - set(self._seen))
        if not new:
            return self._seen
        model = _text_model(self.state.meta["model"])
        vectors = model.encode(new, normalize_embeddings=True, show_progress_bar=False)
        return self._seen | dict(zip(new, vectors, strict=True))

    def _learn(self, series: pd.Series, max_width: int) -> None:
        self._seen = self._embed(series.tolist())
        vectors = np.stack([self._seen[cell] for cell in series])
        centre = self.state.arrays["centre"] = vectors.mean(axis=0)
        self.state.arrays["directions"] = main_directions(vectors - centre, max_width)

    def _vectors(self, series: pd.Series) -> np.ndarray:
        arrays, known = self.state.arrays, series.notna().to_numpy()
        vectors = np.zeros((len(series), arrays["directions"].shape[1]), np.float32)
        if cells := series[known].tolist():
            found = self._embed(cells)
            centred = np.stack([found[cell] for cell in cells]) - arrays["centre"]
            vectors[known] = unit_rows(centred @ arrays["directions"])
        return vectors


BLOCKS: dict[str, type[Block]] = {
    "number": NumberBlock,
    "boolean": NumberBlock,
    "date": NumberBlock,
    "category": CategoryBlock,
    "tags": TagsBlock,
    "text": TextBlock,
    "sentences": SentenceBlock,
}
