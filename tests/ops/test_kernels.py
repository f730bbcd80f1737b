import multiprocessing
import threading

import pytest
import torch

from pyagc.ops import torch_internals as module
from pyagc.ops.kernels import run_blocks
from tests.ops.twins import threads


@pytest.fixture(params=["openmp", "pool"])
def two_threads(request, monkeypatch):
    if request.param == "pool":
        monkeypatch.setattr(module, "_openmp", lambda: None)
    with threads(2):
        yield


def count_visits():
    def visit(start, stop, visits):
        visits[start:stop] += 1

    visits = torch.zeros(103)
    run_blocks(visit, 103, visits, block=10)
    return visits.tolist()


def test_every_row_is_visited_once(two_threads):
    assert count_visits() == [1] * 103


def test_blocks_run_at_the_same_time(two_threads):
    barrier, places = threading.Barrier(2, timeout=30), []
    run_blocks(lambda start, stop: places.append(barrier.wait()), 2, block=1)
    assert sorted(places) == [0, 1]


def test_errors_reach_the_caller(two_threads):
    with pytest.raises(ZeroDivisionError):
        run_blocks(lambda start, stop: 1 / (start - 3), 8, block=1)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_worker_does_not_wait_for_its_parents_threads(two_threads):
    count_visits()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_visits).get(timeout=60) == [1] * 103
