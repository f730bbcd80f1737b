"""Joining the other processes of a ``torchrun`` job."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

import torch
import torch.distributed as dist

from pyagc.ops.torch_internals import is_lost_peer
from pyagc.utils.devices import resolve_device
from pyagc.utils.distributed import rank, sharing, sum_over_ranks, world_size
from pyagc.utils.spelling import spell


@contextmanager
def distributed_job(device: str = "auto", timeout: float = 1800.0) -> Iterator[str]:
    """Share the fits, predictions and layer-wise inference inside the block with the other ranks.

    The ranks are those of your own process group, or else those that ``torchrun`` started. All
    must enter the block and make the same calls in it. With neither, this only resolves `device`.
    A rank that dies closes its connections, and the others fail at their next exchange.

    Args:
        device: As for :func:`pyagc.utils.devices.resolve_device`. Tensors on a GPU travel
            through NCCL and all others through gloo.
        timeout: The seconds that a rank waits for one that is alive but silent. A group of your
            own keeps its timeout.

    Yields:
        This rank's device.

    Raises:
        ConnectionError: If another rank is lost.
    """
    device, patience = resolve_device(device), timedelta(seconds=timeout)
    launched = {"RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"} <= os.environ.keys()
    # It outlives the group. If gloo's thread had to free it, torch 2.6 could deadlock on closing.
    last = torch.zeros(1, device="cpu")
    with ExitStack() as stack:
        if launched and int(os.environ["WORLD_SIZE"]) > 1 and not dist.is_initialized():
            if device != "cpu":
                stack.enter_context(torch.cuda.device(device))
            backend = "gloo" if device == "cpu" else "cpu:gloo,cuda:nccl"
            dist.init_process_group(backend, timeout=patience)
            stack.callback(dist.destroy_process_group)
        stack.enter_context(sharing(patience))
        try:
            yield device
            # No rank reports success unless all got this far.
            sum_over_ranks(last)
        except RuntimeError as error:
            if world_size() == 1 or not is_lost_peer(error):
                raise
            raise ConnectionError(
                f"Rank {rank()} lost the other ranks: one has failed, was killed or did not "
                f"answer in time. See its output; {spell('resume', True)} goes on from the last "
                "checkpoint"
            ) from error
