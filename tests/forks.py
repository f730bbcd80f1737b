"""Running a function, which need not pickle, in a forked process or on two forked ranks."""

import multiprocessing
import os
import sys
import time
from datetime import timedelta

import pytest
import torch.distributed as dist

PATIENCE = 120


def in_forked_child(function):
    """What `function` returns there. A child that hangs or fails fails the test."""
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("needs fork")
    forks = multiprocessing.get_context("fork")
    answers, sender = forks.Pipe(duplex=False)
    child = forks.Process(target=lambda: sender.send(function()))
    child.start()
    sender.close()
    try:
        assert answers.poll(PATIENCE), "the child hangs"
        return answers.recv()
    finally:
        child.kill()
        child.join()


def on_two_ranks(tmp_path, backend, work):
    """What `work` gives on rank 0. The other rank must end well too."""

    def member(number):
        os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
        meeting = (tmp_path / "meeting").as_uri()
        dist.init_process_group(backend, meeting, timedelta(seconds=PATIENCE), 2, number)
        result = work(number)
        time.sleep(0.1)  # torch 2.6 deadlocks if gloo still has a tensor to free.
        dist.destroy_process_group()
        return result

    other = multiprocessing.get_context("fork").Process(target=member, args=[1])
    other.start()
    try:
        result = in_forked_child(lambda: member(0))
        other.join(PATIENCE)
        assert other.exitcode == 0
    finally:
        other.kill()
    return result
