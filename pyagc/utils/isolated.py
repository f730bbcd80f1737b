"""Run the libraries that a damaged file can crash or hang in a child process.

The child is this file, run as a script so that it starts quickly, and it serves one job after
another until its parent ends. Where the system allows, a job's time and memory are limited.
"""

import atexit
import io
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import psutil

# Generous for any sound file: what a job may use in any case, and more for each byte of data.
_SECONDS, _SECONDS_PER_BYTE = 2, 2**-20
_MEMORY, _MEMORY_PER_BYTE = 2**28, 32
_MATLAB_BYTE_ORDER_AT = 126

_lock = threading.Lock()
_child: subprocess.Popen[bytes] | None = None


def load_matlab(content: bytes, expanded: int) -> dict[str, Any]:
    """``scipy.io.loadmat`` of a file's `content`, which holds `expanded` bytes of data."""
    return _run("scipy.io", content, expanded)


def try_hdf5(path: str | os.PathLike[str], most_bytes: int) -> int:
    """The bytes that an HDF5 file declares. If they are within `most_bytes`, all are read."""
    return _run("h5py", os.path.abspath(path), most_bytes)


def _run(library: str, *arguments: Any) -> Any:
    """The result of the job of `library`. Any failure is an OSError."""
    job = (library, arguments)
    with _lock:
        was_used = _child is not None
        answer = _ask(job)
        if answer is None and was_used:  # An earlier file may have done the harm.
            answer = _ask(job)
    succeeded, result = answer or (False, f"{library} crashes on it")
    if not succeeded:
        raise OSError(result)
    return result


def _ask(job: tuple[Any, ...]) -> tuple[bool, Any] | None:
    """The child's answer, or None if it crashed."""
    global _child
    if _child is None:
        _child = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    child, answer = _child, None
    assert child.stdin is not None
    assert child.stdout is not None
    try:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            pickle.dump(job, child.stdin)
            child.stdin.flush()
            answer = pickle.load(child.stdout)
    finally:
        if answer is None:
            _stop()
    if sys.platform != "win32" and child.returncode == -signal.SIGVTALRM:
        return False, f"{job[0]} hangs on it"
    return answer


@atexit.register
def _stop() -> None:
    global _child
    child, _child = _child, None
    if child is not None:
        with suppress(OSError), child:
            child.kill()


def _start_afresh() -> None:
    """In a fork, let go of the parent's child and of its lock, which another thread may hold."""
    global _child, _lock
    child: Any = _child
    _child, _lock = None, threading.Lock()
    if child is not None:
        # Below the buffers, which may be locked or hold half of a job.
        child.stdin.raw.close()
        child.stdout.raw.close()
        child.returncode = 0


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_start_afresh)


@contextmanager
def _limited(size: int) -> Iterator[None]:
    """Allow what reading `size` bytes takes. Past the time, a signal ends the process."""
    if sys.platform == "win32":
        yield
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    most = psutil.Process().memory_info().vms + _MEMORY + _MEMORY_PER_BYTE * size
    with suppress(ValueError, OSError):  # Already lower, or not supported.
        resource.setrlimit(resource.RLIMIT_AS, (most, hard))
    signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS + _SECONDS_PER_BYTE * size)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


def _matlab_job(scipy_io: Any, content: bytes, expanded: int) -> dict[str, Any]:
    # By default, SciPy keeps only the low byte of each character that MATLAB stores in two.
    codec = "utf-16-le" if content.startswith(b"IM", _MATLAB_BYTE_ORDER_AT) else "utf-16-be"
    with _limited(expanded):
        return scipy_io.loadmat(io.BytesIO(content), uint16_codec=codec)


def _hdf5_job(h5py: Any, path: str, most_bytes: int) -> int:
    stored = os.path.getsize(path)
    with _limited(stored), h5py.File(path, "r") as file:
        items = [file]
        file.visititems(lambda _, item: items.append(item))
        declared = sum(getattr(item, "nbytes", 0) for item in items)
        if declared > most_bytes:
            return declared
        with _limited(max(stored, declared)):
            for item in items:
                dict(item.attrs)
                if isinstance(item, h5py.Dataset):
                    item[()]
    return declared


_JOBS: dict[str, Any] = {"scipy.io": _matlab_job, "h5py": _hdf5_job}


def _serve_one() -> None:
    """Answer the next job. When the parent ends, so does the pipe, and an EOFError the child."""
    library, arguments = pickle.load(sys.stdin.buffer)
    try:
        answer = pickle.dumps((True, _JOBS[library](import_module(library), *arguments)))
    except Exception as error:
        answer = pickle.dumps((False, str(error) or type(error).__name__))
    sys.stdout.buffer.write(answer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    while True:
        _serve_one()
