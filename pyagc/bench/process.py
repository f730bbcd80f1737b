"""The workers of a sweep, seen from outside: started, watched for time and memory, and ended."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle
import psutil

from pyagc.bench.records import Record
from pyagc.bench.worker import ANSWER, JOB, Job, serve
from pyagc.utils.memory import anonymous_memory

_POLL_SECONDS = 0.02
_START = "from pyagc.bench.worker import main; main()"


class Worker:
    """A process that makes runs, and that is started again after a crash or a limit.

    Args:
        time_limit: The seconds after which a run is ended.
        fork: Whether the process is a copy of this one, which spares it importing torch.
    """

    def __init__(self, time_limit: float | None, fork: bool) -> None:
        self.time_limit, self.fork = time_limit, fork
        self.job: Job | None = None
        self._process: subprocess.Popen[bytes] | multiprocessing.Process | None = None

    def give(self, job: Job) -> None:
        """Begin `job`."""
        job.log.write_bytes(b"")
        if self._process is not None and self._exit_status() is not None:
            self.stop()
        if self._process is None:
            self._start(job.log)
        (self._scratch / JOB).write_bytes(cloudpickle.dumps(job))
        with suppress(BrokenPipeError):  # The next poll finds that the process has ended.
            os.write(self._signals, b"\n")
        self.job, self._peak = job, 0
        self._began: float | None = None

    def poll(self) -> Record | None:
        """The record of the job if that has ended in any way, else None."""
        assert self.job is not None
        status, answer = self._exit_status(), self._scratch / ANSWER
        if answer.exists():
            record, reusable = pickle.loads(answer.read_bytes())
            answer.unlink()
        elif status is not None:
            message = f"The process ended with status {status}; see {self.job.log.name}."
            record, reusable = Record({"status": "failed", "message": message}), False
        elif verdict := self._past_a_limit(self.job.memory_limit):
            record, reusable = Record(verdict), False
        else:
            return None
        record.row.setdefault("peak_mib", round(self._peak / 2**20))
        if not (reusable and self.job.reuse):
            self.stop()
        self.job = None
        return record

    def stop(self) -> None:
        """End the process, if there is one."""
        if self._process is None:
            return
        self._process.kill()
        if isinstance(self._process, subprocess.Popen):
            self._process.wait()
        else:
            self._process.join()
        os.close(self._signals)
        self._folder.cleanup()
        self._process = None

    def _start(self, log: Path) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._scratch = Path(self._folder.name)
        reader, self._signals = os.pipe()
        if self.fork:
            process: Any = multiprocessing.get_context("fork").Process(
                target=self._serve_as_copy, args=(reader,)
            )
            process.start()
        else:
            paths = os.pathsep.join(map(os.path.abspath, sys.path))
            with open(log, "ab") as output:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _START, self._scratch],
                    stdin=reader,
                    stdout=output,
                    stderr=output,
                    env={**os.environ, "PYTHONPATH": paths},
                )
        self._process = process
        os.close(reader)

    def _serve_as_copy(self, reader: int) -> None:
        os.close(self._signals)  # Or the pipe would stay open when the sweep is killed.
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # Those that go to the run's log.
        serve(self._scratch, reader)

    def _exit_status(self) -> int | None:
        assert self._process is not None
        if isinstance(self._process, subprocess.Popen):
            return self._process.poll()
        return self._process.exitcode

    def _past_a_limit(self, memory_limit: int | None) -> dict[str, str] | None:
        assert self._process is not None
        pid = self._process.pid
        if self._began is None and not (self._scratch / JOB).exists():
            self._began = time.monotonic()
        seconds = 0.0 if self._began is None else time.monotonic() - self._began
        if self.time_limit is not None and seconds > self.time_limit:
            return {"status": "timeout", "message": f"Ended after {self.time_limit:g} s."}
        with suppress(psutil.NoSuchProcess):
            self._peak = max(self._peak, psutil.Process(pid).memory_info().rss)
            # Mapped files do not count: the system takes those pages back when it needs them.
            if memory_limit and anonymous_memory(pid) > memory_limit:
                message = f"Ended above {memory_limit / 2**20:.0f} MiB."
                return {"status": "out of memory", "message": message}
        return None


def run_jobs(
    jobs: Iterable[Job], n_workers: int, time_limit: float | None, fork: bool
) -> Generator[tuple[Job, Record], None, None]:
    """Each job with its record, as they end. Closing the generator ends the workers."""
    waiting, workers = deque(jobs), [Worker(time_limit, fork) for _ in range(n_workers)]
    try:
        while waiting or any(worker.job for worker in workers):
            for worker in workers:
                if worker.job is None and waiting:
                    worker.give(waiting.popleft())
                if (job := worker.job) is not None and (record := worker.poll()) is not None:
                    yield job, record
            time.sleep(_POLL_SECONDS)
    finally:
        for worker in workers:
            worker.stop()
