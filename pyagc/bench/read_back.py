"""A sweep's folder, read back for new scores and figures."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyagc.bench.records import FOLDER, read_records
from pyagc.utils.errors import InputError, unknown_name

_FIGURES = [
    "nmi", "ari", "acc", "f1", "modularity", "conductance", "n_clusters", "seconds", "peak_mib",
]  # fmt: skip
_FIRST = ["dataset", "name", "method", "seed", "status", *_FIGURES, "message"]
_COUNTS = ["n_clusters", "kept_epoch", "best_epoch"]


def as_frame(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """`rows` with the columns of ``runs.csv``."""
    frame = pd.DataFrame(list(rows))
    frame = frame.reindex(columns=[*_FIRST, *(name for name in frame if name not in _FIRST)])
    counts = {name: "Int64" for name in _COUNTS if name in frame}
    return frame.astype(dict.fromkeys(_FIGURES, float) | counts)


class Results:
    """Every run that a sweep's folder holds. Nothing is trained again, and no dataset is read.

    Args:
        out: The folder.

    Attributes:
        runs: A row per run, as in ``runs.csv``. Its column ``record`` names the run.
    """

    def __init__(self, out: str | os.PathLike[str]) -> None:
        self._folder = Path(out, FOLDER)
        self._records = {each.row["record"]: each for each in read_records(Path(out)).values()}
        if not self._records:
            raise InputError(f"{out} holds no runs of a sweep. Check the path.", kind="not_found")
        self.runs = as_frame(each.row for each in self._records.values())
        listed = Path(out, "runs.csv")
        if listed.exists():  # Only it knows the last plan, and the names that it gave.
            last = pd.read_csv(listed, dtype={"record": str, "name": str}, keep_default_na=False)
            if {"record", "name", "in_plan"} <= set(last):
                last = last.drop_duplicates("record").set_index("record")
                self.runs["name"] = self.runs["record"].map(last["name"]).fillna(self.runs["name"])
                self.runs["in_plan"] = self.runs["record"].map(last["in_plan"]).eq(True)

    def history(self, record: str) -> pd.DataFrame:
        """A row per epoch, from 1: the ``total`` loss, its terms, and ``nmi`` where scored."""
        history = self._records[self._known(record)].history
        return pd.DataFrame(history, pd.RangeIndex(1, len(history) + 1, name="epoch"))

    def labels(self, record: str) -> pd.DataFrame:
        """A row per node: its ``cluster``, and its ``class`` (-1 if it has none).

        The frame is empty for a run that failed, or that the first release made.
        """
        path = self._folder / f"{self._known(record)}.npz"
        if not path.exists():
            return pd.DataFrame({"cluster": [], "class": []}, dtype=int)
        with np.load(path) as arrays:
            return pd.DataFrame({"cluster": arrays["clusters"], "class": arrays.get("classes", -1)})

    def score(self, metric: Callable[[np.ndarray, np.ndarray], float]) -> pd.Series:
        """``metric(classes, clusters)`` on the labelled nodes of each run; NaN if it has none."""

        def of(record: str) -> float:
            labels = self.labels(record)
            known = labels[labels["class"] >= 0]
            if known.empty:
                return np.nan
            return metric(known["class"].to_numpy(), known["cluster"].to_numpy())

        return self.runs["record"].map(of).rename(None)

    def _known(self, record: str) -> str:
        if record not in self._records:
            raise unknown_name("record", record, self._records)
        return record
