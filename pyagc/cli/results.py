"""The files and the lines that ``cluster`` and ``predict`` both give."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyagc.cli.printing import show

if TYPE_CHECKING:
    import numpy as np


def write_results(
    folder: Path,
    ids: "np.ndarray | None",
    clusters: "np.ndarray",
    confidence: "np.ndarray",
    embedding: "np.ndarray",
    metrics: dict[str, Any],
) -> None:
    """Write ``clusters.csv``, ``embedding.npy`` and ``metrics.json``."""
    from pyagc.io.export import write_clusters_csv
    from pyagc.utils.arrays import save_array

    write_clusters_csv(folder / "clusters.csv", ids, clusters, confidence)
    save_array(folder / "embedding.npy", embedding)
    text = json.dumps(metrics, indent=2, default=lambda value: value.tolist())
    (folder / "metrics.json").write_text(text + "\n", encoding="utf-8")


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def show_scores(metrics: dict[str, Any]) -> None:
    """Print the counts and the scores."""
    nouns = "cluster", "node", "edge", "feature"
    clusters, nodes, edges, features = (_counted(metrics[f"n_{noun}s"], noun) for noun in nouns)
    show(
        f"{clusters} of {nodes} ({edges}, {features}), "
        f"by {metrics['method']} in {metrics['seconds']:.1f} s."
    )
    if metrics["n_edges"]:
        show(f"Modularity {metrics['modularity']:.3f}, conductance {metrics['conductance']:.3f}.")
    if "nmi" in metrics:
        scores = (f"{name.upper()} {metrics[name]:.3f}" for name in ("nmi", "ari", "acc", "f1"))
        show(f"Against the labels: {', '.join(scores)}.")
