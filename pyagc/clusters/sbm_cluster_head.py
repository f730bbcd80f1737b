"""Heads that fit a stochastic block model (Arliss and Mueller, LoG 2025)."""

import torch
from torch import Tensor

from pyagc.clusters.base_cluster_head import CenterHead
from pyagc.clusters.graph_head import GraphHead, degrees, incoming, pooled, ratio
from pyagc.ops import SparseMatrix, edge_dot
from pyagc.ops.checks import check_positive
from pyagc.ops.negatives import sample_non_edges
from pyagc.utils.errors import InputError

VARIANTS = ("bernoulli", "poisson", "bernoulli-dc", "poisson-dc")
_TINY = 1e-12


def _blocks(s: Tensor, adj_t: SparseMatrix) -> tuple[Tensor, Tensor, Tensor]:
    """The weight B between blocks, its density Θ, and the regulariser ``‖1 - diag Θ‖``."""
    weight, sizes = pooled(s, adj_t), s.sum(0)
    density = weight / sizes.outer(sizes).clamp(min=_TINY)
    return weight, density, (1 - density.diag()).norm()


class SBMClusterHead(CenterHead):
    """Maximises the likelihood of a stochastic block model, against sampled non-edges.

    A pair's rate is ``S_i Θ S_j``, where Θ holds the densities between the soft clusters. Rates
    are kept below 1, so scale edge weights to at most about 1.

    Args:
        n_clusters: The number of clusters.
        n_features: The width of the embeddings.
        variant: ``bernoulli`` or ``poisson``, with ``-dc`` appended for degree correction.
        eta: How many non-edges are drawn for each edge.
    """

    def __init__(
        self, n_clusters: int, n_features: int, variant: str = "bernoulli", eta: float = 3.0
    ) -> None:
        super().__init__(n_clusters, n_features)
        if variant not in VARIANTS:
            raise InputError(f"Invalid variant {variant!r}. The choices are: {VARIANTS}.")
        check_positive(eta=eta)
        self.variant = variant
        self.eta = eta

    def forward(
        self,
        z: Tensor,
        edge_index: Tensor,
        num_neg_samples: int | None = None,
        edge_weight: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Minus the mean log-likelihood, and the regulariser ``‖1 - diag Θ‖``."""
        s = self.assign(z)
        adj_t = incoming(edge_index, edge_weight, len(s), s.dtype)
        count = int(self.eta * edge_index.size(1)) if num_neg_samples is None else num_neg_samples
        non_edges = sample_non_edges(edge_index, len(s), count)
        with torch.autocast(s.device.type, enabled=False):
            _, density, regulariser = _blocks(s, adj_t)
            members = s * self._propensity(s, adj_t) if self.variant.endswith("-dc") else s
            sending, below_one = members @ density, 1 - torch.finfo(s.dtype).eps
            present, absent = (
                edge_dot(sending, members, pairs).clamp(_TINY, below_one)
                for pairs in (edge_index, non_edges)
            )
        if self.variant.startswith("bernoulli"):
            present, absent = -present.log(), -(-absent).log1p()
        else:
            present = present - present.log()
        weights = torch.ones_like(present) if edge_weight is None else edge_weight.flatten().to(s)
        loss = ratio((weights * present).sum(), weights.sum())
        return loss + absent.sum() / (max(len(absent), 1) * self.eta), regulariser

    def _propensity(self, s: Tensor, adj_t: SparseMatrix) -> Tensor:
        """Each node's degree over the mean degree of its soft cluster, ``[n, 1]``."""
        degree = degrees(adj_t)
        propensity = degree * (s @ s.sum(0)) / (s @ (degree @ s)).clamp(min=_TINY)
        return (propensity.clamp(max=1) if self.variant == "bernoulli-dc" else propensity)[:, None]


class SBMMatchClusterHead(GraphHead):
    """Matches the graph to its block model, with no sampling.

    ``head(z, edge_index, edge_weight)`` returns minus the mean rate of an edge, and the
    regulariser ``‖1 - diag Θ‖``.

    Args:
        n_clusters: The number of clusters.
        n_features: The width of the embeddings.
    """

    def score(self, s: Tensor, adj_t: SparseMatrix) -> tuple[Tensor, Tensor]:
        """The matching loss of `s`, and its regulariser."""
        weight, density, regulariser = _blocks(s, adj_t)
        return -ratio((weight * density).sum(), adj_t.values.sum()), regulariser
