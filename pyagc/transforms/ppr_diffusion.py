"""Diffusion by personalised PageRank, in memory that is linear in the nodes and edges."""

import copy

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from pyagc.ops.checks import check_at_least, check_positive, check_share
from pyagc.transforms.functional import check_one_kind
from pyagc.utils.errors import InputError
from pyagc.utils.memory import blocks

_SOURCES_AT_ONCE = 512


class PPRDiffusion(BaseTransform):
    """Replaces the edges by the largest entries of ``α (I − (1 − α) Â)⁻¹``.

    ``Â`` is the weighted adjacency with self loops, normalised symmetrically, as in graph
    diffusion convolution (Gasteiger et al., NeurIPS 2019) and MVGRL. Each node then receives `k`
    edges or fewer, its own loop included, whose ``edge_weight`` is the entry. Other edge
    attributes are removed. The entries are approximated by the push method of Andersen, Chung
    and Lang (FOCS 2006), whose work for a node is at most ``1 / (alpha * eps)``.

    Args:
        alpha: The chance that a walk returns to its start.
        k: The most edges into a node.
        eps: The mass per neighbour below which a node passes nothing on.
    """

    def __init__(self, alpha: float = 0.2, k: int = 64, eps: float = 1e-4) -> None:
        check_share(alpha=alpha)
        check_positive(alpha=alpha, eps=eps)
        check_at_least(1, k=k)
        self.alpha, self.k, self.eps = alpha, k, eps

    def forward(self, data: Data) -> Data:
        """A copy of the graph with the diffused edges."""
        check_one_kind(data, self)
        n, device = data.num_nodes, data.edge_index.device
        source, target = data.edge_index.cpu().numpy()
        weights = np.ones(len(source))
        if data.edge_weight is not None:
            weights = data.edge_weight.detach().cpu().double().numpy().ravel()
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError("To diffuse, edge_weight must be finite and not negative.")
        adjacency = sp.csr_array((weights, (target, source)), (n, n)) + sp.eye_array(n)
        degree = adjacency.sum(axis=1)
        walk, root = sp.csr_array(sp.diags_array(1 / degree) @ adjacency), np.sqrt(degree)
        parts = [sp.csr_array((0, n))]
        for rows in blocks(n, _SOURCES_AT_ONCE):
            ranks = sp.diags_array(root[rows]) @ self._push(walk, rows) @ sp.diags_array(1 / root)
            parts.append(_largest(sp.csr_array(ranks), self.k))
        kept = sp.vstack(parts).tocoo()
        data = copy.copy(data)
        for key in data.edge_attrs():
            del data[key]
        data.edge_index = torch.tensor(np.stack([kept.col, kept.row]), dtype=torch.long).to(device)
        data.edge_weight = torch.tensor(kept.data, dtype=torch.float32, device=device)
        return data

    def _push(self, walk: sp.csr_array, rows: slice) -> sp.csr_array:
        """The personalised PageRank of each of the nodes `rows`."""
        least = self.eps * np.diff(walk.indptr)
        waiting = sp.eye_array(rows.stop - rows.start, walk.shape[0], k=rows.start, format="csr")
        passed, moving = sp.csr_array(waiting.shape), waiting
        while moving.nnz:
            passed = passed + moving
            waiting = waiting - moving + (1 - self.alpha) * (moving @ walk)
            moving = waiting.copy()
            moving.data[moving.data < least[moving.indices]] = 0
            moving.eliminate_zeros()
        return self.alpha * (passed + waiting)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(alpha={self.alpha}, k={self.k}, eps={self.eps})"


def _largest(matrix: sp.csr_array, k: int) -> sp.csr_array:
    """The `k` largest entries of each row."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.lexsort((-matrix.data, rows))
    kept = order[np.arange(len(order)) - matrix.indptr[rows] < k]
    return sp.csr_array((matrix.data[kept], (rows[kept], matrix.indices[kept])), matrix.shape)
