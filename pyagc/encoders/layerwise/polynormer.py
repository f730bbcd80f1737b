"""Polynormer's exact inference, one layer and one block of rows at a time."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from pyagc import ops
from pyagc.nn import GATConv
from pyagc.ops.adjacency import Edges
from pyagc.ops.products import full_precision
from pyagc.ops.rows import adjacency_rows, feature_rows, share_rows
from pyagc.utils import distributed
from pyagc.utils.memory import blocks

if TYPE_CHECKING:
    from pyagc.encoders.polynormer import Polynormer

Reader = Callable[[slice], Tensor | ops.SparseMatrix]


class LayerwisePass:
    """One pass of a `model` in evaluation mode over a graph of `size` nodes.

    Each rank computes its own share of the rows. Dense work runs on the model's device. Sums over
    neighbours run on the host, where they read the buffer of messages in place.
    """

    def __init__(
        self,
        model: "Polynormer",
        size: int,
        batch_size: int,
        allocate: Callable[[tuple[int, int], np.dtype], np.ndarray],
    ) -> None:
        self.model: Any = model
        self.size, self.batch_size, self.allocate = size, batch_size, allocate
        self.weight = model.output.weight
        self.dtype = full_precision(self.weight.dtype)
        self.share = distributed.my_share(size)
        # Only this rank's rows of these two are touched, so only those take memory.
        self.hidden = self._buffer(model.output.in_features)
        self.local = self._buffer(model.output.in_features)

    def __call__(self, x: Any, edge_index: Edges, edge_weight: Tensor | None) -> Tensor:
        model = self.model
        self._local_stage(x, edge_index, edge_weight)
        if active := model.global_active:
            self._global_stage()
        out = self._buffer(model.out_channels)
        for rows in self._blocks():
            local = self.local[rows].to(self.weight)
            out[rows] = model.project(local, self._hidden(rows)) if active else model.output(local)
        share_rows(out, self.batch_size, self.weight.device)
        return out

    def _local_stage(self, x: Any, edge_index: Edges, edge_weight: Tensor | None) -> None:
        if sp.issparse(x):
            x = x.tocsr()
        elif isinstance(x, Tensor) and x.layout != torch.strided:
            x = ops.SparseMatrix.from_torch(x)

        def features(rows: slice) -> Tensor | ops.SparseMatrix:
            block = feature_rows(x, rows, self.dtype)
            return self.model.encode_input(block.to(self.weight.device))

        conv = self.model.local_stage[0].conv
        adjacency = adjacency_rows(
            edge_index,
            edge_weight,
            self.size,
            self.batch_size,
            normalize=not isinstance(conv, GATConv),
            self_loops=conv.add_self_loops,
            dtype=self.dtype,
        )
        values = self._buffer(self.hidden.size(1))
        for depth, layer in enumerate(self.model.local_stage):
            self._local_layer(layer, self._hidden if depth else features, adjacency, values)
            for rows in self._blocks():
                self.local[rows] = self.hidden[rows] + (self.local[rows] if depth else 0)

    def _local_layer(
        self,
        layer: Any,
        read: Reader,
        adjacency: Callable[[slice], ops.SparseMatrix],
        values: Tensor,
    ) -> None:
        """Project every node into `values`, then gather them and overwrite ``self.hidden``."""
        conv = layer.conv
        heads = conv.heads if isinstance(conv, GATConv) else 0
        source, target = values.new_empty(2, self.size, heads)
        for rows in self._blocks():
            values[rows] = projected = conv.lin(layer.prepare(read(rows)))
            if heads:
                source[rows], target[rows] = conv.scores(projected)
        for buffer in (values, source) if heads else (values,):
            share_rows(buffer, self.batch_size, self.weight.device)
        for rows in self._blocks():
            matrix = adjacency(rows)
            if heads:
                matrix = ops.gat_attention(matrix, source, target[rows], conv.negative_slope)
            messages = matrix @ values.unflatten(1, (heads or 1, -1))
            messages = messages.flatten(1).to(self.weight)
            if conv.bias is not None:
                messages += conv.bias
            self.hidden[rows] = layer.combine(layer.prepare(read(rows)), messages)

    def _global_stage(self) -> None:
        for rows in self._blocks():
            self.hidden[rows] = self.model.global_norm(self.local[rows].to(self.weight))
        for depth, layer in enumerate(self.model.global_stage):
            # An empty block gives the shape, also to a rank that has no rows.
            total = layer.attention.summarize(self._hidden(slice(0))).cpu().double()
            for rows in self._blocks():
                total += layer.attention.summarize(self._hidden(rows)).cpu()
            summary = distributed.sum_over_ranks(total.to(self.dtype).to(self.weight.device))
            for rows in self._blocks():
                self.hidden[rows] = self.model.attend(depth, self._hidden(rows), summary=summary)

    def _hidden(self, rows: slice) -> Tensor:
        return self.hidden[rows].to(self.weight)

    def _blocks(self) -> Iterator[slice]:
        return blocks(self.share, self.batch_size)

    def _buffer(self, width: int) -> Tensor:
        dtype = np.dtype(np.float64 if self.dtype == torch.float64 else np.float32)
        return torch.from_numpy(self.allocate((self.size, width), dtype))
