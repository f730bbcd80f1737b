"""The base of the models that learn from windows of random walks on their own graph."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.utils.data import DataLoader
from torch_geometric.utils.num_nodes import maybe_num_nodes

from pyagc.models.base import LossOutput, TrainableModel
from pyagc.ops import edge_dot
from pyagc.ops.checks import check_positive
from pyagc.ops.walks import RandomWalker
from pyagc.utils.errors import InputError


class NodeTable(nn.Embedding):
    """A free vector per node. With `on_host` it stays in host memory when its model moves."""

    def __init__(self, num_nodes: int, width: int, sparse: bool, on_host: bool) -> None:
        super().__init__(num_nodes, width, sparse=sparse)
        self.on_host = on_host

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        if not self.on_host or (probe := fn(self.weight.new_empty(0))).is_cpu:
            return super()._apply(fn, recurse)
        return super()._apply(lambda tensor: tensor.to(probe.dtype), recurse)

    def rows(self, nodes: Tensor | None, device: torch.device | str) -> Tensor:
        """The vectors of `nodes`, or of all nodes, on `device`."""
        if nodes is None:
            return self.weight.to(device)
        return self(torch.as_tensor(nodes, device=self.weight.device)).to(device)


class WalkModel(TrainableModel):
    """Samples windows: an anchor in column 0, then its context. See :class:`Node2Vec`."""

    _here: Tensor

    def __init__(
        self,
        edges: Tensor | RandomWalker,
        num_nodes: int | None,
        edge_weight: Tensor | None,
        walk_length: int,
        context_size: int,
        walks_per_node: int,
        num_negative_samples: int,
        p: float,
        q: float,
    ) -> None:
        super().__init__()
        if not 2 <= context_size <= walk_length:
            raise InputError(
                f"context_size must be from 2 to walk_length ({walk_length}); got {context_size}.",
                option="context_size",
            )
        check_positive(
            walks_per_node=walks_per_node, num_negative_samples=num_negative_samples, p=p, q=q
        )
        self.edge_index = edges
        if not isinstance(edges, RandomWalker):
            edges = RandomWalker.from_edge_index(
                edges, maybe_num_nodes(edges, num_nodes), edge_weight
            )
        self.walker, self.num_nodes = edges, edges.num_nodes
        self.walk_length, self.context_size = walk_length - 1, context_size
        self.walks_per_node, self.num_negative_samples = walks_per_node, num_negative_samples
        self.p, self.q = p, q
        # Tells where the model computes, even if all its weights stay on the host.
        self.register_buffer("_here", torch.empty(0), persistent=False)

    def loader(self, **kwargs: Any) -> DataLoader:
        """A ``DataLoader`` over the start nodes that yields :meth:`sample` of each batch."""
        return DataLoader(range(self.num_nodes), collate_fn=self.sample, **kwargs)  # type: ignore[arg-type]

    def pos_sample(self, batch: Tensor) -> Tensor:
        """The windows of walks from the nodes in `batch`, int64 ``[rows, context_size]``."""
        starts = batch.repeat(self.walks_per_node)
        return self._windows(self.walker.walk(starts, self.walk_length, self.p, self.q))

    def neg_sample(self, batch: Tensor) -> Tensor:
        """Windows of uniform nodes: `num_negative_samples` blocks, each like :meth:`pos_sample`."""
        starts = batch.cpu().repeat(self.walks_per_node)
        shape = self.num_negative_samples, len(starts), self.walk_length + 1
        sequences = torch.randint(self.num_nodes, shape)
        sequences[:, :, 0] = starts
        return self._windows(sequences)

    def sample(self, batch: Tensor | Sequence[int]) -> tuple[Tensor, Tensor]:
        """The positive and the negative windows of the start nodes in `batch`."""
        batch = torch.as_tensor(batch)
        return self.pos_sample(batch), self.neg_sample(batch)

    def loss_batch(self, batch: Any, **kwargs: Any) -> Tensor | LossOutput:
        """The loss of a pair from :meth:`sample`."""
        return self.loss(*batch, **kwargs)

    def train_epoch(
        self, loader: Iterable[Any], optimizer: Optimizer, epoch: int, verbose: bool = True
    ) -> float:
        """Take a step for each batch of :meth:`loader`, and return the mean of their losses."""
        return self.train_batch(loader, optimizer, epoch, verbose)

    def _infer(self, **fields: Any) -> Tensor:
        return self.embed(fields.get("n_id"))

    @property
    def _dense_table(self) -> bool:
        """Whether the node table may be read whole, without looking its rows up."""
        tables = [module for module in self.modules() if isinstance(module, NodeTable)]
        return not any(table.sparse or table.on_host for table in tables)

    def _windows(self, sequences: Tensor) -> Tensor:
        windows = sequences.unfold(-1, self.context_size, 1).transpose(-2, -3)
        return windows.reshape(-1, self.context_size)

    def _products(
        self, pos_rw: Tensor, neg_rw: Tensor, node_mapping: Tensor | None = None
    ) -> Sequence[Tensor]:
        """The product of each anchor with its context. Each distinct node is embedded once."""
        windows = torch.cat([pos_rw, neg_rw]).to(self._here.device)
        if node_mapping is None and self.num_nodes > 8 * windows.numel():
            nodes, local = windows.unique(return_inverse=True)
        else:  # Marking all nodes is cheaper than sorting the windows.
            seen = windows.new_zeros(self.num_nodes).index_fill_(0, windows.flatten(), 1)
            ranks = seen.cumsum(0) - 1 if node_mapping is None else node_mapping.to(seen.device)
            nodes, local = seen.nonzero()[:, 0], ranks[windows]
        z = self.embed(None if len(nodes) == self.num_nodes and self._dense_table else nodes)
        context = local[:, 1:]
        pairs = torch.stack([local[:, :1].expand_as(context), context]).flatten(1)
        return edge_dot(z, z, pairs).view(context.shape).split([len(pos_rw), len(neg_rw)])
