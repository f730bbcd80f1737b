"""GCSBM: clusters under which a stochastic block model explains the graph."""

from torch import Tensor, nn

from pyagc.clusters import SBMClusterHead, SBMMatchClusterHead
from pyagc.clusters.sbm_cluster_head import VARIANTS
from pyagc.models.base import LossOutput
from pyagc.models.pooling import PoolingModel
from pyagc.ops.checks import check_choice


class GCSBM(PoolingModel):
    """Fit a block model to a soft partition: the loss is ``likelihood + reg``.

    Arliss and Mueller, LoG 2025, OpenReview T1vdfm1THf.

    Args:
        encoder: Maps ``(x, edge_index, ...)`` to ``[n, n_features]``.
        n_features: The width of the encoder's output.
        n_clusters: The number of clusters.
        variant: ``bernoulli`` or ``poisson``, either with ``-dc`` to correct for degrees; or
            ``match``, which needs no sampling.
        eta: The non-edges that are drawn for each edge.
        alpha: The weight of the reward for dense clusters. ``reg`` is reported with it.
    """

    def __init__(
        self,
        encoder: nn.Module,
        n_features: int,
        n_clusters: int,
        variant: str = "bernoulli",
        eta: float = 3.0,
        alpha: float = 1.0,
    ) -> None:
        check_choice("variant", variant, (*VARIANTS, "match"))
        super().__init__(
            encoder,
            SBMMatchClusterHead(n_clusters, n_features)
            if variant == "match"
            else SBMClusterHead(n_clusters, n_features, variant, eta),
        )
        self.variant, self.eta, self.alpha = variant, eta, alpha

    def _combine(self, objective: Tensor, regulariser: Tensor) -> LossOutput:
        reg = self.alpha * regulariser
        return LossOutput.of(objective + reg, likelihood=objective, reg=reg)
