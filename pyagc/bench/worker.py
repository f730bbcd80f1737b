"""A process that makes one run after another.

Each line on a pipe says that the sweep, and nobody else, has left a job in a private folder. The
job's file goes when the run starts, and an answer appears when it has ended.
"""

import gc
import os
import pickle
import sys
import traceback
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import torch
from threadpoolctl import threadpool_limits

from pyagc.bench.measure import measure
from pyagc.bench.records import Record
from pyagc.bench.run import Run
from pyagc.estimator import GraphClusterer
from pyagc.methods import Method, get_method, register_encoder, register_method
from pyagc.methods.built_in import BUILT_IN
from pyagc.methods.encoders import Encoder
from pyagc.utils.errors import InputError
from pyagc.utils.memory import anonymous_memory, return_freed_memory

JOB, ANSWER = "job", "answer"
# A worker that keeps more than this of its earlier runs would add it to the next one's peak.
_MOST_LEFT_OVER = 48 * 2**20
_WARM_UP_NODES, _WARM_UP_FEATURES = 64, 600


@dataclass
class Job:
    """A run with all that it needs. Entries travel by value, so those of a notebook work too."""

    run: Run
    method: Method
    encoder: Encoder | None
    log: Path
    memory_limit: int | None
    threads: int
    reuse: bool


def _warm_up(name: str) -> None:
    """Fit a tiny graph, so that no run's time includes the loading of modules and kernels."""
    rng, n = np.random.default_rng(0), _WARM_UP_NODES
    edges = sp.random_array((n, n), density=0.1, random_state=rng) > 0
    features = sp.random_array((n, _WARM_UP_FEATURES), density=0.05, random_state=rng)
    brief = {key: 1 for key in get_method(name).defaults if key.endswith("epochs")}
    with warnings.catch_warnings(action="ignore"), suppress(Exception):
        model = GraphClusterer(2, name, settings=brief, effort="fast", device="cpu")
        model.fit(edges, features=features)


def _release_memory() -> None:
    gc.collect()
    return_freed_memory()


def _reset_peak() -> bool:
    """Have the system forget this process's peak memory; False where it cannot."""
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return False
    return True


class _Server:
    """Serves the jobs in `scratch`, and knows what the earlier ones left behind."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.warm: set[str] = set()
        self.idle_memory = anonymous_memory()
        self.used = False

    def answer(self) -> None:
        """Leave the record of the next job, and whether this process is fit for another."""
        try:
            record = self._run()
        except Exception as error:
            traceback.print_exc()
            cause = str(error)
            cause = cause if isinstance(error, InputError) else f"{type(error).__name__}: {cause}"
            record = Record({"status": "failed", "message": cause})
        self.used = True
        sys.stdout.flush()
        sys.stderr.flush()
        _release_memory()
        reusable = anonymous_memory() - self.idle_memory <= _MOST_LEFT_OVER
        draft = self.scratch / "draft"
        draft.write_bytes(pickle.dumps((record, reusable)))
        draft.replace(self.scratch / ANSWER)

    def _run(self) -> Record:
        job = pickle.loads((self.scratch / JOB).read_bytes())
        with open(job.log, "ab") as log:
            for descriptor in (1, 2):
                os.dup2(log.fileno(), descriptor)
        if job.threads != torch.get_num_threads():
            torch.set_num_threads(job.threads)
            threadpool_limits(job.threads)
        register_method(job.method, replace=True)
        if (encoder := job.encoder) is not None and encoder.options is None:  # the user's own
            register_encoder(encoder.name, encoder.factory, encoder.uses_weights, replace=True)
        # A user's own code is run only as often as the plan says; dgi loads what it is built on.
        name = job.run.method if job.run.method in BUILT_IN else "dgi"
        if job.reuse and name not in self.warm:
            _warm_up(name)
            self.warm.add(name)
            _release_memory()
            gc.freeze()  # Collecting after each run would else scan all of torch.
            self.idle_memory = anonymous_memory()
        own_peak = _reset_peak() or not self.used
        (self.scratch / JOB).unlink()
        record = measure(job.run, job.memory_limit)
        if not own_peak:
            del record.row["peak_mib"]  # What the sweep saw from outside takes its place.
        return record


def serve(scratch: Path, signals: int) -> None:
    """Answer a job for each line on the descriptor `signals`, until the sweep ends."""
    server = _Server(scratch)
    with open(signals, "rb") as lines, suppress(KeyboardInterrupt):
        for _ in lines:
            server.answer()


def main() -> None:
    """Serve the folder that the command line names, on the signals of standard input."""
    signals = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())  # A run must not read them.
    serve(Path(sys.argv[1]), signals)
