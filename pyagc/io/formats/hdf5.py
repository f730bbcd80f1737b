"""What the formats that are stored in HDF5 or zarr share: their errors and their limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyagc.io import limits
from pyagc.io.formats.request import Request
from pyagc.utils.errors import InputError, quote
from pyagc.utils.isolated import try_hdf5


@contextmanager
def damage(request: Request, kind: str, remedy: str) -> Iterator[None]:
    """Turn what h5py, zarr and anndata raise on a damaged file, nearly any type, into our error."""
    try:
        yield
    except (InputError, Warning):
        raise
    except Exception as error:
        problem = f"it is damaged or is not {kind} ({quote(error, 120)})"
        raise request.damaged(None, problem, remedy) from error


def sizes(path: Path) -> tuple[int, int]:
    """The bytes that the arrays declare, and those on disk, after a trial in another process."""
    stored = path.stat().st_size
    return try_hdf5(path, max(limits.FREE_BYTES, limits.MAX_EXPANSION * stored)), stored
