"""What the machine offers: threads and memory."""

import numba
import psutil

from multispike.support.validation import whole_number


def usable_threads(threads: int | None) -> int:
    """The count asked for, or else every core of the process unless NUMBA_NUM_THREADS is set."""
    if threads is None:
        return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    return whole_number("threads", threads, 1)


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.3g} GB" if size < 1e300 else "more than 1e291 GB"


def require_memory(what: str, needed: int, remedy: str, available: int | None = None) -> None:
    """Refuse before allocating. `available` defaults to the host's free memory."""
    if available is None:
        available = psutil.virtual_memory().available
    if needed > available:
        raise MemoryError(
            f"{what} needs {gigabytes(needed)}, but only {gigabytes(available)} is free: {remedy}"
        )
