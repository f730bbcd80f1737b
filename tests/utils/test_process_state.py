import sys
import threading
from contextlib import ExitStack, contextmanager
from functools import cache
from types import SimpleNamespace

import torch
from threadpoolctl import ThreadpoolController, threadpool_limits

from pyagc.utils import process_state
from pyagc.utils.process_state import Lock, SharedChange, one_thread
from tests.forks import in_forked_child


@contextmanager
def held_by_another_thread(make_context):
    inside, leave = threading.Event(), threading.Event()

    def hold():
        with make_context():
            inside.set()
            leave.wait(60)

    thread = threading.Thread(target=hold)
    thread.start()
    try:
        assert inside.wait(60)
        yield
    finally:
        leave.set()
        thread.join()


def logged_change():
    log = []

    @contextmanager
    def change():
        log.append("made")
        yield
        log.append("undone")

    return SharedChange(change), log


def test_a_change_lasts_until_its_last_user_leaves():
    change, log = logged_change()
    first = change()
    first.__enter__()
    with held_by_another_thread(change):
        first.__exit__(None, None, None)
        assert log == ["made"]
    assert log == ["made", "undone"]


def test_a_forked_child_inherits_no_other_threads_lock_or_change():
    lock, (change, log) = Lock(), logged_change()

    def look():
        with lock():
            return log

    with held_by_another_thread(lock), held_by_another_thread(change):
        assert in_forked_child(look) == ["made", "undone"]


def test_a_forked_child_keeps_the_change_of_its_own_thread():
    lock, (change, log) = Lock(), logged_change()
    with lock(), change():
        assert in_forked_child(lambda: log) == ["made"]


def test_with_a_mocked_old_openmp_a_child_keeps_to_one_thread(monkeypatch):
    counts = []
    old = SimpleNamespace(omp_set_num_threads=counts.append)
    monkeypatch.setattr(process_state, "_openmp_runtimes", lambda: {"torch._C": old})
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(set_num_threads=counts.append))
    assert in_forked_child(lambda: counts) == [1, 1]
    assert counts == []


def test_a_thread_keeps_its_own_openmp_limit_when_it_leaves_last(monkeypatch):
    torch.get_num_threads()  # Sets its threads up.
    monkeypatch.setattr(process_state, "_thread_pools", cache(ThreadpoolController))

    @contextmanager
    def under_another_limit():
        with threadpool_limits(1, "openmp"), one_thread():
            yield

    with threadpool_limits(3, "openmp"):
        with ExitStack() as stack, held_by_another_thread(under_another_limit):
            stack.enter_context(one_thread())
        assert torch.get_num_threads() == 3
