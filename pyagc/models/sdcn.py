"""SDCN: an auto-encoder of the features that teaches a GCN, layer by layer."""

from collections.abc import Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import kl_div, mse_loss, relu
from torch_geometric.data import Data

from pyagc.clusters import DECClusterHead
from pyagc.encoders.layers import reset_all
from pyagc.models.base import ClusteringModel, LossOutput, count_seeds
from pyagc.nn import GCNConv, LinearLayer
from pyagc.nn.conv import project
from pyagc.ops.checks import check_at_least, check_not_negative, check_share
from pyagc.utils.errors import InputError


class SDCN(ClusteringModel):
    """An auto-encoder's sharpened assignments are the target of itself and of a GCN.

    Each GCN layer reads a mix of the one before and of the auto-encoder's matching layer. Train
    with ``pretrain=True``, call :meth:`initialize_cluster_centers`, then train without it. The
    second loss is ``recon + alpha * cluster + beta * graph``. The GCN gives the labels. Bo et al.,
    WWW 2020, arXiv 2002.01633.

    Args:
        in_channels: The width of the features.
        n_clusters: The number of clusters.
        widths: The layers of the auto-encoder, down to its code. The decoder mirrors them.
        alpha: The weight of ``cluster``, the divergence of the auto-encoder from the target.
        beta: The weight of ``graph``, that of the GCN.
        epsilon: The auto-encoder's share in the mix.
        pretrain_rows: The nodes that a step of pretraining draws.
    """

    def __init__(
        self,
        in_channels: int,
        n_clusters: int,
        widths: Sequence[int] = (500, 500, 2000, 10),
        alpha: float = 0.1,
        beta: float = 0.01,
        epsilon: float = 0.5,
        pretrain_rows: int = 256,
    ) -> None:
        super().__init__()
        listed = isinstance(widths, Sequence) and len(widths) > 0
        if not (listed and all(isinstance(width, Integral) and width > 0 for width in widths)):
            message = f"widths must list whole numbers above 0, as [500, 10] does; got {widths!r}."
            raise InputError(message, option="widths")
        check_not_negative(alpha=alpha, beta=beta)
        check_share(epsilon=epsilon)
        check_at_least(1, pretrain_rows=pretrain_rows)
        self.n_clusters, self.alpha, self.beta, self.epsilon = n_clusters, alpha, beta, epsilon
        self.pretrain_rows = pretrain_rows
        sizes = [in_channels, *widths]
        self.encoding = nn.ModuleList(LinearLayer(*pair) for pair in pairwise(sizes))
        self.decoding = nn.ModuleList(LinearLayer(*pair) for pair in pairwise(sizes[::-1]))
        self.convs = nn.ModuleList(
            GCNConv(*pair, bias=False) for pair in pairwise([*sizes, n_clusters])
        )
        self.cluster_head = DECClusterHead(n_clusters, widths[-1])

    def reset_parameters(self) -> None:
        """Draw all weights again."""
        reset_all(self)

    def code(self, x: Tensor) -> Tensor:
        """The auto-encoder's narrowest layer, in which the centres lie."""
        return _through(self.encoding, x)[-1]

    def embed(
        self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None, **kwargs: Any
    ) -> Tensor:
        """The GCN's output: a logit for each cluster, ``[n, k]``."""
        return self._logits(x, _through(self.encoding, x), edge_index, edge_weight)

    def assign(self, z: Tensor, soft: bool = False) -> Tensor:
        """The labels ``[n]``, or the soft assignments ``[n, k]``, of rows from :meth:`embed`."""
        return z.detach().softmax(dim=1) if soft else z.argmax(dim=1)

    def forward(self, x: Tensor, edge_index: Tensor, **kwargs: Any) -> Tensor:
        """The cluster of every node."""
        return self.assign(self.embed(x, edge_index, **kwargs))

    @torch.no_grad()
    def fit_centers(self, z: Tensor, n_init: int = 20) -> None:
        """Set the centres by the best of `n_init` k-means runs on rows from :meth:`code`."""
        self._center_on(z, n_init)

    @torch.no_grad()
    def initialize_cluster_centers(self, data: Data, *args: Any, **kwargs: Any) -> None:
        """Set the centres from the features of `data`. No edges count, nor other arguments."""
        self.fit_centers(self.code(self._on_device(data).x))

    def loss(
        self,
        x: Tensor,
        edge_index: Tensor,
        edge_weight: Tensor | None = None,
        pretrain: bool = False,
        n_seeds: int | None = None,
        **kwargs: Any,
    ) -> LossOutput:
        """The loss: ``recon`` and, unless `pretrain`, ``cluster`` and ``graph``."""
        if pretrain:
            x = x[:n_seeds]
            x = x[torch.randperm(len(x), device=x.device)[: self.pretrain_rows]]
            recon = self._recon(self.code(x), x)
            return LossOutput.of(recon, recon=recon)
        layers = _through(self.encoding, x)
        code, logits = layers[-1], self._logits(x, layers, edge_index, edge_weight)
        recon = self._recon(code[:n_seeds], x[:n_seeds])
        cluster = self.cluster_head(code[:n_seeds])
        log_z = logits[:n_seeds].log_softmax(dim=1)
        graph = kl_div(log_z, self.cluster_head.log_target, reduction="batchmean", log_target=True)
        total = recon + self.alpha * cluster + self.beta * graph
        return LossOutput.of(total, recon=recon, cluster=cluster, graph=graph)

    def loss_batch(self, batch: Data, **kwargs: Any) -> Tensor | LossOutput:
        """The loss of the batch's seed nodes, against a target of their own."""
        return super().loss_batch(batch, n_seeds=count_seeds(batch), **kwargs)

    def _recon(self, code: Tensor, x: Tensor) -> Tensor:
        return mse_loss(_through(self.decoding, code)[-1], x)

    def _logits(
        self, x: Tensor, layers: list[Tensor], edge_index: Tensor, edge_weight: Tensor | None
    ) -> Tensor:
        z = self.convs[0](x, edge_index, edge_weight)
        for conv, layer in zip(self.convs[1:], layers, strict=True):
            z = conv((1 - self.epsilon) * relu(z) + self.epsilon * layer, edge_index, edge_weight)
        return z


def _through(perceptron: nn.ModuleList, x: Tensor) -> list[Tensor]:
    """The output of each layer. All but the last have a ReLU."""
    outputs = []
    for layer in perceptron:
        x = project(layer, x)
        x = x if layer is perceptron[-1] else relu(x)
        outputs.append(x)
    return outputs
