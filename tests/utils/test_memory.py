import ctypes
import errno
import os
import shutil
import struct
import tempfile
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from pyagc.utils import memory
from pyagc.utils.errors import InputError
from pyagc.utils.memory import allocate, anonymous_memory, blocks, check_fits, peak_memory


def test_an_array_goes_to_disk_only_when_the_limit_leaves_no_room():
    assert allocate((1024, 1024)).base is None
    spilled = allocate((1024, 1024), np.float16, limit=anonymous_memory())
    assert isinstance(spilled.base, np.memmap)
    assert not spilled.any()
    spilled[3] = 2
    assert spilled.sum() == 2048


def test_freed_memory_is_returned_before_room_for_a_large_array_is_judged(monkeypatch):
    returned = []
    monkeypatch.setattr(memory, "_LARGE", 2**22)
    monkeypatch.setattr(memory, "return_freed_memory", lambda: returned.append(True))
    monkeypatch.setattr(memory, "free_memory", lambda limit: 2**40 if returned else 0)
    assert isinstance(allocate((512, 1024)).base, np.memmap)
    assert allocate((1024, 1024)).base is None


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


def test_a_full_disk_is_an_error_before_a_spilled_array_is_touched(monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "posix_fallocate", full, raising=False)
    with pytest.raises(OSError, match="No space") as failure:
        allocate((1024, 1024), limit=1)
    assert failure.value.filename == tempfile.gettempdir()


def test_the_peak_is_at_least_what_is_held():
    assert 2**20 < anonymous_memory() <= peak_memory()


def test_on_a_mocked_windows_mapped_files_do_not_count(monkeypatch):
    info = SimpleNamespace(rss=900, private=100, peak_wset=1000)
    monkeypatch.setattr(memory, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda process: info)
    assert (anonymous_memory(), peak_memory()) == (100, 1000)


def test_on_a_mocked_macos_the_footprint_counts_and_the_peak_is_in_bytes(monkeypatch):
    resource = pytest.importorskip("resource")

    def proc_pid_rusage(process_id, flavor, usage):
        # A UUID, six counters, the resident size, the footprint, and two times.
        struct.pack_into("16x6Q4Q", usage, 0, *range(6), 900, 100, 7, 8)
        return 0

    monkeypatch.setattr(memory, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(proc_pid_rusage=proc_pid_rusage))
    monkeypatch.setattr(resource, "getrusage", lambda who: SimpleNamespace(ru_maxrss=1000))
    assert (anonymous_memory(), peak_memory()) == (100, 1000)


def test_a_large_array_is_zeros_that_start_on_a_cache_line():
    array = allocate((2**17, 128), "float16")
    assert (array.shape, array.dtype, array.ctypes.data % 64) == ((2**17, 128), "float16", 0)
    assert not array.any()
