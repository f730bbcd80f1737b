"""S3GC: a contrastive loss on random walks, over features that are smoothed once."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.optim import Optimizer

from pyagc.models.base import LossOutput
from pyagc.models.smoothing import dense_floats, smoother
from pyagc.models.walking import NodeTable, WalkModel
from pyagc.ops.checks import check_choice, check_not_negative
from pyagc.ops.walks import RandomWalker
from pyagc.utils.errors import InputError

_DIFFUSION_KEYWORDS = ("alpha", "t", "edge_weight")
_SCALES = {"small": 50_000, "medium": 3_000_000, "large": math.inf}  # Each is for fewer nodes.


@torch.no_grad()
def precompute_features(
    x: Tensor,
    edge_index: Tensor,
    num_nodes: int,
    method: str = "ppr",
    k_hop: int = 2,
    coefs: Sequence[float] | None = None,
    add_self_loops: bool = True,
    verbose: bool = True,
    **kwargs: Any,
) -> tuple[Tensor, Tensor]:
    """``ÂX`` and the diffusion ``Σ w_t Â^t X`` over t from 0 to `k_hop`, both shaped like `x`.

    Args:
        x: The features, ``[num_nodes, f]``.
        edge_index: The edges.
        num_nodes: The number of nodes.
        method: ``ppr`` for w_t = α(1 - α)^t, ``heat`` for e^-h h^t / t!, or ``custom``.
        k_hop: The number of hops.
        coefs: For ``custom``, the ``k_hop + 1`` weights.
        add_self_loops: Whether Â has a loop on each node.
        verbose: Accepted for older scripts; nothing is printed.
        **kwargs: ``alpha`` (0.2), ``t`` for h (5), and ``edge_weight``.
    """
    check_choice("method", method, ("ppr", "heat", "custom"))
    check_not_negative(k_hop=k_hop, alpha=kwargs.get("alpha", 0), t=kwargs.get("t", 0))
    for name in kwargs:
        check_choice("keyword", name, _DIFFUSION_KEYWORDS)
    if len(x) != num_nodes:
        raise InputError(f"x has {len(x)} rows, but num_nodes is {num_nodes}.", option="num_nodes")
    alpha, heat, hops = kwargs.get("alpha", 0.2), kwargs.get("t", 5.0), range(k_hop + 1)
    if method == "ppr":
        coefs = [alpha * (1 - alpha) ** t for t in hops]
    elif method == "heat":
        coefs = [math.exp(-heat) * heat**t / math.factorial(t) for t in hops]
    elif coefs is None or len(coefs) != len(hops):
        raise InputError(
            f"method='custom' needs k_hop + 1 = {len(hops)} coefs; got {coefs}.", option="coefs"
        )
    x, graph = dense_floats(x), smoother(edge_index, kwargs.get("edge_weight"), add_self_loops)
    return graph.polynomial(x, [0, 1]), graph.polynomial(x, [float(w) for w in coefs])


class CompositeOptimizer:
    """Several optimisers that step together, such as a sparse and a dense one.

    Args:
        **optimizers: Each under the name by which its state is saved.
    """

    def __init__(self, **optimizers: Optimizer) -> None:
        self.optimizers = optimizers

    @property
    def param_groups(self) -> list[dict[str, Any]]:
        """The parameter groups of all the optimisers."""
        return [group for each in self.optimizers.values() for group in each.param_groups]

    def zero_grad(self) -> None:
        """Clear all gradients."""
        for optimizer in self.optimizers.values():
            optimizer.zero_grad()

    def step(self) -> None:
        """Step every optimiser."""
        for optimizer in self.optimizers.values():
            optimizer.step()

    def state_dict(self) -> dict[str, Any]:
        """The state of each optimiser, by name."""
        return {name: optimizer.state_dict() for name, optimizer in self.optimizers.items()}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Restore every optimiser. If a name is missing, it is a ``KeyError`` and none changes."""
        if missing := sorted(self.optimizers.keys() - state_dict.keys()):
            raise KeyError(f"The state has no optimiser {missing[0]!r}, only {list(state_dict)}.")
        for name, optimizer in self.optimizers.items():
            optimizer.load_state_dict(state_dict[name])


class _Encoder(nn.Module):
    """``g₁(AX) + g₂(SX)``. It also holds the node table, unless that has sparse gradients."""

    def __init__(self, n_in: int, width: int, deep: bool, table: NodeTable | None) -> None:
        super().__init__()
        self.g1, self.g2 = (
            nn.Sequential(nn.Linear(n_in, width), nn.PReLU(width), nn.Linear(width, width))
            if deep
            else nn.Linear(n_in, width)
            for _ in range(2)
        )
        self.table = table

    def forward(self, ax: Tensor, sx: Tensor) -> Tensor:
        return self.g1(ax) + self.g2(sx)


class S3GC(WalkModel):
    """``Z = unit(g₁(AX) + g₂(SX) + E)``, with a free table E, trained on windows of walks.

    Pass the result of :func:`precompute_features` to :meth:`set_precomputed_features` first.
    Devvrit, Sinha, Dhillon and Jain, NeurIPS 2022, OpenReview ldl2V3vLZ5.

    Args:
        edge_index: The graph's edges, or a ready ``RandomWalker``.
        num_nodes: The number of nodes.
        in_channels: The width of the features.
        hidden_channels: The width of the embedding.
        walk_length: The nodes in a walk. The attribute holds its steps, which are one fewer.
        context_size: The nodes in a window.
        walks_per_node: The walks from each start node.
        num_negative_samples: The windows of uniform nodes for each window of a walk.
        p: Divides the chance of stepping straight back.
        q: Divides the chance of stepping away from the previous node's neighbours.
        scale: With ``small`` each g is linear, and with ``medium`` it has two layers. With
            ``large``, E is also kept apart from ``encoder`` as ``iden_embedding``, with sparse
            gradients. ``auto`` changes at 50,000 and at 3 million nodes.
        keep_embeddings_on_cpu: Whether E stays in host memory, and only looked-up rows move.
        edge_weight: Walks take edges in proportion to it.
    """

    def __init__(
        self,
        edge_index: Tensor | RandomWalker,
        num_nodes: int,
        in_channels: int,
        hidden_channels: int,
        walk_length: int,
        context_size: int,
        walks_per_node: int = 1,
        num_negative_samples: int = 1,
        p: float = 1.0,
        q: float = 1.0,
        scale: str = "auto",
        keep_embeddings_on_cpu: bool = False,
        edge_weight: Tensor | None = None,
    ) -> None:
        walks = walk_length, context_size, walks_per_node, num_negative_samples, p, q
        super().__init__(edge_index, num_nodes, edge_weight, *walks)
        check_choice("scale", scale, ("auto", *_SCALES))
        if scale == "auto":
            scale = next(name for name, limit in _SCALES.items() if num_nodes < limit)
        self.in_channels, self.hidden_channels, self.scale = in_channels, hidden_channels, scale
        self.keep_embeddings_on_cpu = keep_embeddings_on_cpu
        large = scale == "large"
        table = NodeTable(num_nodes, hidden_channels, large, keep_embeddings_on_cpu)
        deep = scale != "small"
        self.encoder = _Encoder(in_channels, hidden_channels, deep, None if large else table)
        self.iden_embedding = table if large else None
        self.AX: Tensor | None = None
        self.SX: Tensor | None = None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the table and the weights again. Biases start at zero."""
        for module in self.modules():
            if isinstance(module, nn.Linear | nn.PReLU | nn.Embedding):
                module.reset_parameters()
            if isinstance(module, nn.Linear):
                nn.init.zeros_(module.bias)

    def set_precomputed_features(self, AX: Tensor, SX: Tensor, keep_on_cpu: bool = False) -> None:
        """Take the smoothed features, which are no part of ``state_dict``.

        With `keep_on_cpu` they stay in host memory, and only looked-up rows move.
        """
        shape = self.num_nodes, self.in_channels
        if not AX.shape == SX.shape == shape:
            raise InputError(
                f"AX and SX must be {list(shape)}; got {list(AX.shape)} and {list(SX.shape)}."
            )
        device = "cpu" if keep_on_cpu else self._here.device
        self.AX, self.SX = AX.to(device), SX.to(device)

    def embed(self, indices: Tensor | None = None) -> Tensor:
        """The unit embeddings of the nodes in `indices`, or of all."""
        if self.AX is None or self.SX is None:
            raise RuntimeError(
                "Precomputed features are not set: call set_precomputed_features(AX, SX) first."
            )
        rows = slice(None) if indices is None else torch.as_tensor(indices, device=self.AX.device)
        z = self.encoder(self.AX[rows].to(self._here), self.SX[rows].to(self._here))
        table: Any = self.encoder.table if self.iden_embedding is None else self.iden_embedding
        return normalize(z + table.rows(indices, z.device), dim=1)

    def loss(
        self, pos_rw: Tensor, neg_rw: Tensor, node_mapping: Tensor | None = None
    ) -> LossOutput:
        """``-mean P / (P + N)``, with P and N the sums of ``exp(z_a·z_j)`` over the contexts.

        ``pos`` is the mean of log P, and ``neg`` that of log(P + N). ``node_mapping[v]`` is the
        rank of v among the distinct nodes of the windows; it is worked out if None.
        """
        together, apart = self._products(pos_rw, neg_rw, node_mapping)
        pos = together.exp().sum(dim=1)
        both = pos + apart.exp().sum(dim=1).view(-1, len(pos)).sum(dim=0)
        return LossOutput.of(-(pos / both).mean(), pos=pos.log().mean(), neg=both.log().mean())
