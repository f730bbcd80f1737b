"""The layer stack that all tuned GNNs share."""

import copy
import inspect
from collections.abc import Callable, Iterable
from typing import Any, Optional, TypeAlias

import torch
from torch import Tensor, nn
from torch.fx import Proxy
from torch_geometric.data import Data
from torch_geometric.nn import BatchNorm, JumpingKnowledge, MessagePassing
from torch_geometric.nn.resolver import activation_resolver, normalization_resolver
from torch_geometric.typing import OptTensor
from torch_geometric.utils import trim_to_layer

from pyagc.encoders.layers import Dropout, make_linear, reset_all
from pyagc.encoders.layerwise.one_hop import from_loader, one_hop_passes
from pyagc.nn.conv import densify
from pyagc.ops.checks import check_at_least, check_choice
from pyagc.utils.errors import InputError

_JUMPS = ("last", "cat", "max", "lstm")
# In torch 2.6, `to_hetero` fails on a `forward` that is annotated with `|`.
_Count: TypeAlias = Optional[int]  # noqa: UP045
_Counts: TypeAlias = Optional[list[int]]  # noqa: UP045


class TunedGNN(nn.Module):
    """A GNN with the options of `Luo et al., 2024 <https://arxiv.org/abs/2406.08993>`_.

    Each layer is ``dropout(act(norm(conv(H) + Linear(H))))``. Without `jk` the last one maps to
    `out_channels` and has no norm, activation or dropout. A subclass supplies :meth:`init_conv`
    and declares what its convolution takes in `supports_edge_weight` and `supports_edge_attr`.

    Args:
        in_channels: The width of the features, or -1 to take it from the first call.
        hidden_channels: The width of the layers.
        num_layers: The number of convolutions.
        out_channels: The width of the result; by default `hidden_channels`.
        dropout: The dropout rate.
        act: An activation, or its name in PyG. One module serves all layers.
        act_first: Whether the activation comes before the norm.
        act_last: Whether the result is activated too.
        act_kwargs: Arguments of the named activation.
        norm: A normalisation, or its name in PyG. Each layer gets a copy.
        norm_kwargs: Arguments of the named normalisation.
        residual: Whether each layer adds a linear map of its input.
        pre_linear: Whether a linear layer and dropout come first.
        jk: How a final linear layer reads all layers: ``last``, ``cat``, ``max`` or ``lstm``.
        **kwargs: Passed to each convolution.
    """

    supports_edge_weight = False
    supports_edge_attr = False
    #: Whether the convolution takes sparse features. If not, they are made dense for it.
    supports_sparse_features = False

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int,
        num_layers: int,
        out_channels: int | None = None,
        dropout: float = 0.0,
        act: str | Callable[..., Tensor] | None = "relu",
        act_first: bool = False,
        act_last: bool = False,
        act_kwargs: dict[str, Any] | None = None,
        norm: str | Callable[..., Tensor] | None = None,
        norm_kwargs: dict[str, Any] | None = None,
        residual: bool = False,
        pre_linear: bool = False,
        jk: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        check_at_least(1, num_layers=num_layers)
        if jk is not None:
            check_choice("jk", jk, _JUMPS)
        self.in_channels = in_channels
        self.hidden_channels = hidden_channels
        self.num_layers = num_layers
        self.out_channels = hidden_channels if out_channels is None else out_channels
        self.dropout = Dropout(dropout)
        self.act = activation_resolver(act, **(act_kwargs or {}))
        if not (self.act is None or callable(self.act)):
            raise InputError(
                f"act must be a name, such as 'relu', or a function; got {act!r}.", option="act"
            )
        self.act_first = act_first
        self.act_last = act_last
        self.act_kwargs = act_kwargs
        self.norm = norm if isinstance(norm, str) else None
        self.norm_kwargs = norm_kwargs
        self.residual = residual
        self.pre_linear = pre_linear
        self.jk = self.jk_mode = jk

        layer = normalization_resolver(norm, hidden_channels, **(norm_kwargs or {}))
        layer = nn.Identity() if layer is None else layer
        self.supports_norm_batch = "batch" in inspect.signature(layer.forward).parameters
        self.norms = nn.ModuleList(copy.deepcopy(layer) for _ in range(num_layers - 1))
        self.norms.append(copy.deepcopy(layer) if jk else nn.Identity())

        self.lin_in = make_linear(in_channels, hidden_channels) if pre_linear else None
        self.convs, self.res_lins = nn.ModuleList(), nn.ModuleList()
        width = hidden_channels if pre_linear else in_channels
        for i in range(num_layers):
            self._is_conv_to_out = i == num_layers - 1 and not jk and out_channels is not None
            next_width = self.out_channels if self._is_conv_to_out else hidden_channels
            self.convs.append(self.init_conv(width, next_width, **kwargs))
            if residual:
                self.res_lins.append(make_linear(width, next_width))
            width = next_width
        self.jump = None if jk in (None, "last") else JumpingKnowledge(jk, width, num_layers)
        width *= num_layers if jk == "cat" else 1
        self.lin = make_linear(width, self.out_channels) if jk else None
        for module in self.modules():  # A sampled batch may be one node without neighbours.
            if isinstance(module, BatchNorm) and module.module.track_running_stats:
                module.allow_single_element = True

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: Any) -> MessagePassing:
        """Make one layer's convolution."""
        raise NotImplementedError(f"{type(self).__name__} must override init_conv.")

    def reset_parameters(self) -> None:
        """Draw all weights again."""
        reset_all(self)

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        edge_weight: OptTensor = None,
        edge_attr: OptTensor = None,
        batch: OptTensor = None,
        batch_size: _Count = None,
        num_sampled_nodes_per_hop: _Counts = None,
        num_sampled_edges_per_hop: _Counts = None,
    ) -> Tensor:
        """Embed the nodes, as ``[n, out_channels]``.

        Args:
            x: Features ``[n, in_channels]``, dense or sparse.
            edge_index: ``[2, edges]``, or a transposed sparse adjacency matrix.
            edge_weight: Used if `supports_edge_weight`.
            edge_attr: Used if `supports_edge_attr` and the convolutions have an ``edge_dim``.
            batch: Each node's graph, for normalisations that work by graph.
            batch_size: The number of those graphs.
            num_sampled_nodes_per_hop: With the next, lets each layer of a sampled batch leave out
                the hop that can no longer reach the seeds. The result then has fewer rows.
            num_sampled_edges_per_hop: The edges that each hop added.
        """
        hops = num_sampled_nodes_per_hop, num_sampled_edges_per_hop
        if isinstance(x, Proxy):  # to_hetero passes a stand-in for every argument, given or not.
            hops = None, None
        if (hops[0] is None) != (hops[1] is None):
            raise InputError("Give both num_sampled_nodes_per_hop and num_sampled_edges_per_hop.")
        outputs: list[Tensor] = []
        for i in range(self.num_layers):
            if i and hops[0] is not None and hops[1] is not None:
                x, edge_index, _ = trim_to_layer(i, list(hops[0]), list(hops[1]), x, edge_index)
                edge_weight = None if edge_weight is None else edge_weight[: edge_index.size(1)]
                edge_attr = None if edge_attr is None else edge_attr[: edge_index.size(1)]
                batch = None if batch is None else batch[: len(x)]
                outputs = [output[: len(x)] for output in outputs]
            x = self._convolve(i, x, edge_index, edge_weight, edge_attr)
            x = self._activate(i, x, batch, batch_size)
            if self.jump is not None:
                outputs.append(x)
        if self.jump is not None:
            x = self.jump(outputs)
        return self._read_out(x)

    @torch.no_grad()
    def inference_per_layer(
        self,
        layer: int,
        x: Tensor,
        edge_index: Tensor,
        batch_size: int,
        edge_weight: Tensor | None = None,
        edge_attr: Tensor | None = None,
    ) -> Tensor:
        """One layer's output for the first `batch_size` nodes. The last layer's is the result."""
        x = self._convolve(layer, x, edge_index, edge_weight, edge_attr)
        return self._finish(layer, x[:batch_size])

    @torch.no_grad()
    def inference(
        self,
        loader: Iterable[Data],
        device: str | torch.device | None = None,
        embedding_device: str | torch.device = "cpu",
        progress_bar: bool = False,
        cache: bool = False,
    ) -> Tensor:
        """What :meth:`forward` gives in eval mode, computed a layer and a batch at a time.

        Args:
            loader: Yields every node once as a seed, in any order, with all its neighbours.
            device: Where batches are computed; by default where the encoder is.
            embedding_device: Where each layer's output is kept.
            progress_bar: Whether a terminal shows progress.
            cache: Whether the batches' edges are sampled once and kept.
        """
        if self.jump is not None:
            raise InputError(
                f"Layer-wise inference needs jk None or 'last', not {self.jk!r}.", option="jk"
            )
        device = device or next(self.parameters()).device
        gather, features = from_loader(loader, cache)
        return one_hop_passes(self, gather, features, device, embedding_device, show=progress_bar)

    def _convolve(
        self,
        layer: int,
        x: Any,
        edge_index: Tensor | None,
        edge_weight: Tensor | None = None,
        edge_attr: Tensor | None = None,
    ) -> Tensor:
        if layer == 0 and self.lin_in is not None:
            x = self.dropout(self.lin_in(x))
        elif layer == 0 and not self.supports_sparse_features:
            x = densify(x)
        conv, edges = self.convs[layer], {}
        if self.supports_edge_weight:
            edges["edge_weight"] = edge_weight
        if self.supports_edge_attr and getattr(conv, "edge_dim", True):
            edges["edge_attr"] = edge_attr
        out = conv(x, edge_index, **edges)
        return out + self.res_lins[layer](x) if self.residual else out

    def _activate(
        self, layer: int, x: Tensor, batch: Tensor | None = None, batch_size: int | None = None
    ) -> Tensor:
        if layer == self.num_layers - 1 and self.jk is None:
            return x
        if self.act is not None and self.act_first:
            x = self.act(x)
        norm = self.norms[layer]
        x = norm(x, batch, batch_size) if self.supports_norm_batch else norm(x)
        if self.act is not None and not self.act_first:
            x = self.act(x)
        return self.dropout(x)

    def _read_out(self, x: Tensor) -> Tensor:
        x = x if self.lin is None else self.lin(x)
        return self.act(x) if self.act_last and self.act is not None else x

    def _finish(self, layer: int, x: Tensor) -> Tensor:
        x = self._activate(layer, x)
        return self._read_out(x) if layer == self.num_layers - 1 else x

    def __repr__(self) -> str:
        widths = f"{self.in_channels}, {self.out_channels}"
        return f"{type(self).__name__}({widths}, num_layers={self.num_layers})"
