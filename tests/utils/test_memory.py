import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from pyagc.utils.errors import InputError
from pyagc.utils.memory import allocate, anonymous_memory, blocks, check_fits


def test_an_array_goes_to_disk_only_when_the_limit_leaves_no_room():
    assert allocate((1024, 1024)).base is None
    spilled = allocate((1024, 1024), np.float16, limit=anonymous_memory())
    assert isinstance(spilled.base, np.memmap)
    assert not spilled.any()
    spilled[3] = 2
    assert spilled.sum() == 2048


def test_refusals_give_the_estimate_and_the_remedy(monkeypatch):
    limit = anonymous_memory() + 2**27
    check_fits("The job", 2**20, 2**20, limit)
    with pytest.raises(InputError, match=r"The job needs about .* GiB.*memory_limit=.* Shrink it"):
        check_fits("The job", 2**31, 0, limit, "Shrink it.")
    with pytest.raises(InputError, match="larger machine"):
        check_fits("The job", 2**60)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=2**20))
    with pytest.raises(InputError, match=r"temporary files.*TMPDIR"):
        check_fits("The job", 2**20, 2**30, limit)


def test_blocks_cover_a_range():
    assert list(blocks(range(2, 9), 3)) == [slice(2, 5), slice(5, 8), slice(8, 9)]
