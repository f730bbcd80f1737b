"""NumPy archives, read in pieces, without pickle and without trusting declared sizes.

Not ``np.load``, which holds each array whole: ``convert`` streams those that do not fit in memory.
"""

import math
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.lib import format as npy

from pyagc.io.datasets.verification import reading
from pyagc.io.limits import FREE_ITEMS, check_expansion
from pyagc.utils.errors import InputError
from pyagc.utils.memory import check_loadable

Allocate: TypeAlias = Callable[[tuple[int, ...], Any], np.ndarray]

CHUNK = 2**20


class Header(NamedTuple):
    """What a ``.npy`` file declares."""

    shape: tuple[int, ...]
    fortran: bool
    dtype: np.dtype


def in_memory(what: str) -> Allocate:
    """``np.empty``, but with an error that names `what` where it cannot fit."""

    def allocate(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        check_loadable(math.prod(shape) * np.dtype(dtype).itemsize, what)
        return np.empty(shape, dtype)

    return allocate


def _header(file: IO[bytes]) -> Header:
    old = npy.read_magic(file) == (1, 0)
    header = Header(*(npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file))
    # An array that takes no bytes can declare any length, and a loop over it would never end.
    takes_bytes = header.dtype.itemsize and all(header.shape)
    if not takes_bytes and math.prod(filter(None, header.shape)) > FREE_ITEMS:
        raise ValueError(f"an array without data declares the shape {header.shape}")
    return header


def _pickled(what: str) -> InputError:
    return InputError(
        f"{what} is a pickled object, and pickles can run code. "
        "Save it again as a plain array of numbers or text."
    )


def map_npy(path: Path) -> np.ndarray:
    """The numbers of a ``.npy`` file, as a read-only memory map."""
    with reading(path):
        with open(path, "rb") as file:
            dtype = _header(file).dtype
        if dtype.hasobject:
            raise _pickled(str(path))
        if dtype.kind not in "biuf":
            raise ValueError(f"it holds {dtype} in place of numbers")
        return np.load(path, mmap_mode="r")


class Npz(zipfile.ZipFile):
    """An ``.npz`` file. Only the arrays that are asked for are read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._opened: set[str] = set()
        with reading(path):
            super().__init__(path)

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self.namelist()

    def __getitem__(self, name: str) -> np.ndarray:
        return self.array(name)

    def unread(self) -> list[str]:
        """The arrays that nothing has asked for."""
        names = (name.removesuffix(".npy") for name in self.namelist())
        return [name for name in names if name not in self._opened]

    def header(self, name: str) -> Header:
        """What array `name` declares, once the archive is known to hold that much."""
        self._opened.add(name)
        with reading(self.path):
            if name not in self:
                raise KeyError(name)
            member = self.getinfo(f"{name}.npy")
            with self.open(member) as file:
                header = _header(file)
                held = member.file_size - file.tell()
            declared = math.prod(header.shape) * header.dtype.itemsize
            if not header.dtype.hasobject and declared != held:
                raise ValueError(f"{name} declares the shape {header.shape}, which it cannot hold")
        check_expansion(self.path, held, self.path.stat().st_size)
        return header

    def values(self, name: str, start: int = 0, count: int | None = None) -> Iterator[np.ndarray]:
        """Flat pieces of array `name` in stored order: `count` values from position `start`."""
        shape, _, dtype = self.header(name)
        if dtype.hasobject:
            raise _pickled(f"{name} in {self.path}")
        count = math.prod(shape) - start if count is None else count
        with reading(self.path), self.open(f"{name}.npy") as file:
            _header(file)
            file.seek(start * dtype.itemsize, 1)
            for done in range(0, count, CHUNK):
                size = min(CHUNK, count - done)
                yield np.frombuffer(file.read(size * dtype.itemsize), dtype, size)

    def array(self, name: str, dtype: Any = None, allocate: Allocate | None = None) -> np.ndarray:
        """Array `name` in C order, converted piece by piece into what `allocate` gives."""
        shape, fortran, stored = self.header(name)
        allocate = allocate or in_memory(f"{name} in {self.path}")
        out = allocate(shape, dtype or stored.newbyteorder("="))
        flat = out.T.flat if fortran else out.reshape(-1)
        for number, piece in enumerate(self.values(name)):
            flat[number * CHUNK : number * CHUNK + len(piece)] = piece
        return out
