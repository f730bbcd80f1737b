"""Progress bars that show on a terminal and stay out of logs."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pyagc.utils.distributed import is_first_process


@contextmanager
def progress(
    description: str, total: float | None, enabled: bool = True
) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a transient bar on standard error by some amount."""
    # A bar stands in for sys.stderr while it shows, so only one thread may have any.
    leads = is_first_process() and threading.current_thread() is threading.main_thread()
    if not (enabled and leads and sys.stderr is not None and sys.stderr.isatty()):
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda amount: bar.advance(task, amount)
