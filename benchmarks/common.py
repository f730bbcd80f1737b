"""What the benchmarks share: where the real graphs are, and how results reach the docs."""

import os
import platform
import sys
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

RESULTS = Path(__file__).resolve().parent.parent / "docs" / "results"
# The planted graphs of the benchmarks of scale: uneven classes that the features show faintly.
PLANTED = {"n_classes": 47, "n_features": 100, "signal": 0.2, "evenness": 4.0, "degree_exponent": 3}


def data_dir() -> Path:
    """The folder that holds ``planetoid/`` and ``npz/``."""
    folder = os.environ.get("PYAGC_TEST_DATA")
    if not folder:
        sys.exit("Set PYAGC_TEST_DATA to a folder with planetoid/ and npz/: see docs/results.")
    return Path(folder)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table whose first column is text and whose others are figures."""
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def processor() -> str:
    """The processor's name."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.machine()


def publish(name: str, title: str, body: str) -> None:
    """Print `body` and write it to ``docs/results/NAME.md``, with the command and hardware."""
    command = " ".join(["python", f"benchmarks/{Path(sys.argv[0]).name}", *sys.argv[1:]])
    threads = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)
    page = (
        f"# {title}\n\n{body.strip()}\n\n"
        f"Measured by `{command}` on {processor()} with {threads} "
        f"thread{'s' * (threads > 1)}, no GPU, torch {version('torch')}, "
        f"torch_geometric {version('torch_geometric')}.\n"
    )
    print(page)
    (RESULTS / f"{name}.md").write_text(page, encoding="utf-8")
