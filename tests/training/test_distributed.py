"""Real processes on the loopback interface. Each launch costs seconds, so there are few."""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from sklearn.metrics import normalized_mutual_info_score as nmi

from pyagc.io.datasets import write_planted
from pyagc.training import distributed_job
from tests.training import ranks

ROOT = Path(__file__).parents[2]
PATIENCE = 600


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


@contextmanager
def launched(arguments, log, **environment):
    """A Python process that ends, with its children, when the block does."""
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    environment = {**os.environ, "OMP_NUM_THREADS": "1", **environment}
    environment["GLOO_SOCKET_IFNAME"] = loopback
    with log.open("w") as output:
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=output, stderr=output)
    try:
        yield process
    finally:
        if process.poll() is None:
            for member in [*psutil.Process(process.pid).children(True), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()


def torchrun(port, *arguments):
    address = "--master-addr", "127.0.0.1", "--master-port", port
    return ["-m", "torch.distributed.run", *address, *arguments]


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    """What each of two ranks got, started as two torchrun nodes."""
    folder, port = tmp_path_factory.mktemp("nodes"), free_port()
    logs = [folder / f"{node}.log" for node in range(2)]
    with ExitStack() as stack:
        job = "-m", "tests.training.ranks", folder
        nodes = [
            stack.enter_context(
                launched(torchrun(port, "--nnodes=2", f"--node-rank={n}", *job), log)
            )
            for n, log in enumerate(logs)
        ]
        codes = [node.wait(PATIENCE) for node in nodes]
    assert codes == [0, 0], "\n".join(log.read_text() for log in logs)
    return [torch.load(folder / f"rank{number}.pt", weights_only=True) for number in range(2)]


# One test, so that parallel test workers do not each pay for the launch.
def test_two_torchrun_nodes_against_one_process(two):
    first, second = two
    for name in [*ranks.FITS, "gradients", "unbroken", "drawn seed"]:
        torch.testing.assert_close(first[name], second[name], rtol=0, atol=0, msg=name)

    torch.testing.assert_close(first["gradients"], ranks.gradients(torch.arange(64)))

    for name in ("whole", "untrained polynormer", "untrained gcn", "auto"):
        alone = ranks.fit(name)
        torch.testing.assert_close(first[name]["embedding"], alone["embedding"], atol=1e-4, rtol=0)
        assert nmi(first[name]["labels"], alone["labels"]) == pytest.approx(1), name
    assert nmi(first["polynormer"]["labels"], ranks.graph().labels) > 0.9
    assert nmi(first["polynormer"]["labels"], ranks.fit("polynormer")["labels"]) > 0.9

    # 65 nodes at batch size 32: two steps an epoch on each rank, which together see every node.
    seen = np.array([first["seen"], second["seen"]])
    assert seen.shape == (2, 8, 17)
    assert set(seen[:, :2].ravel()) == set(range(65))

    torch.testing.assert_close(first["resumed"], first["unbroken"], rtol=0, atol=0)
    torch.testing.assert_close(second["resumed"], first["unbroken"], rtol=0, atol=0)
    torch.testing.assert_close(second["resumed late"], first["unbroken"], rtol=0, atol=0)
    torch.testing.assert_close(second["early"], second["in time"], rtol=0, atol=0)
    assert second["seen late"] == second["seen"][4:]


def test_a_killed_rank_fails_the_command_and_resuming_finishes_it(tmp_path):
    source = write_planted(tmp_path / "graph", n_nodes=300, n_edges=3000, n_classes=3)
    command = ["-m", "pyagc", "cluster", source, "-k", "3", "--method", "gae", "--no-report"]
    for setting in ("batch_size=64", "epochs=30", "fan_out=5,5", "checkpoint_seconds=0"):
        command += ["--set", setting]
    command += ["--device", "cpu", "--out", tmp_path / "run"]
    checkpoint = tmp_path / "run.checkpoint" / "training.safetensors"
    log = tmp_path / "log"

    # Without torchrun, which would end the survivor itself: as if the dead rank were far away.
    job = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": "2"}
    with (
        launched(command, log, RANK="0", **job) as survivor,
        launched(command, tmp_path / "other", RANK="1", **job) as victim,
    ):
        deadline = time.monotonic() + PATIENCE
        while not checkpoint.exists():
            assert survivor.poll() is None, log.read_text()
            assert time.monotonic() < deadline
            time.sleep(0.02)
        victim.kill()
        assert survivor.wait(PATIENCE) != 0
    assert "lost the other ranks" in log.read_text()
    assert not (tmp_path / "run").exists()

    with launched(torchrun(free_port(), "--nproc-per-node=2", *command, "--resume"), log) as job:
        assert job.wait(PATIENCE) == 0, log.read_text()
    assert "no checkpoint" not in log.read_text()
    assert "find_unused_parameters" not in log.read_text()
    assert log.read_text().count("Results are in") == 1
    assert len((tmp_path / "run" / "clusters.csv").read_text().splitlines()) == 301
    assert not checkpoint.parent.exists()


def test_without_torchrun_the_job_only_resolves_the_device():
    with distributed_job("cpu") as device:
        assert (device, torch.distributed.is_initialized()) == ("cpu", False)
