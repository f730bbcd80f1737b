"""All the runs of a plan, each recorded as it ends so that the sweep can go on later."""

import os
import platform
from collections.abc import Callable
from contextlib import closing
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from pyagc._version import __version__
from pyagc.bench.outputs import write_csv, write_outputs
from pyagc.bench.plan import Plan
from pyagc.bench.process import run_jobs
from pyagc.bench.read_back import as_frame
from pyagc.bench.records import FOLDER, Record, read_records, write_record
from pyagc.bench.run import Run
from pyagc.bench.worker import Job
from pyagc.methods import get_encoder, get_method
from pyagc.utils.errors import InputError
from pyagc.utils.sizes import parse_size
from pyagc.utils.spelling import spell


def run_sweep(
    plan: Plan,
    out: str | os.PathLike[str],
    retry_failed: bool = False,
    on_run: Callable[[dict[str, Any]], None] | None = None,
    *,
    jobs: int = 1,
    isolate: bool = False,
    fork: bool = False,
) -> pd.DataFrame:
    """Make the runs of `plan` that `out` does not hold yet, and write the tables there.

    Args:
        plan: What to run.
        out: A new folder, or that of an earlier sweep.
        retry_failed: Whether runs that failed earlier are made again.
        on_run: Called with the row of each new run.
        jobs: The runs at a time. They share torch's threads.
        isolate: Whether each run gets a new process, rather than a worker that is reused.
        fork: Whether workers for the CPU are, on Linux, copies of this process. They then start
            at once, but all that this process holds counts in their memory.

    Returns:
        A row per run of `plan`, with the columns of ``runs.csv``.
    """
    runs, folder = [(run.key, run) for run in plan.runs()], Path(out)
    if not (isinstance(jobs, Integral) and jobs >= 1):
        message = f"{spell('jobs')} must be a whole number from 1; got {jobs!r}."
        raise InputError(message, option="jobs")
    _check_folder(folder)
    (folder / FOLDER).mkdir(parents=True, exist_ok=True)
    records = read_records(folder)
    due = {
        key: run
        for key, run in runs
        if key not in records or (retry_failed and records[key].row["status"] != "ok")
    }
    jobs = max(min(jobs, len(due)), 1)
    threads = max(torch.get_num_threads() // jobs, 1)
    memory_limit = None if plan.memory_limit is None else parse_size(plan.memory_limit)

    def job_of(key: str, run: Run) -> Job:
        method = get_method(run.method)
        encoder = get_encoder(run.settings["encoder"]) if method.takes_encoder else None
        name = records[key].row["record"] if key in records else key
        log = (folder / FOLDER / f"{name}.log").resolve()
        return Job(run, method, encoder, log, memory_limit, threads, not isolate)

    fork = fork and platform.system() == "Linux" and runs[0][1].device == "cpu"
    to_do, machine = [job_of(*item) for item in due.items()], _versions() | {"threads": threads}
    with closing(run_jobs(to_do, jobs, plan.time_limit, fork)) as finished:
        for job, record in finished:
            record.row = {**job.run.row, **record.row, **machine, "record": job.log.stem}
            write_record(job.log.with_suffix(".json"), record)
            records[job.run.key] = Record(record.row, record.history)
            _write_runs(folder, runs, records)
            if on_run is not None:
                on_run(record.row)
    frame = _write_runs(folder, runs, records)
    write_outputs(folder, frame, {each.row["record"]: each.history for each in records.values()})
    return frame


def _check_folder(folder: Path) -> None:
    is_sweep = (folder / FOLDER).is_dir()
    if not is_sweep and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(
            f"{folder} holds something other than a sweep. Choose another {spell('out')}.",
            option="out",
        )


def _versions() -> dict[str, Any]:
    packages = {package: version(package) for package in ("torch", "torch_geometric", "numpy")}
    return {"python": platform.python_version(), "pyagc": __version__, **packages}


def _write_runs(
    folder: Path, runs: list[tuple[str, Run]], records: dict[str, Record]
) -> pd.DataFrame:
    """Write the plan's finished runs, then those of earlier plans; return the plan's."""
    planned = dict(runs)
    own = [
        {**records[key].row, "name": run.name, "in_plan": True}
        for key, run in runs
        if key in records
    ]
    others = [{**each.row, "in_plan": False} for key, each in records.items() if key not in planned]
    write_csv(folder / "runs.csv", as_frame(own + others))
    return as_frame(own)
