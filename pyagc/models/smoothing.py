"""Repeated averaging over neighbours: in memory, or in blocks from a graph on disk."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch_geometric.utils import to_undirected

from pyagc.graph import Adjacency
from pyagc.ops import normalized_adjacency
from pyagc.ops.products import full_precision
from pyagc.ops.propagation import as_tensor, degrees, propagate
from pyagc.utils.memory import allocate, blocks

Norm: TypeAlias = Literal["sym", "rw"]


def row_blocks(n: int, width: int) -> list[slice]:
    """Slices of `n` rows, each of about a million values."""
    return list(blocks(n, max(2**20 // max(width, 1), 1)))


def dense_floats(x: Tensor) -> Tensor:
    """`x` as a dense float32 tensor, or as float64 if it is that."""
    x = x if x.layout == torch.strided else x.to_dense()
    return x.to(full_precision(x.dtype))


class Smoother(ABC):
    """A graph with a self loop on each node, as an operator P on rows of features."""

    @abstractmethod
    def hop(self, z: Tensor, norm: Norm, scale: float, x: Tensor, share: float) -> Tensor:
        """``scale · P z + share · x``, with P = D^-½ A D^-½ (``sym``) or D⁻¹ A (``rw``)."""

    @abstractmethod
    def degrees(self, like: Tensor) -> Tensor:
        """The diagonal of D, in the type and on the device of `like`."""

    def zeros(self, like: Tensor, width: int | None = None) -> Tensor:
        """Room for as many rows as `like` has."""
        return like.new_zeros(len(like), like.size(1) if width is None else width)

    def polynomial(self, x: Tensor, weights: Sequence[float], norm: Norm = "sym") -> Tensor:
        """``Σ weights[t] · P^t x``, by Horner's rule."""
        *rest, scale = weights
        if not rest:
            return self.zeros(x).add_(x, alpha=scale)
        z = x
        for share in reversed(rest):
            z, scale = self.hop(z, norm, scale, x, share), 1.0
        return z

    def unit(self, x: Tensor) -> Tensor:
        """A copy of `x` with rows of length one."""
        out = self.zeros(x)
        for rows in row_blocks(*x.shape):
            out[rows] = normalize(x[rows], dim=1)
        return out


@dataclass
class EdgeSmoother(Smoother):
    """The operator of a list of edges or a sparse matrix: differentiable, on any device."""

    edge_index: Tensor
    edge_weight: Tensor | None = None
    self_loops: bool = True

    def hop(self, z: Tensor, norm: Norm, scale: float, x: Tensor, share: float) -> Tensor:
        z = self._matrix(z, norm) @ z
        z = z if scale == 1 else z * scale
        return z.add(x, alpha=share) if share else z

    def degrees(self, like: Tensor) -> Tensor:
        return self._matrix(like, None).row_sums()

    def _matrix(self, x: Tensor, norm: Norm | None) -> Any:
        options: Any = {"norm": norm, "self_loops": self.self_loops, "dtype": x.dtype}
        return normalized_adjacency(self.edge_index, self.edge_weight, len(x), **options)


@dataclass
class BlockSmoother(Smoother):
    """The operator of CSR arrays that may be memory maps. Results go to disk if room is short."""

    adjacency: Adjacency
    memory_limit: int | None = None
    self_loops: bool = True

    def hop(self, z: Tensor, norm: Norm, scale: float, x: Tensor, share: float) -> Tensor:
        graph, out = self.adjacency, self.zeros(z)
        propagate(
            graph.indptr,
            graph.indices,
            graph.weights,
            z.numpy(),
            out.numpy(),
            norm=norm,
            self_loops=float(self.self_loops),
            scale=scale,
            add=x.numpy() if share else None,
            add_scale=share,
        )
        return out

    def degrees(self, like: Tensor) -> Tensor:
        total = degrees(self.adjacency.indptr, self.adjacency.weights) + self.self_loops
        return torch.from_numpy(total).to(like)

    def zeros(self, like: Tensor, width: int | None = None) -> Tensor:
        shape = len(like), like.size(1) if width is None else width
        return as_tensor(allocate(shape, limit=self.memory_limit))


def smoother(
    edge_index: Tensor | Smoother,
    edge_weight: Tensor | None = None,
    self_loops: bool = True,
    undirected: bool = False,
) -> Smoother:
    """The operator of what a model was given as its edges."""
    if isinstance(edge_index, Smoother):
        return edge_index
    if undirected and edge_index.layout == torch.strided:
        edges, weights = to_undirected(edge_index.long(), edge_weight, reduce="max")
        return EdgeSmoother(edges, weights, self_loops)
    return EdgeSmoother(edge_index, edge_weight, self_loops)
