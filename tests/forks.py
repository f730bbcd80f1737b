"""Running a function, which need not pickle, in a forked process."""

import multiprocessing

import pytest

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
