"""``auto`` on the suite's graphs with one setting for all, beside igraph's Leiden and k-means.

A graph runs on each core, so set OMP_NUM_THREADS=1.
"""

import json
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from multiprocessing import get_context

import numpy as np
import pandas as pd
import scipy.sparse as sp
from auto_common import SEEDS, fit, igraph_leiden, load, n_classes
from common import data_dir, publish, table
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from pyagc.graph import Graph
from pyagc.io import load_graph

TWO_LEVELS = ("openflights_levels", "cora_subjects_levels")
# The design was chosen on these graphs, and checked on the others.
CHOSEN_ON = (
    "Cora", "PubMed", "amazon_photo", "coauthor_cs", "texas", "email_eu_core", "osmfish",
    "news_5groups", "polbooks", "karate", "debian_apps", "yeast_proteins", "openflights",
    "sp_primary_school",
)  # fmt: skip
METHOD = """
Adjusted mutual information (AMI) × 100 with the classes, as the mean of three seeds, and one
setting for all graphs. *Best level* is the offered level that matches the classes best, so it uses
the labels as a user would use their own knowledge. *Agreement* is the adjusted Rand index × 100
between the three seeds' default runs. The baselines are igraph's Leiden on the edges, and
scikit-learn's k-means on the features with k given (one seed). Seconds are the CPU time of a
default fit. The design was chosen on the first half. Its rule for the count did not hold on the
second, so the score's exponents and two thresholds were then set on both: neither half is unseen.
"""


def ami(truth: np.ndarray, clusters: np.ndarray) -> float:
    """AMI in percent, over the labelled nodes."""
    return 100 * adjusted_mutual_info_score(truth[truth >= 0], clusters[truth >= 0])


def kmeans_ami(graph: Graph) -> float:
    """scikit-learn's k-means on the features as they are."""
    if graph.features is None:
        return np.nan
    x = sp.csr_matrix(graph.features)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    return ami(graph.labels, KMeans(n_classes(graph), n_init=3, random_state=0).fit_predict(x))


def load_kernels() -> None:
    """Run one fit, so that no timed one waits for compiled code."""
    fit(load("texas"), None, 0)


def measure(name: str) -> dict[str, object]:
    """The row of one graph."""
    graph, runs, found = load(name), [], []
    for seed in SEEDS:
        start = time.process_time()
        model = fit(graph, None, seed)[0]
        seconds = time.process_time() - start
        found.append(model.labels_)
        levels = [ami(graph.labels, labels) for labels in model.levels_]
        run = {"No k": levels[model.level_], "Best level": max(levels)}
        run["k given"] = ami(graph.labels, model.recluster(n_classes(graph)).labels_)
        run["Leiden"] = ami(graph.labels, igraph_leiden(graph, seed)[0])
        runs.append(run | {"Seconds": seconds})
    agreement = np.mean([adjusted_rand_score(*pair) for pair in combinations(found, 2)])
    row = {
        "Classes": str(n_classes(graph)),
        "Found": ", ".join(str(labels.max() + 1) for labels in found),
        **pd.DataFrame(runs).mean(),
        "Agreement": 100 * agreement,
        "k-means": kmeans_ami(graph),
    }
    print(name, *map(cell, row.values()), flush=True)
    return row


def two_levels(name: str) -> list[list[str]]:
    """For each true level of a graph, the offered level that matches it best."""
    folder = data_dir() / "structured"
    graph = load_graph(folder / name)
    truth = pd.read_csv(folder / f"{name}.truth.csv", index_col="id", keep_default_na=False)
    truth = truth.loc[np.arange(graph.n_nodes) if graph.ids is None else graph.ids.astype(int)]
    offered = [fit(graph, None, seed)[0].levels_ for seed in SEEDS]
    rows = []
    for column in truth:
        classes = pd.factorize(truth[column])[0]
        best = np.mean([max(ami(classes, labels) for labels in levels) for levels in offered])
        rows.append([f"{name}, {column}", str(classes.max() + 1), cell(best)])
    return rows


def cell(value: object) -> str:
    """A figure as it is printed."""
    return value if isinstance(value, str) else "–" if pd.isna(value) else f"{value:.1f}"


def main() -> None:
    names = json.loads((data_dir() / "suite.json").read_text())
    names = [*CHOSEN_ON, *(name for name in names if name not in CHOSEN_ON)]
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=load_kernels) as pool:
        measured, levels = pool.map(measure, names), pool.map(two_levels, TWO_LEVELS)
        frame = pd.DataFrame(measured, index=names)
        nested = [row for rows in levels for row in rows]
    figures = frame.select_dtypes("number").drop(columns="k-means")
    frame.loc["Mean of the first half"] = figures.iloc[: len(CHOSEN_ON)].mean()
    frame.loc["Mean of the second half"] = figures.iloc[len(CHOSEN_ON) :].mean()
    frame.loc["**Mean**"] = figures.mean()
    rows = [[name, *map(cell, row)] for name, row in frame.iterrows()]
    sections = [
        METHOD,
        table(["Graph", *frame.columns], rows),
        "## Graphs with two true levels",
        table(["Truth", "Classes", "Best level"], nested),
    ]
    publish("auto_suite", "Quality of auto", "\n\n".join(part.strip() for part in sections))


if __name__ == "__main__":
    main()
