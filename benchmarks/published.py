"""Every method with its published settings on Cora and Amazon Photo, beside the published scores.

Each finished run is appended to a scratch file, so an interrupted sweep goes on where it stopped.
``--again auto polynormer`` repeats only those methods.
"""

import argparse
import json
import tempfile
import warnings
from importlib.resources import files
from pathlib import Path

import numpy as np
import yaml
from common import data_dir, publish, table
from torch_geometric.transforms import NormalizeFeatures

import pyagc

GRAPHS = {
    "cora": ("Cora", "planetoid/Cora", [0, 1, 2]),
    "photo": ("Amazon Photo", "npz/amazon_photo.npz", [0, 1, 2]),
}
OURS = ("auto", "polynormer")
# NMI, its deviation, ACC and ARI, in percent, from Liu et al. 2026, arXiv 2602.08519.
PUBLISHED = {
    "kmeans": {"cora": (13.89, 4.46, 33.09, 6.95), "photo": (31.70, 0.49, 42.54, 20.01)},
    "node2vec": {"cora": (44.95, 1.49, 60.52, 33.61), "photo": (66.02, 1.05, 73.08, 57.11)},
    "ssgc": {"cora": (51.85, 1.05, 65.38, 41.25), "photo": (70.75, 1.39, 76.34, 59.17)},
    "sagsc": {"cora": (44.35, 0.06, 63.45, 38.83), "photo": (58.40, 0.02, 67.91, 43.66)},
    "ms2cag": {"cora": (53.64, 0.64, 70.29, 45.76), "photo": (72.49, 0.79, 79.13, 63.88)},
    "gae": {"cora": (50.09, 0.07, 67.53, 45.63), "photo": (61.36, 0.14, 71.54, 52.39)},
    "dgi": {"cora": (56.22, 0.87, 72.22, 52.03), "photo": (67.77, 0.54, 77.57, 58.38)},
    "ccassg": {"cora": (58.74, 0.87, 73.35, 51.84), "photo": (64.54, 3.23, 70.90, 51.80)},
    "s3gc": {"cora": (55.45, 1.12, 70.33, 48.12), "photo": (68.27, 2.22, 75.92, 59.09)},
    "ns4gc": {"cora": (59.40, 0.48, 74.92, 56.63), "photo": (72.62, 0.79, 79.21, 62.64)},
    "magi": {"cora": (58.94, 0.41, 74.22, 53.51), "photo": (68.65, 0.16, 76.66, 58.53)},
    "daegc": {"cora": (46.88, 1.71, 64.06, 38.36), "photo": (63.60, 0.02, 77.78, 56.37)},
    "dinknet": {"cora": (55.56, 0.18, 72.49, 52.45), "photo": (64.74, 0.06, 74.03, 53.54)},
    "mincut": {"cora": (40.80, 1.83, 52.95, 28.60), "photo": (62.34, 2.39, 69.46, 50.99)},
    "dmon": {"cora": (43.84, 2.29, 52.99, 33.35), "photo": (62.74, 2.67, 72.68, 51.55)},
    "neuromap": {"cora": (46.98, 2.61, 56.96, 36.69), "photo": (61.84, 2.34, 71.89, 53.01)},
}
INTRODUCTION = """
The published methods run with the settings of the presets `cora` and `photo`, on features whose
rows sum to one. `auto` and `polynormer` run with their defaults on the raw features. All are told
the number of classes. Scores are percentages; ± is the deviation between whole retrainings.

The published figures are those of Liu et al. 2026 (arXiv 2602.08519). Except for MinCut, DMoN and
Neuromap, each rests on a single training (or pretraining) run, so its deviation understates the
spread between seeds. A method is *within* if its NMI is at most 2 points, or two published
deviations, below the published one. [Coming from PyAGC](../from-pyagc.md) discusses the others.
MAGI, and NS4GC on Photo, estimate their sums over all pairs from drawn nodes.
"""


def plan(key: str) -> dict[str, dict]:
    """The settings of each method on one graph."""
    preset = yaml.safe_load((files("pyagc") / "bench" / "presets" / f"{key}.yaml").read_text())
    return {**preset["methods"], **{name: {} for name in OURS}}


def run(key: str, method: str, settings: dict, seed: int) -> dict:
    """One fit, scored."""
    data = pyagc.read_graph(data_dir() / GRAPHS[key][1])
    if method not in OURS:
        data = NormalizeFeatures()(data)
    model = pyagc.GraphClusterer(
        n_clusters=int(data.y.max()) + 1, method=method, settings=settings, random_state=seed
    ).fit(data)
    scores = {name: 100 * model.metrics_[name] for name in ("nmi", "acc", "ari")}
    return {**scores, "epochs": len(model.history_)}


def row(key: str, method: str, runs: list[dict]) -> list[str]:
    """A method's line of the table."""
    nmi, acc, ari = (np.mean([run[name] for run in runs]) for name in ("nmi", "acc", "ari"))
    spread = f" ± {np.std([run['nmi'] for run in runs], ddof=1):.1f}" if len(runs) > 1 else ""
    theirs = ["", "", "", ""]
    if method in PUBLISHED:
        target, deviation, *others = PUBLISHED[method][key]
        within = "yes" if nmi >= target - max(2, 2 * deviation) else "**no**"
        theirs = [f"{target:.1f} ± {deviation:.1f}", within, *(f"{x:.1f}" for x in others)]
    ours = f"{nmi:.1f}{spread}", f"{acc:.1f}", f"{ari:.1f}"
    return [f"`{method}`", ours[0], *theirs[:2], ours[1], theirs[2], ours[2], theirs[3]]


def main() -> None:
    """Run what the scratch file lacks, and publish all that it holds."""
    parser = argparse.ArgumentParser(description=__doc__)
    scratch = Path(tempfile.gettempdir()) / "pyagc-published.jsonl"
    parser.add_argument(
        "--scratch", type=Path, default=scratch, help="where finished runs are kept"
    )
    parser.add_argument("--again", nargs="+", default=[], help="methods to run anew")
    parser.add_argument("--only", nargs="*", help="run no methods or graphs but these")
    options = parser.parse_args()
    warnings.simplefilter("ignore", pyagc.PyagcWarning)

    lines = options.scratch.read_text().splitlines() if options.scratch.exists() else []
    done = {json.dumps(entry["job"]): entry for entry in map(json.loads, lines)}
    header = ["Method", "NMI", "published", "within", "ACC", "published", "ARI", "published"]
    page = [INTRODUCTION]
    for key, (title, _, seeds) in GRAPHS.items():
        rows = []
        for method, settings in plan(key).items():
            jobs = [(key, method, settings, seed) for seed in seeds]
            wanted = options.only is None or {key, method} & set(options.only)
            for job in jobs if wanted else []:
                if method in options.again or json.dumps(job) not in done:
                    done[json.dumps(job)] = result = {"job": job, **run(*job)}
                    with options.scratch.open("a") as file:
                        print(json.dumps(result), file=file)
                    print(key, method, job[3], f"NMI {result['nmi']:.1f}", flush=True)
            if runs := [done[name] for name in map(json.dumps, jobs) if name in done]:
                rows.append([*row(key, method, runs), len(runs)])
        page += [f"## {title}", table([*header, "Seeds"], rows)]
    publish("published", "The published methods, reproduced", "\n\n".join(page))


if __name__ == "__main__":
    main()
