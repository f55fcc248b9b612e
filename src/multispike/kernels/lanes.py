"""Eight-lane vectors for Numba.

Automatic vectorisation needs leave to reorder sums, and then picks an order by CPU. Explicit lanes
are as fast, compile sooner and give the same bits everywhere. They take +, −, *, / and `abs`.

A place in a C-contiguous array is an offset in elements, or a tuple of indices. It is not checked,
so rows are padded with zeros to a multiple of LANES.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

LANES = 8
intrinsic: Any = extending.intrinsic  # its annotations describe the definition, not the call
_INT = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    offset = arguments[1]
    if isinstance(signature.args[1], types.BaseTuple):
        offset, *indices = cgutils.unpack_tuple(builder, offset)
        sizes = cgutils.unpack_tuple(builder, array.shape)[1:]
        for index, size in zip(indices, sizes, strict=True):
            offset = builder.add(builder.mul(offset, size), index)
    return builder.bitcast(builder.gep(array.data, [offset]), pointee.as_pointer())


def _place(kind: Any) -> Any:
    return (
        types.UniTuple(types.intp, len(kind)) if isinstance(kind, types.BaseTuple) else types.intp
    )


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, len(order))(order))


@intrinsic
def load(_: Any, array: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, arguments, vector), align=4)

    return (Lanes(array.dtype)(array, _place(place)), emit) if array.layout == "C" else None


@intrinsic
def store(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = _address(context, builder, signature, arguments, arguments[2].type)
        builder.store(arguments[2], target, align=4)

    signature = types.void(array, _place(place), Lanes(array.dtype))
    return (signature, emit) if array.layout == "C" else None


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start reading a cache line. An offset beyond the array is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        line = _address(context, builder, signature, arguments, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [line.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [line, _INT(0), _INT(3), _INT(1)])  # read, keep, data

    return types.void(array, types.intp), emit


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    """The scalar in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        blank = context.get_value_type(signature.return_type)(ir.Undefined)
        return _shuffle(builder, builder.insert_element(blank, arguments[0], _INT(0)), [0] * LANES)

    return Lanes(scalar)(scalar), emit


def _call(builder: Any, operation: str, arguments: Any) -> Any:
    vector = arguments[0].type
    name = f"llvm.{operation}.v{LANES}{vector.element.intrinsic_name}"
    kind = ir.FunctionType(vector, [vector] * len(arguments))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _larger(builder: Any, left: Any, right: Any, relation: str = ">") -> Any:
    compare = builder.icmp_signed if isinstance(left.type, ir.IntType) else builder.fcmp_ordered
    return builder.select(compare(relation, right, left), right, left)


def _smaller(builder: Any, left: Any, right: Any) -> Any:
    return _larger(builder, left, right, "<")


def _define(function: Any, operation: Callable[..., Any], operands: int = 2) -> None:
    def kind(left: Any, right: Any = None) -> Any:
        return left if isinstance(left, Lanes) and right in (left, None) else None

    extending.type_callable(function)(lambda _: kind)
    extending.lower_builtin(function, *[Lanes] * operands)(
        lambda _, builder, __, arguments: operation(builder, *arguments)
    )


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(abs, lambda builder, lanes: _call(builder, "fabs", [lanes]), operands=1)


@intrinsic
def fma(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, lane by lane, rounded once even on a processor that cannot fuse."""
    return left(left, left, left), lambda _, builder, __, given: _call(builder, "fma", given)


def _choice(operation: Callable[..., Any]) -> Any:
    """As `max` and `min`, for lanes too. Numba would compile those, and call them."""

    @intrinsic
    def choose(_: Any, left: Any, right: Any) -> Any:
        kind = types.intp if isinstance(left, types.Integer) else left
        fits = isinstance(right, types.Integer) or kind == right
        signature = kind(kind, kind)
        return (signature, lambda _, builder, __, two: operation(builder, *two)) if fits else None

    return choose


larger, smaller = _choice(_larger), _choice(_smaller)


def _conversion(dtype: types.Float, operation: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return operation(builder, arguments[0], context.get_value_type(signature.return_type))

    @intrinsic
    def convert(_: Any, lanes: Any) -> Any:
        return Lanes(dtype)(lanes), emit

    return convert


as_float64 = _conversion(types.float64, ir.IRBuilder.fpext)
as_float32 = _conversion(types.float32, ir.IRBuilder.fptrunc)


def _reduction(operation: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,) = arguments
        while half := vector.type.count // 2:
            halves = (_shuffle(builder, vector, [*range(at, at + half)]) for at in (0, half))
            vector = operation(builder, *halves)
        return builder.extract_element(vector, _INT(0))

    return emit


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, by halving."""
    return lanes.dtype(lanes), _reduction(ir.IRBuilder.fadd)


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    return lanes.dtype(lanes), _reduction(_larger)
