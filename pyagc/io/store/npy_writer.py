"""Flat ``.npy`` files that are written piece by piece."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike


@contextmanager
def appending(path: Path, dtype: DTypeLike) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that appends values to a new array whose length is not known yet."""
    kind = np.dtype(dtype)
    header = {"descr": npy.dtype_to_descr(kind), "fortran_order": False, "shape": (0,)}
    with open(path, "wb") as file:
        # NumPy pads the header so that any length fits in the same room.
        npy.write_array_header_1_0(file, header)
        start = file.tell()

        def append(values: np.ndarray) -> None:
            file.write(np.ascontiguousarray(values, kind).data)

        yield append
        header["shape"] = ((file.tell() - start) // kind.itemsize,)
        file.seek(0)
        npy.write_array_header_1_0(file, header)
