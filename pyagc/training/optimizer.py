"""One turn of a stage, ready to step: Adam, autocast, and gradients averaged over ranks."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from pyagc.models.base import LossOutput, TrainableModel
from pyagc.models.s3gc import CompositeOptimizer
from pyagc.training.stage import Stage, Turn
from pyagc.utils.distributed import sum_over_ranks, world_size
from pyagc.utils.errors import InputError
from pyagc.utils.runtime import Runtime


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
        # A stage may leave parameters unused, so the wrapper must look for them. It prints a
        # warning whenever it finds none, which one idle parameter prevents.
        idle = [nn.Parameter(parameter.new_zeros(1)) for parameter in dense[:1]]
        self.dense = nn.ParameterList(dense + idle)

    def forward(self, batches: Callable[[], Any]) -> Tensor:
        kind = torch.device(self.runtime.device).type
        with torch.autocast(kind, torch.bfloat16, self.runtime.mixed_precision):
            loss = self.loss(batches())
        return loss.total if isinstance(loss, LossOutput) else loss


def _average(tables: list[nn.Parameter]) -> None:
    """Average sparse gradients over the ranks.

    They stay out of DistributedDataParallel, which in torch 2.13 gives the dense gradients of
    a module that also has sparse ones only half their value on two ranks.
    """
    for table in tables:
        if world_size() > 1 and table.grad is not None:
            table.grad = sum_over_ranks(table.grad.coalesce()) / world_size()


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
            adam = torch.optim.Adam(dense, lr, weight_decay=stage.weight_decay, fused=True)
            self.parts["dense"] = adam
        if sparse:
            self.parts["sparse"] = torch.optim.SparseAdam(sparse, lr)
            self.parts["sparse"].register_step_pre_hook(lambda *_: _average(sparse))
        self.model = model
        self.optimizer: Any = CompositeOptimizer(**self.parts)
        self.objective: nn.Module = _Objective(turn.loss, dense, runtime)
        if world_size() > 1 and dense:
            self.objective = DistributedDataParallel(self.objective, find_unused_parameters=True)

    def step(self, batch: Any) -> float:
        """One optimiser step on `batch`; returns this rank's loss."""
        # Behind a function, the batch is safe from the wrapper's moving and copying of inputs.
        return float(self.model.train_step(self.optimizer, lambda: self.objective(lambda: batch)))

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
