"""Whole ``pyagc cluster`` commands on planted graphs of up to 2.45 million nodes."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from common import PLANTED, publish, table

from pyagc.io.datasets import write_planted

WORK = Path(tempfile.gettempdir(), "pyagc-planted")
SIZES = {
    "warm-up": (5_000, 100_000),
    "small": (245_000, 6_200_000),
    "medium": (500_000, 12_500_000),
    "large": (2_450_000, 62_000_000),
}


def planted(work: Path, size: str) -> Path:
    """The folder of the graph, which is written unless an earlier run finished it."""
    work.mkdir(parents=True, exist_ok=True)
    folder = work / size
    if not folder.exists():
        write_planted(folder, *SIZES[size], **PLANTED)
    return folder


def cluster(folder: Path, *options: str) -> tuple[float, float, float, float]:
    """The NMI, the seconds, and the peak anonymous and resident GiB of one command."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        out = Path(scratch, "out")
        command = [sys.executable, "-m", "pyagc", "cluster", folder, "-k", "47", "--out", out]
        start, anonymous, resident = time.perf_counter(), 0, 0
        process = psutil.Popen([*command, "--device", "cpu", *options], stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                held = process.memory_info()
                anonymous = max(anonymous, held.rss - getattr(held, "shared", 0))
                resident = max(resident, held.rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        if process.returncode:
            sys.exit(f"The command on {folder.name} ended with status {process.returncode}.")
        nmi = json.loads((out / "metrics.json").read_text())["nmi"]
    return nmi, seconds, anonymous / 2**30, resident / 2**30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=list(SIZES)[1:], default=list(SIZES)[1:])
    parser.add_argument("--work", type=Path, default=WORK, help="keeps the graphs (3 GB)")
    arguments = parser.parse_args()
    cluster(planted(arguments.work, "warm-up"))  # Compiles the kernels.
    rows, times = [], {}
    for size in arguments.sizes:
        folder, shape = planted(arguments.work, size), [f"{count:,}" for count in SIZES[size]]
        variants = [[], ["--memory-limit", "3GiB"]] if size == "large" else [[]]
        for options in variants:
            name = " ".join([f"auto, {size}", *options])
            nmi, times[name], *peaks = cluster(folder, *options)
            peaks = [f"{peak:.2f}" for peak in peaks]
            rows.append([name, *shape, f"{nmi:.3f}", f"{times[name]:.0f}", *peaks])
            print(rows[-1], flush=True)
    ratios = [
        f"- Large takes {times['auto, large'] / times[f'auto, {size}']:.1f}× the time of {size}."
        for size in ("small", "medium")
        if {"auto, large", f"auto, {size}"} <= set(times)
    ]
    header = ["Run", "Nodes", "Edges drawn", "NMI", "Seconds", "Anonymous GiB", "Resident GiB"]
    text = (
        "Planted graphs with 47 classes and 100 weak features, k given. The rows of auto are whole "
        "commands, with loading, the report and writing; memory is the peak, sampled every 20 ms."
    )
    publish(
        "auto_scale", "auto at scale", "\n\n".join([text, table(header, rows), "\n".join(ratios)])
    )


if __name__ == "__main__":
    main()
