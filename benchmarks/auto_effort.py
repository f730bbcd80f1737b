"""What each ``--effort`` reaches on the suite, and what it costs.

A graph runs on each core, so set OMP_NUM_THREADS=1.
"""

import json
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations, repeat
from multiprocessing import get_context

import numpy as np
from auto_common import SEEDS, fit, load
from auto_suite import ami, cell, load_kernels
from common import data_dir, publish, table
from sklearn.metrics import adjusted_rand_score

METHOD = """
The means over the graphs and seeds of [the suite](auto_suite.md), without k, and with its scores.
Seconds are the CPU time of a fit.
"""


def measure(name: str, effort: str) -> list[float]:
    """The AMI, that of the best level, the agreement and the seconds."""
    graph, start = load(name), time.process_time()
    models = [fit(graph, None, seed, effort=effort)[0] for seed in SEEDS]
    seconds = (time.process_time() - start) / len(SEEDS)
    pairs = combinations([model.labels_ for model in models], 2)
    return [
        np.mean([ami(graph.labels, model.labels_) for model in models]),
        np.mean([max(ami(graph.labels, labels) for labels in model.levels_) for model in models]),
        100 * np.mean([adjusted_rand_score(*pair) for pair in pairs]),
        seconds,
    ]


def main() -> None:
    names, rows = list(json.loads((data_dir() / "suite.json").read_text())), []
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=load_kernels) as pool:
        for effort in ("fast", "default", "best"):
            found = np.array(list(pool.map(measure, names, repeat(effort))))
            means = [*found.mean(axis=0)[:3], found[:, 2].min(), found[:, 3].mean()]
            rows.append([effort, *map(cell, means)])
            print(rows[-1], flush=True)
    header = ["Effort", "No k", "Best level", "Agreement", "Its lowest", "Seconds"]
    publish("auto_effort", "The efforts of auto", f"{METHOD}\n{table(header, rows)}")


if __name__ == "__main__":
    main()
