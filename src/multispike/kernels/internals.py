"""Every use of Numba's private parts. Only the versions that CI tests ever import this.

They buy a shorter first run, calls without reference counts, and a cache that survives damage.

- Numba optimises a function and emits its machine code once for itself, and again within each
  caller. Here a function that only kernels call is left to them.
- It types each operator anew wherever it stands. Here that is remembered.
- It compiles a function again for each constant that it is called with. Here it does not.
"""

import copy
import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.types import unliteral


def kernel(function: Callable[..., Any], allocates: bool) -> Any:
    compiled = _jit(function, nogil=True, _nrt=allocates)
    compiled.__class__, compiled._cache = _Kernel, _cache_of(function)
    compiled.part = _jit(function, no_cpython_wrapper=True, _nrt=allocates)
    return compiled


def helper(function: Callable[..., Any]) -> Any:
    """LLVM inlines it sooner than Numba would."""
    return _jit(function, forceinline=True, no_cpython_wrapper=True, _nrt=False)


def ufunc(function: Callable[..., Any]) -> Any:
    compiled = numba.vectorize(function)
    compiled._dispatcher.cache = _cache_of(function)
    return compiled


def _jit(function: Callable[..., Any], **options: bool) -> Any:
    settings: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True} | options
    compiled: Any = numba.njit(pipeline_class=_Pipeline, **settings)(function)
    template = compiled.get_call_template
    compiled.get_call_template = lambda types, named: template(tuple(map(unliteral, types)), named)
    return compiled


class _Kernel(CPUDispatcher):
    """Python calls this, and other kernels call its `part`, which needs no wrapper."""

    part: Any
    _cache: Any

    @property
    def _numba_type_(self) -> Any:
        return self.part._numba_type_

    def compile(self, sig: Any) -> Any:
        with self.turn_to_compile():
            return super().compile(sig)

    @contextmanager
    def turn_to_compile(self) -> Iterator[None]:
        """Of the processes that need it, one compiles it, and the others find it in the cache."""
        with ExitStack() as held:
            with suppress(OSError, ImportError):  # without locks, each compiles
                import fcntl

                if folder := self._cache.cache_path:
                    lock = Path(folder, f"{self.py_func.__name__}.lock").open("ab")  # noqa: SIM115
                    fcntl.flock(held.enter_context(lock), fcntl.LOCK_EX)
            yield


class _OptionalCache(FunctionCache):
    """Numba's cache, except that a damaged entry or a full disk costs only a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            found = super().load_overload(sig, target_context)
            # Processes that save two signatures at once can each get the other's entry.
            return found if found and found.signature.args == tuple(sig) else None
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


class _Library(JITCodeLibrary):
    for_callers_only = compact = False

    def add_ir_module(self, ir_module: Any) -> None:
        for function in ir_module.functions if self.compact else ():
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                # Explicit lanes need neither the vectoriser nor unrolling, which triple the code.
                function.attributes.update(("optsize", "noinline"))
        super().add_ir_module(ir_module)

    def _optimize_final_module(self) -> None:
        if not self.for_callers_only:
            super()._optimize_final_module()
            return
        self._shared_module = self._final_module.clone()
        pairs = zip(self._final_module.functions, self._shared_module.functions, strict=True)
        for own, shared in pairs:
            if not own.is_declaration and own.linkage.name in ("external", "linkonce_odr"):
                own.linkage, shared.linkage = "available_externally", "linkonce_odr"


def _remembering_operators(context: Any) -> Any:
    def resolve(function: Any, arguments: Any, named: Any) -> Any:
        if getattr(getattr(function, "typing_key", function), "__module__", "") == "_operator":
            return _resolved(context, function, tuple(arguments))
        return context.resolve_function_type(function, arguments, named)

    result = copy.copy(context)
    result.resolve_function_type = resolve
    return result


@functools.cache
def _resolved(context: Any, operator: Any, arguments: tuple[Any, ...]) -> Any:
    return context.resolve_function_type(operator, arguments, {})


class _Pipeline(Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _Library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.library.for_callers_only = state.flags.no_cpython_wrapper
        state.library.compact = not state.flags.nrt
        if not state.flags.nrt:
            state.typingctx = _remembering_operators(state.typingctx)
        return super().define_pipelines()
