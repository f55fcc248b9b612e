"""The decorator that compiles a kernel and caches it on disk."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def kernel(function: Callable[..., Any]) -> Any:
    # Numba notices edits to a kernel's own file only. The name keys its cache, so putting the
    # checksum there also retires kernels that call into an edited file.
    function.__qualname__ += f"_{_SOURCES:08x}"
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


inline = numba.njit(inline="always", error_model="numpy")
