"""The thread pool, for work that releases the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> list[Result]:
    """``function(item)`` for each of `items`, in their order, on at most `threads` threads.

    With one thread or one item, the calling thread does the work. The error of the first item
    that fails is raised once the calls under way have ended; those not yet begun are dropped.
    """
    items = list(items)
    threads = min(threads, len(items))
    if threads <= 1:
        return [function(item) for item in items]
    context = copy_context()  # Such as how options are spelt in messages.
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda item: context.copy().run(function, item), items))
