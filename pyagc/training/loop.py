"""Training in stages and epochs: full batch or sampled, in one process or several."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from pyagc.models.base import TrainableModel, mean_terms
from pyagc.training.callbacks import Callback, Event, Snapshot
from pyagc.training.frontier import on_samples
from pyagc.training.optimizer import Stepper
from pyagc.training.resume import Checkpoint
from pyagc.training.seeding import seeded
from pyagc.training.stage import Feed, Stage
from pyagc.training.unread import StepLosses, UnreadLosses
from pyagc.utils.distributed import broadcast, from_every_rank, rank, world_size
from pyagc.utils.errors import InputError
from pyagc.utils.runtime import Runtime
from pyagc.utils.steps import run_steps

_STEPS_PER_READ = 16  # The most steps whose losses wait to be read.


@dataclass
class _Position:
    """Where a run stands. Each step seeds itself from this, so no generator's state is kept."""

    stage: int = 0
    step: int = 0
    epoch_losses: list[float] = field(default_factory=list)
    best_loss: float | None = None
    stale_epochs: int = 0
    history: list[float] = field(default_factory=list)
    earlier_steps: int = 0
    epoch_terms: list[dict[str, float]] = field(default_factory=list)
    terms: list[dict[str, float]] = field(default_factory=list)
    kept_epoch: int = 0
    stopped: bool = False


def _nest(groups: Mapping[str, Mapping[str, Tensor]]) -> dict[str, Tensor]:
    return {f"{name}/{key}": t for name, group in groups.items() for key, t in group.items()}


def _group(tensors: Mapping[str, Tensor], name: str) -> dict[str, Tensor]:
    return {k.removeprefix(f"{name}/"): t for k, t in tensors.items() if k.startswith(f"{name}/")}


def _no_snapshot() -> Any:
    raise NotImplementedError("This trainer was given no way to embed its graph.")


class Trainer:
    """Trains a model through its stages.

    Args:
        model: The model, on the runtime's device.
        feed: Its batches.
        runtime: The seed, the device and the precision.
        checkpoint: Where to keep progress, if anywhere.
        callbacks: Called after each epoch, on every rank.
        snapshot: What gives an event its embedding.
    """

    def __init__(
        self,
        model: TrainableModel,
        feed: Feed,
        runtime: Runtime,
        checkpoint: Checkpoint | None = None,
        callbacks: Sequence[Callback] = (),
        snapshot: Snapshot = _no_snapshot,
    ) -> None:
        self.model, self.feed, self.runtime, self.checkpoint = model, feed, runtime, checkpoint
        self.callbacks, self.snapshot = callbacks, snapshot
        self._at = _Position()
        self._steppers: list[Stepper] = []
        self._unread = UnreadLosses(runtime.device)
        self._ahead: dict[int, tuple[Any, Tensor]] = {}
        self._best: dict[str, Tensor] = {}
        self._constants: dict[str, Tensor] = {}

    @property
    def steps(self) -> int:
        """The steps that each rank has taken, in all stages."""
        return self._at.earlier_steps + self._at.step

    @property
    def terms(self) -> list[dict[str, float]]:
        """For each epoch, its loss under ``total`` and each of the terms by name."""
        return self._at.terms

    @property
    def kept_epoch(self) -> int:
        """The epoch whose weights the model ended with, counted from 1 over all stages."""
        return self._at.kept_epoch

    def fit(
        self,
        stages: Sequence[Stage],
        saved: tuple[dict[str, Any], dict[str, Tensor]] | None = None,
    ) -> list[float]:
        """Train, going on from what the checkpoint `saved` if given; return each epoch's loss.

        Raises:
            InputError: If a loss is not finite.
        """
        self._constants = dict(self.model.named_buffers())
        self._at, tensors = (_Position(**saved[0]), saved[1]) if saved else (_Position(), {})
        if tensors:
            self.model.load_state_dict(_group(tensors, "model"))
            for path, tensor in _group(tensors, f"scratch{rank()}").items():
                owner, _, name = path.rpartition(".")
                setattr(self.model.get_submodule(owner), name, tensor.to(self.runtime.device))
        for stage in stages[self._at.stage :]:
            self._begin(stage, tensors if self._at.step else None)
            self._run(stage)
            self._end(stage)
        if self.checkpoint is not None and self.checkpoint.due(last=True):
            self._save()
        return self._at.history

    def _begin(self, stage: Stage, saved: Mapping[str, Tensor] | None) -> None:
        if saved is None and stage.before is not None:
            with seeded(self.runtime.device, self.runtime.seed, self._at.stage):
                stage.before()
        self._steppers = [Stepper(self.model, turn, stage, self.runtime) for turn in stage.turns]
        if saved is not None:
            self._best = _group(saved, "best")
            for number, stepper in enumerate(self._steppers):
                stepper.load_state(_group(saved, f"optimizer{number}"))

    def _run(self, stage: Stage) -> None:
        at, total = self._at, self.feed.total_steps(stage)
        patience = math.inf if stage.patience is None else stage.patience
        first_step, sampled = at.step, ExitStack()

        def enter_samples() -> None:
            if self.feed.batch_size is not None:
                sampled.enter_context(on_samples(self.model))

        def pending() -> Iterator[int]:
            while at.step < total and at.stale_epochs < patience and not at.stopped:
                yield at.step

        def advance(step: int) -> None:
            if step == first_step or step % self.feed.steps == 0:
                self.model.before_epoch(step // self.feed.steps + 1)
            self._step(stage, step)
            at.step += 1
            needed = self._needs_losses(stage, step)
            due = self._checkpoint_due(needed)
            if needed or due:
                self._record(stage)
            if self.callbacks and self._ends_epoch(stage, step):
                sampled.close()  # A callback may embed the whole graph.
                self._call_back(stage)
                enter_samples()
            if due:
                self._save()

        self.model.train()
        title = stage.name if self.runtime.progress else None
        with sampled:
            enter_samples()
            try:
                run_steps(advance, pending(), title, total, done=at.step)
            except Exception:  # A step may have failed on what an unread divergence left.
                for each in self._unread.read(shared=False):
                    self._check_finite(stage, each)
                raise

    def _step(self, stage: Stage, number: int) -> None:
        """One batch through every turn."""
        factor, meanwhile = self.feed.lr_factor(stage, number), None
        if self._works_ahead and number + 1 < self.feed.total_steps(stage):
            meanwhile = partial(self._make_ahead, number + 1)
        with self._seeded_batch(number) as batch:
            *earlier, last = self._steppers
            losses = [stepper.step(batch, factor) for stepper in earlier]
            losses.append(last.step(batch, factor, meanwhile))
        self._unread.add(number, losses, [stepper.terms for stepper in self._steppers])

    @property
    def _works_ahead(self) -> bool:
        """Whether the next batch is made in the time that would go to waiting for other ranks."""
        return self.feed.early and world_size() > 1 and self.runtime.device == "cpu"

    @contextmanager
    def _seeded_batch(self, number: int) -> Iterator[Any]:
        """The batch of step `number`, with the generators as making it leaves them."""
        epoch, step = divmod(number, self.feed.steps)
        key = (self.runtime.seed, self._at.stage, epoch)
        with seeded(self.runtime.device, *key, self.feed.slot(step)):
            if number in self._ahead:
                batch, generator = self._ahead.pop(number)
                torch.set_rng_state(generator)
            else:
                batch = self.feed.batch(key, step)
            yield batch

    def _make_ahead(self, number: int) -> None:
        with self._seeded_batch(number) as batch:
            self._ahead[number] = batch, torch.get_rng_state()

    def _ends_epoch(self, stage: Stage, step: int) -> bool:
        return (step + 1) % self.feed.steps == 0 or step + 1 == self.feed.total_steps(stage)

    def _needs_losses(self, stage: Stage, step: int) -> bool:
        """Whether the losses must be read after `step`."""
        if len(self._unread) == _STEPS_PER_READ or step + 1 == self.feed.total_steps(stage):
            return True
        decides = stage.patience is not None or stage.keep_best or bool(self.callbacks)
        return (decides or world_size() > 1) and self._ends_epoch(stage, step)

    def _checkpoint_due(self, losses_needed: bool) -> bool:
        """Ranks must ask the first of them, and do so only when they meet for the losses."""
        if self.checkpoint is None:
            return False
        asks = losses_needed or world_size() == 1 or not self.checkpoint.seconds
        return asks and self.checkpoint.due()

    def _record(self, stage: Stage) -> None:
        """Read the losses of the steps since the last read, and close the epochs among them."""
        for each in self._unread.read():
            self._check_finite(stage, each)
            terms: dict[str, float] = {}
            for place, turn in enumerate(stage.turns):
                terms |= each.terms[place]
                if turn is not stage.turns[stage.watched]:
                    terms[turn.name or f"turn{place}"] = each.losses[place]
            self._at.epoch_terms.append(terms)
            self._at.epoch_losses.append(each.losses[stage.watched])
            if self._ends_epoch(stage, each.step):
                self._close_epoch(stage)

    def _check_finite(self, stage: Stage, each: StepLosses) -> None:
        if not all(map(math.isfinite, each.losses)):
            precision = ", train without mixed precision" if self.runtime.mixed_precision else ""
            raise InputError(
                f"{stage.name} diverged: the loss is {sum(each.losses)} in epoch "
                f"{each.step // self.feed.steps + 1}. Lower the setting lr (now {stage.lr:g})"
                f"{precision}, or scale the features down.",
                option="lr",
            )

    def _close_epoch(self, stage: Stage) -> None:
        at = self._at
        loss = math.fsum(at.epoch_losses) / len(at.epoch_losses)
        at.history.append(loss)
        terms = mean_terms(from_every_rank(mean_terms(at.epoch_terms)))
        terms.pop("total", None)
        at.terms.append({"total": loss, **terms})
        at.epoch_losses, at.epoch_terms = [], []
        at.stale_epochs += 1
        if at.best_loss is None or loss < at.best_loss:
            at.best_loss, at.stale_epochs = loss, 0
            if stage.keep_best:
                self._best = {name: t.clone() for name, t in self.model.state_dict().items()}

    def _call_back(self, stage: Stage) -> None:
        at = self._at
        lr = stage.lr * self.feed.lr_factor(stage, at.step - 1)
        event = Event(len(at.history), stage.name, dict(at.terms[-1]), lr, self.snapshot)
        for callback in self.callbacks:
            callback(event)
        at.stopped = any(from_every_rank(event.stopped))

    def _end(self, stage: Stage) -> None:
        at = self._at
        if at.step:
            at.kept_epoch = len(at.history)
        if stage.keep_best and self._best:
            self.model.load_state_dict(self._best)
            at.kept_epoch -= at.stale_epochs
        if world_size() > 1:  # running statistics saw only each rank's own batches
            buffers = dict(self.model.named_buffers())
            for name in self.model.state_dict():
                if name in buffers:
                    broadcast(buffers[name])
        self.model.zero_grad()
        self._at = replace(
            at, stage=at.stage + 1, step=0, best_loss=None, stale_epochs=0, earlier_steps=self.steps
        )
        self._steppers, self._best, self._ahead = [], {}, {}

    def _save(self) -> None:
        assert self.checkpoint is not None
        weights = self.model.state_dict()
        scratch = {  # what training made and state_dict leaves out, such as DEC's target
            name: buffer.cpu()
            for name, buffer in self.model.named_buffers()
            if name not in weights and buffer is not self._constants.get(name)
        }
        groups = {"model": weights, "best": self._best}
        groups.update({f"scratch{n}": each for n, each in enumerate(from_every_rank(scratch))})
        groups.update({f"optimizer{n}": each.state() for n, each in enumerate(self._steppers)})
        self.checkpoint.save(asdict(self._at), _nest(groups))
