"""Instructions that numba has no word for, for kernels that wait on memory."""

from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.extending import intrinsic, overload

LINE_BYTES = 64  # Of the cache.
LINE = LINE_BYTES // 2  # The float16 values in a line.
_BYTE, _INT = ir.IntType(8), ir.IntType(32)
_HALVES, _FLOATS = ir.VectorType(ir.HalfType(), LINE), ir.VectorType(ir.FloatType(), LINE)


def _address(context: Any, builder: Any, kind: Any, array: Any, position: Any, of: Any) -> Any:
    """A pointer to the type `of`, at a `position` in the memory of an `array` of some `kind`."""
    start = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [position]), of.as_pointer())


def prefetch(array: Any, position: Any) -> None:
    """In a kernel, start to load the value at a `position` in the memory of a contiguous `array`.

    It is only a hint, so a position outside the array does no harm.
    """


@overload(prefetch, inline="always")
def _compiled_prefetch(array, position):  # type: ignore[no-untyped-def]
    return lambda array, position: _prefetch(array, position)


@intrinsic
def _prefetch(_: Any, array: Any, position: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, arguments[0], arguments[1], _BYTE)
        build_prefetch(builder, address)

    return types.void(array, types.intp), build


def build_prefetch(builder: Any, address: Any) -> None:
    """In an intrinsic, add the instruction of :func:`prefetch` for an `address` of any type."""
    address = builder.bitcast(address, _BYTE.as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
    reading, into_all_caches, data = _INT(0), _INT(3), _INT(1)
    builder.call(function, [address, reading, into_all_caches, data])


def converts_halves() -> bool:
    """Whether kernels may use the functions below, which need x86's F16C."""
    is_for_this_processor = config.CPU_FEATURES is None and config.ENABLE_AVX
    compiles = is_for_this_processor and not config.DISABLE_JIT
    return bool(compiles and binding.get_host_cpu_features().get("f16c"))


@intrinsic
def widen(_: Any, bits: Any) -> Any:
    """The float32 of a float16, which numba can hold only as the `bits` of a uint16."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fpext(builder.bitcast(arguments[0], ir.HalfType()), ir.FloatType())

    return types.float32(types.uint16), build


@intrinsic
def narrow(_: Any, value: Any) -> Any:
    """The bits of the float16 that is nearest to a float32 `value`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.fptrunc(arguments[0], ir.HalfType()), ir.IntType(16))

    return types.uint16(types.float32), build


@intrinsic
def add_line(_: Any, sums: Any, at: Any, bits: Any, position: Any, factor: Any) -> Any:
    """Add `factor` times `LINE` float16 values, from a `position` on, to float32 `sums`.

    LLVM makes no such code of a loop that is this short.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = _address(context, builder, sums, arguments[0], arguments[1], _FLOATS)
        source = _address(context, builder, bits, arguments[2], arguments[3], _HALVES)
        first = builder.insert_element(_FLOATS(None), arguments[4], _INT(0))
        factors = builder.shuffle_vector(first, first, ir.VectorType(_INT, LINE)(None))
        values = builder.fpext(builder.load(source, align=2), _FLOATS)
        terms = builder.fmul(values, factors, flags=["contract"])
        total = builder.fadd(builder.load(target, align=4), terms, flags=["contract"])
        builder.store(total, target, align=4)

    return types.void(sums, types.intp, bits, types.intp, types.float32), build
