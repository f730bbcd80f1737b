"""A small network that learns which directions of the features linked nodes share."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear, normalize
from torch.optim.adam import adam

from pyagc.graph import Adjacency
from pyagc.ops.modes import side_by_side
from pyagc.ops.propagation import degrees
from pyagc.ops.row_math import read_rows
from pyagc.utils.distributed import broadcast, world_size
from pyagc.utils.runtime import Runtime
from pyagc.utils.state import State
from pyagc.utils.steps import run_steps

_WIDTH = 64
_FIRST_GAIN, _SECOND_GAIN = 0.58, 0.4  # The lengths of the rows under torch's usual start.
_BATCH, _OTHERS = 512, 256
_PUSH, _TOO_ALIKE = 2.0, 0.5  # The weight of the push, and the cosine at which it sets in.
_SOFTNESS = 0.1  # The width, in cosines, over which it sets in.
_ADAM: dict[str, Any] = {"lr": 3e-3, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0}
_ADAM |= {"fused": True, "amsgrad": False, "maximize": False}


class Contrast(nn.Module):
    """A two-layer perceptron on smoothed features, with the objective of NS4GC on samples.

    It sees rows and no edges, so a step costs the same on a graph of any size.
    """

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        # It starts as the identity on the leading axes, relu(x) − relu(−x). A random start would
        # be most of what differs between seeds, and needs twice the steps.
        identity = torch.eye(_WIDTH, max(in_channels, _WIDTH), dtype=torch.float32)
        both_signs = torch.cat([identity, -identity])
        self.first = nn.Parameter(_FIRST_GAIN * both_signs[:, :in_channels].contiguous())
        self.second = nn.Parameter(_SECOND_GAIN * both_signs[:, :_WIDTH].T.contiguous())
        self.first_bias = nn.Parameter(identity.new_zeros(2 * _WIDTH))
        self.second_bias = nn.Parameter(identity.new_zeros(_WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        hidden = linear(normalize(x) * x.size(1) ** 0.5, self.first, self.first_bias).relu_()
        return normalize(linear(hidden, self.second, self.second_bias))

    @torch.no_grad()
    def embed(self, views: Sequence[np.ndarray]) -> Tensor:
        """The unit mean of the outputs for each view of some nodes."""
        return normalize(torch.stack([self(torch.from_numpy(view)) for view in views]).sum(0))

    def loss(self, x: Tensor, pull: Tensor) -> Tensor:
        """Draw each node to itself and to a neighbour, and push it from nodes that are too alike.

        Args:
            x: A view of some nodes, another view of them, and a view of a neighbour of each.
            pull: The weight of each of those edges.
        """
        node, again, neighbour = self(x).chunk(3)
        together = (node * (again + pull[:, None] * neighbour)).sum(1).mean()
        alike = torch.sigmoid((node @ again[:_OTHERS].T - _TOO_ALIKE) / _SOFTNESS)
        return _PUSH * alike.mean() - together

    def fit(
        self, adjacency: Adjacency, views: Sequence[np.ndarray], steps: int, runtime: Runtime
    ) -> list[float]:
        """Train on `runtime.device`, end on the CPU, and return the loss of each step."""
        # An Optimizer would import the compiler, which takes as long as a small fit.
        weights: list[Tensor] = list(self.to(runtime.device).parameters())
        means, squares = ([torch.zeros_like(each) for each in weights] for _ in range(2))
        counts = [each.new_zeros(()) for each in weights]

        def step(arrays: Sequence[np.ndarray]) -> Tensor:
            with torch.enable_grad():
                loss = self.loss(*(torch.from_numpy(each).to(runtime.device) for each in arrays))
            slopes = list(torch.autograd.grad(loss, weights))
            with torch.no_grad():
                adam(weights, slopes, means, squares, [], counts, **_ADAM)
            return loss.detach()

        losses = run_steps(step, _batches(adjacency, views, steps, runtime.seed))
        for parameter in self.cpu().parameters():
            broadcast(parameter.data)  # Ranks take the same steps, but may round differently.
        return torch.stack(losses).tolist()

    def state(self) -> State:
        """What :meth:`from_state` needs."""
        return State({}, {name: value.numpy() for name, value in self.state_dict().items()})

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The network that gave `state`."""
        self = cls(state.arrays["first"].shape[1])
        for name, parameter in self.named_parameters():
            parameter.data = torch.tensor(state.arrays[name])  # Of the widths that were stored.
        return self


def train_each(
    adjacency: Adjacency, views: Sequence[np.ndarray], steps: int, runtimes: Sequence[Runtime]
) -> list[tuple[Contrast, list[float]]]:
    """A network for each of `runtimes`, which differ in their seeds, with its losses."""

    def train(runtime: Runtime) -> tuple[Contrast, list[float]]:
        network = Contrast(views[0].shape[1])
        return network, network.fit(adjacency, views, steps, runtime)

    # Ranks must come to the networks in one order, and a thread has its own current device.
    if world_size() == 1 and runtimes[0].device == "cpu":
        return side_by_side(train, runtimes)
    return [train(runtime) for runtime in runtimes]


def _batches(
    adjacency: Adjacency, views: Sequence[np.ndarray], steps: int, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The arguments of :meth:`Contrast.loss` for each step. A lone node is its own neighbour."""
    rng = np.random.default_rng([seed, 1])
    counts = np.diff(adjacency.indptr)
    mean_weight = degrees(adjacency.indptr, adjacency.weights) / counts.clip(min=1)
    for _ in range(steps):
        nodes = rng.integers(adjacency.n_nodes, size=_BATCH)
        linked = counts[nodes] > 0
        edges = adjacency.indptr[nodes[linked]] + rng.integers(counts[nodes[linked]])
        neighbours, pull = nodes.copy(), np.ones(_BATCH, np.float32)
        neighbours[linked] = adjacency.indices[edges]
        if adjacency.weights is not None:
            pull[linked] = adjacency.weights[edges] / mean_weight[nodes[linked]]
        yield _random_views(views, np.concatenate([nodes, nodes, neighbours]), rng), pull


def _random_views(
    views: Sequence[np.ndarray], nodes: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    rows = np.empty((len(nodes), views[0].shape[1]), views[0].dtype)
    choice = rng.integers(len(views), size=len(nodes))
    for number, view in enumerate(views):
        rows[choice == number] = view[nodes[choice == number]]
    return read_rows(rows, slice(None))
