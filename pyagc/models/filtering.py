"""The base of the models that apply a fixed polynomial of the adjacency matrix."""

from abc import abstractmethod
from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import spmm

from pyagc.models.base import BaseModel
from pyagc.models.encoding import encode
from pyagc.models.smoothing import Smoother, dense_floats, smoother
from pyagc.nn.conv import is_plain
from pyagc.ops.checks import check_not_negative


class FilterModel(MessagePassing, BaseModel):
    """``Σ coefficients[t] · Â^t X``, with Â the symmetrically normalised adjacency matrix."""

    def __init__(self, K: int, cached: bool, add_self_loops: bool, **kwargs: Any) -> None:
        super().__init__(**{"aggr": "add", **kwargs})
        check_not_negative(K=K)
        self.K, self.cached, self.add_self_loops = K, cached, add_self_loops
        self._cached_x: Tensor | None = None

    @abstractmethod
    def coefficients(self) -> list[float]:
        """The weight of each power of Â, from 0 to K."""

    def reset_parameters(self) -> None:
        """Forget the cached result."""
        super().reset_parameters()
        self._cached_x = None

    def embed(self, *args: Any, **kwargs: Any) -> Tensor:
        """The smoothed features, ``[n, f]``."""
        return encode(self, *args, **kwargs)

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        """The smoothed features, ``[n, f]``."""
        if self._cached_x is not None:
            return self._cached_x
        x = dense_floats(x)
        if isinstance(edge_index, Smoother) or is_plain(self, x, edge_index):
            graph = smoother(edge_index, edge_weight, self.add_self_loops)
            z = graph.polynomial(x, self.coefficients())
        else:
            z = self._pass_messages(x, edge_index, edge_weight)
        if self.cached:
            self._cached_x = z.detach()
        return z

    def _pass_messages(self, x: Tensor, edges: Any, weights: Tensor | None) -> Tensor:
        """PyG's own route, for hooks, other messages or flows, and its ``SparseTensor``."""
        graph = gcn_norm(edges, weights, len(x), False, self.add_self_loops, self.flow, x.dtype)
        edges, weights = graph if isinstance(graph, tuple) else (graph, None)
        z = torch.zeros_like(x)
        for power, coefficient in enumerate(self.coefficients()):
            if power:
                x = self.propagate(edges, x=x, edge_weight=weights)  # type: ignore[operator]
            z = z + coefficient * x
        return z

    def message(self, x_j: Tensor, edge_weight: Tensor) -> Tensor:
        """Each neighbour's features, times the weight of its edge."""
        return edge_weight.view(-1, 1) * x_j

    def message_and_aggregate(self, adj_t: Any, x: Tensor) -> Tensor:
        """One hop over a sparse matrix."""
        return spmm(adj_t, x, reduce=self.aggr)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(K={self.K})"
