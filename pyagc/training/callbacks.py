"""What a callback is told after each epoch, and a ready one for TensorBoard."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from pyagc.utils.distributed import rank
from pyagc.utils.errors import require

#: Gives the embedding and, from a model that assigns nodes itself, the soft assignments.
Snapshot: TypeAlias = Callable[[], tuple[np.ndarray, np.ndarray | None]]


@dataclass
class Event:
    """The end of an epoch. Use it before the callback returns: the weights move on.

    Attributes:
        epoch: The epochs finished, over all stages; 1 after the first.
        stage: The name of the stage, such as ``Pretraining``.
        losses: The epoch's mean loss under ``total``, and each of its terms by name.
        lr: The stage's learning rate in the epoch's last step.
    """

    epoch: int
    stage: str
    losses: dict[str, float]
    lr: float
    _snapshot: Snapshot = field(repr=False)
    stopped: bool = field(default=False, init=False)

    @cached_property
    def _outputs(self) -> tuple[np.ndarray, np.ndarray | None]:
        return self._snapshot()

    def embed(self) -> np.ndarray:
        """``embedding_`` as it would be now, ``[n, d]``. Asking does not change the training."""
        return self._outputs[0]

    def probabilities(self) -> np.ndarray | None:
        """The head's soft assignments ``[n, k]``; None from a model that k-means follows."""
        return self._outputs[1]

    def stop(self) -> None:
        """End the training with this epoch. Later stages are set up, but take no step."""
        self.stopped = True


Callback: TypeAlias = Callable[[Event], object]


class TensorBoard:
    """A callback that logs each loss term and the learning rate. Only rank 0 writes.

    Args:
        folder: The run's folder, for ``tensorboard --logdir``.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        module = require("torch.utils.tensorboard", "tensorboard", "The TensorBoard callback")
        self._writer = module.SummaryWriter(os.fspath(folder)) if rank() == 0 else None

    def __call__(self, event: Event) -> None:
        if self._writer is None:
            return
        for name, value in event.losses.items():
            self._writer.add_scalar(f"loss/{name}", value, event.epoch)
        self._writer.add_scalar("lr", event.lr, event.epoch)
        self._writer.flush()
