import threading
from concurrent.futures import ThreadPoolExecutor

import pyagc.methods
from pyagc.methods import get_method, registry
from tests.forks import in_forked_child

SLOW_FAMILY = """
import time
from pyagc.methods import Method, has_begun

has_begun.set()
time.sleep(0.5)
METHODS = [Method("slow", None)]
"""


def test_a_child_gets_a_method_that_another_thread_was_importing_at_the_fork(tmp_path, monkeypatch):
    (tmp_path / "slow_family.py").write_text(SLOW_FAMILY)
    has_begun = threading.Event()
    monkeypatch.setattr(pyagc.methods, "__path__", [*pyagc.methods.__path__, str(tmp_path)])
    monkeypatch.setattr(pyagc.methods, "has_begun", has_begun, raising=False)
    monkeypatch.setattr(registry, "_METHODS", {})
    monkeypatch.setitem(registry._LIGHT, "slow", "slow_family")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(get_method, "slow")
        assert has_begun.wait(60)
        assert in_forked_child(lambda: get_method("slow").name) == "slow"
