"""PyG's GATv2, PNA and EdgeConv layers, without keeping a vector for each edge.

Each begins with a linear map of an edge's two ends, which is applied to the nodes instead. The
rest runs on chunks of edges. PyG's own code serves sparse adjacencies, hooks, explainers, exports
and parts that are not known to treat each edge alone.
"""

from typing import Any, ClassVar

import torch
import torch_geometric.nn as pyg
from torch import Tensor
from torch.nn.functional import dropout, leaky_relu, linear
from torch_geometric.typing import OptTensor, PairTensor
from torch_geometric.utils import add_self_loops, softmax

from pyagc.nn.aggregation import SCALERS, aggregate, aggregation_names, in_degrees
from pyagc.nn.conv import PROPAGATE, edge_features, is_plain
from pyagc.nn.edge_network import layers_of, through
from pyagc.ops.adjacency import is_edge_list
from pyagc.ops.messages import Messages
from pyagc.ops.pattern import plain_edges
from pyagc.ops.torch_internals import is_unwatched


def _ends(x: Any) -> tuple[Any, Any]:
    """The features of the senders and of the receivers."""
    return (x[0], x[1]) if isinstance(x, (tuple, list)) else (x, x)


def _suits_chunks(conv: pyg.MessagePassing, x: Any, edge_index: Any) -> bool:
    """Whether `conv` gets a list of edges that nobody watches, whatever its aggregation."""
    aggrs: Any = (conv.aggr,)
    return (
        all(is_plain(conv, end, edge_index, aggrs) for end in _ends(x))
        and is_edge_list(edge_index)
        and not edge_index.is_floating_point()
    )


def _is_bare_linear(layer: Any) -> bool:
    return type(layer) is pyg.Linear and is_unwatched(layer)


def _add_projected(rows: Tensor, features: Tensor, weight: Tensor) -> Tensor:
    return rows.addmm(features, weight.t())


def _weigh_heads(rows: Tensor, shares: Tensor) -> Tensor:
    return (rows.unflatten(1, (shares.size(1), -1)) * shares.unsqueeze(2)).flatten(1)


class GATv2Conv(pyg.GATv2Conv):
    """PyG's ``GATv2Conv``, with the same arguments, parameters and results."""

    propagate_type: ClassVar = {"x": PairTensor, "alpha": Tensor}
    edge_updater_type: ClassVar = {"x": PairTensor, "edge_attr": OptTensor}
    propagate = PROPAGATE

    def forward(
        self,
        x: Any,
        edge_index: Any,
        edge_attr: Tensor | None = None,
        return_attention_weights: bool | None = None,
    ) -> Any:
        """Map ``[n, in_channels]`` to ``[n, heads × out_channels]``, or the mean of the heads."""
        if return_attention_weights is not None or not self._chunked(x, edge_index, edge_attr):
            return super().forward(x, edge_index, edge_attr, return_attention_weights)
        senders, receivers = _ends(x)
        source = self.lin_l(senders)
        target = source if self.share_weights and senders is receivers else self.lin_r(receivers)
        edge_index, shares = self._attend(source, target, plain_edges(edge_index), edge_attr)
        messages = Messages(edge_index, len(target), source).then_with(_weigh_heads, shares)
        out = messages.reduce("sum")[0].to(self.att.dtype)
        if not self.concat:
            out = out.unflatten(1, (self.heads, -1)).mean(dim=1)
        if self.res is not None:
            out = out + self.res(receivers)
        return out if self.bias is None else out + self.bias

    def _chunked(self, x: Any, edge_index: Any, edge_attr: Tensor | None) -> bool:
        return (
            _suits_chunks(self, x, edge_index)
            and aggregation_names(self.aggr_module) == ["sum"]
            and (edge_attr is None or _is_bare_linear(self.lin_edge))
        )

    def _attend(
        self, source: Tensor, target: Tensor, edge_index: Tensor, edge_attr: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The edges with their loops, and each one's share in each head."""
        if edge_attr is not None:
            width = self.lin_edge.weight.size(1)
            edge_attr = edge_features(edge_index, edge_attr, width, self.att.dtype)
        replaced = None
        if self.add_self_loops:
            # The graph's own loops stay, without a share: to drop them would wait for the device.
            size, replaced = min(len(source), len(target)), edge_index[0] == edge_index[1]
            if edge_attr is not None:
                aside = edge_index.long().masked_fill(replaced, size)
                edge_attr = add_self_loops(aside, edge_attr, self.fill_value, size + 1)[1][:-1]
            edge_index = add_self_loops(edge_index, num_nodes=size)[0]
            replaced = torch.cat([replaced, replaced.new_zeros(size)])
        pairs = Messages(edge_index, len(target), source, target)
        if edge_attr is not None:
            pairs = pairs.then_with(_add_projected, edge_attr, self.lin_edge.weight)
        slope = self.negative_slope
        pairs = pairs.then(lambda rows: leaky_relu(rows, slope))
        (logits,) = pairs.then(linear, torch.block_diag(*self.att[0])).reduce("list")
        if replaced is not None:
            logits = logits.masked_fill(replaced.unsqueeze(1), -torch.inf)
        shares = softmax(logits, edge_index[1], num_nodes=len(target))
        return edge_index, dropout(shares, self.dropout, self.training)


class PNAConv(pyg.PNAConv):
    """PyG's ``PNAConv``, with the same arguments, parameters and results."""

    propagate_type: ClassVar = {"x": Tensor, "edge_attr": OptTensor}
    propagate = PROPAGATE

    def forward(self, x: Any, edge_index: Any, edge_attr: Tensor | None = None) -> Tensor:
        """Map ``[n, in_channels]`` to ``[n, out_channels]``."""
        if not self._chunked(x, edge_index, edge_attr):
            return super().forward(x, edge_index, edge_attr)
        edge_index, scaling = plain_edges(edge_index), self.aggr_module
        names = aggregation_names(scaling.aggr) or []
        inputs = x.chunk(self.towers, dim=1) if self.divide_input else [x] * self.towers
        outputs = []
        for own, before, after in zip(inputs, self.pre_nns, self.post_nns, strict=True):
            messages = self._messages(own, edge_index, edge_attr, list(before))
            gathered = aggregate(messages, names)
            degree = in_degrees(messages).to(gathered.dtype)
            scaled = [gathered * SCALERS[name](degree, scaling) for name in scaling.scaler]
            outputs.append(after(torch.cat([own, *scaled], dim=1).to(x.dtype)))
        return self.lin(torch.cat(outputs, dim=1))

    def _chunked(self, x: Any, edge_index: Any, edge_attr: Tensor | None) -> bool:
        scaling = self.aggr_module
        return (
            _suits_chunks(self, x, edge_index)
            and isinstance(x, Tensor)
            and x.size(1) == self.in_channels
            and (edge_attr is None) == (self.edge_dim is None)
            and (edge_attr is None or _is_bare_linear(self.edge_encoder))
            and all(
                type(network) is torch.nn.Sequential and layers_of(network)
                for network in self.pre_nns
            )
            and type(scaling) is pyg.DegreeScalerAggregation
            and is_unwatched(scaling)
            and aggregation_names(scaling.aggr) is not None
            and all(name in SCALERS for name in scaling.scaler)
        )

    def _messages(
        self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None, layers: list[Any]
    ) -> Messages:
        first, *rest = layers
        of_target, of_source, *of_edge = first.weight.split(self.F_in, dim=1)
        target = linear(x, of_target, first.bias)
        if edge_attr is None:
            return through(Messages(edge_index, len(x), linear(x, of_source), target), rest)
        encoder = self.edge_encoder
        features = edge_features(edge_index, edge_attr, encoder.weight.size(1), x.dtype)
        target = target + linear(encoder.bias, of_edge[0])
        messages = Messages(edge_index, len(x), linear(x, of_source), target)
        return through(
            messages.then_with(_add_projected, features, of_edge[0] @ encoder.weight), rest
        )


class EdgeConv(pyg.EdgeConv):
    """PyG's ``EdgeConv``, with the same arguments, parameters and results."""

    propagate_type: ClassVar = {"x": PairTensor}
    propagate = PROPAGATE

    def forward(self, x: Any, edge_index: Any) -> Tensor:
        """Aggregate the network's results on ``[x_i, x_j - x_i]`` for each node `i`."""
        # A batch norm has rules of its own for fewer than two rows.
        if not (_suits_chunks(self, x, edge_index) and plain_edges(edge_index).size(1) > 1):
            return super().forward(x, edge_index)
        layers, names = layers_of(self.nn), aggregation_names(self.aggr_module)
        if layers is None or names is None:
            return super().forward(x, edge_index)
        (senders, receivers), (first, *rest) = _ends(x), layers
        of_target, of_difference = first.weight.chunk(2, dim=1)
        source = linear(senders, of_difference)
        target = linear(receivers, of_target - of_difference, first.bias)
        messages = Messages(plain_edges(edge_index), len(target), source, target)
        return aggregate(through(messages, rest), names).to(source.dtype)
