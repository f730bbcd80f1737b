"""Attention between all nodes of a graph, at a cost linear in their number."""

import math

import torch
from torch import Tensor, nn

from pyagc.nn.linear import LinearLayer
from pyagc.ops import segment_sum
from pyagc.ops.cache import read_once
from pyagc.ops.kernels import suits_row_kernels
from pyagc.ops.linear_attention import TINY, attend, sigmoid, weighted_sums
from pyagc.ops.products import full_precision
from pyagc.ops.sums import fan_out
from pyagc.ops.torch_internals import capturable, capturing, may_overwrite
from pyagc.utils.errors import InputError

# The rows of a page in an exported graph, whose shapes cannot follow the sizes of the graphs.
_FIXED_PAGE = 32


class LinearAttention(nn.Module):
    """``Q (Kᵀ V) ⊘ (Q Σᵢ Kᵢ)`` for each head and graph, with a sigmoid on Q and K.

    Args:
        channels: The width of the input and the output, which the heads divide.
        heads: The number of heads.
        qk_shared: Whether the keys also serve as queries.
        bias: Whether the projections to Q, K and V have biases.
    """

    def __init__(
        self, channels: int, heads: int = 1, qk_shared: bool = False, *, bias: bool = False
    ) -> None:
        super().__init__()
        if heads < 1 or channels % heads:
            raise InputError(
                f"{channels} channels cannot be split among {heads} heads.", option="heads"
            )
        self.heads = heads
        self.key = LinearLayer(channels, channels, bias=bias)
        self.query = None if qk_shared else LinearLayer(channels, channels, bias=bias)
        self.value = LinearLayer(channels, channels, bias=bias)

    def reset_parameters(self) -> None:
        """Draw the projections afresh."""
        for projection in self.children():
            projection.reset_parameters()  # type: ignore[operator]

    def forward(self, x: Tensor, batch: Tensor | None = None) -> Tensor:
        """Map ``[n, channels]`` to the same; `batch` names each node's graph, in any order."""
        for_keys, for_queries, for_values = fan_out(x, 3)
        keys = self._activate(self.key, for_keys)
        if batch is None or x.size(0) == 0:
            return self.read(for_queries, self.summarize(for_values, keys), keys)
        queries = keys if self.query is None else self._activate(self.query, for_queries)
        parts = queries, keys, self.value(for_values)
        by_head = [self._split(part.to(full_precision(keys.dtype))) for part in parts]
        with torch.autocast(x.device.type, enabled=False):
            return self._result(_attend_by_graph(batch, *by_head), keys)

    def summarize(self, x: Tensor, keys: Tensor | None = None) -> Tensor:
        """All that nodes `x` tell the rest of their graph. Summaries of parts add up.

        Returns:
            ``[heads, c, c + 1]``: each head's Kᵀ V, with Σᵢ Kᵢ as the last column.
        """
        keys = self._activate(self.key, x) if keys is None else keys
        by_kernel, x = _suits_kernels(keys), x.to(keys.dtype)
        # Sums over all nodes overflow float16.
        with torch.autocast(x.device.type, enabled=False):
            # The value of a weighted mean is the mean of the values, so no node's own is needed.
            sums, totals = weighted_sums(keys, x) if by_kernel else (keys.t() @ x, keys.sum(0))
            totals = totals.unsqueeze(1)
            means = sums / (totals + TINY)
            pairs = self.value(means.to(self.value.weight.dtype)).to(sums.dtype) * totals
            pairs = self._split(pairs).unflatten(0, (self.heads, -1))
            own = pairs.diagonal(dim1=0, dim2=2).permute(2, 0, 1)
            return torch.cat([own, totals.view(self.heads, -1, 1)], dim=2)

    def read(self, x: Tensor, summary: Tensor, keys: Tensor | None = None) -> Tensor:
        """The output for nodes `x`, given the `summary` of their whole graph."""
        if self.query is not None or keys is None:
            keys = self._activate(self.query or self.key, x)
        summary = summary.to(full_precision(keys.dtype))
        with torch.autocast(x.device.type, enabled=False):
            if _suits_kernels(keys):
                out = attend(keys, summary[..., :-1], summary[..., -1])
            else:
                out = _ratio(self._split(keys).transpose(0, 1), summary).transpose(0, 1).flatten(1)
        return self._result(out, keys)

    def _activate(self, projection: LinearLayer, x: Tensor) -> Tensor:
        logits = projection(x)
        if _suits_kernels(logits):
            return sigmoid(logits)
        logits = logits.to(full_precision(logits.dtype))
        return logits.sigmoid_() if may_overwrite(projection) else logits.sigmoid()

    def _result(self, out: Tensor, keys: Tensor) -> Tensor:
        """`out` in the weights' type; or in bfloat16, if the kernels have worked in that."""
        return out.to(keys.dtype if keys.dtype == torch.bfloat16 else self.value.weight.dtype)

    def _split(self, x: Tensor) -> Tensor:
        return x.unflatten(1, (self.heads, -1))


def _suits_kernels(x: Tensor) -> bool:
    return not torch.compiler.is_compiling() and suits_row_kernels(x)


def _ratio(queries: Tensor, summary: Tensor) -> Tensor:
    # A division would make twice as many wide temporaries in the backward pass.
    return (queries @ summary[..., :-1]) * (queries @ summary[..., -1:] + TINY).reciprocal()


def _pages(batch: Tensor) -> tuple[Tensor, Tensor, int, int]:
    """Each node's row among the pages, each page's graph, the number of graphs, a page's rows."""
    _, graph, sizes = batch.unique(return_inverse=True, return_counts=True)
    n_nodes, n_graphs = batch.size(0), sizes.size(0)
    length = _FIXED_PAGE if capturing() else math.ceil(n_nodes / n_graphs)
    pages = (sizes + length - 1) // length
    n_pages = n_nodes // length + n_graphs if capturing() else int(pages.sum())
    padding = pages * length - sizes
    # The keys differ, so the sort need not be a stable one, which ONNX lacks.
    order = (graph * n_nodes + torch.arange(n_nodes, device=graph.device)).argsort()
    slot = order.argsort() + (padding.cumsum(0) - padding)[graph]
    owner = graph.new_zeros(n_pages).scatter(0, slot // length, graph)
    return slot, owner, n_graphs, length


@capturable
def _attend_by_graph(batch: Tensor, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Attention within each graph, for inputs of shape ``[n, heads, c]``.

    Graphs are cut into pages of their mean size, so that padding at most doubles the rows however
    unequal the graphs are.
    """
    if batch.shape != keys.shape[:1]:
        raise InputError(
            f"batch has the shape {list(batch.shape)}, for {len(keys)} nodes.", option="batch"
        )
    slot, owner, n_graphs, length = read_once(batch, "pages", [batch], lambda: _pages(batch))
    n_pages = owner.size(0)

    def paged(x: Tensor) -> Tensor:
        rows = x.new_zeros(n_pages * length, *x.shape[1:]).index_copy(0, slot, x)
        return rows.unflatten(0, (n_pages, length)).transpose(1, 2)

    keys = paged(keys).transpose(2, 3)
    summaries = torch.cat([keys @ paged(values), keys.sum(3, keepdim=True)], dim=3)
    summaries = segment_sum(summaries, owner, n_graphs).index_select(0, owner)
    out = _ratio(paged(queries), summaries)
    return out.transpose(1, 2).flatten(0, 1).index_select(0, slot).flatten(1)
