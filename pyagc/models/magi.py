"""MAGI: a contrastive loss whose positives are the pairs that random walks link."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch_geometric.data import Data

from pyagc.data.loader import NeighborLoader
from pyagc.graph import Adjacency, Graph
from pyagc.models.base import LossOutput
from pyagc.models.encoding import EncoderModel
from pyagc.models.pairs import draw_columns, fill_self_pairs, sum_over_edges, sum_over_pairs
from pyagc.ops.checks import check_positive
from pyagc.ops.modes import global_seed
from pyagc.ops.walks import RandomWalker
from pyagc.utils.errors import InputError

_VISITS_AT_ONCE = 2**21


def _walker(graph: Any) -> RandomWalker:
    if isinstance(graph, Data):
        weights = getattr(graph, "edge_weight", None)
        return RandomWalker.from_edge_index(graph.edge_index, graph.num_nodes, weights)
    graph = graph.adjacency if isinstance(graph, Graph) else graph
    if isinstance(graph, Adjacency):
        return RandomWalker(graph.indptr, graph.indices, graph.weights)
    if sp.issparse(graph):
        graph = sp.coo_array(graph)
        edges, weights = torch.from_numpy(np.stack(graph.coords)), torch.from_numpy(graph.data)
        return RandomWalker.from_edge_index(edges, graph.shape[0], weights)
    graph = graph if isinstance(graph, Tensor) else graph.to_torch_sparse_coo_tensor()
    graph = graph.to_sparse_coo().coalesce()
    return RandomWalker.from_edge_index(graph.indices(), graph.size(0), graph.values())


class MAGIRandomWalkSampler:
    """Grows a batch around its roots by random walks, and finds the positive pairs in it.

    Args:
        adj: The adjacency matrix (torch, SciPy or torch_sparse), or a graph.
        num_walks: The walks from each node.
        walk_length: The steps of a walk.
    """

    def __init__(self, adj: Any, num_walks: int = 20, walk_length: int = 4) -> None:
        check_positive(num_walks=num_walks, walk_length=walk_length)
        self.adj, self.num_walks, self.walk_length = adj, num_walks, walk_length
        self.walker = _walker(adj)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "adj": None}  # A worker process needs only the walker.

    def stage1_expand_batch(self, root_nodes: Tensor) -> Tensor:
        """The roots, then the other nodes that a root's walks visit more often than its mean."""
        roots = root_nodes.cpu()
        root, node, count = self.walker.visits(roots, self.num_walks, self.walk_length)
        often = count * root.bincount()[root] > self.num_walks * self.walk_length
        found = node[often].unique()
        return torch.cat([roots, found[~torch.isin(found, roots)]]).to(root_nodes.device)

    def stage2_compute_positive_pairs(self, expanded_batch: Tensor) -> Tensor:
        """The pairs (i, j), as places in the batch, where j gets over its share of i's visits."""
        nodes = expanded_batch.cpu()
        ascending, order = nodes.sort()
        size, pairs = max(_VISITS_AT_ONCE // (self.num_walks * self.walk_length), 1), []
        for number, starts in enumerate(nodes.split(size)):
            row, node, count = self.walker.visits(starts, self.num_walks, self.walk_length)
            place = torch.searchsorted(ascending, node).clamp(max=len(nodes) - 1)
            count = count * (ascending[place] == node)
            total = count.new_zeros(len(starts)).index_add_(0, row, count)
            keep = count * len(nodes) > total[row]
            pairs.append(torch.stack([row[keep] + number * size, order[place[keep]]]))
        return torch.cat(pairs, dim=1).to(expanded_batch.device)

    def sample(self, root_nodes: Tensor) -> tuple[Tensor, Tensor]:
        """The expanded batch, and its positive pairs ``[2, P]`` as places in it."""
        nodes = self.stage1_expand_batch(root_nodes)
        return nodes, self.stage2_compute_positive_pairs(nodes)


def precompute_full_graph_positive_pairs(
    data: Data, num_walks: int = 100, walk_length: int = 2
) -> Tensor:
    """The positive pairs of the whole graph, int64 ``[2, P]``, to be set as ``data.pos_pairs``."""
    sampler = MAGIRandomWalkSampler(data, num_walks, walk_length)
    nodes = torch.arange(data.num_nodes, device=data.edge_index.device)
    return sampler.stage2_compute_positive_pairs(nodes)


class MAGINeighborLoader(NeighborLoader):
    """Mini-batches for :class:`MAGI`: neighbours are sampled around each expanded batch.

    A batch starts with its ``batch_size`` roots, which are the first of its
    ``expanded_batch_size`` scored nodes, and holds their ``pos_pairs``.

    Args:
        data: The graph.
        num_neighbors: For each hop, the neighbours to draw per node; -1 takes all.
        num_walks: The walks from each node.
        walk_length: The steps of a walk.
        batch_size: The roots of a batch.
        **kwargs: For :class:`pyagc.data.NeighborLoader`.
    """

    def __init__(
        self,
        data: Data | Graph,
        num_neighbors: Sequence[int],
        num_walks: int = 20,
        walk_length: int = 4,
        batch_size: int = 128,
        **kwargs: Any,
    ) -> None:
        self.num_neighbors, self.num_walks, self.walk_length = num_neighbors, num_walks, walk_length
        self.walk_sampler = MAGIRandomWalkSampler(data, num_walks, walk_length)
        super().__init__(data, num_neighbors, batch_size=batch_size, **kwargs)

    def collate_fn(self, index: Tensor | list[int]) -> Data:
        """The batch whose roots are the input nodes at `index`."""
        inputs = self.input_data[index]
        batch = self.sample(inputs.node)
        batch.input_id = inputs.input_id
        return batch

    def sample(self, nodes: Tensor | Sequence[int]) -> Data:
        """The batch whose roots are `nodes`."""
        roots = torch.as_tensor(nodes, dtype=torch.long).cpu()
        with ExitStack() as stack:
            if self.seed is not None:
                entropy = [self.seed % 2**64, int(self._epoch), *roots.tolist()]
                seed = np.random.SeedSequence(entropy).generate_state(1)[0]
                stack.enter_context(global_seed(int(seed)))
            expanded, pairs = self.walk_sampler.sample(roots)
        batch = super().sample(expanded)
        batch.batch_size, batch.expanded_batch_size = len(roots), len(expanded)
        batch.input_id, batch.pos_pairs = roots, pairs
        return batch


class MAGI(EncoderModel):
    """Make each positive pair more similar than all other pairs of its first node.

    In full batch, set ``data.pos_pairs`` from :func:`precompute_full_graph_positive_pairs`;
    otherwise use :class:`MAGINeighborLoader`. Liu et al., KDD 2024, arXiv 2406.14288.

    Args:
        encoder: Maps ``(x, edge_index, ...)`` to ``[n, d]``.
        tau: The temperature.
        scale_embeddings: Whether each row is mapped to [0, 1] before it gets length one.
        num_samples: The sum over other nodes is estimated from this many. With None it is exact
            up to 4,096 nodes, and takes 1,024 beyond.
    """

    def __init__(
        self,
        encoder: nn.Module,
        tau: float = 0.5,
        scale_embeddings: bool = True,
        num_samples: int | None = None,
    ) -> None:
        super().__init__(encoder)
        check_positive(tau=tau)
        self.tau, self.scale_embeddings, self.num_samples = tau, scale_embeddings, num_samples

    def embed(self, *args: Any, **kwargs: Any) -> Tensor:
        """The encoder's output with rows of length one."""
        return self.rescale(super().embed(*args, **kwargs))

    def rescale(self, z: Tensor) -> Tensor:
        """What :meth:`embed` makes of the encoder's output `z`."""
        if self.scale_embeddings:
            # Dividing by the row's range as well would not change its direction.
            z = z - z.min(dim=1, keepdim=True).values
        return normalize(z, dim=1)

    def loss(
        self,
        x: Tensor,
        edge_index: Tensor,
        pos_pairs: Tensor | None = None,
        *,
        n_seeds: int | None = None,
        **kwargs: Any,
    ) -> LossOutput:
        """The loss, whose one component is ``contrastive``."""
        if pos_pairs is None:
            raise InputError(
                "MAGI needs pos_pairs. Set data.pos_pairs from precompute_full_graph_positive_pairs"
                ", or take the batches from MAGINeighborLoader.",
                option="pos_pairs",
            )
        z = self.embed(x, edge_index, **kwargs)[: kwargs.get("expanded_batch_size", n_seeds)]
        if len(z) < 2 or pos_pairs.size(1) == 0:
            total = z.sum() * 0
        else:
            apart = self._log_sums(z, pos_pairs[0].bincount(minlength=len(z)))
            total = (apart - sum_over_edges(z, z, pos_pairs) / self.tau) / pos_pairs.size(1)
        return LossOutput.of(total, contrastive=total)

    def _log_sums(self, z: Tensor, counts: Tensor) -> Tensor:
        """``Σ_i counts[i] · log Σ_(l ≠ i) exp(z_i·z_l / τ)``, from drawn l if there are many."""
        columns, place = draw_columns(len(z), self.num_samples, z.device)

        def score(block: Tensor, rows: slice) -> Tensor:
            fill_self_pairs(block, place[rows], -torch.inf)
            peak = block.amax(dim=1)
            sums = block.sub_(peak[:, None]).exp_().sum(dim=1)
            block.mul_((counts[rows] / sums)[:, None])
            drawn = len(columns) - (place[rows] >= 0).to(block.dtype)
            return (counts[rows] * (peak + (sums * (len(z) - 1) / drawn).log())).sum()

        return sum_over_pairs(z, z[columns] / self.tau, score)
