"""Workers are forked here, where that can be done, since a new interpreter takes seconds."""

import mmap
import os
import time

import numpy as np
import psutil
import pytest

from pyagc.bench import Plan, run_sweep, worker
from pyagc.methods import Method, Output, Procedure, register_method
from pyagc.utils.errors import warn
from pyagc.utils.memory import anonymous_memory

MIB = 2**20


def fresh_pages(size):
    """Memory that is new to the process; malloc might hand a fork its parent's freed heap."""
    held = np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.uint8)
    held[:] = 1
    return held


class Scripted(Procedure):
    """Does what its setting says, and tells its process's id in a warning."""

    def fit(self, graph, n_clusters):
        act, meeting = self.settings["act"], self.settings["meeting"]
        if act == "crash":
            os._exit(9)
        held = fresh_pages(300 * MIB) if act in ("peak", "leak") else None
        if act == "hog":  # Far past the limit, since a worker may start smaller than its parent.
            held = [fresh_pages(100 * MIB) for _ in range(30)]
        if act == "leak":
            os.leaked = held
        if act in ("hang", "hog"):
            time.sleep(600)
        if act == "meet":
            os.mkdir(f"{meeting}/{os.getpid()}")
            while len(os.listdir(meeting)) < 2:
                time.sleep(0.01)
        warn(f"pid {os.getpid()} ")
        return Output(np.eye(3, dtype=np.float32)[np.arange(graph.n_nodes) % 3])


@pytest.fixture
def sweep(graph, tmp_path, monkeypatch, no_figures):
    register_method(Method("scripted", Scripted, defaults={"act": "", "meeting": "", "place": 0}))
    monkeypatch.setattr(worker, "_warm_up", lambda name: None)

    def run(*acts, plan=None, **options):
        methods = [{"scripted": {"act": act, "place": place}} for place, act in enumerate(acts)]
        before = set(psutil.Process().children())
        whole = Plan([graph], methods, [0], **(plan or {}))
        runs = run_sweep(whole, tmp_path / "out", fork=True, **options)
        assert set(psutil.Process().children()) <= before
        return runs.assign(pid=runs["message"].str.extract(r"pid (\d+)"))

    return run


def test_a_worker_is_reused_and_each_peak_is_the_runs_own(sweep):
    runs = sweep("rest", "rest", "peak", "rest", "leak", "rest")
    assert runs["pid"][1] == runs["pid"][2] == runs["pid"][3] == runs["pid"][4] != runs["pid"][5]
    above = runs["peak_mib"] - runs["peak_mib"][0]
    assert above.tolist() == pytest.approx([0, 0, 300, 0, 300, 0], abs=60)


def test_each_run_can_have_its_own_process(sweep):
    assert sweep("rest", "rest", isolate=True)["pid"].nunique() == 2


def test_jobs_run_at_the_same_time(sweep, tmp_path):
    (meeting := tmp_path / "meeting").mkdir()
    plan = {"settings": {"meeting": str(meeting)}, "time_limit": 60}
    assert sweep("meet", "meet", plan=plan, jobs=2)["status"].tolist() == ["ok", "ok"]


def test_a_crash_or_too_much_memory_costs_only_its_own_run(sweep):
    runs = sweep("crash", "hog", "rest", plan={"memory_limit": anonymous_memory() + 300 * MIB})
    assert runs["status"].tolist() == ["failed", "out of memory", "ok"]
    assert "status 9" in runs["message"][0]


def test_each_run_has_the_time_limit_to_itself(sweep):
    runs = sweep("hang", "hang", plan={"time_limit": 0.2})
    assert runs["status"].tolist() == ["timeout", "timeout"]
