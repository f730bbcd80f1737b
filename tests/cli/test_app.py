import gc
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

from pyagc.cli.startup import command_process
from pyagc.estimator import GraphClusterer

JOB = "cluster edges.csv --nodes people.csv --label team -k 4 --no-report --out run"


def exhaust_a_gpu():
    raise torch.OutOfMemoryError("CUDA out of memory.")


@pytest.mark.parametrize(
    "allocate",
    [lambda: torch.empty(2**60, dtype=torch.uint8), lambda: np.empty(2**60, "B"), exhaust_a_gpu],
)
def test_a_failed_allocation_exits_with_2_and_a_remedy(pyagc, people, monkeypatch, allocate):
    monkeypatch.setattr(GraphClusterer, "fit", lambda *arguments, **more: allocate())
    result = pyagc(JOB)
    assert result.status == 2
    assert "Memory ran out. Pass --memory-limit" in result.err


def test_a_bug_that_mentions_memory_keeps_its_traceback(pyagc, people, monkeypatch):
    def overlap(*arguments, **more):
        torch.zeros(1).expand(2).add_(1)

    monkeypatch.setattr(GraphClusterer, "fit", overlap)
    with pytest.raises(RuntimeError, match="single memory location"):
        pyagc(JOB)


@pytest.mark.parametrize(
    ("line", "file"),
    [(JOB, "run/embedding.npy"), ("convert edges.csv run --nodes people.csv", "run/")],
)
def test_a_file_that_does_not_fit_is_named_with_the_cause(pyagc, people, line, file):
    resource = pytest.importorskip("resource")
    assert pyagc(line.replace(" run", " first")).status == 0  # Compiles before the limit is set.
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = max(path.stat().st_size for path in Path("first").glob("*.npy")) - 1
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        result = pyagc(line)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert result.status == 2
    assert f"File too large: {Path.cwd()}/{file}" in result.err
    assert sorted(os.listdir()) == ["edges.csv", "first", "people.csv"]


def test_a_program_that_goes_on_gets_its_process_back(monkeypatch):
    def state():
        return dict(os.environ), signal.getsignal(signal.SIGTERM), gc.get_freeze_count()

    monkeypatch.delenv("THP_MEM_ALLOC_ENABLE", raising=False)
    before = state()
    with command_process(exits_after=False):
        gc.freeze()
        assert all(now != then for now, then in zip(state(), before, strict=True))
    assert state() == before


def test_a_command_runs_outside_the_main_thread(pyagc):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(pyagc, "--version").result().status == 0
