"""A neighbour loader that needs no compiled extra and reads memory-mapped graphs in place."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch_geometric import loader
from torch_geometric.data import Data
from torch_geometric.sampler import NodeSamplerInput, SamplerOutput

from pyagc.data.sampler import Sampler
from pyagc.graph import Graph
from pyagc.utils.errors import InputError


class NeighborLoader(loader.NeighborLoader):
    """Mini-batches of seed nodes with sampled neighbours, as PyG's loader of this name yields.

    A batch is a ``Data`` whose first ``batch_size`` nodes are the seeds. It has the graph's
    node and edge attributes (``edge_weight`` among them), ``n_id``, ``e_id``, ``input_id``,
    ``num_sampled_nodes`` and ``num_sampled_edges``. Edges point towards the seeds.

    Args:
        data: A ``Data``, or a :class:`pyagc.io.Graph`, whose arrays are indexed where they lie.
        num_neighbors: For each hop, the neighbours to draw per node; -1 takes all.
        input_nodes: The seeds, as indices or a mask; all nodes if None.
        replace: Whether an edge may be drawn more than once.
        subgraph_type: ``directional`` keeps the drawn edges, ``bidirectional`` adds their
            reverses, and ``induced`` keeps every edge between the drawn nodes.
        disjoint: Whether each seed gets its own neighbourhood, numbered in ``batch``.
        weight_attr: The edge attribute to which the chance of an edge is proportional.
        transform: A function applied to each batch.
        seed: Fixes the order and the samples of every epoch, for any number of workers.
            If None, they follow torch's global generator.
        link_seeds: Whether a seed without a neighbour among the seeds brings one, which then
            counts in ``batch_size``, and all edges between seeds are kept. Losses on the edges
            between seeds need this on large sparse graphs.
        **kwargs: For ``torch.utils.data.DataLoader``, such as ``batch_size``, ``shuffle`` and
            ``num_workers``.

    Example:
        >>> data = Data(x=torch.eye(3), edge_index=torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]))
        >>> [batch.batch_size for batch in NeighborLoader(data, [10, 10], batch_size=2, seed=0)]
        [2, 1]
    """

    def __init__(
        self,
        data: Data | Graph,
        num_neighbors: Sequence[int],
        input_nodes: Tensor | Sequence[int] | None = None,
        *,
        replace: bool = False,
        subgraph_type: str = "directional",
        disjoint: bool = False,
        weight_attr: str | None = None,
        transform: Callable[[Data], Any] | None = None,
        seed: int | None = None,
        link_seeds: bool = False,
        **kwargs: Any,
    ) -> None:
        if kwargs.get("time_attr") is not None or not isinstance(data, Data | Graph):
            raise InputError(
                "This loader samples a Data or a Graph, without time. For heterogeneous or "
                "temporal sampling, install pyg-lib and use torch_geometric's NeighborLoader."
            )
        kind = getattr(subgraph_type, "value", subgraph_type)
        kind = kind if kwargs.pop("directed", True) else "induced"  # PyG's older spelling
        sampler = Sampler(
            data, num_neighbors, replace, kind, disjoint, weight_attr, seed, link_seeds
        )
        self.seed, self._epoch, self._sampler = seed, sampler.epoch, sampler
        self._transform = transform
        if seed is not None:
            kwargs.setdefault("generator", torch.Generator().manual_seed(seed))
            if kwargs.get("persistent_workers"):
                self._epoch.share_memory_()
        if isinstance(data, Graph):  # The sampler adds the attributes.
            data = Data(edge_index=torch.empty(2, 0, dtype=torch.long), num_nodes=data.n_nodes)
        if input_nodes is not None:
            input_nodes = torch.as_tensor(input_nodes).cpu()
        kwargs.update(filter_per_worker=True, neighbor_sampler=sampler)
        super().__init__(data, list(num_neighbors), input_nodes, **kwargs)
        sampler.check_nodes(self.input_data.node)

    def __iter__(self) -> Any:
        self._epoch += 1
        return super().__iter__()

    def sample(self, nodes: Tensor | Sequence[int]) -> Data:
        """The batch around any seed `nodes`; its ``input_id`` is `nodes`."""
        nodes = torch.as_tensor(nodes, dtype=torch.long).cpu()
        self._sampler.check_nodes(nodes)
        return self.filter_fn(self._sampler.sample_from_nodes(NodeSamplerInput(nodes, nodes)))

    def filter_fn(self, out: SamplerOutput) -> Data:
        """Join the drawn nodes and edges with their attributes."""
        batch = super().filter_fn(out)
        batch.update({"batch_size": out.metadata[2], **self._sampler.attributes(out)})
        return batch if self._transform is None else self._transform(batch)
