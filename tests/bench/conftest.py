import pytest

from pyagc.bench import plot, sweep
from pyagc.bench.records import Record
from pyagc.io.datasets import write_planted
from pyagc.methods import encoders, registry


@pytest.fixture(autouse=True)
def own_registries(monkeypatch):
    monkeypatch.setattr(registry, "_METHODS", dict(registry._METHODS))
    monkeypatch.setattr(encoders, "_ENCODERS", dict(encoders._ENCODERS))


@pytest.fixture
def graph(tmp_path):
    return str(write_planted(tmp_path / "graph", n_nodes=300, n_edges=3000, n_classes=3))


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes longer than these tests' runs."""
    for name in ("quality_against_time", "curves"):
        monkeypatch.setattr(plot, name, lambda *_: None)


@pytest.fixture
def made(monkeypatch, no_figures):
    """The runs that sweeps ask for. None is fitted, and those of seed 13 fail."""
    runs = []

    def run_jobs(jobs, *options):
        for job in jobs:
            runs.append(job.run)
            status = "failed" if job.run.seed == 13 else "ok"
            figures = {"modularity": 0.5, "seconds": 1, "peak_mib": 9}
            yield job, Record({"status": status, "message": "", **figures})

    monkeypatch.setattr(sweep, "run_jobs", run_jobs)
    return runs
