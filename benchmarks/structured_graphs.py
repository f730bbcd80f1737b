"""Made-up typed, overlapping and changing graphs of any size, with their true groups."""

import numpy as np
import pandas as pd

SPLIT, MERGE, BIRTH, WINDOWS = 3, 6, 9, 12


def draw(
    rng: np.random.Generator, wanted: np.ndarray, groups: np.ndarray, sure: float
) -> np.ndarray:
    """For each of the `wanted` groups a node: with the chance `sure` of that group, else any."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    inside = order[(np.cumsum(sizes) - sizes)[wanted] + rng.integers(sizes[wanted])]
    return np.where(
        rng.random(len(wanted)) < sure, inside, rng.integers(len(groups), size=len(wanted))
    )


def bibliography(n: int, seed: int = 0) -> tuple[dict[str, pd.DataFrame], dict, np.ndarray]:
    """`n` authors in four areas. Venues tell the area, terms hardly, and weekdays not at all."""
    rng = np.random.default_rng(seed)
    areas = rng.integers(4, size=n)
    first = np.r_[np.arange(n), rng.integers(n, size=2 * n)]
    papers, topics = np.arange(3 * n), draw(rng, areas[first], np.arange(4), 0.85)
    shared, worded = rng.integers(3 * n, size=n), np.repeat(papers, 6)
    ends = {
        "author": (np.r_[papers, shared], np.r_[first, draw(rng, topics[shared], areas, 0.8)]),
        "venue": (papers, draw(rng, topics, np.arange(20) % 4, 0.95)),
        "term": (worded, draw(rng, topics[worded], np.arange(n) % 4, 0.2)),
        "weekday": (papers, rng.integers(7, size=3 * n)),
    }
    links = {f"paper_{far}": pd.DataFrame({"paper": a, far: b}) for far, (a, b) in ends.items()}
    ids = {far: np.unique(b) for far, (_, b) in ends.items()} | {"paper": papers}
    return links, {name: pd.DataFrame({"id": own}) for name, own in ids.items()}, areas


def circles(n: int, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Eight groups, with a quarter of the nodes in a second; and ``[nodes, groups]``."""
    rng, truth = np.random.default_rng(seed), np.zeros((n, 8), bool)
    truth[np.arange(n), rng.integers(8, size=n)] = True
    truth[np.arange(n // 4), rng.integers(8, size=n // 4)] = True
    nodes, groups = np.nonzero(truth)
    source = np.repeat(np.arange(len(nodes)), 8)
    target = draw(rng, groups[source], groups, 0.85)
    return pd.DataFrame({"source": nodes[source], "target": nodes[target]}), truth


def sequence(n: int, degree: int, changes: bool, seed: int = 0) -> pd.DataFrame:
    """Five groups. If it `changes`, one splits, two merge, and new nodes form another."""
    rng, groups, parts = np.random.default_rng(seed), np.arange(n) % 5, []
    for window in range(WINDOWS):
        if changes and window == SPLIT:
            groups[np.arange(n) % 10 == 0] = 5
        if changes and window == MERGE:
            groups[groups == 2] = 1
        if changes and window == BIRTH:
            groups = np.r_[groups, np.full(n // 6, 2)]
        source = rng.integers(len(groups), size=len(groups) * degree // 2)
        target = draw(rng, groups[source], groups, 0.85)
        parts.append(pd.DataFrame({"source": source, "target": target, "time": window}))
    return pd.concat(parts, ignore_index=True)
