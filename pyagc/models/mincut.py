"""MinCutPool: clusters with a small normalised cut."""

from torch import nn

from pyagc.clusters import MinCutClusterHead
from pyagc.models.pooling import PoolingModel


class MinCut(PoolingModel):
    """Minimise the relaxed cut of a soft partition: the loss is ``mincut + lam * ortho``.

    Bianchi, Grattarola and Alippi, ICML 2020, arXiv 1907.00481.

    Args:
        encoder: Maps ``(x, edge_index, ...)`` to ``[n, n_features]``.
        n_features: The width of the encoder's output.
        n_clusters: The number of clusters.
        lam: The weight of the penalty on overlapping or unequal clusters.
        temperature: Divides the logits of the assignments.
    """

    _terms = "mincut", "ortho"

    def __init__(
        self,
        encoder: nn.Module,
        n_features: int,
        n_clusters: int,
        lam: float = 1.0,
        temperature: float = 1.0,
    ) -> None:
        super().__init__(encoder, MinCutClusterHead(n_clusters, n_features, temperature))
        self.lam, self.temperature = lam, temperature
