"""An encoder's exact output on a large graph, one layer and one batch at a time."""

from functools import partial

import torch
from torch import Tensor, nn
from torch_geometric.nn import GCNConv

from pyagc.data import NeighborLoader
from pyagc.encoders import Polynormer, TunedGNN
from pyagc.graph import Graph
from pyagc.ops.propagation import degrees
from pyagc.training.batched_rows import rows_in_batches
from pyagc.utils.memory import allocate
from pyagc.utils.runtime import Runtime


def goes_by_layers(module: nn.Module) -> bool:
    """Whether :func:`by_layers` can run `module`."""
    if isinstance(module, TunedGNN):
        improved = getattr(module.convs[0], "improved", False)
        return module.jump is None and not (module.supports_norm_batch or improved)
    return isinstance(module, Polynormer)


def by_layers(encoder: nn.Module, graph: Graph, batch_size: int, runtime: Runtime) -> Tensor:
    """What `encoder` gives for the whole `graph`, computed `batch_size` rows at a time."""
    if isinstance(encoder, Polynormer):
        buffers = partial(allocate, limit=runtime.memory_limit)
        return encoder.inference(graph.features, graph.adjacency, batch_size, buffers)
    assert isinstance(encoder, TunedGNN)
    edges, conv = graph.adjacency, encoder.convs[0]
    degree = None
    if isinstance(conv, GCNConv) and conv.normalize:
        degree = torch.tensor(degrees(edges.indptr, edges.weights)).float() + conv.add_self_loops
    for layer in range(encoder.num_layers):
        step = partial(_one_layer, encoder, layer, NeighborLoader(graph, [-1]), degree, runtime)
        rows = rows_in_batches(step, graph.n_nodes, batch_size, runtime)
        graph = Graph(edges, rows.numpy())
    return rows


def _one_layer(
    encoder: TunedGNN,
    layer: int,
    loader: NeighborLoader,
    degree: Tensor | None,
    runtime: Runtime,
    seeds: Tensor,
) -> Tensor:
    batch = loader.sample(seeds)
    if degree is not None:  # A loop that weighs a sender's whole degree shows that to the GCN.
        weights = torch.ones(batch.num_edges) if batch.edge_weight is None else batch.edge_weight
        senders = torch.arange(len(seeds), len(batch.n_id))
        batch.edge_index = torch.cat([batch.edge_index, senders.expand(2, -1)], dim=1)
        batch.edge_weight = torch.cat([weights, degree[batch.n_id[senders]]])
    batch = batch.to(runtime.device)
    fields = batch.x, batch.edge_index, len(seeds), batch.edge_weight
    return encoder.inference_per_layer(layer, *fields)
