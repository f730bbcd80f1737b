"""Rank helpers that also work in a single process."""

import os
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from torch import Tensor

T = TypeVar("T")


def world_size() -> int:
    """The number of processes that share the job."""
    import torch.distributed as dist

    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def rank() -> int:
    """This process's number among them."""
    import torch.distributed as dist

    return dist.get_rank() if world_size() > 1 else 0


def is_first_process() -> bool:
    """Whether this is rank 0, even before the ranks have met. It does not import torch."""
    return os.environ.get("RANK", "0") == "0"


def my_share(count: int) -> range:
    """This rank's contiguous part of ``range(count)``."""
    return range(count * rank() // world_size(), count * (rank() + 1) // world_size())


def sum_over_ranks(tensor: "Tensor") -> "Tensor":
    """Replace `tensor` by its sum over all ranks, in place."""
    import torch.distributed as dist

    if world_size() > 1:
        dist.all_reduce(tensor)
    return tensor


def broadcast(tensor: "Tensor", source: int = 0) -> "Tensor":
    """Replace `tensor` by that of rank `source`, in place."""
    import torch.distributed as dist

    if world_size() > 1:
        dist.broadcast(tensor, source)
    return tensor


def from_first_rank(value: T) -> T:
    """The `value` that rank 0 passed."""
    import torch.distributed as dist

    box = [value]
    if world_size() > 1:
        dist.broadcast_object_list(box)
    return box[0]


def from_every_rank(value: T) -> list[T]:
    """The `value` that each rank passed, in the order of the ranks."""
    import torch.distributed as dist

    values = [value] * world_size()
    if world_size() > 1:
        dist.all_gather_object(values, value)
    return values
