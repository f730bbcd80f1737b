"""The one epoch loop: full batch, sampled or distributed, with checkpoints and progress."""

from typing import TYPE_CHECKING

from pyagc.training.callbacks import Event, TensorBoard
from pyagc.training.job import distributed_job
from pyagc.utils.exports import lazy_names

if TYPE_CHECKING:
    from pyagc.training.stage import Stage, Turn

__all__ = ["Event", "Stage", "TensorBoard", "Turn", "distributed_job"]
__getattr__, __dir__ = lazy_names(__name__, dict.fromkeys(("Stage", "Turn"), "training.stage"))
