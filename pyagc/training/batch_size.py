"""What a training step holds, and the batch size that follows from it."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from pyagc.graph import Adjacency, Graph
from pyagc.utils.devices import free_device_memory
from pyagc.utils.errors import InputError
from pyagc.utils.memory import check_fits, free_memory
from pyagc.utils.runtime import Runtime

DEFAULT_BATCH_SIZE = 512
_SMALLEST_BATCH = 16
_SMALL_GRAPH = 50_000  # Nodes plus edges below which measuring costs more than it can save.
_LARGEST_CPU_STEP = 3 * 2**30  # Beyond this, mini-batches finish much sooner even if it fits.
_PROBE_NODES = 1024
_USABLE = 0.8  # The share of the free memory that a step may take.
_PEAK_OVER_SAVED = 1.5  # Gradients and temporaries come on top of the saved activations.
_EDGE_BYTES = 64  # edge_index, and the sorted and augmented copies made from it.


@dataclass(frozen=True)
class StepCost:
    """The peak bytes of a training step, linear in its nodes and directed edges."""

    fixed: float = 0.0
    per_node: float = 0.0
    per_edge: float = 0.0

    def __call__(self, n_nodes: int, n_edges: int) -> int:
        """The bytes of a step on a graph of this size."""
        return int(self.fixed + self.per_node * n_nodes + self.per_edge * n_edges)


def _saved_bytes(loss: Callable[[], object], model: nn.Module) -> int:
    """The bytes that `loss` keeps for the backward pass, without the weights."""
    kept: dict[int, torch.UntypedStorage] = {}

    def note(tensor: Tensor) -> None:
        if tensor.layout == torch.strided:
            kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()

    with torch.enable_grad(), torch.autograd.graph.saved_tensors_hooks(note, lambda none: none):
        loss()
    weights = {weight.untyped_storage().data_ptr() for weight in model.parameters()}
    return sum(storage.nbytes() for address, storage in kept.items() if address not in weights)


def measure_step(model: nn.Module, loss: Callable[[Graph], object], graph: Graph) -> StepCost:
    """Measure `loss` on two small random graphs with the features of `graph`.

    Measuring serves any encoder and objective, a user's own included. It may change the
    model's running statistics.
    """
    fixed = 5 * sum(weight.nbytes for weight in model.parameters())  # gradient, Adam, best copy
    if graph.n_nodes + 2 * graph.n_edges <= _SMALL_GRAPH:
        return StepCost(fixed, 12 * graph.n_features)  # The features, and two views of them.
    rng = np.random.default_rng(0)
    rows = np.sort(rng.integers(graph.n_nodes, size=_PROBE_NODES))
    features = None if graph.features is None else graph.features[rows]
    sizes, edges = [], []
    for degree in (2, 8):
        source, target = rng.integers(_PROBE_NODES, size=(2, degree * _PROBE_NODES))
        weights = np.ones(len(source)) if graph.weighted else None
        probe = Graph(Adjacency.from_edges(source, target, weights, _PROBE_NODES), features)
        sizes.append(_saved_bytes(lambda: loss(probe), model))  # noqa: B023 (called at once)
        edges.append(2 * probe.n_edges)
    per_edge = max(sizes[1] - sizes[0], 0) / (edges[1] - edges[0])
    per_node = max(sizes[0] - per_edge * edges[0], 0) / _PROBE_NODES
    return StepCost(
        fixed,
        _PEAK_OVER_SAVED * per_node + 4 * graph.n_features,
        _PEAK_OVER_SAVED * per_edge + _EDGE_BYTES,
    )


def batch_extent(
    sample: Callable[[Tensor], Data], n_nodes: int, batch_size: int
) -> tuple[int, int]:
    """The nodes and the edges of a typical batch from `sample`."""
    seeds = np.random.default_rng(0).choice(n_nodes, min(batch_size, n_nodes), replace=False)
    batch = sample(torch.from_numpy(seeds))
    return len(batch.n_id), batch.num_edges


def _free_on_device(runtime: Runtime) -> int:
    if runtime.device.startswith("cuda"):
        return free_device_memory(runtime.device)
    ranks_here = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    return min(free_memory(runtime.memory_limit), free_memory(None) // ranks_here)


def choose_batch_size(
    graph: Graph,
    cost: StepCost,
    wanted: int | None,
    sample: Callable[[Tensor], Data],
    runtime: Runtime,
) -> int | None:
    """The seeds per batch, or None for the whole graph at once.

    Args:
        graph: The graph to train on.
        cost: What a step holds.
        wanted: The user's batch size, which is only checked; one that covers every node
            means the whole graph. If None, the whole graph is taken where it fits.
        sample: Maps seeds to a batch, of which only the size is read.
        runtime: The device and the memory limit.

    Raises:
        InputError: If the step cannot fit, with the estimate and what to change.
    """
    room = _USABLE * _free_on_device(runtime)
    need = cost(graph.n_nodes, 2 * graph.n_edges)
    if wanted is None and need <= room and (runtime.device != "cpu" or need <= _LARGEST_CPU_STEP):
        return None
    size: int | None = wanted or DEFAULT_BATCH_SIZE
    if wanted is not None and wanted >= graph.n_nodes:
        size = None
    if size is not None:
        need = cost(*batch_extent(sample, graph.n_nodes, size))
        while wanted is None and need > room and size > _SMALLEST_BATCH:
            size //= 2
            need = cost(*batch_extent(sample, graph.n_nodes, size))
    job = "Training on the whole graph" if size is None else f"Training in batches of {size}"
    remedy = "A smaller batch_size, fan_out or hidden_channels needs less."
    if not runtime.device.startswith("cuda"):
        check_fits(job, need, limit=runtime.memory_limit, remedy=remedy)
    elif need > _free_on_device(runtime):
        raise InputError(
            f"{job} needs about {need / 2**30:.1f} GiB on {runtime.device}, which has "
            f"{_free_on_device(runtime) / 2**30:.1f} GiB free. {remedy}",
            kind="limit",
            option="batch_size",
        )
    return size
