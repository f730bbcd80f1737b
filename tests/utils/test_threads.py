import threading

import pytest

from pyagc.utils.threads import in_threads


def test_results_keep_their_order_when_the_first_ends_last():
    second_done = threading.Event()

    def square(item):
        if item == 0:
            assert second_done.wait(10)
        second_done.set()
        return item**2

    assert in_threads(square, iter(range(5)), 2) == [0, 1, 4, 9, 16]


@pytest.mark.parametrize("threads", [1, 3])
def test_an_error_reaches_the_caller(threads):
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda item: 1 / item, [2, 1, 0, 3], threads)


@pytest.mark.parametrize(("count", "threads"), [(3, 1), (1, 4), (0, 4)])
def test_one_thread_or_item_needs_no_pool(count, threads):
    workers = in_threads(lambda _: threading.get_ident(), range(count), threads)
    assert workers == [threading.get_ident()] * count
