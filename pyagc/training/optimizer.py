"""One turn of a stage, ready to step: optimiser, autocast, and gradients averaged over ranks."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from pyagc.models.base import LossOutput, TrainableModel
from pyagc.models.s3gc import CompositeOptimizer
from pyagc.training.stage import Stage, Turn
from pyagc.utils.distributed import group_for, sum_over_ranks, world_size
from pyagc.utils.errors import InputError
from pyagc.utils.runtime import Runtime

OPTIMIZERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": partial(torch.optim.Adam, fused=True),
    "adamw": partial(torch.optim.AdamW, fused=True),
    "sgd": torch.optim.SGD,
    "rmsprop": torch.optim.RMSprop,
}


class _Objective(nn.Module):
    """A loss as a module that holds just what its turn trains, for DistributedDataParallel."""

    def __init__(
        self,
        loss: Callable[[Any], Tensor | LossOutput],
        dense: list[nn.Parameter],
        runtime: Runtime,
    ) -> None:
        super().__init__()
        self.loss, self.runtime = loss, runtime
        self.terms: Mapping[str, float | Tensor] = {}
        # A stage may leave parameters unused, so the wrapper must look for them. It prints a
        # warning whenever it finds none, which one idle parameter prevents.
        idle = [nn.Parameter(parameter.new_zeros(1)) for parameter in dense[:1]]
        self.dense = nn.ParameterList(dense + idle)

    def forward(self, batches: Callable[[], Any]) -> Tensor:
        kind = torch.device(self.runtime.device).type
        with torch.autocast(kind, torch.bfloat16, self.runtime.mixed_precision):
            loss = self.loss(batches())
        loss = loss if isinstance(loss, LossOutput) else LossOutput(loss, {})
        self.terms = {
            name: value.detach().clone() if isinstance(value, Tensor) else value
            for name, value in loss.components.items()
        }
        return loss.total


def _average(tables: list[nn.Parameter]) -> None:
    """Average sparse gradients over the ranks.

    They stay out of DistributedDataParallel, which in torch 2.13 gives the dense gradients of
    a module that also has sparse ones only half their value on two ranks.
    """
    for table in tables:
        if world_size() > 1 and table.grad is not None:
            table.grad = sum_over_ranks(table.grad.coalesce()) / world_size()


def _zero_that_calls(function: Callable[[], None]) -> Tensor:
    """A term for a loss that is yet to be made, whose backward pass then ends with `function`.

    Autograd comes to the oldest operation last. DistributedDataParallel has sent the gradients by
    then, but has not begun to wait for the other ranks'.
    """
    zero = torch.zeros((), device="cpu", requires_grad=True).clone()
    zero.register_hook(lambda _: function())
    return zero


def _clip(parameters: list[nn.Parameter], most: float) -> None:
    """Scale the gradients, dense or sparse, down to a joint norm of `most`."""
    gradients = []
    for parameter in parameters:
        if parameter.grad is not None and parameter.grad.is_sparse:
            parameter.grad = parameter.grad.coalesce()
            gradients.append(parameter.grad.values())
        elif parameter.grad is not None:
            gradients.append(parameter.grad)
    scale = (most / nn.utils.get_total_norm(gradients)).clamp(max=1)
    for gradient in gradients:
        gradient.mul_(scale)


def _dense_optimizer(
    parameters: list[nn.Parameter], lr: float, stage: Stage
) -> torch.optim.Optimizer:
    make = OPTIMIZERS[stage.optimizer]
    try:
        return make(parameters, lr, weight_decay=stage.weight_decay, **stage.optimizer_options)
    except (TypeError, ValueError) as error:
        message = f"The optimiser {stage.optimizer} refuses its optimizer_options: {error}"
        raise InputError(message, option="settings") from error


class Stepper:
    """Takes the steps of one `turn`. Embeddings with sparse gradients get SparseAdam."""

    def __init__(self, model: TrainableModel, turn: Turn, stage: Stage, runtime: Runtime) -> None:
        chosen = model.parameters() if turn.parameters is None else turn.parameters
        trained = {id(p): p for p in chosen if p.requires_grad}
        if not trained:
            raise InputError(
                "The model has nothing to train. Choose an encoder with weights.", option="encoder"
            )
        tables = [
            module
            for module in model.modules()
            if isinstance(module, nn.Embedding) and module.sparse and id(module.weight) in trained
        ]
        if world_size() > 1 and runtime.device != "cpu":  # NCCL cannot add sparse gradients
            for table in tables:
                table.sparse = False
            tables = []
        sparse = [trained.pop(id(table.weight)) for table in tables]
        dense = list(trained.values())
        lr = stage.lr if turn.lr is None else turn.lr
        self.parts: dict[str, torch.optim.Optimizer] = {}
        if dense:
            self.parts["dense"] = _dense_optimizer(dense, lr, stage)
        if sparse:
            self.parts["sparse"] = torch.optim.SparseAdam(sparse, lr)
            self.parts["sparse"].register_step_pre_hook(lambda *_: _average(sparse))
        if (most := stage.clip_norm) is not None:
            for part in self.parts.values():
                own = part.param_groups[0]["params"]
                part.register_step_pre_hook(lambda *_, own=own: _clip(own, most))
        self.model, self.lr = model, lr
        self.optimizer: Any = CompositeOptimizer(**self.parts)
        self._bare = _Objective(turn.loss, dense, runtime)
        self.objective: nn.Module = self._bare
        if world_size() > 1 and dense:
            self.objective = DistributedDataParallel(
                self.objective, process_group=group_for(runtime.device), find_unused_parameters=True
            )

    @property
    def terms(self) -> Mapping[str, float | Tensor]:
        """The named parts of this rank's last loss."""
        return self._bare.terms

    def step(
        self, batch: Any, lr_factor: float = 1.0, meanwhile: Callable[[], None] | None = None
    ) -> Tensor:
        """One optimiser step on `batch`; returns this rank's loss.

        On the CPU, `meanwhile` may be given. It is called while the gradients travel.
        """
        for group in self.optimizer.param_groups:
            group["lr"] = self.lr * lr_factor
        zero = None if meanwhile is None else _zero_that_calls(meanwhile)

        def loss() -> Tensor:
            # Behind a function, the batch is safe from the wrapper's moving and copying of inputs.
            total = self.objective(lambda: batch)
            return total if zero is None else total + zero

        return self.model.train_step(self.optimizer, loss).total

    def state(self) -> dict[str, Tensor]:
        """The optimisers' moments and step counts."""
        return {
            f"{name}/{index}/{key}": torch.as_tensor(value)
            for name, part in self.parts.items()
            for index, entries in part.state_dict()["state"].items()
            for key, value in entries.items()
        }

    def load_state(self, tensors: dict[str, Tensor]) -> None:
        """Go on from what :meth:`state` gave."""
        states: dict[str, dict[int, dict[str, Any]]] = {name: {} for name in self.parts}
        for path, tensor in tensors.items():
            name, index, key = path.split("/")
            counter = name == "sparse" and key == "step"  # SparseAdam counts in a Python int
            states[name].setdefault(int(index), {})[key] = int(tensor) if counter else tensor
        for name, part in self.parts.items():
            part.load_state_dict({**part.state_dict(), "state": states[name]})
