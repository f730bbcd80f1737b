"""Whether two methods differ by more than chance: paired tests, with Holm's correction."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pyagc.bench.tables import SCORES, main_score, short_names
from pyagc.bench.typeset import Bold, Table

ALL_DATASETS = "(all)"
_COLUMNS = ["dataset", "score", "first", "second", "pairs", "difference", "p", "p_holm"]
_LEVEL = 0.05
_ROUNDING = 1e-12
_CAPTION = (
    "Two-sided paired tests: on one dataset the t-test over seeds, and on all the Wilcoxon "
    "signed-rank test over the datasets' means. The difference is first minus second, in points. "
    f"Holm's correction is over the pairs of methods on that dataset; below {_LEVEL} it is in "
    "bold. A difference that is the same for every seed has no t-test."
)


def holm(p: np.ndarray) -> np.ndarray:
    """The p-values adjusted by Holm's step-down rule. NaN stands for no test, and stays."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def _t_test(differences: np.ndarray) -> float:
    if len(differences) < 2 or np.ptp(differences) < _ROUNDING:
        return np.nan
    return stats.ttest_1samp(differences, 0).pvalue


def _signed_ranks(differences: np.ndarray) -> float:
    return (
        stats.wilcoxon(differences).pvalue if len(differences) > 1 and differences.any() else np.nan
    )


def _family(
    runs: pd.DataFrame, dataset: str, paired_by: str, test: Callable[[np.ndarray], float]
) -> list[list[Any]]:
    """The tests between all pairs of methods in `runs`."""
    score = main_score(runs)
    means = runs.groupby([paired_by, "name"])[score].mean().unstack()
    rows = []
    for first, second in combinations(runs["name"].unique(), 2):
        differences = (means[first] - means[second]).dropna().to_numpy()
        if len(differences):
            figures = len(differences), differences.mean(), test(differences)
            rows.append([dataset, score, first, second, *figures])
    adjusted = holm(np.array([row[-1] for row in rows], float))
    return [[*row, p] for row, p in zip(rows, adjusted, strict=True)]


def paired_tests(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair of methods on each dataset, and over all if there are several."""
    rows, titles = [], short_names(runs["dataset"])
    for dataset, group in runs.groupby("dataset", sort=False):
        rows += _family(group, titles[dataset], "seed", _t_test)
    if len(titles) > 1:
        rows += _family(runs, ALL_DATASETS, "dataset", _signed_ranks)
    return pd.DataFrame(rows, columns=_COLUMNS)


def paired_table(tests: pd.DataFrame) -> Table:
    """What :func:`paired_tests` gave, to be read."""
    rows = []
    for dataset, score, first, second, pairs, difference, p, p_holm in tests.to_numpy():
        raw, adjusted = ("-" if np.isnan(value) else f"{value:.2g}" for value in (p, p_holm))
        adjusted = Bold(adjusted) if p_holm < _LEVEL else adjusted
        figures = str(pairs), f"{100 * difference:+.1f}", raw, adjusted
        rows.append([dataset, SCORES[score], first, second, *figures])
    header = ["Dataset", "Score", "First", "Second", "Pairs", "Difference", "p", "p (Holm)"]
    return Table(header, rows, "llllrrrr", _CAPTION)
