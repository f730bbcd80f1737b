"""Joining the other processes of a ``torchrun`` job."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
import torch.distributed as dist

from pyagc.ops.torch_internals import is_lost_peer
from pyagc.utils.devices import resolve_device
from pyagc.utils.spelling import spell


@contextmanager
def distributed_job(device: str = "auto", timeout: float = 1800.0) -> Iterator[str]:
    """Share the fits inside the block with the other ranks that ``torchrun`` started.

    Without ``torchrun``, or where a process group exists already, this only resolves `device`.
    A rank that dies closes its connections, and the others fail at their next exchange.

    Args:
        device: As for :func:`pyagc.utils.devices.resolve_device`. Tensors on a GPU travel
            through NCCL and all others through gloo.
        timeout: The seconds that a rank waits for one that is alive but silent.

    Yields:
        This rank's device.

    Raises:
        ConnectionError: If another rank is lost.
    """
    device = resolve_device(device)
    launched = {"RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"} <= os.environ.keys()
    if not launched or int(os.environ["WORLD_SIZE"]) == 1 or dist.is_initialized():
        yield device
        return
    if device != "cpu":
        torch.cuda.set_device(device)
    backend = "gloo" if device == "cpu" else "cpu:gloo,cuda:nccl"
    dist.init_process_group(backend, timeout=timedelta(seconds=timeout))
    try:
        yield device
        dist.all_reduce(torch.zeros(1))  # no rank reports success unless all got this far
    except RuntimeError as error:
        if not is_lost_peer(error):
            raise
        raise ConnectionError(
            f"Rank {dist.get_rank()} lost the other ranks: one has failed, was killed or did not "
            f"answer in time. See its output; {spell('resume', True)} goes on from the last "
            "checkpoint"
        ) from error
    finally:
        dist.destroy_process_group()
