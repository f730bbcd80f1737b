"""The one loop over batches, behind all training and the models' batched inference."""

from collections.abc import Callable, Iterable, Sized
from typing import Any, TypeVar

from pyagc.utils.progress import progress

Result = TypeVar("Result")


def run_steps(
    step: Callable[[Any], Result],
    batches: Iterable[Any],
    title: str | None = None,
    total: int | None = None,
    done: int = 0,
) -> list[Result]:
    """The result of `step` on each batch. A batch is drawn only after the step before it.

    With a `title`, a terminal shows a bar of `total` steps, of which `done` were taken earlier.
    """
    total = len(batches) if isinstance(batches, Sized) else total
    results = []
    with progress(title or "", total, title is not None) as advance:
        advance(done)
        for batch in batches:
            results.append(step(batch))
            advance(1)
    return results
