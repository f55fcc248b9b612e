"""The decorators that compile a kernel, and cache it on disk where that is possible."""

import functools
import gc
import logging
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.types import unliteral

from multispike.kernels.pipeline import Pipeline

_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


@functools.cache
def _say_why_it_waits() -> None:
    logging.getLogger(__name__).warning("Compiling kernels. This takes some seconds, once.")


class _OptionalCache(FunctionCache):
    """Numba's cache, except that a damaged entry or a full disk costs only a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            found = super().load_overload(sig, target_context)
            # Processes that save two signatures at once can each get the other's entry.
            return found if found and found.signature.args == tuple(sig) else _say_why_it_waits()
        except Exception:  # unpickling damaged bytes can raise anything
            self.disable()
            with suppress(OSError):
                self.flush()
                self.enable()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def _cache_of(function: Callable[..., Any]) -> Any:
    try:
        return _OptionalCache(function)
    except RuntimeError:  # no folder is writable
        return NullCache()


def kernel(function: Callable[..., Any]) -> Any:
    """For loops on explicit lanes, which allocate nothing. These compile and are called soonest."""
    return _callable_both_ways(function, _nrt=False)


def roomy_kernel(function: Callable[..., Any]) -> Any:
    """For loops that allocate, or that count on LLVM to vectorise them."""
    return _callable_both_ways(function, _nrt=True)


def pinned(compiled: Any) -> Callable[..., Any]:
    """A kernel for callers whose types never vary, layouts included. They are matched only once.

    For tuples of arrays, matching takes longer than a step of the flow.
    """
    entry: Any = None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        entry = entry or compiled.compile(tuple(map(numba.typeof, arguments)))
        return entry(*arguments)

    return call


def elementwise(function: Callable[..., Any]) -> Any:
    """A function of scalars as a NumPy ufunc."""
    compiled = numba.vectorize(function)
    compiled._dispatcher.cache = _cache_of(function)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """For a helper of kernels that allocates nothing. LLVM inlines it sooner than Numba."""
    return _jit(function, forceinline=True, no_cpython_wrapper=True, _nrt=False)


class _Kernel(CPUDispatcher):
    """Python calls this, and other kernels call its `part`, which needs no wrapper."""

    part: Any

    @property
    def _numba_type_(self) -> Any:
        return self.part._numba_type_

    def compile(self, sig: Any) -> Any:
        with _turn_to_compile(self.py_func.__name__), _without_collecting():
            return super().compile(sig)


@contextmanager
def _turn_to_compile(name: str) -> Iterator[None]:
    """Of the processes that need a kernel, one compiles it, and the others find it in the cache."""
    with ExitStack() as held:
        with suppress(OSError, ImportError):  # without locks, each compiles
            import fcntl

            if path := cache_marker(name):
                fcntl.flock(held.enter_context(path.open("ab")), fcntl.LOCK_EX)
        yield


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Compiling makes millions of objects, and searching them for garbage takes a tenth of it."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # this pair counts them as old without a search
            gc.freeze()
            gc.unfreeze()
        if collecting:
            gc.enable()


def _callable_both_ways(function: Callable[..., Any], **options: bool) -> Any:
    # Numba notices edits to a kernel's own file only. The name keys its cache, so putting the
    # checksum there also retires kernels that call into an edited file.
    function.__qualname__ += f"_{_SOURCES:08x}"
    compiled = _jit(function, nogil=True, **options)
    compiled.__class__, compiled._cache = _Kernel, _cache_of(function)
    compiled.part = _jit(function, no_cpython_wrapper=True, **options)
    return compiled


def _jit(function: Callable[..., Any], **options: bool) -> Any:
    settings: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True} | options
    compiled: Any = numba.njit(pipeline_class=Pipeline, **settings)(function)
    template = compiled.get_call_template
    # Numba would compile a function again for each constant that it is called with.
    compiled.get_call_template = lambda types, named: template(tuple(map(unliteral, types)), named)
    return compiled


def cache_marker(name: str) -> Path | None:
    """A path for a note about the cached kernels, which lapses whenever they do."""
    folder = _cache_of(cache_marker).cache_path
    build = f"{numba.__version__} {sys.version} {cpu_target.target_context.codegen().magic_tuple()}"
    return folder and Path(folder, f"{name}-{zlib.crc32(build.encode(), _SOURCES):08x}")
