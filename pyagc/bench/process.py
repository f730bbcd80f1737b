"""One run in a process of its own, watched for time and memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle
import psutil

from pyagc.bench.plan import Run
from pyagc.methods import get_encoder, get_method
from pyagc.utils.memory import anonymous_memory

_POLL_SECONDS = 0.05


def run_apart(
    run: Run, log: Path, time_limit: float | None, memory_limit: int | None
) -> dict[str, Any]:
    """The figures of `run`, or why it gave none. What it prints goes to `log`."""
    method = get_method(run.method)
    encoder = get_encoder(run.settings["encoder"]) if method.takes_encoder else None
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as job:
        # The entries travel by value, so that those registered in a script or notebook work too.
        cloudpickle.dump((run, method, encoder, memory_limit), job)
        job.seek(0)
        answer = Path(scratch, "result.json")
        command = [sys.executable, "-P", "-m", "pyagc.bench.worker", str(answer)]
        with open(log, "wb") as output:
            child = subprocess.Popen(
                command, stdin=job, stdout=output, stderr=output, env=environment
            )
        try:
            result, peak = _watch(child, time_limit, memory_limit)
        finally:
            child.kill()
            child.wait()
        if result is None and child.returncode == 0 and answer.exists():
            result = json.loads(answer.read_text(encoding="utf-8"))
    if result is None:
        message = f"The process ended with status {child.returncode}; see {log.name}."
        result = {"status": "failed", "message": message}
    peak = max(peak, result.pop("peak", 0))
    return {**result, "peak_mib": round(peak / 2**20)}


def _watch(
    child: subprocess.Popen[bytes], time_limit: float | None, memory_limit: int | None
) -> tuple[dict[str, Any] | None, int]:
    """Wait until `child` ends or passes a limit: the verdict in that case, and its peak memory."""
    start, peak = time.monotonic(), 0
    while child.poll() is None:
        if time_limit is not None and time.monotonic() - start > time_limit:
            return {"status": "timeout", "message": f"Ended after {time_limit:g} s."}, peak
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, psutil.Process(child.pid).memory_info().rss)
            # Mapped files do not count: the system takes those pages back when it needs them.
            if memory_limit and anonymous_memory(child.pid) > memory_limit:
                message = f"Ended above {memory_limit / 2**20:.0f} MiB."
                return {"status": "out of memory", "message": message}, peak
        time.sleep(_POLL_SECONDS)
    return None, peak
