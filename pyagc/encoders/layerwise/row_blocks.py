"""Polynormer's passes, over blocks of consecutive rows."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from pyagc import ops
from pyagc.encoders.layerwise.passes import run_passes
from pyagc.nn import GATConv
from pyagc.ops.adjacency import entry_features
from pyagc.ops.products import full_precision
from pyagc.ops.propagation import own_blocks, shared_blocks
from pyagc.ops.rows import adjacency_rows, feature_rows
from pyagc.utils.distributed import sum_over_ranks, world_size
from pyagc.utils.memory import blocks

Allocate = Callable[[tuple[int, int], np.dtype], np.ndarray]


class PolynormerPasses:
    """The passes of a Polynormer `model` over a graph of `size` nodes.

    Each rank computes its own share of the rows. Dense work runs on the model's device. Sums over
    neighbours run on the host, where they read the buffer of messages in place.
    """

    def __init__(self, model: Any, size: int, batch_size: int, allocate: Allocate) -> None:
        self.model, self.size, self.allocate = model, size, allocate
        self.weight = model.output.weight
        self.dtype = full_precision(self.weight.dtype)
        per_rank = max(math.ceil(size / world_size()), 1)
        self.blocks = list(blocks(size, min(batch_size, per_rank)))
        self.own = own_blocks(self.blocks)
        self.edge_features: Callable[[slice], Tensor | None] = lambda rows: None
        # Only this rank's rows of these two are touched, so only those take memory.
        self.hidden = self._buffer(model.output.in_features)
        self.local = self._buffer(model.output.in_features)
        self.values = self._buffer(model.output.in_features)

    def __call__(
        self, x: Any, edge_index: Any, edge_weight: Tensor | None, edge_attr: Tensor | None
    ) -> Tensor:
        if sp.issparse(x):
            x = x.tocsr()
        elif isinstance(x, Tensor) and x.layout != torch.strided:
            x = ops.SparseMatrix.from_torch(x)
        model, conv = self.model, self.model.local_stage[0].conv
        adjacency = adjacency_rows(
            edge_index,
            edge_weight,
            self.size,
            normalize=not isinstance(conv, GATConv),
            self_loops=conv.add_self_loops,
            dtype=self.dtype,
        )
        if edge_attr is not None:
            features = entry_features(edge_index, edge_attr, self.size, conv.add_self_loops)
            whole = adjacency(slice(0, self.size)).pattern
            self.edge_features = lambda rows: self._read(features, whole.take(rows)[1])
        passes = [partial(self._local, depth, adjacency) for depth in range(model.local_layers)]
        if model.global_active:
            passes += [partial(self._global, depth) for depth in range(model.global_layers)]
        return run_passes(model, [*passes, self._output], x)

    def _local(self, depth: int, adjacency: Callable[[slice], ops.SparseMatrix], x: Any) -> Tensor:
        """Project every node into ``self.values``, then gather those into ``self.hidden``."""
        layer = self.model.local_stage[depth]
        conv, values = layer.conv, self.values
        heads = conv.heads if isinstance(conv, GATConv) else 0

        def read(rows: slice) -> Tensor | ops.SparseMatrix:
            if depth:
                return layer.prepare(self._read(x, rows))
            block = feature_rows(x, rows, self.dtype).to(self.weight.device)
            return layer.prepare(self.model.encode_input(block))

        self._fill(values, lambda rows: conv.lin(read(rows)))
        if heads:
            source = values.new_empty(self.size, heads)
            self._fill(source, lambda rows: conv.scores(self._read(values, rows))[0])
        for rows in self.own:
            matrix, features, added = adjacency(rows), self.edge_features(rows), None
            if heads:
                target = conv.scores(self._read(values, rows))[1].to(source)
                edge = None if features is None else conv.edge_scores(features).to(source)
                matrix = ops.gat_attention(matrix, source, target, conv.negative_slope, edge=edge)
            elif features is not None:
                matrix, added = conv.edge_terms(matrix.to(features.device), features)
            messages = matrix.to("cpu") @ values.unflatten(1, (heads or 1, -1))
            messages = messages.flatten(1).to(self.weight)
            for term in (added, conv.bias):
                if term is not None:
                    messages += term
            self.hidden[rows] = layer.combine(read(rows), messages)
            self.local[rows] = self.hidden[rows] + (self.local[rows] if depth else 0)
        return self.hidden

    def _global(self, depth: int, hidden: Tensor) -> Tensor:
        """Sum what all nodes tell each other, then let each block of `hidden` read that."""
        attention = self.model.global_stage[depth].attention
        # An empty block gives the shape, also to a rank that has no rows.
        total = attention.summarize(self._read(hidden, slice(0))).cpu().double()
        for rows in self.own:
            if depth == 0:
                hidden[rows] = self.model.global_norm(self._read(self.local, rows))
            total += attention.summarize(self._read(hidden, rows)).cpu()
        summary = sum_over_ranks(total.to(self.dtype).to(self.weight.device))
        for rows in self.own:
            hidden[rows] = self.model.attend(depth, self._read(hidden, rows), summary=summary)
        return hidden

    def _output(self, hidden: Tensor) -> Tensor:
        def project(rows: slice) -> Tensor:
            local = self._read(self.local, rows)
            if not self.model.global_active:
                return self.model.project_local(local)
            return self.model.project(local, self._read(hidden, rows))

        del self.values
        return self._fill(self._buffer(self.model.out_channels), project)

    def _read(self, table: Tensor, rows: slice) -> Tensor:
        return table[rows].to(self.weight)

    def _fill(self, table: Tensor, compute: Callable[[slice], Tensor]) -> Tensor:
        """`table`, whole on every rank."""
        for rows in shared_blocks(table.numpy(), self.blocks, self.weight.device):
            table[rows] = compute(rows)
        return table

    def _buffer(self, width: int) -> Tensor:
        dtype = np.dtype(np.float64 if self.dtype == torch.float64 else np.float32)
        return torch.from_numpy(self.allocate((self.size, width), dtype))
