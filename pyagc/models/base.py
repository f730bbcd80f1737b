"""The three bases of all models, and the one optimiser step."""

import copy
import logging
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from inspect import getfullargspec
from itertools import chain
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch_geometric.data import Data

from pyagc.clusters import TorchKMeans
from pyagc.data.loader import NeighborLoader
from pyagc.ops.checks import check_choice
from pyagc.ops.torch_internals import is_out_of_memory
from pyagc.utils.errors import InputError
from pyagc.utils.misc import filter_kwargs
from pyagc.utils.steps import run_steps


@dataclass
class LossOutput:
    """A loss and its named parts.

    Attributes:
        total: The scalar that is minimised.
        components: The value of each part, for logs.
    """

    total: Tensor
    components: dict[str, float]

    @classmethod
    def of(cls, total: Tensor, **parts: Tensor) -> "LossOutput":
        """`total`, with parts that are given as scalar tensors."""
        return cls(total, {name: part.item() for name, part in parts.items()})

    def __float__(self) -> float:
        return self.total.item()

    def log_string(self, prefix: str = "") -> str:
        """`prefix`, then a line such as ``Loss: 1.2345, ALI: -0.9000``."""
        parts = [f"{name.upper()}: {value:.4f}" for name, value in self.components.items()]
        return prefix + ", ".join([f"Loss: {float(self):.4f}", *parts])


def mean_terms(steps: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Each named term's mean over the steps that have it."""
    terms = defaultdict(list)
    for name, value in chain.from_iterable(step.items() for step in steps):
        terms[name].append(value)
    return {name: fmean(values) for name, values in terms.items()}


def taken_by(function: Callable[..., Any], fields: dict[str, Any]) -> dict[str, Any]:
    """The `fields` that `function` names, or all of them if it has a ``**kwargs``."""
    takes_all = getfullargspec(function).varkw is not None
    return fields if takes_all else filter_kwargs(function, fields)


def count_seeds(batch: Data) -> int:
    """The seed nodes of a sampled batch, or else all the nodes."""
    # On a batch of whole graphs, the property `batch_size` counts the graphs.
    return int(batch.to_dict().get("batch_size") or batch.num_nodes)


class BaseModel(ABC, nn.Module):
    """A model that embeds nodes. Subclasses supply :meth:`embed`."""

    @abstractmethod
    def embed(self, *args: Any, **kwargs: Any) -> Tensor:
        """The embedding of every node, ``[n, d]``."""

    def reset_parameters(self) -> None:
        """Draw all weights again. The base does nothing."""

    @torch.no_grad()
    def infer_full(self, data: Data) -> Tensor:
        """The model's result for every node of `data`, in eval mode."""
        self.eval()
        return self._infer(**self._on_device(data).to_dict())

    def infer_batch(self, loader: Iterable[Data], verbose: bool = True) -> Tensor:
        """The model's result for the seed nodes of each batch, in the loader's order."""
        return self._over_seeds(self._infer, loader, verbose)

    def _infer(self, **fields: Any) -> Tensor:
        return self.embed(**fields)

    @torch.no_grad()
    def _over_seeds(
        self, function: Callable[..., Tensor], loader: Iterable[Data], verbose: bool
    ) -> Tensor:
        def step(batch: Data) -> Tensor:
            rows = function(**self._on_device(batch).to_dict())
            return rows[: count_seeds(batch)].clone()  # A slice would keep all the rows alive.

        self.eval()
        return torch.cat(run_steps(step, loader, "Inference" if verbose else None))

    def _on_device(self, data: Any) -> Any:
        """`data` where the weights are. The caller's object stays where it is."""
        weight = next(chain(self.parameters(), self.buffers()), None)
        if weight is None or not isinstance(data, Data):
            return data
        return copy.copy(data).to(weight.device)


class TrainableModel(BaseModel):
    """A model that learns by gradient steps. Subclasses also supply :meth:`loss`."""

    def __init__(self) -> None:
        super().__init__()
        self.logger: logging.Logger | None = None

    def set_logger(self, logger: logging.Logger | None) -> None:
        """Send the line of each epoch to `logger` and not to standard output."""
        self.logger = logger

    @abstractmethod
    def loss(self, *args: Any, **kwargs: Any) -> Tensor | LossOutput:
        """The objective on a whole graph."""

    def loss_batch(self, batch: Data, **kwargs: Any) -> Tensor | LossOutput:
        """The objective on a mini-batch: by default :meth:`loss` on its fields."""
        return self.loss(**{**taken_by(self.loss, batch.to_dict()), **kwargs})

    def before_epoch(self, epoch: int) -> None:
        """Called with the number of each epoch before its steps; a stage's first is 1.

        A resumed run calls it again, so set things from `epoch` rather than counting calls.
        """

    def after_step(self) -> None:
        """Called without gradient after each optimiser step, as a moving-average teacher needs."""

    def train_step(
        self,
        optimizer: Optimizer,
        objective: Callable[[], Tensor | LossOutput],
        scaler: torch.amp.GradScaler | None = None,
    ) -> LossOutput:
        """Take one optimiser step, in train mode. All training goes through here.

        Args:
            optimizer: What updates the weights.
            objective: Computes the loss. It may enter autocast, or call a
                ``DistributedDataParallel`` wrapper around this model.
            scaler: Scales the gradients of half-precision training.

        Returns:
            The loss before the step, without gradient.
        """
        self.train()
        optimizer.zero_grad()
        result = objective()
        loss = result if isinstance(result, LossOutput) else LossOutput(result, {})
        if scaler is None:
            loss.total.backward()
            optimizer.step()
        else:
            scaler.scale(loss.total).backward()
            scaler.step(optimizer)
            scaler.update()
        with torch.no_grad():
            self.after_step()
        return LossOutput(loss.total.detach(), loss.components)

    def train_full(
        self, data: Data, optimizer: Optimizer, epoch: int, verbose: bool = True, **loss_kwargs: Any
    ) -> float:
        """Take one step on the whole of `data`, and return the loss."""
        self.before_epoch(epoch)
        fields = {**self._on_device(data).to_dict(), **loss_kwargs}
        loss = self.train_step(optimizer, lambda: self.loss(**fields))
        return self._report([loss], epoch, verbose)

    def train_batch(
        self,
        loader: Iterable[Any],
        optimizer: Optimizer,
        epoch: int,
        verbose: bool = True,
        **loss_kwargs: Any,
    ) -> float:
        """Take a step for each batch of `loader`, and return the mean of their losses."""

        def step(batch: Any) -> LossOutput:
            objective = partial(self.loss_batch, self._on_device(batch), **loss_kwargs)
            return self.train_step(optimizer, objective)

        self.before_epoch(epoch)
        losses = run_steps(step, loader, f"Epoch {epoch:03d}" if verbose else None)
        if not losses:
            raise InputError("The loader gave no batch. Check its nodes, batch_size and drop_last.")
        return self._report(losses, epoch, verbose)

    def _report(self, losses: list[LossOutput], epoch: int, verbose: bool) -> float:
        """The mean of an epoch's `losses`, which is logged if `verbose`."""
        total = fmean(map(float, losses))
        if verbose:
            means = mean_terms(loss.components for loss in losses)
            mean = LossOutput(torch.tensor(total, dtype=torch.float64), means)
            emit = print if self.logger is None else self.logger.info
            emit(mean.log_string(f"Epoch: {epoch:03d} "))
        return total


class ClusteringModel(TrainableModel):
    """A model that assigns nodes itself. Subclasses also supply :meth:`forward`.

    :meth:`infer_full` and :meth:`infer_batch` return labels; :meth:`embed` gives embeddings.
    The cluster head is the attribute ``cluster_head`` or ``head``.
    """

    @abstractmethod
    def forward(self, *args: Any, **kwargs: Any) -> Tensor:
        """The cluster of every node, int64 ``[n]``."""

    def _infer(self, **fields: Any) -> Tensor:
        return self(**fields)

    @property
    def _head(self) -> Any:
        return self.cluster_head if hasattr(self, "cluster_head") else self.head

    def assign(self, z: Tensor, soft: bool = False) -> Tensor:
        """The labels ``[n]``, or the soft assignments ``[n, k]``, of rows from :meth:`embed`."""
        return self._head.cluster(z, soft=soft)

    @torch.no_grad()
    def fit_centers(self, z: Tensor, n_init: int = 10) -> None:
        """Set the centres by the best of `n_init` k-means runs on rows from :meth:`embed`."""
        self._center_on(nn.functional.normalize(z, dim=1), n_init)

    def _center_on(self, rows: Tensor, n_init: int) -> None:
        seed = int(torch.randint(2**31 - 1, ()))
        kmeans = TorchKMeans(n_clusters=self._head.n_clusters, n_init=n_init, random_state=seed)
        kmeans.fit_predict(rows)
        self._head.reset_cluster_centers(kmeans.cluster_centers_)

    @torch.no_grad()
    def initialize_cluster_centers(
        self,
        data: Data,
        num_layers: int,
        train_idx: Tensor | None = None,
        batch_size: int = 4096,
        fan_out: int = -1,
        method: str = "kmeans",
        verbose: bool = True,
    ) -> None:
        """Embed `data` and set the head's centres by one run of k-means on the unit rows.

        If the whole graph does not fit in memory, it is embedded in batches.

        Args:
            data: The graph.
            num_layers: The hops that a batch samples.
            train_idx: Use only the subgraph on these nodes.
            batch_size: The seed nodes of a batch.
            fan_out: The neighbours that a node samples in each hop; -1 for all.
            method: Only ``kmeans``.
            verbose: Whether batches show a progress bar.
        """
        if not isinstance(data, Data):
            raise TypeError(f"data must be a torch_geometric Data; got {type(data).__name__}.")
        check_choice("method", method, ["kmeans"])
        if train_idx is not None:
            data = data.subgraph(torch.as_tensor(train_idx))
        self.eval()
        z = None
        try:
            z = self.embed(**self._on_device(data).to_dict())
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
        if z is None:
            loader = NeighborLoader(data, [fan_out] * num_layers, batch_size=batch_size)
            z = self._over_seeds(self.embed, loader, verbose)
        self.fit_centers(z, n_init=1)
