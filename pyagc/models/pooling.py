"""The base of the models whose head scores a soft partition of the graph."""

from typing import Any

from torch import Tensor, nn
from torch_geometric.utils import to_undirected

from pyagc.models.base import ClusteringModel, LossOutput
from pyagc.models.encoding import EncoderModel, seed_edges

# Seeds that hold less than this share of their own edges say too little about the graph.
_ENOUGH_EDGES = 0.1


class PoolingModel(EncoderModel, ClusteringModel):
    """An encoder and a head that are trained together. The head gives the labels.

    Args:
        encoder: Maps ``(x, edge_index, ...)`` to ``[n, d]``.
        head: Maps the embeddings and the edges to an objective and a regulariser.

    Attributes:
        all_edges: Whether a mini-batch scores all its sampled edges, or only those between its
            seeds. With None, the default, it scores all of them when under a tenth of the seeds'
            edges join two seeds, as on a large sparse graph.
    """

    _terms: tuple[str, str]
    lam: float

    def __init__(self, encoder: nn.Module, head: Any) -> None:
        super().__init__(encoder)
        self.head = head
        self.n_features, self.n_clusters = head.n_features, head.n_clusters
        self.all_edges: bool | None = None

    def forward(self, *args: Any, **kwargs: Any) -> Tensor:
        """The cluster of every node."""
        return self.assign(self.embed(*args, **kwargs))

    def loss(
        self, x: Tensor, edge_index: Tensor, *, n_seeds: int | None = None, **kwargs: Any
    ) -> LossOutput:
        """The head's objective plus its weighted regulariser."""
        z = self.embed(x, edge_index, **kwargs)
        weights = kwargs.get("edge_weight")
        if n_seeds is not None and n_seeds < len(z):
            inner = seed_edges(edge_index, weights, n_seeds)
            all_edges = self.all_edges
            if all_edges is None:
                all_edges = inner[0].size(1) < _ENOUGH_EDGES * int((edge_index[1] < n_seeds).sum())
            if all_edges:
                edge_index, weights = to_undirected(edge_index.long(), weights, len(z), "max")
            else:
                z, (edge_index, weights) = z[:n_seeds], inner
        return self._combine(*self.head(z, edge_index, edge_weight=weights))

    def _combine(self, objective: Tensor, regulariser: Tensor) -> LossOutput:
        """Weigh the head's two terms by ``lam``, and name them by ``_terms``."""
        parts = dict(zip(self._terms, (objective, regulariser), strict=True))
        return LossOutput.of(objective + self.lam * regulariser, **parts)
