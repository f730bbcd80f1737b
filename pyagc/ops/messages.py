"""A vector for each edge, of which only a chunk exists at a time.

The backward pass makes each chunk again, so nothing of edges × channels is kept. Nothing here
reads a value from the device.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from pyagc.ops.pattern import check_indices
from pyagc.ops.products import full_precision
from pyagc.ops.torch_internals import eager, is_batched
from pyagc.utils.memory import blocks

#: What is made of the messages: for each receiver a sum, a sum of squares or an extreme, which is
#: infinite if it has no message; or, for narrow messages, the list of them all.
Reduction: TypeAlias = Literal["sum", "squares", "amax", "amin", "list"]

_CPU_CHUNK = 2**18  # Values; a few such chunks stay in the cache.
_DEVICE_CHUNK = 2**22
_STARTS = {"amax": -torch.inf, "amin": torch.inf}


@dataclass(frozen=True, eq=False)
class Messages:
    """The recipe for each edge's vector: a sum of its two ends' rows, then any steps.

    Attributes:
        edge_index: The senders and the receivers, ``[2, edges]``.
        size: The number of receivers.
        source: What each sender adds, ``[senders, channels]``.
        target: What each receiver adds, if anything.
        operands: The further arguments of all steps.
        steps: Each function, and which of the operands it takes.
        by_edge: Which of the operands have a row for each edge.
    """

    edge_index: Tensor
    size: int
    source: Tensor
    target: Tensor | None = None
    operands: tuple[Tensor, ...] = ()
    steps: tuple[tuple[Callable[..., Tensor], slice], ...] = ()
    by_edge: frozenset[int] = frozenset()

    def then(self, function: Callable[..., Tensor], *weights: Tensor) -> "Messages":
        """Go on with ``function(rows, *weights)``, which maps each row alike on every call."""
        first = len(self.operands)
        step = function, slice(first, first + len(weights))
        return replace(self, operands=(*self.operands, *weights), steps=(*self.steps, step))

    def then_with(self, function: Callable[..., Tensor], own: Tensor, *more: Tensor) -> "Messages":
        """As :meth:`then`, where the first operand has a row for each edge."""
        by_edge = self.by_edge | {len(self.operands)}
        return replace(self.then(function, own, *more), by_edge=by_edge)

    def reduce(self, *reductions: Reduction) -> tuple[Tensor, ...]:
        """One result for each of `reductions`, in at least float32."""
        return _reduce(self, reductions)

    def _chunks(self) -> Iterator[slice]:
        values = _CPU_CHUNK if self.source.is_cpu else _DEVICE_CHUNK
        step = max(1, values // max(1, self.source.size(1)))
        return blocks(max(1, self.edge_index.size(1)), step)  # An empty one gives the shapes.

    def _inputs(self, edges: slice) -> list[Tensor]:
        """The sums of the ends' rows for these `edges`, then their operands."""
        rows = self.source.index_select(0, self.edge_index[0, edges])
        if self.target is not None:
            rows += self.target.index_select(0, self.edge_index[1, edges])
        return [rows, *(t[edges] if i in self.by_edge else t for i, t in enumerate(self.operands))]

    def _from(self, inputs: Sequence[Tensor]) -> Tensor:
        rows, *operands = inputs
        for function, own in self.steps:
            rows = function(rows, *operands[own])
        return rows

    def _with(self, tensors: Sequence[Any]) -> "Messages":
        edge_index, source, target, *operands = tensors
        return replace(
            self, edge_index=edge_index, source=source, target=target, operands=tuple(operands)
        )


@eager
def _reduce(messages: Messages, reductions: Sequence[Reduction]) -> tuple[Tensor, ...]:
    dtype = full_precision(messages.source.dtype)
    given = messages.source, messages.target, *messages.operands
    tensors = [messages.edge_index, *(t if t is None else t.to(dtype) for t in given)]
    dual = any(t is not None and unpack_dual(t).tangent is not None for t in given)
    try:
        with _no_autocast(messages.source):
            if dual:
                return _at_once(messages._with(tensors), reductions)
            bare = messages._with([None] * len(tensors))  # Autograd alone shall hold the tensors.
            return _InChunks.apply(bare, reductions, *tensors)
    except (IndexError, RuntimeError):
        check_indices(messages.edge_index[0], len(messages.source))
        check_indices(messages.edge_index[1], messages.size)
        raise


def _no_autocast(like: Tensor) -> torch.autocast:
    """Both passes must make the same bits, or the backward one would not find the extremes."""
    return torch.autocast(like.device.type, enabled=False)


def _start(kind: Reduction, messages: Messages, rows: Tensor) -> Tensor:
    length = messages.edge_index.size(1) if kind == "list" else messages.size
    return rows.new_full((length, rows.size(1)), _STARTS.get(kind, 0))


def _absorb(out: Tensor, kind: Reduction, rows: Tensor, receivers: Tensor, edges: slice) -> Tensor:
    if kind == "list":
        out[edges] = rows
        return out
    if kind in _STARTS:
        return out.scatter_reduce_(0, receivers.long()[:, None].expand_as(rows), rows, kind)
    return out.index_add_(0, receivers, rows.square() if kind == "squares" else rows)


def _at_once(messages: Messages, reductions: Sequence[Reduction]) -> tuple[Tensor, ...]:
    """The same results from one chunk, in operations that torch differentiates in every way."""
    every, receivers = slice(None), messages.edge_index[1]
    rows = messages._from(messages._inputs(every))
    return tuple(
        _absorb(_start(kind, messages, rows), kind, rows, receivers, every) for kind in reductions
    )


class _InChunks(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, bare: Messages, reductions: Sequence[Reduction], *tensors: Any
    ) -> tuple[Tensor, ...]:
        messages = bare._with(tensors)
        results: dict[Reduction, Tensor] = {}
        for edges in messages._chunks():
            rows = messages._from(messages._inputs(edges))
            results = results or {kind: _start(kind, messages, rows) for kind in reductions}
            for kind, out in results.items():
                _absorb(out, kind, rows, messages.edge_index[1, edges], edges)
        ctx.bare, ctx.reductions = bare, reductions
        ctx.save_for_backward(*tensors, *(results.get(kind) for kind in ("amax", "amin")))
        return tuple(results.values())

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        *tensors, highest, lowest = ctx.saved_tensors
        wanted = ctx.needs_input_grad[2:]
        by_kind = dict(zip(ctx.reductions, grads, strict=True))
        extremes = {"amax": highest, "amin": lowest}
        with _no_autocast(grads[0]):
            if torch.is_grad_enabled() or any(map(is_batched, grads)):
                return None, None, *_plain_gradients(ctx.bare, tensors, wanted, by_kind)
            messages = ctx.bare._with([t if t is None else t.detach() for t in tensors])
            extremes = {kind: t for kind, t in extremes.items() if t is not None}
            for kind, ties in _count_ties(messages, extremes).items():
                by_kind[kind] = by_kind[kind] / ties
            sums = [
                torch.zeros_like(t) if w else None for t, w in zip(tensors, wanted, strict=True)
            ]
            for edges in messages._chunks():
                _add_gradients(messages, edges, by_kind, extremes, sums)
        return None, None, *sums


def _plain_gradients(
    bare: Messages, tensors: Sequence[Any], wanted: Sequence[bool], grads: dict[Reduction, Tensor]
) -> list[Tensor | None]:
    """For gradients of gradients, and batches of them. This holds every message."""
    again = torch.is_grad_enabled()
    with torch.enable_grad():
        # One input may stem from another. A view gets only the gradient of its own use.
        views = [t.view_as(t) if w else t for t, w in zip(tensors, wanted, strict=True)]
        results = _at_once(bare._with(views), list(grads))
    inputs = [t for t, w in zip(views, wanted, strict=True) if w]
    found = iter(torch.autograd.grad(results, inputs, list(grads.values()), create_graph=again))
    return [next(found) if w else None for w in wanted]


def _reaching(extreme: Tensor, rows: Tensor, receivers: Tensor) -> Tensor:
    """Ones where `rows` equal their receivers' `extreme`, and zeros elsewhere."""
    return extreme.index_select(0, receivers).eq_(rows)


def _count_ties(messages: Messages, extremes: dict[str, Tensor]) -> dict[str, Tensor]:
    """How many messages reach each extreme. They share its gradient."""
    counts = {kind: torch.zeros_like(extreme) for kind, extreme in extremes.items()}
    for edges in messages._chunks() if extremes else ():
        rows, receivers = messages._from(messages._inputs(edges)), messages.edge_index[1, edges]
        for kind, extreme in extremes.items():
            counts[kind].index_add_(0, receivers, _reaching(extreme, rows, receivers))
    return counts


def _add_gradients(
    messages: Messages,
    edges: slice,
    grads: dict[Reduction, Tensor],
    extremes: dict[str, Tensor],
    sums: Sequence[Tensor | None],
) -> None:
    """Add what a chunk of `edges` gives to the `sums`, which are None where none is wanted."""
    _, d_source, d_target, *d_operands = sums
    senders, receivers = messages.edge_index[:, edges]
    inputs = messages._inputs(edges)
    totals = {i: total for i, total in enumerate(d_operands) if total is not None}
    leaves = [
        leaf.detach().requires_grad_() for leaf in (inputs[0], *(inputs[1 + i] for i in totals))
    ]
    for place, leaf in zip((-1, *totals), leaves, strict=True):
        inputs[1 + place] = leaf
    with torch.enable_grad():
        rows = messages._from(inputs)
    d_rows = None
    for kind, grad in grads.items():
        part = grad[edges].clone() if kind == "list" else grad.index_select(0, receivers)
        if kind == "squares":
            part.mul_(rows).mul_(2)
        elif kind in extremes:
            part.mul_(_reaching(extremes[kind], rows, receivers))
        d_rows = part if d_rows is None else d_rows.add_(part)
    d_ends, *parts = torch.autograd.grad(rows, leaves, d_rows)
    for total, index in ((d_source, senders), (d_target, receivers)):
        if total is not None:
            total.index_add_(0, index, d_ends)
    for (i, total), part in zip(totals.items(), parts, strict=True):
        (total[edges] if i in messages.by_edge else total).add_(part)
