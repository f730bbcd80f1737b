"""Polynormer, a graph transformer whose cost is linear in nodes and edges."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from pyagc import ops
from pyagc.encoders import polynormer_weights
from pyagc.encoders.layerwise.one_hop import graph_of
from pyagc.encoders.layerwise.row_blocks import PolynormerPasses
from pyagc.nn import GATConv, GCNConv, LinearLayer
from pyagc.nn.conv import EdgeGCNConv, edge_features
from pyagc.nn.lazy import LAZY, linear_layer
from pyagc.nn.norm import normalized
from pyagc.nn.polynomial import Beta, GlobalLayer, LocalLayer
from pyagc.nn.resetting import reset_nested
from pyagc.ops.adjacency import Edges
from pyagc.ops.cache import read_once
from pyagc.ops.checks import check_at_least, check_batch, check_share
from pyagc.ops.masks import relu_dropout
from pyagc.ops.pages import keep_pages, release_pages
from pyagc.ops.sums import add_scaled, add_up, fan_out
from pyagc.ops.torch_internals import capturing, eager, transforming, unwrapped
from pyagc.utils.errors import InputError, warn

_PAPER_FORM: dict[str, Any] = {
    "local_attn": True,
    "self_loops": False,
    "conv_bias": False,
    "post_bn": False,
    "input_projection": True,
    "beta": -1.0,
    "learn_beta": True,
    "qk_shared": True,
    "qkv_bias": True,
    "share_global_output": True,
    "gated": False,
    "local_output": True,
    "warmup_steps": 200,
}


class Polynormer(nn.Module):
    """Local message passing, then global linear attention, each gated by its own input.

    From `Polynormer: Polynomial-Expressive Graph Transformer in Linear Time
    <https://arxiv.org/abs/2403.01232>`_ (Deng, Yue and Zhang, ICLR 2024). The result is a linear
    projection of ``local + g · global``, where the gate g is learned and starts at zero.

    Args:
        in_channels: The width of the features, or -1 to take it from the first call.
        hidden_channels: The width of a head; the inner width is ``heads × hidden_channels``.
        out_channels: The width of the embeddings.
        local_layers: The number of message-passing layers.
        global_layers: The number of global attention layers, which may be 0.
        in_dropout: The dropout rate of the features.
        dropout: The dropout rate in the local layers.
        global_dropout: The dropout rate in the global layers.
        heads: The number of attention heads.
        beta: The weight of each layer's first-order term. If negative, it is learned through a
            sigmoid, for each layer and channel.
        qk_shared: Whether global attention uses its keys as queries.
        pre_ln: Whether each local layer starts with a LayerNorm.
        post_bn: Whether a BatchNorm follows each convolution.
        local_attn: Whether the convolution is GAT instead of GCN.
        gated: If False, the result is a projection of the global stage alone, as in the paper.
            That form needs a warm-up.
        use_global: The first position of the switch :attr:`use_global`.
        warmup_steps: How many forward passes in training mode skip the global stage.
        input_projection: Whether a linear layer, with dropout, comes before the local layers.
        self_loops: Whether the convolution adds self loops.
        conv_bias: Whether the convolution has a bias. With `post_bn`, which would cancel it,
            it has none.
        learn_beta: Whether β is learned for each layer and channel, starting from `beta`.
        share_global_output: Whether all global layers end in the same linear layer.
        qkv_bias: Whether global attention's queries, keys and values have biases.
        local_output: Whether the result has a projection of its own while the global stage is
            off or waits for the warm-up.
        edge_dim: The width of the edges' features, which the local layers then read.

    Example:
        >>> x, ring = torch.randn(4, 8), torch.tensor([[0, 1, 2, 3], [1, 2, 3, 0]])
        >>> encoder = Polynormer(8, 16, 5, local_layers=2, global_layers=1)
        >>> encoder(x, ring).shape
        torch.Size([4, 5])
    """

    supports_edge_weight = True
    supports_sparse_features = True

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int,
        out_channels: int,
        local_layers: int = 7,
        global_layers: int = 2,
        in_dropout: float = 0.15,
        dropout: float = 0.5,
        global_dropout: float = 0.5,
        heads: int = 1,
        beta: float = 0.9,
        qk_shared: bool = False,
        pre_ln: bool = False,
        post_bn: bool = True,
        local_attn: bool = False,
        *,
        gated: bool = True,
        use_global: bool = True,
        warmup_steps: int = 0,
        input_projection: bool = False,
        self_loops: bool = True,
        conv_bias: bool = True,
        learn_beta: bool = False,
        share_global_output: bool = False,
        qkv_bias: bool = False,
        local_output: bool = False,
        edge_dim: int | None = None,
    ) -> None:
        super().__init__()
        sizes = {"hidden_channels": hidden_channels, "heads": heads}
        if in_channels != LAZY:
            sizes["in_channels"] = in_channels
        if edge_dim is not None:
            sizes["edge_dim"] = edge_dim
        check_at_least(1, **sizes, out_channels=out_channels, local_layers=local_layers)
        check_at_least(0, global_layers=global_layers, warmup_steps=warmup_steps)
        check_share(in_dropout=in_dropout, dropout=dropout, global_dropout=global_dropout)
        self.in_channels, self.out_channels = in_channels, out_channels
        self.hidden_channels, self.heads = hidden_channels, heads
        self.in_dropout, self.dropout, self.global_dropout = in_dropout, dropout, global_dropout
        self.local_layers, self.global_layers, self.beta = local_layers, global_layers, beta
        self.qk_shared, self.pre_ln, self.post_bn = qk_shared, pre_ln, post_bn
        self.local_attn, self.gated, self.input_projection = local_attn, gated, input_projection
        self.self_loops, self.conv_bias, self.learn_beta = self_loops, conv_bias, learn_beta
        self.share_global_output, self.local_output = share_global_output, local_output
        self.qkv_bias, self.edge_dim = qkv_bias, edge_dim
        self.warmup_steps, self._starts_global = warmup_steps, use_global
        width = heads * hidden_channels

        def local_layer(inputs: int) -> LocalLayer:
            options = {"add_self_loops": self_loops, "bias": conv_bias and not post_bn}
            conv: GATConv | GCNConv
            if local_attn:
                conv = GATConv(inputs, hidden_channels, heads, edge_dim=edge_dim, **options)
            elif edge_dim:
                conv = EdgeGCNConv(inputs, width, edge_dim, **options)
            else:
                conv = GCNConv(inputs, width, **options)
            return LocalLayer(conv, Beta(width, beta, learn_beta), dropout, pre_ln, post_bn)

        self.input = linear_layer(in_channels, width) if input_projection else None
        inputs = [width if input_projection else in_channels] + [width] * (local_layers - 1)
        self.local_stage = nn.ModuleList(map(local_layer, inputs))
        self.global_norm = nn.LayerNorm(width) if global_layers else nn.Identity()
        self.global_stage = nn.ModuleList(
            GlobalLayer(Beta(width, beta, learn_beta), heads, qk_shared, qkv_bias)
            for _ in range(global_layers)
        )
        outputs = min(global_layers, 1) if share_global_output else global_layers
        self.global_outputs = nn.ModuleList(LinearLayer(width, width) for _ in range(outputs))
        self.gate = nn.Parameter(torch.zeros(1)) if gated and global_layers else None
        self.output = LinearLayer(width, out_channels)
        self.output_local = (
            LinearLayer(width, out_channels) if local_output and global_layers else None
        )
        self.global_switch: Tensor
        self.steps: Tensor
        self.register_buffer("global_switch", torch.tensor(use_global))
        self.register_buffer("steps", torch.tensor(0))
        # What the two buffers say, for an exporter, which cannot read them.
        self._noted = bool(use_global), not warmup_steps

    @classmethod
    def paper(
        cls, in_channels: int, hidden_channels: int, out_channels: int, **options: Any
    ) -> Self:
        """The model as its authors built it, with a warm-up of 200 steps.

        Args:
            in_channels: As in the constructor.
            hidden_channels: Likewise.
            out_channels: Likewise.
            **options: Any others of the constructor, which overrule the paper's.
        """
        return cls(in_channels, hidden_channels, out_channels, **_PAPER_FORM | options)

    @classmethod
    def from_pyg(cls, model: nn.Module) -> Self:
        """A copy of a ``torch_geometric.nn.models.Polynormer``, without its log-softmax.

        It takes over the weights, the dropout rates, the switch ``_global`` and the mode.
        """
        options, state = polynormer_weights.from_pyg(model)
        return cls(**options)._filled(state).train(model.training)

    @classmethod
    def from_paper(
        cls, state_dict: Mapping[str, Tensor], heads: int | None = None, **options: Any
    ) -> Self:
        """The :meth:`paper` form with the weights of the authors' ``model.py``, and no warm-up.

        Args:
            state_dict: Of their model. It gives all sizes.
            heads: The number of heads, which is checked against the weights.
            **options: Of the constructor, for what weights do not tell. Give `beta` if theirs was
                not negative, and ``use_global=False`` if only the local stage was trained.
        """
        sizes, state = polynormer_weights.from_paper(state_dict, heads)
        return cls.paper(**sizes | {"warmup_steps": 0} | options)._filled(state)

    def _filled(self, state: dict[str, Tensor]) -> Self:
        """The model with a copy of `state`, in its type and on its device."""
        self.to(next(iter(state.values())))
        if not self.warmup_steps:  # So that the state is past the warm-up in the paper's form too.
            self.steps.fill_(_PAPER_FORM["warmup_steps"] + 1)
        try:
            self.load_state_dict(state | {"global_switch": self.global_switch, "steps": self.steps})
        except RuntimeError as error:
            raise InputError(f"The weights do not fit the model. {error}") from error
        return self

    @property
    def use_global(self) -> bool:
        """The switch of the global stage. It can be set, and is saved in ``state_dict``."""
        return bool(self.global_switch)

    @use_global.setter
    def use_global(self, on: bool) -> None:
        self.global_switch.fill_(bool(on))
        self._note_switches()

    @property
    def _global(self) -> bool:
        """The switch of PyG and of the authors, who have no warm-up but this. So it ends ours."""
        return all(self._read_switches())

    @_global.setter
    def _global(self, on: bool) -> None:
        if on and self.warmup_steps:
            self.steps.clamp_(min=self.warmup_steps + 1)
        self.use_global = on

    @property
    def global_active(self) -> bool:
        """Whether the global stage runs: it exists, is switched on, and the warm-up is over."""
        on, warm = self._noted if capturing() else self._read_switches()
        return len(self.global_stage) > 0 and on and warm

    @eager  # The compiler would warn that it cannot read the buffers.
    def _read_switches(self) -> tuple[bool, bool]:
        """Whether the switch is on, and whether the warm-up is over."""
        if transforming():
            warm = not self.warmup_steps or _agreed(self.steps > self.warmup_steps)
            return _agreed(self.global_switch), warm
        on, steps = self._on_host()
        return on, not self.warmup_steps or steps > self.warmup_steps

    @eager
    def _on_host(self, known: tuple[bool, int] | None = None) -> tuple[bool, int]:
        """The switch and the count of steps. If they are `known`, the device is not asked."""
        switch, steps = self.global_switch, self.steps
        return read_once(
            self, "switches", [switch, steps], lambda: known or (bool(switch), int(steps))
        )

    @eager
    def _note_switches(self) -> None:
        if not self.steps.is_meta:
            self._noted = self._read_switches()

    def _count_step(self) -> None:
        if capturing() and not self._noted[1]:
            raise InputError(
                "One whole graph cannot end the warm-up. Compile without fullgraph, or set "
                "warmup_steps=0 and switch use_global on yourself.",
                option="warmup_steps",
            )
        if transforming():
            self.steps.add_(1)
            return
        on, steps = self._on_host()
        self.steps.add_(1)
        self._on_host(known=(on, steps + 1))
        self._note_switches()

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        super()._load_from_state_dict(*args, **kwargs)
        self._note_switches()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "edge_dim" not in state:  # pickled whole by the first release
            self.qkv_bias = self.local_output = False
            self.edge_dim = self.output_local = None
            self._note_switches()

    def reset_parameters(self) -> None:
        """Draw all parameters afresh, and reset the statistics, the switch and the warm-up."""
        reset_nested(self)
        if self.gate is not None:
            nn.init.zeros_(self.gate)
        self.steps.zero_()
        self.use_global = self._starts_global

    def train(self, mode: bool = True) -> Self:
        """Set the mode. Evaluation mode frees the memory that training steps have kept."""
        if not mode:
            release_pages(self)
        return super().train(mode)

    def forward(
        self,
        x: Tensor | ops.SparseMatrix,
        edge_index: Edges,
        batch: Tensor | None = None,
        edge_weight: Tensor | None = None,
        *,
        edge_attr: Tensor | None = None,
    ) -> Tensor:
        """Embed the nodes, as ``[n, out_channels]``.

        Args:
            x: ``[n, in_channels]``, dense or sparse.
            edge_index: ``[2, edges]``, or a sparse adjacency whose rows are the targets.
            batch: The graph of each node. Global attention stays within a graph.
            edge_weight: Scales GCN's adjacency, or adds its logarithm to GAT's logits.
            edge_attr: ``[edges, edge_dim]``, with a list of edges.
        """
        self._check_features(x)
        check_batch(batch, x.shape[0], edge_index)
        edge_attr = self._edge_features(edge_index, edge_attr)
        if self.training and self.warmup_steps:
            self._count_step()
        if not transforming() and self.training and torch.is_grad_enabled():
            keep_pages(self)
        hidden, outputs = self.encode_input(x), []
        for layer in self.local_stage:
            hidden, output = fan_out(layer(hidden, edge_index, edge_weight, edge_attr), 2)
            outputs.append(output)
            if not output.requires_grad:  # Then nothing else holds them.
                outputs = [add_up(outputs)]
        local = add_up(outputs)
        if not self.global_active:
            return self.project_local(local)
        local, attended = fan_out(local, 2)
        attended = normalized(self.global_norm, attended)
        for depth in range(len(self.global_stage)):
            attended = self.attend(depth, attended, batch)
        return self.project(local, attended)

    @torch.no_grad()
    def inference(
        self,
        x: Any,
        edge_index: Edges | None = None,
        batch_size: int = 16384,
        allocate: Callable[[tuple[int, int], np.dtype], np.ndarray] | None = None,
        edge_weight: Tensor | None = None,
        *,
        edge_attr: Tensor | None = None,
        device: str | torch.device | None = None,
    ) -> Tensor:
        """What :meth:`forward` gives in evaluation mode, computed layer by layer in blocks of rows.

        The result does not depend on `batch_size`. Inside
        :func:`~pyagc.training.distributed_job` the ranks share the rows, and each gets them all.

        Args:
            x: The features of one graph: a tensor, a numpy array or memory map, or SciPy CSR.
                Or, in place of the whole graph, a loader that yields every node once as a seed,
                with all its neighbours.
            edge_index: As in :meth:`forward`, or the adjacency of a loaded graph or store, whose
                arrays are then read block by block.
            batch_size: The number of rows on the model's device at a time.
            allocate: Makes, from a shape and a numpy type, the result and three host buffers of
                ``[n, inner width]``. It may put them on disk. By default :func:`numpy.empty`.
            edge_weight: As in :meth:`forward`.
            edge_attr: Likewise.
            device: Where blocks are computed; by default where the model is. It stays there.

        Returns:
            ``[n, out_channels]`` on the host.
        """
        is_loader = isinstance(x, Iterable) and not hasattr(x, "shape")
        if is_loader and all(given is None for given in (edge_index, edge_weight, edge_attr)):
            x, edge_index, edge_weight, edge_attr = graph_of(x)
        elif is_loader or edge_index is None:
            raise InputError("inference takes features and edge_index, or else a loader alone.")
        self._check_features(x)
        edge_attr = self._edge_features(edge_index, edge_attr)
        check_at_least(1, batch_size=batch_size)
        elsewhere = device is not None and torch.empty(0, device=device).device != self.steps.device
        model = copy.deepcopy(self).to(device) if elsewhere else self
        passes = PolynormerPasses(model, x.shape[0], batch_size, allocate or np.empty)
        return passes(x, edge_index, edge_weight, edge_attr)

    def encode_input(self, x: Tensor | ops.SparseMatrix) -> Tensor | ops.SparseMatrix:
        """What the first local layer reads."""
        dtype = self.output.weight.dtype
        x = ops.compact_features(x)
        x = x.to(dtype) if isinstance(x, Tensor) else x.with_values(x.values.to(dtype))
        x = ops.dropout(x, self.in_dropout, self.training)
        return x if self.input is None else ops.dropout(self.input(x), self.dropout, self.training)

    def attend(
        self, depth: int, x: Tensor, batch: Tensor | None = None, summary: Tensor | None = None
    ) -> Tensor:
        """The global layer at `depth`. With a graph's `summary`, `x` may be any of its nodes."""
        x = self.global_stage[depth](x, batch, summary)
        output = self.global_outputs[depth % len(self.global_outputs)]
        return relu_dropout(output(x), self.global_dropout, self.training)

    def project_local(self, local: Tensor) -> Tensor:
        """The embeddings while the global stage does not run."""
        return (self.output if self.output_local is None else self.output_local)(local)

    def project(self, local: Tensor, attended: Tensor) -> Tensor:
        """The embeddings, from the outputs of the two stages."""
        return self.output(
            attended if self.gate is None else add_scaled(local, self.gate, attended)
        )

    def _check_features(self, x: Any) -> None:
        width = self.in_channels
        if width == LAZY:
            reader: Any = self.local_stage[0].factor if self.input is None else self.input
            width = x.shape[-1] if nn.parameter.is_lazy(reader.weight) else reader.weight.size(1)
        if len(x.shape) != 2 or x.shape[1] != width:
            raise InputError(
                f"This Polynormer takes features of shape [nodes, {width}], not {list(x.shape)}.",
                option="x",
            )

    def _edge_features(self, edge_index: Any, edge_attr: Tensor | None) -> Tensor | None:
        """What the local layers read of `edge_attr`."""
        if self.edge_dim and edge_attr is not None:
            return edge_features(edge_index, edge_attr, self.edge_dim, self.output.weight.dtype)
        if not torch.compiler.is_compiling():  # A warning would break the graph.
            if self.edge_dim:
                warn("This Polynormer has an edge_dim, but got no edge_attr.")
            elif edge_attr is not None:
                warn("Ignoring edge_attr. To use it, give the Polynormer an edge_dim.")
        return None


def _agreed(flag: Tensor) -> bool:
    """The value of `flag`, which all members of an ensemble under ``vmap`` must share."""
    values = unwrapped(flag)
    if values.dim() == 0:
        return bool(values)
    if values.any() and not values.all():
        raise InputError("The global stage must be on in all models of an ensemble, or in none.")
    return bool(values.any())
