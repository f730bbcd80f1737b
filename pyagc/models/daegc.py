"""DAEGC: a graph auto-encoder that is fine-tuned towards confident clusters."""

from typing import Any

import torch
from torch import Tensor, nn

from pyagc.clusters import DECClusterHead
from pyagc.models.base import ClusteringModel, LossOutput
from pyagc.models.reconstruction import ReconstructionModel
from pyagc.ops.checks import check_positive


class DAEGC(ReconstructionModel, ClusteringModel):
    """Reconstruct the edges, then also sharpen the assignments to trained centres.

    Train with ``pretrain=True``, call :meth:`initialize_cluster_centers`, then train without it.
    The second loss is ``recon + gamma * cluster``. Wang et al., IJCAI 2019, arXiv 1906.06532.

    Args:
        encoder: Maps ``(x, edge_index, ...)`` to ``[n, d]``.
        n_clusters: The number of clusters.
        hidden_channels: The width of the encoder's output.
        decoder: Called as ``decoder(z, edge_index, sigmoid=True)``; the inner product by default.
        gamma: The weight of ``cluster``.
        update_interval: The full-batch steps that share one target. A mini-batch has its own.
    """

    iteration: Tensor

    def __init__(
        self,
        encoder: nn.Module,
        n_clusters: int,
        hidden_channels: int,
        decoder: nn.Module | None = None,
        gamma: float = 10.0,
        update_interval: int = 5,
    ) -> None:
        super().__init__(encoder, decoder)
        check_positive(update_interval=update_interval)
        self.n_clusters, self.hidden_channels = n_clusters, hidden_channels
        self.gamma, self.update_interval = gamma, update_interval
        self.cluster_head = DECClusterHead(n_clusters, hidden_channels)
        self.register_buffer("iteration", torch.tensor(0))

    def reset_parameters(self) -> None:
        """Draw all weights again, and count the steps from zero."""
        super().reset_parameters()
        self.iteration.zero_()

    def embed(self, x: Tensor, edge_index: Tensor, **kwargs: Any) -> Tensor:
        """The encoder's output, ``[n, d]``."""
        return super().embed(x, edge_index, **kwargs)

    def forward(self, x: Tensor, edge_index: Tensor, **kwargs: Any) -> Tensor:
        """The cluster of every node."""
        return self.assign(self.embed(x, edge_index, **kwargs))

    def pretrain_loss(self, x: Tensor, edge_index: Tensor, **kwargs: Any) -> Tensor:
        """The loss of the first stage."""
        return self._reconstruct(x, edge_index, **kwargs)[1]

    def loss(
        self, x: Tensor, edge_index: Tensor, pretrain: bool = False, **kwargs: Any
    ) -> LossOutput:
        """The loss: ``recon`` and, unless `pretrain`, ``cluster``."""
        z, recon = self._reconstruct(x, edge_index, **kwargs)
        if pretrain:
            return LossOutput.of(recon, recon=recon)
        due = int(self.iteration) % self.update_interval == 0
        renew = due or not self.training or kwargs.get("n_seeds") is not None
        cluster = self.cluster_head(z, update_target=renew)
        if self.training:
            self.iteration += 1
        return LossOutput.of(recon + self.gamma * cluster, recon=recon, cluster=cluster)

    def loss_batch(self, batch: Any, pretrain: bool = False, **kwargs: Any) -> Any:
        """The loss of the batch's seed nodes, against a target of their own."""
        return super().loss_batch(batch, pretrain=pretrain, **kwargs)
