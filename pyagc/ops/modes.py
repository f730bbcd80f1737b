"""The global modes and generators of torch: set for our own work, then handed back."""

import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar

import numpy as np
import torch

from pyagc.utils.process_state import Lock, SharedChange, one_blas_thread, one_thread
from pyagc.utils.threads import Item, Result, in_threads

_AUTOCAST_DEVICES = ("cpu", "cuda", "mps")
_FEW_NODES, _FEW_EDGES = 10_000, 200_000
_VERY_FEW_NODES = 1_000  # Up to here, threads only wait for the interpreter.
_MOST_SIDES = 6  # Each holds its own block, and they take turns for the interpreter.
_generator_lock = Lock()
_spared = ContextVar("spared", default=0)  # The threads that a small graph took from torch.


@SharedChange
@contextmanager
def _float32_by_default() -> Iterator[None]:
    """Unlike torch's other modes, the default dtype belongs to all threads."""
    before = torch.get_default_dtype()
    if before == torch.float32:
        yield
        return
    torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


@contextmanager
def default_modes() -> Iterator[None]:
    """Run as in a new process: with gradients, without autocast, in float32 and on the CPU."""
    with ExitStack() as stack:
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        stack.enter_context(_float32_by_default())
        for kind in filter(torch.is_autocast_enabled, _AUTOCAST_DEVICES):
            stack.enter_context(torch.autocast(kind, enabled=False))
        if not torch.empty(0).is_cpu:
            stack.enter_context(torch.device("cpu"))
        yield


def threads_for(n_nodes: int, n_edges: int) -> AbstractContextManager[None]:
    """One of torch's threads for a small graph, which gains nothing from more; else the caller's.

    :func:`side_by_side` still uses the others: its threads sleep where torch's would spin.
    """
    if n_nodes > _FEW_NODES or n_edges > _FEW_EDGES:
        return nullcontext()
    return _one_torch_thread(spared=_threads() - 1 if n_nodes > _VERY_FEW_NODES else 0)


def side_by_side(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """``function(item)`` for each of `items`, in their order, with each of torch's threads on one.

    That suits work of many small steps, or of NumPy's, which would leave all cores but one idle.
    """
    items = list(items)
    threads = min(_threads(), len(items), _MOST_SIDES)
    if threads <= 1:
        return [function(item) for item in items]

    def alone(item: Item) -> Result:
        with _one_torch_thread():
            return function(item)

    with one_blas_thread():
        return in_threads(alone, items, threads)


def _threads() -> int:
    return torch.get_num_threads() + _spared.get()


@contextmanager
def _one_torch_thread(spared: int = 0) -> Iterator[None]:
    torch.get_num_threads()  # Makes torch set its threads up now, and not over the limit.
    token = _spared.set(spared)
    try:
        with one_thread():
            yield
    finally:
        _spared.reset(token)


@contextmanager
def global_seed(seed: int, device: str = "cpu") -> Iterator[None]:
    """Seed Python, NumPy and torch (the CPU and `device`), and restore them after.

    The generators are common to all threads, so such blocks take turns.
    """
    where = torch.device(device)
    module = None if where.type == "cpu" else torch.get_device_module(where)
    with _generator_lock():
        python, numpy = random.getstate(), np.random.get_state(legacy=False)
        cpu = torch.get_rng_state()
        accelerator = None if module is None else module.get_rng_state(where)
        try:
            random.seed(seed)
            np.random.seed(seed)
            torch.default_generator.manual_seed(seed)
            if module is not None:
                module.set_rng_state(torch.Generator(where).manual_seed(seed).get_state(), where)
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)
            torch.set_rng_state(cpu)
            if module is not None:
                module.set_rng_state(accelerator, where)
