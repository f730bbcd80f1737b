"""``polynormer`` in mini-batches on a planted graph of 500,000 nodes: one rank against two.

This file also serves as the launcher of ``pyagc cluster`` (``--rank``, ``--turns``), to time the
steps and the sampling inside it.
"""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextvars import Context
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from common import PLANTED, publish, table

from pyagc.io.datasets import write_planted

BATCH_SIZE = 256
ROUNDS, TURN_STEPS = 20, 16
#: The processes at work in each way of training.
WAYS = {"One rank": 1, "Two ranks": 2, "Two separate processes": 2}


def clock(owner: type, name: str) -> list[tuple[float, float]]:
    """A list that gathers the start and the seconds of each call of a method."""
    method, calls = getattr(owner, name), []

    def timed(*args: object) -> object:
        start = time.perf_counter()
        result = method(*args)
        calls.append((start, time.perf_counter() - start))
        return result

    setattr(owner, name, timed)
    return calls


def period(steps: list[tuple[float, float]]) -> float:
    """The mean seconds from one step's start to the next's, without the first, which sets up."""
    return (steps[-1][0] - steps[1][0]) / (len(steps) - 2)


def whole_command(timings: Path, arguments: list[str]) -> None:
    """Run the command line, and write what its training steps took."""
    from pyagc.cli import main
    from pyagc.training.loop import Trainer
    from pyagc.training.stage import Feed

    steps, batches = clock(Trainer, "_step"), clock(Feed, "batch")
    try:
        main(arguments)
    finally:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peak *= 1 if sys.platform == "darwin" else 1024
        sampling = fmean(seconds for _, seconds in batches[1:])
        if os.environ.get("RANK", "0") == "0":
            timings.write_text(json.dumps([period(steps), sampling, peak]))


def in_turns(timings: Path, arguments: list[str]) -> None:
    """Run the command line on two ranks up to its training, and then train each way in turn."""
    from pyagc.cli import main
    from pyagc.training.loop import Trainer
    from pyagc.training.resume import Checkpoint
    from pyagc.training.stage import Feed
    from pyagc.utils.distributed import from_every_rank, rank, world_size

    steps, fit = clock(Trainer, "_step"), Trainer.fit

    def turn(given: Trainer, stage: object) -> float:
        steps.clear()
        feed = Feed(given.feed.make, given.feed.n_nodes, BATCH_SIZE, given.feed.early)
        runtime = replace(given.runtime, seed=int(os.environ["RANK"]) * (world_size() == 1))
        checkpoint = Checkpoint(timings.parent, dict, seconds=math.inf)
        short = replace(stage, max_batches=(TURN_STEPS + 2) * world_size())
        fit(Trainer(given.model, feed, runtime, checkpoint), [short])
        return period(steps)

    def take_turns(given: Trainer, stages: list, _: object) -> None:
        periods = defaultdict(list)
        for way in list(WAYS) * ROUNDS:
            seconds = None
            if way == "Two ranks":
                seconds = turn(given, stages[0])
            elif rank() < WAYS[way]:  # In a new context, a process works alone.
                seconds = Context().run(turn, given, stages[0])
            periods[way].append(fmean(filter(None, from_every_rank(seconds))))
        if rank() == 0:
            timings.write_text(json.dumps(periods))
        sys.exit()

    Trainer.fit = take_turns
    main(arguments)


def launch(mode: str, graph: Path, ranks: int) -> tuple[Any, Path]:
    """The timings and the folder of one command on `ranks` processes of one thread each."""
    out, timings = graph.with_name(f"run{mode}{ranks}"), graph.with_name("timings.json")
    launcher = ["-m", "torch.distributed.run", f"--nproc-per-node={ranks}"] if ranks > 1 else []
    command = [sys.executable, *launcher, __file__, mode, timings, "cluster", graph, "-k", "47"]
    command += ["--method", "polynormer", "--set", f"batch_size={BATCH_SIZE}", "--device", "cpu"]
    command += ["--no-report", "--out", out]
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    subprocess.run(command, check=True, env=os.environ | one_thread, stdout=subprocess.DEVNULL)
    return json.loads(timings.read_text()), out


def command_row(graph: Path, ranks: int) -> list[object]:
    start = time.perf_counter()
    (step, sampling, peak), out = launch("--rank", graph, ranks)
    seconds = time.perf_counter() - start
    nmi = json.loads((out / "metrics.json").read_text())["nmi"]
    figures = [f"{nmi:.3f}", f"{seconds:.0f}", f"{peak / 2**30:.2f}", f"{ranks / step:.1f}"]
    return [ranks, *figures, f"{sampling / step:.0%}"]


def turn_rows(graph: Path) -> list[list[object]]:
    periods, _ = launch("--turns", graph, 2)
    alone, rows = periods["One rank"], []
    for way, count in WAYS.items():
        ratios = [count * one / own for one, own in zip(alone, periods[way], strict=True)]
        speed, ratio = count / fmean(periods[way]), count * sum(alone) / sum(periods[way])
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}" if count > 1 else ""
        rows.append([way, f"{speed:.1f}", f"{ratio:.2f}×", spread])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=500_000)
    nodes = parser.parse_args().nodes
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder, "graph")
        with ProcessPoolExecutor(1) as pool:  # Commands would inherit this process's peak memory.
            pool.submit(write_planted, graph, nodes, 25 * nodes, **PLANTED).result()
        commands, turns = [command_row(graph, ranks) for ranks in (1, 2)], turn_rows(graph)
    header = ["Ranks", "NMI", "Whole command, s", "Peak of rank 0, GiB", "Batches per s"]
    body = f"""
`pyagc cluster GRAPH -k 47 --method polynormer --set batch_size={BATCH_SIZE} --no-report` on a
planted graph of {nodes:,} nodes, {25 * nodes:,} edges, 47 classes and 100 weak features. Each rank
has one thread. The peak is resident memory, loading included; sampling includes gathering the
features.

{table([*header, "Sampling's share of a step"], commands)}

A machine's speed drifts between two commands. So the same training is also timed in {ROUNDS}
rounds, in which three ways take turns of {TURN_STEPS} steps. Two processes that exchange nothing
show the most that the machine allows.

{table(["Training", "Batches per s", "Against one rank", "In single rounds"], turns)}
"""
    publish("minibatch", "Mini-batches and ranks", body)


if __name__ == "__main__":
    launchers = {"--rank": whole_command, "--turns": in_turns}
    if sys.argv[1:] and sys.argv[1] in launchers:
        launchers[sys.argv[1]](Path(sys.argv[2]), sys.argv[3:])
    else:
        main()
