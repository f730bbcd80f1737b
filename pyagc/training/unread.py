"""Losses that stay on their device and their rank until those of several steps are wanted."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from pyagc.ops.products import full_precision
from pyagc.utils.distributed import sum_over_ranks, world_size


class StepLosses(NamedTuple):
    """A step's number, the loss of each of its turns, and this rank's named terms by turn."""

    step: int
    losses: list[float]
    terms: list[dict[str, float]]


class UnreadLosses:
    """Gathers the losses of steps. Each read waits for the device and the other ranks once."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._losses: list[Tensor] = []
        self._steps: list[tuple[int, list[Mapping[str, float | Tensor]]]] = []

    def __len__(self) -> int:
        return len(self._steps)

    def add(
        self, step: int, losses: Sequence[Tensor], terms: list[Mapping[str, float | Tensor]]
    ) -> None:
        """Note the loss and the terms of each turn of `step`."""
        self._losses.append(torch.cat([self._as_vector(loss) for loss in losses]))
        self._steps.append((step, terms))

    def read(self, shared: bool = True) -> list[StepLosses]:
        """The steps since the last read, whose losses are means over the ranks if `shared`."""
        if not self._steps:
            return []
        losses, steps = torch.cat(self._losses), self._steps
        self._losses, self._steps = [], []
        if shared:
            losses = sum_over_ranks(losses) / world_size()
        given = [term for _, turns in steps for terms in turns for term in terms.values()]
        tensors = [self._as_vector(term) for term in given if isinstance(term, Tensor)]
        values = torch.cat([losses, *tensors]).tolist()
        totals, parts = iter(values), iter(values[len(losses) :])

        def as_floats(terms: Mapping[str, float | Tensor]) -> dict[str, float]:
            return {
                name: next(parts) if isinstance(term, Tensor) else float(term)
                for name, term in terms.items()
            }

        return [
            StepLosses(step, [next(totals) for _ in turns], [as_floats(terms) for terms in turns])
            for step, turns in steps
        ]

    def _as_vector(self, value: Tensor) -> Tensor:
        return value.reshape(1).to(self._device, full_precision(value.dtype))
