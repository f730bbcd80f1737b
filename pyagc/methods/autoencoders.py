"""The graph auto-encoders, which leave the clusters to k-means."""

from typing import Any

from torch import Tensor, nn

from pyagc.methods.published import Published, encoder_method
from pyagc.models import ARGA, ARGVA, GAE, VGAE, TrainableModel
from pyagc.models.encoding import encode
from pyagc.ops.checks import check_not_negative
from pyagc.training import Stage, Turn

_DISCRIMINATOR_WIDTH = 64


class _Gaussian(nn.Module):
    """Reads an encoder's output as means, then the logarithms of the deviations."""

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, x: Tensor, edge_index: Tensor, **fields: Any) -> tuple[Tensor, ...]:
        return encode(self.encoder, x, edge_index, **fields).chunk(2, dim=1)


class _GAE(Published):
    def build(self) -> TrainableModel:
        return GAE(self.make_encoder())


class _VGAE(Published):
    def build(self) -> TrainableModel:
        return VGAE(self._gaussian(), kl_weight=self._kl_weight())

    def _gaussian(self) -> nn.Module:
        return _Gaussian(self.make_encoder(2 * self.width))

    def _kl_weight(self) -> float:
        weight = self.settings["kl_weight"]
        if weight is None:
            return 1.0 if self.graph is None else 1 / self.graph.n_nodes
        check_not_negative(kl_weight=weight)
        return weight


class _ARGA(Published):
    model: ARGA

    def build(self) -> TrainableModel:
        return ARGA(self.make_encoder(), self._discriminator())

    def stages(self) -> list[Stage]:
        model, lr = self.model, self.settings["discriminator_lr"]
        turns = [
            Turn(
                model.discriminator_loss_batch,
                list(model.discriminator.parameters()),
                lr,
                "discriminator",
            ),
            Turn(self.loss, list(model.encoder.parameters())),
        ]
        return [self.stage(turns=turns, watched=1)]

    def _discriminator(self) -> nn.Module:
        hidden = _DISCRIMINATOR_WIDTH
        return nn.Sequential(nn.Linear(self.width, hidden), nn.ReLU(), nn.Linear(hidden, 1))


class _ARGVA(_ARGA, _VGAE):
    def build(self) -> TrainableModel:
        return ARGVA(self._gaussian(), self._discriminator(), kl_weight=self._kl_weight())


_PLAIN = {"hidden_channels": 32, "lr": 0.01}
_VARIATIONAL = {"kl_weight": None}  # None is the paper's 1 / n.
# A low loss may only mean a weak adversary.
_ADVERSARIAL = {"discriminator_lr": 1e-3, "keep_best": False}
_GAE_PAPER = "Kipf and Welling, NeurIPS Bayesian Deep Learning workshop 2016, arXiv 1611.07308."
_ARGA_PAPER = "Pan et al., IJCAI 2018, arXiv 1802.04407."

METHODS = [
    encoder_method(
        "gae",
        _GAE,
        "Embeddings that predict the edges, then k-means.",
        _GAE_PAPER,
        _PLAIN,
        needs_edges=True,
    ),
    encoder_method(
        "vgae",
        _VGAE,
        "Gaussian embeddings that predict the edges, then k-means.",
        _GAE_PAPER,
        {**_PLAIN, **_VARIATIONAL},
        needs_edges=True,
    ),
    encoder_method(
        "arga",
        _ARGA,
        "gae with an adversary that holds the embeddings close to a Gaussian.",
        _ARGA_PAPER,
        {**_PLAIN, **_ADVERSARIAL},
        needs_edges=True,
    ),
    encoder_method(
        "argva",
        _ARGVA,
        "vgae with an adversary that holds the embeddings close to a Gaussian.",
        _ARGA_PAPER,
        {**_PLAIN, **_VARIATIONAL, **_ADVERSARIAL},
        needs_edges=True,
    ),
]
