"""What the machine offers: threads and memory."""

import functools
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numba
import psutil

from multispike.support.validation import whole_number


class _Cgroup(NamedTuple):
    """Where one version of Linux's control groups keeps its memory figures."""

    mount: str
    limit: str
    usage: str
    file_cache: tuple[str, str]  # rows of memory.stat


_ROOT = Path("/")
# By the controller's name in /proc/self/cgroup, which version 2 leaves empty.
_CGROUPS = {
    "": _Cgroup("sys/fs/cgroup", "memory.max", "memory.current", ("active_file", "inactive_file")),
    "memory": _Cgroup(
        "sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}


def usable_threads(threads: int | None) -> int:
    """The count asked for, or else every core of the process, up to NUMBA_NUM_THREADS."""
    if threads is None:
        return min(int(numba.config.NUMBA_NUM_THREADS), _cores())  # type: ignore[attr-defined]
    return whole_number("threads", threads, 1)


@functools.cache
def _cores() -> int:
    import joblib  # slow to import, and unlike Numba it knows a container's quota

    return int(joblib.cpu_count())


def free_memory() -> int:
    """Bytes left on the host, or less under the limit of a container or a cluster job."""
    free = [int(psutil.virtual_memory().available)]
    for folder, names in _memory_cgroups():
        with suppress(OSError, ValueError):  # the files are absent, or the limit is "max"
            limit, usage = (int((folder / name).read_text()) for name in (names.limit, names.usage))
            rows = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            # The kernel drops cached files before it kills anything.
            free.append(limit - usage + sum(int(rows.get(row, 0)) for row in names.file_cache))
    return max(min(free), 0)


def _memory_cgroups() -> Iterator[tuple[Path, _Cgroup]]:
    """This process's groups and their ancestors, since SLURM sets its limit on an ancestor."""
    listing = _ROOT / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controller, path = line.split(":", 2)
        if names := _CGROUPS.get(controller):
            group = PurePosixPath(path.lstrip("/"))
            yield from ((_ROOT / names.mount / each, names) for each in (group, *group.parents))


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.3g} GB" if size < 1e300 else "more than 1e291 GB"


def require_memory(what: str, needed: int, remedy: str, available: int | None = None) -> None:
    """Refuse before allocating. `available` defaults to `free_memory()`."""
    if available is None:
        available = free_memory()
    if needed > available:
        raise MemoryError(
            f"{what} needs {gigabytes(needed)}, but only {gigabytes(available)} is free: {remedy}"
        )
