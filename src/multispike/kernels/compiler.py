"""The decorators that compile a kernel, and cache it on disk where that is possible.

On a version of Numba that CI tests they go through `internals`, which compiles sooner. Any other
version gets plain `njit`, with the same bits.
"""

import functools
import logging
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import numba
from numba.core import event

TESTED_VERSIONS = ("0.61.2", "0.68.1")  # those of envs/lowest.lock and envs/requirements.lock
_DISABLED = bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined]
USES_INTERNALS = numba.__version__ in TESTED_VERSIONS and not _DISABLED
if USES_INTERNALS:
    from multispike.kernels import internals

# A named tuple's fields, as `named[:]` gives them. Numba checks the types of a plain tuple four
# times sooner, so the kernels that Python calls at every step take these, and put the names back.
Fields = tuple[Any, ...]

_SOURCES = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
_EDITION = f"_{zlib.crc32(_SOURCES):08x}"


def kernel(function: Callable[..., Any]) -> Any:
    """For loops on explicit lanes, which allocate nothing. These compile and are called soonest."""
    return _kernel(function, allocates=False)


def allocating_kernel(function: Callable[..., Any]) -> Any:
    """For loops that allocate arrays, or that count on LLVM to vectorise them."""
    return _kernel(function, allocates=True)


def inline(function: Callable[..., Any]) -> Any:
    """For a helper that allocates nothing, and that only kernels call."""
    if _DISABLED:
        return _refusing(function)
    if USES_INTERNALS:
        return internals.helper(function)
    return numba.njit(error_model="numpy", forceinline=True)(function)


def elementwise(function: Callable[..., Any]) -> Any:
    """A function of scalars as a NumPy ufunc."""
    if USES_INTERNALS:
        return internals.ufunc(function)
    return _cached_if_possible(numba.vectorize, function)


def _kernel(function: Callable[..., Any], allocates: bool) -> Any:
    if _DISABLED:
        return _refusing(function)
    # Numba notices edits to a kernel's own file only. The name keys its cache, so putting the
    # checksum there also retires kernels that call into an edited file.
    function.__qualname__ += _EDITION
    if USES_INTERNALS:
        return internals.kernel(function, allocates)
    return _cached_if_possible(numba.njit, function, nogil=True, error_model="numpy")


def _cached_if_possible(decorator: Any, function: Callable[..., Any], **options: Any) -> Any:
    try:
        return decorator(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable
        return decorator(**options)(function)


def _refusing(function: Callable[..., Any]) -> Any:
    """Lanes exist only in compiled code. Whatever calls no kernel, such as `load`, still works."""

    def refuse(*_: Any) -> NoReturn:
        raise ValueError("multispike needs Numba's compiler for this: unset NUMBA_DISABLE_JIT")

    refuse.py_func = function  # type: ignore[attr-defined]
    return refuse


@functools.cache
def _say_why_it_waits() -> None:
    logging.getLogger(__name__).warning("Compiling kernels. This takes some seconds, once.")


class _Announcer(event.Listener):
    """Numba sends this event only when its cache lacks the function."""

    def on_start(self, compiling: Any) -> None:
        if getattr(compiling.data["dispatcher"], "__qualname__", "").endswith(_EDITION):
            _say_why_it_waits()

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
