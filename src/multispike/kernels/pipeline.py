"""Spare Numba the work that makes a first run slow.

Numba optimises a function and emits its machine code once for itself, and again within each caller.
Here a function that only kernels call is left to them. It also types each operator anew wherever it
stands, and here that is remembered. These are overrides of Numba's internals: a release that stops
calling one compiles more slowly, with the same results.
"""

import copy
import functools
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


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


class Pipeline(Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _Library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.library.for_callers_only = state.flags.no_cpython_wrapper
        state.library.compact = not state.flags.nrt
        if not state.flags.nrt:
            state.typingctx = _remembering_operators(state.typingctx)
        return super().define_pipelines()
