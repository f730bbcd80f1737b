"""The one epoch loop: full batch, sampled or distributed, with checkpoints and progress."""

from pyagc.training.callbacks import Event, TensorBoard
from pyagc.training.job import distributed_job
from pyagc.training.stage import Stage, Turn

__all__ = ["Event", "Stage", "TensorBoard", "Turn", "distributed_job"]
