"""All the runs of a plan, each recorded as it ends so that the sweep can go on later."""

import json
import os
import platform
from collections.abc import Callable
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from pyagc._version import __version__
from pyagc.bench.plan import Plan, Run
from pyagc.bench.plot import quality_against_time
from pyagc.bench.process import run_apart
from pyagc.bench.tables import latex, markdown
from pyagc.io.export import as_text_cell
from pyagc.utils.atomic import atomic_file
from pyagc.utils.envelope import Envelope
from pyagc.utils.errors import InputError
from pyagc.utils.sizes import parse_size
from pyagc.utils.spelling import spell

ENVELOPE: Envelope[dict[str, Any]] = Envelope(version=1, migrations={})
_RECORDS = "records"
_FIGURES = [
    "nmi", "ari", "acc", "f1", "modularity", "conductance", "n_clusters", "seconds", "peak_mib",
]  # fmt: skip
_FIRST = ["dataset", "name", "method", "seed", "status", *_FIGURES, "message"]


def run_sweep(
    plan: Plan,
    out: str | os.PathLike[str],
    retry_failed: bool = False,
    on_run: Callable[[dict[str, Any]], None] | None = None,
) -> pd.DataFrame:
    """Make the runs of `plan` that `out` does not hold yet, and write the tables there.

    Args:
        plan: What to run.
        out: A new folder, or that of an earlier sweep.
        retry_failed: Whether runs that failed earlier are made again.
        on_run: Called with the row of each new run.

    Returns:
        A row per run, as in ``runs.csv``.
    """
    runs, folder = plan.runs(), Path(out)
    records = folder / _RECORDS
    if not records.is_dir() and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(
            f"{folder} holds something other than a sweep. Choose another {spell('out')}.",
            option="out",
        )
    records.mkdir(parents=True, exist_ok=True)
    rows = []
    for run in runs:
        record = records / f"{run.key}.json"
        row = _recorded(record)
        if row is None or (retry_failed and row["status"] != "ok"):
            row = _make(run, plan, record)
            if on_run is not None:
                on_run(row)
        rows.append(row)
        _write(folder / "runs.csv", _frame(rows).map(as_text_cell).to_csv(index=False))
    frame = _frame(rows)
    _write(folder / "table.md", markdown(frame))
    _write(folder / "table.tex", latex(frame))
    with atomic_file(folder / "quality_time.png") as draft:
        quality_against_time(frame).savefig(draft, format="png", dpi=150)
    return frame


def _make(run: Run, plan: Plan, record: Path) -> dict[str, Any]:
    memory_limit = None if plan.memory_limit is None else parse_size(plan.memory_limit)
    described = {**asdict(run), "settings": json.dumps(run.settings, default=repr)}
    described["n_clusters_asked"] = described.pop("n_clusters")
    row = {
        **described,
        **run_apart(run, record.with_suffix(".log"), plan.time_limit, memory_limit),
        "threads": torch.get_num_threads(),
        "python": platform.python_version(),
        "pyagc": __version__,
        **{package: version(package) for package in ("torch", "torch_geometric", "numpy")},
    }
    _write(record, json.dumps({"format_version": ENVELOPE.version, "row": row}, indent=1))
    return row


def _recorded(record: Path) -> dict[str, Any] | None:
    """The row of a finished run; None if there is none, or if it is damaged."""
    try:
        content = json.loads(record.read_bytes())
        return ENVELOPE.open(content, content["format_version"], str(record))["row"]
    except InputError as error:
        if error.kind == "newer_version":
            raise
        return None
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def _frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    frame = frame.reindex(columns=[*_FIRST, *(name for name in frame if name not in _FIRST)])
    return frame.astype(dict.fromkeys(_FIGURES, float) | {"n_clusters": "Int64"})


def _write(path: Path, text: str) -> None:
    with atomic_file(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
