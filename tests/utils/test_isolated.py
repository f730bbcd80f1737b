import io
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.io

from pyagc.utils import isolated


def saved(number):
    file = io.BytesIO()
    scipy.io.savemat(file, {"A": [[number] * 20_000]})
    return file.getvalue()


def comes_back(number):
    content = saved(number)
    return (isolated.load_matlab(content, len(content))["A"] == number).all()


def test_one_child_serves_every_file_and_a_dead_one_is_replaced():
    assert comes_back(1)
    child, content = isolated._child, saved(2)
    with pytest.raises(OSError, match="read"):
        isolated.load_matlab(content[:-4], len(content))
    assert isolated._child is child
    child.kill()
    assert comes_back(3)


def test_each_thread_gets_its_own_answer():
    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(comes_back, range(20)))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_fork_during_a_job_starts_its_own_child():
    assert comes_back(1)
    child = isolated._child
    with isolated._lock:
        pool = multiprocessing.get_context("fork").Pool(1)
    with pool:
        assert pool.apply_async(comes_back, [2]).get(timeout=60)
    assert comes_back(3)
    assert isolated._child is child
