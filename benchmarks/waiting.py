"""What a user waits for on a small graph: the whole command, and a fit while the cores are busy."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from statistics import median

from common import data_dir, publish, table

REPEATS = 3
FIT = """
import sys, time
from pyagc import GraphClusterer
from pyagc.io import load_graph
graph = load_graph(sys.argv[1])
GraphClusterer().fit(graph)
start = time.process_time()
GraphClusterer().fit(graph)
print(time.process_time() - start)
"""


def python(*arguments: object, **variables: str) -> tuple[float, str]:
    """The seconds and the output of a new process, with no limit on threads but `variables`."""
    plain = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    run = subprocess.run(command, env=plain | variables, check=True, capture_output=True, text=True)
    return time.perf_counter() - start, run.stdout


def main() -> None:
    cora = data_dir() / "planetoid" / "Cora"
    with tempfile.TemporaryDirectory() as folder:
        command = "-m", "pyagc", "cluster", cora, "--out", f"{folder}/run", "--overwrite"
        first = python(*command, NUMBA_CACHE_DIR=f"{folder}/kernels")[0]
        python(*command)
        pairs = [(python(*command)[0], python("-c", "import torch")[0]) for _ in range(REPEATS)]
    whole, torch = map(median, zip(*pairs, strict=True))
    with ExitStack() as stack:
        for _ in range(os.cpu_count() or 1):
            busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(busy.kill)
        shared, one = (
            float(python("-c", FIT, cora, **v)[1]) for v in ({}, {"OMP_NUM_THREADS": "1"})
        )
    rows = [
        ("`pyagc cluster Cora`, with its page", whole, '`python -c "import torch"`', torch),
        ("The very first time, which compiles the kernels", first, "The same", torch),
        ("CPU time of its fit while every core is busy", shared, "The same on one thread", one),
    ]
    cells = [[work, f"{a:.1f}", peer, f"{b:.1f}", f"{a / b:.1f}×"] for work, a, peer, b in rows]
    publish(
        "waiting", "Waiting on a small graph", table(["Work", "s", "Beside", "s", "Ratio"], cells)
    )


if __name__ == "__main__":
    main()
