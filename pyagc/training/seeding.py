"""Random streams that depend on where a run stands, and on nothing that came before."""

from contextlib import AbstractContextManager

import numpy as np

from pyagc.ops.modes import global_seed


def derive(*key: int) -> int:
    """A 32-bit seed for the stream named by `key`; different keys give unrelated streams."""
    words = [len(key), *(part % 2**64 for part in key)]
    return int(np.random.SeedSequence(words).generate_state(1)[0])


def seeded(device: str, *key: int) -> AbstractContextManager[None]:
    """Inside the block, the global generators of the CPU and `device` follow the stream `key`."""
    return global_seed(derive(*key), device)
