"""The head of Neuromap, which minimises the map equation."""

import torch
from torch import Tensor

from pyagc.clusters.graph_head import GraphHead, collapse, degrees, incoming, pooled, ratio
from pyagc.ops import SparseMatrix
from pyagc.ops.cache import remember
from pyagc.ops.checks import check_share


def _plogp(x: Tensor) -> Tensor:
    x = x.clamp(min=1e-20)  # keeps the value and the gradient finite at 0
    return (x * x.log2()).sum()


def _flow(adj_t: SparseMatrix, alpha: float, n_iters: int) -> tuple[SparseMatrix, Tensor]:
    """Fᵀ and the visit rates p of a walk that teleports to nodes by their incoming weight."""
    weights, source = adj_t.values, adj_t.pattern.indices
    volume = weights.sum()
    steps = adj_t.with_values(ratio(weights, degrees(adj_t)[source]))
    p = landing = ratio(adj_t.row_sums(), volume)
    for _ in range(n_iters):  # An undirected graph starts at the fixed point.
        p, before = alpha * landing + (1 - alpha) * (steps @ p), p
        if (p - before).abs().sum() <= 2 * torch.finfo(p.dtype).eps:
            break
    flow = alpha * ratio(weights, volume) + (1 - alpha) * p[source] * steps.values
    return adj_t.with_values(flow), p


def _transposed_coo(matrix: SparseMatrix) -> Tensor:
    entries = torch.stack([matrix.pattern.indices, matrix.pattern.rows])
    coo = torch.sparse_coo_tensor(entries, matrix.values, matrix.shape, check_invariants=False)
    return coo.coalesce()


def _mk_smart_teleportation_flow_sparse(
    A: Tensor, alpha: float = 0.15, n_iters: int = 100
) -> tuple[Tensor, Tensor]:
    """The flow ``[n, n]`` (COO) and the visit rates ``[n]`` of a sparse adjacency matrix."""
    flow_t, p = _flow(SparseMatrix.from_torch(1.0 * A).t(), alpha, n_iters)
    return _transposed_coo(flow_t), p


def _mk_smart_teleportation_flow(
    A: Tensor, alpha: float = 0.15, n_iters: int = 100, device: str | torch.device = "cpu"
) -> tuple[Tensor, Tensor]:
    """The flow ``[n, n]`` and the visit rates ``[n]`` of a dense adjacency matrix."""
    flow, p = _mk_smart_teleportation_flow_sparse(A.to(device), alpha, n_iters)
    return flow.to_dense(), p


class NeuromapClusterHead(GraphHead):
    """Minimises the map equation (`Blöcker et al., 2024 <https://arxiv.org/abs/2310.01144>`_).

    ``head(z, edge_index, edge_weight)`` returns the codelength in bits, and the collapse term.

    Args:
        n_clusters: The number of clusters.
        n_features: The width of the embeddings.
        alpha: The chance that the walk teleports. It matters only on a directed graph.
        n_iters: The most steps of the power iteration for the visit rates.

    Attributes:
        p: The visit rates of the graph last seen. Like `F`, it is for inspection only.
        p_log_p: Minus their entropy, in bits.
    """

    def __init__(
        self, n_clusters: int, n_features: int, alpha: float = 0.15, n_iters: int = 100
    ) -> None:
        super().__init__(n_clusters, n_features)
        check_share(alpha=alpha)
        self.alpha = alpha
        self.n_iters = n_iters
        self._flow_t: SparseMatrix | None = None
        self.p: Tensor | None = None
        self.p_log_p: Tensor | None = None

    @property
    def F(self) -> Tensor | None:
        """The flow along each edge of the graph last seen, as a sparse ``[n, n]`` tensor."""
        return None if self._flow_t is None else _transposed_coo(self._flow_t)

    def build_flow(self, edge_index: Tensor, N: int, edge_weight: Tensor | None = None) -> None:
        """Set `F`, `p` and `p_log_p` for a graph of `N` nodes. Scoring a graph does so too."""
        self._flow_of(incoming(edge_index, edge_weight, N, self.cluster_centers.dtype))

    def forward0(self, z: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        """The codelength alone."""
        return self.forward(z, edge_index, edge_weight)[0]

    def score(self, s: Tensor, adj_t: SparseMatrix) -> tuple[Tensor, Tensor]:
        """The codelength of `s`, and its collapse term."""
        flow_t, p = self._flow_of(adj_t)
        between = pooled(s, flow_t)
        visits = between.sum(0)
        exits, entries = between.sum(1) - between.diag(), visits - between.diag()
        index = _plogp(1 - between.trace()) - _plogp(entries)
        modules = _plogp(exits + visits) - _plogp(exits) - _plogp(p)
        return index + modules, collapse(s)

    def _flow_of(self, adj_t: SparseMatrix) -> tuple[SparseMatrix, Tensor]:
        options = self.alpha, self.n_iters
        if adj_t.values.requires_grad:
            flow_t, p = _flow(adj_t, *options)
        else:  # A changed graph has a new `adj_t`, and so a new flow.
            flow_t, p = remember(adj_t, "flow", options, lambda: _flow(adj_t, *options))
        self._flow_t = flow_t.with_values(flow_t.values.detach())
        self.p = p.detach().clone()
        self.p_log_p = _plogp(self.p)
        return flow_t, p
