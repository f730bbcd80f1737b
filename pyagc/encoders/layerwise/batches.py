"""The batches of layer-wise inference, made to give what the whole graph gives."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv
from torch_geometric.utils import add_remaining_self_loops, to_edge_index

from pyagc.ops import segment_sum
from pyagc.utils.errors import InputError

_KEPT = ("n_id", "batch_size", "edge_index", "adj_t", "edge_weight", "edge_attr")


def gather_rows(results: Iterable[tuple[Data, Tensor]]) -> Tensor:
    """The rows computed for each batch's seeds, in the order of the graph's nodes."""
    seeds, parts, n = [], [], 0
    for batch, rows in results:
        seeds.append(batch.n_id[: batch.batch_size].to(rows.device, copy=True))
        parts.append(rows.clone())  # A slice would keep all the batch's rows alive.
        n = max(n, int(batch.n_id.max()) + 1)
    if not parts or len(torch.cat(seeds).unique()) != n:
        raise InputError("Layer-wise inference needs a loader that yields every node as a seed.")
    table = parts[0].new_empty(n, *parts[0].shape[1:])
    while parts:
        table[seeds.pop()] = parts.pop()
    return table


class OneHopBatches:
    """The batches of `loader`, as `conv` must see them.

    A GCN scales a message by the degree of its sender, which a batch does not show. Each sender
    that is no seed therefore gets one self loop that weighs its whole degree.
    """

    def __init__(self, loader: Iterable[Data], conv: nn.Module, cache: bool) -> None:
        self.x = getattr(getattr(loader, "data", None), "x", None)
        if cache or isinstance(loader, Iterator):
            kept = _KEPT if self.x is not None else (*_KEPT, "x")
            loader = [Data(**{key: batch[key] for key in kept if key in batch}) for batch in loader]
        self.loader = loader
        self.gcn = conv if isinstance(conv, GCNConv) and conv.normalize else None
        if self.gcn is not None:
            self.degrees = gather_rows((batch, self._seed_degrees(batch)) for batch in loader)

    def __iter__(self) -> Iterator[Data]:
        return iter(self.loader)

    def features(self, batch: Data) -> Tensor:
        """The input of the first layer."""
        return batch.x if "x" in batch or self.x is None else self.x[batch.n_id]

    def edges(self, batch: Data) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """The batch's ``edge_index``, ``edge_weight`` and ``edge_attr``."""
        if self.gcn is None:
            return *self._given(batch), batch.edge_attr
        edge_index, weights = self._into_seeds(batch)
        senders = torch.arange(batch.batch_size, len(batch.n_id), device=edge_index.device)
        edge_index = torch.cat([edge_index, senders.expand(2, -1)], dim=1)
        return edge_index, torch.cat([weights, self.degrees[batch.n_id[senders]]]), None

    @staticmethod
    def _given(batch: Data) -> tuple[Tensor, Tensor | None]:
        if "edge_index" in batch:
            return batch.edge_index, batch.edge_weight
        entries, weights = to_edge_index(batch.adj_t)
        return entries.flip(0), weights

    def _into_seeds(self, batch: Data) -> tuple[Tensor, Tensor]:
        """The edges that end at seeds, with the loops that the GCN would add."""
        edge_index, weights = self._given(batch)
        if self.gcn is not None and self.gcn.add_self_loops:
            fill = 2.0 if self.gcn.improved else 1.0
            edge_index, weights = add_remaining_self_loops(
                edge_index, weights, fill, len(batch.n_id)
            )
        if weights is None:
            weights = torch.ones(edge_index.size(1), device=edge_index.device)
        keep = edge_index[1] < batch.batch_size
        return edge_index[:, keep], weights[keep]

    def _seed_degrees(self, batch: Data) -> Tensor:
        edge_index, weights = self._into_seeds(batch)
        return segment_sum(weights, edge_index[1], batch.batch_size)
