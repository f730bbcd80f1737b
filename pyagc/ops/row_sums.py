"""The kernel of the sparse product, whose sums stay in the processor's registers.

Numba would load and store a row's sums for each of its entries, which takes twice as long. Rows
are asked for ahead: else a large table waits on memory, and bfloat16 is no quicker than float32.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from pyagc.ops.halves import narrowed
from pyagc.ops.kernels import kernel
from pyagc.ops.machine import LINE_BYTES, build_prefetch

_INT = ir.IntType(32)
# The columns that are summed at once: as many as eight, four or one of AVX2's registers hold.
_WIDE, _MIDDLE, _NARROW = 64, 32, 8
_HALF = 16
_AHEAD = 16  # Entries.


def _strip(lanes: int) -> Any:
    """The function that sums `lanes` neighbouring columns of some rows of a contiguous table."""

    @intrinsic
    def strip(_: Any, table: Any, rows: Any, values: Any, span: Any, column: Any, out: Any) -> Any:
        """``out[column + c] = Σ values[e] · table[rows[e], column + c]``, for `e` in `span`."""

        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            table, rows, values, out = (
                context.make_array(signature.args[k])(context, builder, arguments[k])
                for k in (0, 1, 2, 5)
            )
            (first, end), column = cgutils.unpack_tuple(builder, arguments[3]), arguments[4]
            stored, real = (context.get_data_type(signature.args[k].dtype) for k in (0, 2))
            sums, words = ir.VectorType(real, lanes), ir.VectorType(_INT, lanes)
            width = builder.extract_value(table.shape, 1)

            def at(array: Any, position: Any, kind: Any) -> Any:
                return builder.bitcast(builder.gep(array.data, [position]), kind.as_pointer())

            def start_of(entry: Any) -> Any:
                row = builder.sext(builder.load(builder.gep(rows.data, [entry])), width.type)
                return builder.add(builder.mul(row, width), column)

            def ask_ahead(entry: Any) -> None:
                later = builder.add(entry, entry.type(_AHEAD))
                exists = builder.icmp_signed("<", later, rows.nitems)
                coming = builder.gep(table.data, [start_of(builder.select(exists, later, entry))])
                for lane in range(0, lanes, LINE_BYTES // context.get_abi_sizeof(stored)):
                    build_prefetch(builder, builder.gep(coming, [_INT(lane)]))

            total = cgutils.alloca_once_value(builder, sums(None))
            with cgutils.for_range(builder, end, start=first) as loop:
                ask_ahead(loop.index)
                start = start_of(loop.index)
                part = builder.load(at(table, start, ir.VectorType(stored, lanes)), align=1)
                if stored != real:  # The bits of bfloat16 are the upper half of float32's.
                    part = builder.shl(builder.zext(part, words), words([_HALF] * lanes))
                    part = builder.bitcast(part, sums)
                value = builder.load(builder.gep(values.data, [loop.index]))
                value = builder.insert_element(sums(None), value, _INT(0))
                value = builder.shuffle_vector(value, value, words(None))
                term = builder.fmul(value, part, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
            builder.store(builder.load(total), at(out, column, sums), align=1)

        return types.void(table, rows, values, span, types.intp, out), build

    return strip


_wide_strip, _middle_strip, _narrow_strip, _one_column = map(_strip, (_WIDE, _MIDDLE, _NARROW, 1))


def fills_registers(channels: int) -> bool:
    """Whether :func:`sum_rows` is quick: each column that is left over costs a pass of its own."""
    return channels % _NARROW == 0


@kernel
def sum_rows(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    table: np.ndarray,
    out: np.ndarray,
) -> None:
    """Rows of the product of a matrix, with `values` of ``[heads, entries]``, and a `table`.

    The columns of `table` and of `out` are divided among the heads.
    """
    channels, total = table.shape[1] // len(values), np.empty(table.shape[1], values.dtype)
    for head in range(len(values)):
        weights, first, end = values[head], head * channels, (head + 1) * channels
        for i in range(start, stop):
            span, column = (np.intp(indptr[i]), np.intp(indptr[i + 1])), first
            while column + _WIDE <= end:
                _wide_strip(table, indices, weights, span, column, total)
                column += _WIDE
            if column + _MIDDLE <= end:
                _middle_strip(table, indices, weights, span, column, total)
                column += _MIDDLE
            while column + _NARROW <= end:
                _narrow_strip(table, indices, weights, span, column, total)
                column += _NARROW
            for last in range(column, end):
                _one_column(table, indices, weights, span, last, total)
            for c in range(np.uintp(first), np.uintp(end)):
                out[i, c] = narrowed(total[c], out)
