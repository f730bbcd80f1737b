"""``auto`` on real graphs with one setting for all, beside k-means and igraph's Leiden."""

import numpy as np
import scipy.sparse as sp
from auto_common import (
    FEATURELESS,
    NINE,
    SEEDS,
    fit,
    igraph_leiden,
    load,
    n_classes,
    score,
    subgraph,
)
from common import publish, table
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix

from pyagc.graph import Graph


def right_by_half(truth: np.ndarray, clusters: np.ndarray, confidence: np.ndarray) -> list[float]:
    """The accuracy of the more and of the less confident half, under one matching of clusters."""
    known = truth >= 0
    truth = np.unique(truth[known], return_inverse=True)[1]
    clusters = np.unique(clusters[known], return_inverse=True)[1]
    classes, matched = linear_sum_assignment(contingency_matrix(truth, clusters), maximize=True)
    class_of = np.full(clusters.max() + 1, -1)
    class_of[matched] = classes
    right = (class_of[clusters] == truth)[np.argsort(-confidence[known])]
    return [100 * half.mean() for half in np.array_split(right, 2)]


def kmeans_nmi(graph: Graph, seed: int) -> float:
    """scikit-learn's k-means on the features as they are."""
    if graph.features is None:
        return np.nan
    x = sp.csr_matrix(graph.features)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    return score(graph.labels, KMeans(n_classes(graph), n_init=3, random_state=seed).fit_predict(x))


def measure(graph: Graph, seed: int) -> dict[str, float]:
    """Every figure of one graph and one seed."""
    k, truth = n_classes(graph), graph.labels
    model, seconds = fit(graph, k, seed)
    row = {metric: score(truth, model.labels_, metric) for metric in ("NMI", "ARI", "ACC")}
    row["Seconds"] = seconds
    row["Sure half"], row["Unsure half"] = right_by_half(truth, model.labels_, model.confidence_)
    model.recluster(None)
    row["Chosen k"], row["NMI without k"] = model.n_clusters_, score(truth, model.labels_)
    row["k-means NMI"] = kmeans_nmi(graph, seed)
    row["Leiden NMI"] = score(truth, igraph_leiden(graph, seed)[0])
    if graph.features is None:
        return row
    shuffled = subgraph(graph, np.random.default_rng(seed).permutation(graph.n_nodes))
    row["Shuffled NMI"] = score(shuffled.labels, fit(shuffled, k, 0)[0].labels_)
    for effort in ("fast", "best"):
        model, seconds = fit(graph, k, seed, effort=effort)
        row[f"NMI, {effort}"], row[f"Seconds, {effort}"] = score(truth, model.labels_), seconds
    return row


def main() -> None:
    fit(load("Cora"), 7, 0)  # Loads the compiled kernels.
    results = {}
    for name in NINE + FEATURELESS:
        runs = [measure(load(name), seed) for seed in SEEDS]
        mean = {key: np.mean([run[key] for run in runs]) for key in runs[0]}
        mean["Chosen k"] = ", ".join(str(run["Chosen k"]) for run in runs)
        mean["Classes"] = str(n_classes(load(name)))
        mean["Range over seeds"] = np.ptp([run["NMI"] for run in runs])
        mean["Range over orders"] = np.ptp([run.get("Shuffled NMI", np.nan) for run in runs])
        results[name] = mean
        print(name, {key: cell(value) for key, value in mean.items()}, flush=True)
    results["Mean of the first nine"] = {
        key: "" if isinstance(value, str) else np.mean([results[name][key] for name in NINE])
        for key, value in results["Cora"].items()
    }

    def section(text: str, *keys: str) -> str:
        whole = {name: row for name, row in results.items() if set(keys) <= set(row)}
        rows = [[name, *(cell(row[key]) for key in keys)] for name, row in whole.items()]
        return f"{text}\n\n{table(['Graph', *keys], rows)}"

    sections = [
        section(
            "Percentages, mean of three seeds, with k given and the same settings for every graph. "
            "The last two graphs have no features. The baselines are scikit-learn's k-means on "
            "the features and igraph's Leiden. The recipe was developed on these graphs.",
            *("NMI", "ARI", "ACC", "Seconds", "k-means NMI", "Leiden NMI"),
        ),
        section("## Without k", "Classes", "Chosen k", "NMI without k", "NMI"),
        section(
            "## Effort",
            *("NMI, fast", "NMI", "NMI, best", "Seconds, fast", "Seconds", "Seconds, best"),
        ),
        section(
            "## Confidence\n\nThe accuracy of the more and of the less confident half.",
            *("Sure half", "Unsure half"),
        ),
        section(
            "## Node order\n\nThree seeds in one order, against three shuffles with one seed.",
            *("NMI", "Shuffled NMI", "Range over seeds", "Range over orders"),
        ),
    ]
    publish("auto_quality", "Quality of auto", "\n\n".join(sections))


def cell(value: float | str) -> str:
    """A figure as it is printed."""
    return value if isinstance(value, str) else "–" if np.isnan(value) else f"{value:.1f}"


if __name__ == "__main__":
    main()
