"""Sharing work among ranks, inside :func:`sharing`. Anywhere else, a process works alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

if TYPE_CHECKING:
    from torch import Tensor

T = TypeVar("T")


class _Team(NamedTuple):
    """The ranks that share work. A `host_group` of None is torch's default group."""

    rank: int = 0
    size: int = 1
    host_group: Any = None
    process_id: int = 0


_ALONE = _Team()
_joined: ContextVar[_Team] = ContextVar("team", default=_ALONE)


def _team() -> _Team:
    team = _joined.get()
    return team if team.process_id == os.getpid() else _ALONE  # A forked child is no member.


@contextmanager
def sharing(timeout: timedelta | None = None) -> Iterator[None]:
    """Share this thread's work with the ranks of torch's default group, if there is one.

    Every rank must enter. If the group carries only a GPU's tensors, as NCCL does, those of the
    host go through a gloo group that lasts for the block and waits for at most `timeout`.
    """
    import torch.distributed as dist

    if world_size() > 1 or not (dist.is_available() and dist.is_initialized()):
        yield
        return
    carries_host = "cpu:" in dist.get_backend_config()
    host_group = None if carries_host else dist.new_group(backend="gloo", timeout=timeout)
    token = _joined.set(_Team(dist.get_rank(), dist.get_world_size(), host_group, os.getpid()))
    try:
        yield
    finally:
        _joined.reset(token)
        if host_group is not None and dist.is_initialized():
            dist.destroy_process_group(host_group)


def world_size() -> int:
    """The number of processes that share the job."""
    return _team().size


def rank() -> int:
    """This process's number among them."""
    return _team().rank


def group_for(device: object) -> Any:
    """The process group that carries the tensors of `device`."""
    return _team().host_group if str(device) == "cpu" else None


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
        dist.all_reduce(tensor, group=group_for(tensor.device))
    return tensor


def broadcast(tensor: "Tensor", source: int = 0) -> "Tensor":
    """Replace `tensor` by that of rank `source`, in place."""
    import torch.distributed as dist

    if world_size() > 1:
        dist.broadcast(tensor, source, group=group_for(tensor.device))
    return tensor


def from_first_rank(value: T) -> T:
    """The `value` that rank 0 passed."""
    import torch.distributed as dist

    box = [value]
    if world_size() > 1:
        dist.broadcast_object_list(box, group=group_for("cpu"))
    return box[0]


def from_every_rank(value: T) -> list[T]:
    """The `value` that each rank passed, in the order of the ranks."""
    import torch.distributed as dist

    values = [value] * world_size()
    if world_size() > 1:
        dist.all_gather_object(values, value, group=group_for("cpu"))
    return values
