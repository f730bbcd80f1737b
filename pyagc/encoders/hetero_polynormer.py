"""Polynormer for a graph with several types of node and link."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from pyagc import ops
from pyagc.nn import LinearLayer
from pyagc.nn.polynomial import Beta, GlobalLayer, LocalLayer
from pyagc.nn.resetting import reset_nested
from pyagc.ops.checks import check_at_least, check_share
from pyagc.utils.errors import InputError, unknown_name

EdgeType = tuple[str, str, str]
# For each relation that has edges: its number, its sources' and its targets' rows, and their mean.
_Means = list[tuple[int, slice, slice, ops.SparseMatrix]]


class RelationConv(nn.Module):
    """The sum, over the relations, of each one's own projection of the neighbours' mean."""

    def __init__(self, channels: int, n_relations: int) -> None:
        super().__init__()
        self.in_channels = channels
        self.projections = nn.ModuleList(
            LinearLayer(channels, channels, bias=False) for _ in range(n_relations)
        )

    def forward(self, x: Tensor, means: _Means) -> Tensor:
        """The messages to all nodes. Of each relation, the smaller side is projected."""
        messages = None
        for number, sources, targets, mean in means:
            project, rows = self.projections[number], x[sources]
            part = mean @ project(rows) if len(rows) < mean.shape[0] else project(mean @ rows)
            messages = part.new_zeros(x.shape) if messages is None else messages
            messages[targets] += part
        return torch.zeros_like(x) if messages is None else messages


class HeteroPolynormer(nn.Module):
    """Local layers with weights for each relation, then linear attention across all nodes.

    Messages follow each edge type from its source to its target, as in PyG. Apply ``ToUndirected``
    first for both directions. The cost is linear in nodes and edges.

    Args:
        in_channels: The width of each type's features. A type with 0 takes ``[nodes, 0]``, and
            starts from a learned vector.
        hidden_channels: The width of a head; the inner width is ``heads × hidden_channels``.
        out_channels: The width of the embeddings, which all types share.
        edge_types: The triples of source, relation and target, such as ``data.edge_types``.
        local_layers: The number of message-passing layers.
        global_layers: The number of global attention layers, which may be 0.
        dropout: The dropout rate after each layer.
        heads: The number of attention heads.
        beta: The weight of each layer's first-order term. If negative, it is learned.

    Example:
        >>> x_dict = {"paper": torch.randn(3, 8), "author": torch.empty(2, 0)}
        >>> wrote = torch.tensor([[0, 0, 1], [0, 1, 2]])
        >>> edge_index_dict = {
        ...     ("author", "wrote", "paper"): wrote,
        ...     ("paper", "by", "author"): wrote.flip(0),
        ... }
        >>> encoder = HeteroPolynormer({"paper": 8, "author": 0}, 16, 5, list(edge_index_dict))
        >>> encoder(x_dict, edge_index_dict)["author"].shape
        torch.Size([2, 5])
    """

    def __init__(
        self,
        in_channels: Mapping[str, int],
        hidden_channels: int,
        out_channels: int,
        edge_types: Sequence[EdgeType],
        local_layers: int = 2,
        global_layers: int = 1,
        dropout: float = 0.0,
        heads: int = 1,
        beta: float = 0.9,
    ) -> None:
        super().__init__()
        sizes = {"hidden_channels": hidden_channels, "out_channels": out_channels, "heads": heads}
        check_at_least(1, **sizes, local_layers=local_layers)
        check_at_least(0, global_layers=global_layers, in_channels=min(in_channels.values()))
        check_share(dropout=dropout)
        for name in (name for key in edge_types for name in key[::2] if name not in in_channels):
            raise unknown_name("node type", name, in_channels, "in_channels")
        self.widths, self.edge_types = dict(in_channels), [tuple(key) for key in edge_types]
        self.out_channels, self.dropout = out_channels, dropout
        width = heads * hidden_channels

        def local_layer() -> LocalLayer:
            conv: Any = RelationConv(width, len(edge_types))
            return LocalLayer(conv, Beta(width, beta, False), dropout, False, False)

        # Lists and not dicts, whose keys may not hold a dot. A type without features reads a 1.
        self.inputs = nn.ModuleList(LinearLayer(max(n, 1), width) for n in self.widths.values())
        self.local_stage = nn.ModuleList(local_layer() for _ in range(local_layers))
        self.global_norm = nn.LayerNorm(width) if global_layers else nn.Identity()
        self.global_stage = nn.ModuleList(
            GlobalLayer(Beta(width, beta, False), heads, False, False) for _ in range(global_layers)
        )
        self.global_outputs = nn.ModuleList(LinearLayer(width, width) for _ in self.global_stage)
        self.gate = nn.Parameter(torch.zeros(1)) if global_layers else None
        self.output = LinearLayer(width, out_channels)

    def reset_parameters(self) -> None:
        """Draw all parameters afresh."""
        reset_nested(self)
        if self.gate is not None:
            nn.init.zeros_(self.gate)

    def forward(
        self,
        x_dict: Mapping[str, Tensor],
        edge_index_dict: Mapping[EdgeType, Tensor],
        edge_weight_dict: Mapping[EdgeType, Tensor] | None = None,
    ) -> dict[str, Tensor]:
        """Embed the nodes of each type, as ``[nodes, out_channels]``.

        Args:
            x_dict: Each type's features. One that has none may be left out: it then has as many
                nodes as its edges name.
            edge_index_dict: ``[2, edges]`` for some or all of the edge types.
            edge_weight_dict: Weights for some of them, by which the neighbours are averaged.
        """
        parts = [
            layer(self._features(name, x_dict, edge_index_dict))
            for name, layer in zip(self.widths, self.inputs, strict=True)
        ]
        spans, start = {}, 0
        for name, part in zip(self.widths, parts, strict=True):
            spans[name], start = slice(start, start + len(part)), start + len(part)
        hidden = torch.cat(parts)
        means = self._means(spans, edge_index_dict, edge_weight_dict or {}, hidden)
        local = torch.zeros_like(hidden)
        layer: Any
        for layer in self.local_stage:
            hidden = layer.combine(hidden, layer.conv(hidden, means))
            local = local + hidden
        attended = self.global_norm(local)
        for layer, output in zip(self.global_stage, self.global_outputs, strict=True):
            attended = ops.dropout(output(layer(attended)), self.dropout, self.training).relu()
        z = self.output(local if self.gate is None else local + self.gate * attended)
        return {name: z[span] for name, span in spans.items()}

    def _features(
        self, name: str, x_dict: Mapping[str, Tensor], edges: Mapping[EdgeType, Tensor]
    ) -> Tensor:
        x, width = x_dict.get(name), self.widths[name]
        if x is None and not width:
            ends = [e[side] for key, e in edges.items() for side in (0, 1) if key[2 * side] == name]
            count = max((int(each.max()) + 1 for each in ends if len(each)), default=0)
            return self.output.weight.new_ones(count, 1)
        if x is None or x.shape[1:] != (width,):
            found = "none" if x is None else list(x.shape)
            message = f"The type {name!r} takes features of shape [nodes, {width}], not {found}."
            raise InputError(message, option="x_dict")
        return x if width else self.output.weight.new_ones(len(x), 1)

    def _means(
        self,
        spans: Mapping[str, slice],
        edges: Mapping[EdgeType, Tensor],
        weights: Mapping[EdgeType, Tensor],
        like: Tensor,
    ) -> _Means:
        means = []
        for key, (source, target) in edges.items():
            if key not in self.edge_types:
                raise unknown_name("edge type", str(key), map(str, self.edge_types), "edge_types")
            if not len(source):
                continue
            sources, targets = spans[key[0]], spans[key[2]]
            shape = targets.stop - targets.start, sources.stop - sources.start
            values = weights.get(key, like.new_ones(len(source), dtype=self.output.weight.dtype))
            matrix = ops.SparseMatrix.from_edges(target, source, values, shape)
            sums = matrix.row_sums()
            shares = matrix.values / sums.where(sums > 0, 1)[matrix.pattern.rows]
            means.append((self.edge_types.index(key), sources, targets, matrix.with_values(shares)))
        return means
