"""The memory limits of Linux's control groups, which containers and batch schedulers set."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_MEMBERSHIP = Path("/proc/self/cgroup")
_MOUNT = Path("/sys/fs/cgroup")
_UNLIMITED = 2**62  # Version 1 writes a number above this where version 2 writes "max".


class _Files(NamedTuple):
    """Where one version of control groups keeps its figures."""

    folder: str
    limit: str
    usage: str
    page_cache: tuple[str, ...]


_VERSION_1 = _Files(
    "memory",
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_VERSION_2 = _Files("", "memory.max", "memory.current", ("active_file", "inactive_file"))


class Quota(NamedTuple):
    """A group's limit, and what is left of it, in bytes."""

    total: int
    free: int


def memory_quotas() -> list[Quota]:
    """The quota of each limited group that holds this process. None on other systems."""
    quotas = (_quota(folder, files) for folder, files in _groups())
    return [quota for quota in quotas if quota is not None]


def _groups() -> Iterator[tuple[Path, _Files]]:
    """This process's group and those above it. A container may see only its own, as the root."""
    try:
        lines = _MEMBERSHIP.read_text().splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        files, group = _VERSION_1 if controllers else _VERSION_2, PurePosixPath(name.lstrip("/"))
        for level in (group, *group.parents):
            yield _MOUNT / files.folder / level, files


def _quota(folder: Path, files: _Files) -> Quota | None:
    try:
        limit = int((folder / files.limit).read_text())
        if limit > _UNLIMITED:
            return None
        usage = int((folder / files.usage).read_text())
        counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    except (OSError, ValueError):
        return None
    # Usage counts cached files, which the kernel drops before it kills anything.
    cached = sum(int(counts.get(name, 0)) for name in files.page_cache)
    return Quota(limit, max(limit - usage + cached, 0))
