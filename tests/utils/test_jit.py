import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numba
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock

from pyagc.utils.jit import compiled
from tests.forks import in_forked_child


def test_without_a_folder_to_write_to_a_function_compiles_uncached(monkeypatch):
    def read_only(locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", read_only)

    @compiled()
    def double(number):
        return 2 * number

    assert double(21) == 42
    assert double.signatures == [(numba.int64,)]
    assert double.stats.cache_path is None


def test_a_child_compiles_although_another_thread_was_compiling_at_the_fork():
    has_begun = threading.Event()

    def compile_slowly():
        with global_compiler_lock:
            has_begun.set()
            time.sleep(0.5)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(compile_slowly)
        assert has_begun.wait(60)
        assert in_forked_child(lambda: numba.njit(lambda number: 2 * number)(21)) == 42


def test_a_fit_runs_where_numba_is_turned_off():
    program = """
import pyagc
from tests.graphs import planted
graph = planted(3, 15, 0.6)
for method, settings in ("auto", {}), ("polynormer", {"epochs": 1}):
    print(pyagc.GraphClusterer(3, method=method, settings=settings).fit(graph).metrics_["nmi"])
"""
    variables = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    run = subprocess.run([sys.executable, "-c", program], env=variables, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    assert min(map(float, run.stdout.split())) > 0.9
