"""From the name of a device to one that this process can use."""

import os
import re

from pyagc.utils.errors import InputError, unknown_name


def resolve_device(name: object = "auto") -> str:
    """Check a device and spell it out, as ``cpu``, ``cuda:1`` or ``mps``.

    Args:
        name: ``auto``, ``cpu``, ``cuda``, ``cuda:N``, ``mps`` or a ``torch.device``. ``auto``
            takes the first of CUDA, MPS and the CPU that exists. Under ``torchrun``, ``cuda``
            is the GPU numbered ``LOCAL_RANK``, and ``auto`` passes over MPS, which has no
            distributed backend.

    Raises:
        InputError: If the name is unknown or the device is missing.
    """
    import torch

    text = str(name).strip().lower()
    shared = int(os.environ.get("WORLD_SIZE", "1")) > 1
    if text == "auto":
        if torch.cuda.is_available():
            text = "cuda"
        else:
            text = "mps" if torch.backends.mps.is_available() and not shared else "cpu"
    if text in ("cpu", "cpu:0"):
        return "cpu"
    if text in ("mps", "mps:0"):
        if not torch.backends.mps.is_available():
            raise _unusable("The device mps is not available to this PyTorch. Use cpu or auto.")
        if shared:
            raise _unusable("Ranks cannot share the device mps. Use cpu, or a single process.")
        return "mps"
    match = re.fullmatch(r"cuda(?::(\d+))?", text)
    if match is None:
        raise unknown_name("device", str(name), ["auto", "cpu", "cuda", "mps"], "device")
    if not torch.cuda.is_available():
        raise _unusable(
            f"The device {text} is not available: PyTorch finds no CUDA GPU. Use cpu or auto."
        )
    index = int(match[1] or os.environ.get("LOCAL_RANK") or torch.cuda.current_device())
    count = torch.cuda.device_count()
    if index >= count:
        gpus = "1 GPU" if count == 1 else f"{count} GPUs"
        raise _unusable(
            f"There is no device cuda:{index}: this machine has {gpus}, "
            "numbered from 0. Choose one of them; with torchrun, start at most one rank per GPU."
        )
    return f"cuda:{index}"


def free_device_memory(device: str) -> int:
    """The bytes that torch can still take on a CUDA `device`."""
    import torch

    # What torch keeps of earlier work looks used to the driver, but serves the next.
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


def _unusable(message: str) -> InputError:
    return InputError(message, option="device")
