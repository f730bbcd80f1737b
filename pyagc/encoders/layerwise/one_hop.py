"""A tuned GNN's passes, over one-hop batches that give what the whole graph gives."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv
from torch_geometric.utils import add_remaining_self_loops, to_edge_index

from pyagc.encoders.layerwise.passes import run_passes
from pyagc.ops import segment_sum
from pyagc.utils.errors import InputError

#: Calls a function on every batch, and joins the rows that it gives for the seeds in node order.
Gather = Callable[[Callable[[Data], Tensor]], Tensor]

_KEPT = ("n_id", "batch_size", "edge_index", "adj_t", "edge_weight", "edge_attr")


def one_hop_passes(
    encoder: Any,
    gather: Gather,
    features: Callable[[Data], Tensor],
    device: str | torch.device,
    home: str | torch.device = "cpu",
    degrees: Tensor | None = None,
    show: bool = False,
) -> Tensor:
    """The output of a ``TunedGNN``, computed on `device`. Each layer's table is kept at `home`.

    A GCN scales a message by the degree of its sender, which a batch does not show. Each sender
    that is no seed therefore gets one self loop that weighs its whole degree. Unless they are
    given, the `degrees` take a pass of their own.
    """
    conv = encoder.convs[0]
    normalizes = isinstance(conv, GCNConv) and conv.normalize
    if normalizes and degrees is None:
        degrees = gather(partial(_seed_degrees, conv))
    # A norm that takes its statistics from the whole graph must wait for all batches.
    whole = encoder.supports_norm_batch

    def step(layer: int, table: Tensor | None, batch: Data) -> Tensor:
        x = features(batch) if table is None else table.index_select(0, batch.n_id.to(table.device))
        edges = _with_degrees(conv, batch, degrees) if normalizes else _edges(batch)
        fields = [None if field is None else field.to(device) for field in (x, *edges)]
        x = encoder._convolve(layer, *fields)[: batch.batch_size]
        return (x if whole else encoder._finish(layer, x)).to(home)

    def one_pass(layer: int, table: Tensor | None) -> Tensor:
        table = gather(partial(step, layer, table))
        return encoder._finish(layer, table.to(device)).to(home) if whole else table

    passes = [partial(one_pass, layer) for layer in range(encoder.num_layers)]
    return run_passes(encoder, passes, None, show)


def from_loader(loader: Iterable[Data], cache: bool) -> tuple[Gather, Callable[[Data], Tensor]]:
    """The `gather` and the `features` of a `loader`, whose seeds may come in any order."""
    x = getattr(getattr(loader, "data", None), "x", None)
    if cache or isinstance(loader, Iterator):
        kept = _KEPT if x is not None else (*_KEPT, "x")
        loader = [Data(**{key: batch[key] for key in kept if key in batch}) for batch in loader]

    def features(batch: Data) -> Tensor:
        return batch.x if "x" in batch or x is None else x[batch.n_id]

    return partial(_gather, loader), features


def graph_of(loader: Iterable[Data]) -> tuple[Tensor, Tensor, Tensor | None, Tensor | None]:
    """The ``x``, ``edge_index``, ``edge_weight`` and ``edge_attr`` of the seeds of `loader`."""
    edges, seeds = [], []

    def read(batch: Data) -> Tensor:
        edge_index, *carried = _edges(batch)
        keep = edge_index[1] < batch.batch_size
        kept = [None if field is None else field[keep] for field in carried]
        edges.append((batch.n_id[edge_index[:, keep]].t(), *kept))
        seeds.append(batch.batch_size)
        return batch.x[: batch.batch_size]

    x = _gather(loader, read)
    if sum(seeds) != len(x):
        raise InputError("The loader must yield each node as a seed only once.", option="loader")
    ends, weights, features = zip(*edges, strict=True)
    joined = [None if parts[0] is None else torch.cat(parts) for parts in (weights, features)]
    return x, torch.cat(ends).t().contiguous(), joined[0], joined[1]


def _gather(loader: Iterable[Data], function: Callable[[Data], Tensor]) -> Tensor:
    seeds, parts, n = [], [], 0
    for batch in loader:
        parts.append(function(batch).clone())  # A slice would keep all the batch's rows alive.
        seeds.append(batch.n_id[: batch.batch_size].to(parts[-1].device, copy=True))
        n = max(n, int(batch.n_id.max()) + 1)
    if not parts or len(torch.cat(seeds).unique()) != n:
        message = "Layer-wise inference needs a loader that yields every node as a seed."
        raise InputError(message, option="loader")
    table = parts[0].new_empty(n, *parts[0].shape[1:])
    while parts:
        table[seeds.pop()] = parts.pop()
    return table


def _edges(batch: Data) -> tuple[Tensor, Tensor | None, Tensor | None]:
    """The batch's ``edge_index``, ``edge_weight`` and ``edge_attr``."""
    if "edge_index" in batch:
        return batch.edge_index, batch.edge_weight, batch.edge_attr
    entries, weights = to_edge_index(batch.adj_t)
    return entries.flip(0), weights, batch.edge_attr


def _into_seeds(gcn: GCNConv, batch: Data, looped: bool) -> tuple[Tensor, Tensor]:
    """The edges that end at seeds, and if `looped` the loops that `gcn` would add."""
    edge_index, weights, _ = _edges(batch)
    if looped and gcn.add_self_loops:
        fill = 2.0 if gcn.improved else 1.0
        edge_index, weights = add_remaining_self_loops(edge_index, weights, fill, len(batch.n_id))
    if weights is None:
        weights = torch.ones(edge_index.size(1), device=edge_index.device)
    keep = edge_index[1] < batch.batch_size
    return (edge_index, weights) if keep.all() else (edge_index[:, keep], weights[keep])


def _seed_degrees(gcn: GCNConv, batch: Data) -> Tensor:
    edge_index, weights = _into_seeds(gcn, batch, looped=True)
    return segment_sum(weights, edge_index[1], batch.batch_size)


def _with_degrees(gcn: GCNConv, batch: Data, degrees: Any) -> tuple[Tensor, Tensor]:
    # An improved GCN's loops weigh 2 only if it gets weights, so they must precede ours.
    edge_index, weights = _into_seeds(gcn, batch, looped=gcn.improved)
    senders = torch.arange(batch.batch_size, len(batch.n_id), device=edge_index.device)
    edge_index = torch.cat([edge_index, senders.expand(2, -1)], dim=1)
    return edge_index, torch.cat([weights, degrees[batch.n_id[senders]]])
