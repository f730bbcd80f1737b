"""``polynormer`` in mini-batches on a planted graph of 500,000 nodes: one rank against two.

Each row is one whole ``pyagc cluster`` command. This file also serves as that command's
launcher (``--rank``), to time the steps and the sampling inside them.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from common import PLANTED, publish, table

from pyagc.io.datasets import write_planted

BATCH_SIZE = 256


def one_rank(timings: Path, arguments: list[str]) -> None:
    """Run the command line, and write what its training steps took."""
    from pyagc.cli import main
    from pyagc.training.loop import Trainer
    from pyagc.training.stage import Feed

    seconds = defaultdict(list)

    def clock(owner: type, name: str) -> None:
        method = getattr(owner, name)

        def timed(*args: object) -> object:
            start = time.perf_counter()
            result = method(*args)
            seconds[name].append(time.perf_counter() - start)
            return result

        setattr(owner, name, timed)

    clock(Trainer, "_step")
    clock(Feed, "batch")
    try:
        main(arguments)
    finally:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peak *= 1 if sys.platform == "darwin" else 1024
        if os.environ.get("RANK", "0") == "0":
            timings.write_text(json.dumps({**seconds, "peak": peak}))


def measure(graph: Path, ranks: int) -> dict[str, float]:
    """One command on `ranks` processes of one thread each."""
    out, timings = graph.with_name(f"run{ranks}"), graph.with_name("timings.json")
    launcher = ["-m", "torch.distributed.run", f"--nproc-per-node={ranks}"] if ranks > 1 else []
    command = [sys.executable, *launcher, __file__, "--rank", timings, "cluster", graph, "-k", "47"]
    command += ["--method", "polynormer", "--set", f"batch_size={BATCH_SIZE}", "--device", "cpu"]
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    start = time.perf_counter()
    command += ["--no-report", "--out", out]
    subprocess.run(command, check=True, env=os.environ | one_thread, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    timed = json.loads(timings.read_text())
    steps, sampling = timed["_step"][1:], timed["batch"][1:]  # The first loads compiled code.
    return {
        "nmi": json.loads((out / "metrics.json").read_text())["nmi"],
        "seconds": seconds,
        "throughput": ranks * len(steps) / sum(steps),
        "sampling": sum(sampling) / sum(steps),
        "peak": timed["peak"] / 2**30,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=500_000)
    nodes = parser.parse_args().nodes
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder, "graph")
        with ProcessPoolExecutor(1) as pool:  # Commands would inherit this process's peak memory.
            pool.submit(write_planted, graph, nodes, 25 * nodes, **PLANTED).result()
        results = {ranks: measure(graph, ranks) for ranks in (1, 2)}
    rows = [
        [
            ranks,
            f"{result['nmi']:.3f}",
            f"{result['seconds']:.0f}",
            f"{result['peak']:.2f}",
            f"{result['throughput']:.1f}",
            f"{result['throughput'] / results[1]['throughput']:.2f}×",
            f"{result['sampling']:.0%}",
        ]
        for ranks, result in results.items()
    ]
    header = ["Ranks", "NMI", "Whole command, s", "Peak of rank 0, GiB", "Batches per s"]
    publish(
        "minibatch",
        "Mini-batches and ranks",
        f"`pyagc cluster GRAPH -k 47 --method polynormer --set batch_size={BATCH_SIZE} "
        f"--no-report` on a planted graph of {nodes:,} nodes, {25 * nodes:,} edges, 47 classes "
        "and 100 weak features. Each rank has one thread. The peak is resident memory, loading "
        "included; sampling includes gathering the features.\n\n"
        + table([*header, "Against one rank", "Sampling's share of a step"], rows),
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--rank"]:
        one_rank(Path(sys.argv[2]), sys.argv[3:])
    else:
        main()
