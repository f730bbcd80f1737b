"""What a method tells the loop: its stages, and where its batches come from."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from pyagc.models.base import LossOutput
from pyagc.training.seeding import derive
from pyagc.utils.distributed import rank, world_size

#: The share of the learning rate that is left when a share of the steps is done.
SCHEDULES: dict[str, Callable[[float], float]] = {
    "constant": lambda done: 1.0,
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
    "linear": lambda done: 1 - done,
}


@dataclass(frozen=True)
class Turn:
    """One optimiser's step on a batch.

    Attributes:
        loss: Maps a batch to the loss.
        parameters: What the step changes; all of the model's parameters if None.
        lr: The learning rate; the stage's if None.
        name: What its loss is called among the terms, if another turn is the watched one.
    """

    loss: Callable[[Any], Tensor | LossOutput]
    parameters: Iterable[nn.Parameter] | None = None
    lr: float | None = None
    name: str | None = None


@dataclass(frozen=True)
class Stage:
    """Epochs under one objective, with optimisers of their own.

    Attributes:
        turns: The steps taken on each batch, in order. Most methods have one; adversarial
            ones have two.
        epochs: The most passes over the nodes.
        lr: The learning rate.
        weight_decay: The optimiser's weight decay.
        patience: Stop after this many epochs without a lower loss; never if None.
        keep_best: Whether the stage ends with the weights of its epoch of lowest loss.
        max_batches: The most mini-batches, counted over all epochs and ranks.
        before: Runs before the first epoch. A resumed stage does not run it again, so what
            it changes must be in the model's ``state_dict``.
        watched: The turn whose loss is recorded and compared.
        name: Shown beside the progress bar.
        optimizer: ``adam``, ``adamw``, ``sgd`` or ``rmsprop``.
        optimizer_options: Further keywords of that class of ``torch.optim``.
        lr_schedule: How the rate falls to 0 after the warm-up: ``constant`` (it does not),
            ``cosine`` or ``linear``.
        lr_warmup: The epochs over which the rate rises from 0.
        clip_norm: The norm to which a longer gradient is cut, if any.
    """

    turns: Sequence[Turn]
    epochs: int
    lr: float = 1e-3
    weight_decay: float = 0.0
    patience: int | None = None
    keep_best: bool = False
    max_batches: int | None = None
    before: Callable[[], object] | None = None
    watched: int = 0
    name: str = "Training"
    optimizer: str = "adam"
    optimizer_options: Mapping[str, Any] = field(default_factory=dict)
    lr_schedule: str = "constant"
    lr_warmup: int = 0
    clip_norm: float | None = None


class Feed:
    """The batches of every epoch. Any of them can be made without those before it.

    An epoch shuffles the nodes and cuts them into batches of one size, at most `batch_size`,
    so many that each rank gets the same number. The last are filled up from the first.

    Args:
        make: Maps seed nodes to a batch. In full-batch training it is given None.
        n_nodes: The number of nodes.
        batch_size: The most seeds in one rank's batch, or None for full-batch training.
        early: Whether a batch may be made during the step before it. `make` must then ignore the
            model, and draw only from torch's generator.
    """

    def __init__(
        self, make: Callable[[Any], Any], n_nodes: int, batch_size: int | None, early: bool = False
    ) -> None:
        self.make, self.n_nodes, self.batch_size, self.early = make, n_nodes, batch_size, early
        self.steps = 1 if batch_size is None else math.ceil(n_nodes / (batch_size * world_size()))
        self._order: tuple[tuple[int, ...], Tensor] | None = None

    def total_steps(self, stage: Stage) -> int:
        """The steps that each rank takes in `stage`, unless patience runs out."""
        if self.batch_size is None or stage.max_batches is None:
            return stage.epochs * self.steps
        return min(stage.epochs * self.steps, math.ceil(stage.max_batches / world_size()))

    def lr_factor(self, stage: Stage, step: int) -> float:
        """The share of the learning rate that the stage's schedule gives its `step`."""
        warmup = stage.lr_warmup * self.steps
        if step < warmup:
            return (step + 1) / warmup
        return SCHEDULES[stage.lr_schedule]((step - warmup) / (self.total_steps(stage) - warmup))

    def slot(self, step: int) -> int:
        """The number, within its epoch, of the batch that this rank gets in `step`."""
        return 0 if self.batch_size is None else step * world_size() + rank()

    def batch(self, epoch_key: tuple[int, ...], step: int) -> Any:
        """This rank's batch in a `step` of the epoch whose order is drawn from `epoch_key`."""
        if self.batch_size is None:
            return self.make(None)
        if self._order is None or self._order[0] != epoch_key:
            generator = torch.Generator().manual_seed(derive(*epoch_key))
            self._order = epoch_key, torch.randperm(self.n_nodes, generator=generator)
        size = max(math.ceil(self.n_nodes / (self.steps * world_size())), min(2, self.n_nodes))
        places = torch.arange(size) + self.slot(step) * size
        return self.make(self._order[1][places % self.n_nodes])
