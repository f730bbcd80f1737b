"""The counter of device reads, on which other tests rely."""

import pytest
import torch

from tests.device_reads import device_reads

READS = {
    "bool": lambda x: bool(x[0]),
    "float": lambda x: float(x.sum()),
    "equal": lambda x: torch.equal(x, x),
    "bincount": torch.bincount,
    "nonzero": torch.nonzero,
    "unique": torch.unique,
    "mask": lambda x: x[x > 0],
    "masked write": lambda x: x.index_put((x > 1,), x[:1]),
    "repeat": lambda x: x.repeat_interleave(x),
    "tolist": lambda x: x.tolist(),
    "numpy": lambda x: x.numpy(),
    "cpu": lambda x: x.cpu(),
}


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_a_read_is_listed(read):
    x = torch.arange(3)
    with device_reads() as reads:
        read(x)
    assert len(reads) == 1


def test_work_of_a_known_shape_is_not_listed():
    x = torch.arange(3)
    with device_reads() as reads:
        x[x].index_add(0, x, x).where(x > 0, 1).sort().values.repeat_interleave(x, output_size=3)
    assert reads == []
