"""The checkpoint beside ``--out``, which only the run that it belongs to may replace or delete."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyagc.utils.claims import claim
from pyagc.utils.errors import InputError, warn


@contextmanager
def own_checkpoint(folder: Path, resume: bool) -> Iterator[bool]:
    """Yield whether a training run may use `folder`. If so, it is cleared when the block succeeds.

    A run that resumes takes the checkpoint as its own, since training refuses any other.
    """
    from pyagc.training.resume import FILE, discard_checkpoint

    with claim(folder) as outcome:
        if outcome == "taken" and resume:
            raise InputError(
                f"The run that keeps its checkpoint in {folder} is still going. Wait for it, or "
                "end it before you resume."
            )
        if outcome == "taken":
            warn(
                f"Another run keeps its checkpoint in {folder}, so this one saves none. "
                "Give each run an --out of its own."
            )
            yield False
        elif (folder / FILE).exists() and not resume:
            warn(
                f"{folder} holds the checkpoint of an earlier run. It stays, so this run saves "
                "none. Pass --resume to go on from it, or delete it."
            )
            yield False
        else:
            yield True
            discard_checkpoint(folder)
