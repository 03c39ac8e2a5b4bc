"""Arithmetic spelt out in LLVM's vectors, where the compiler would leave half the processor idle.

It is portable: LLVM picks each machine's instructions.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from salton.kernels.arrays import Array
from salton.kernels.jit import kernel, reduction, u
from salton.kernels.numba_internals import cgutils, has_feature

RUN = 32  # This many values are handled at once.
TILE_ROWS = 6
_INT32 = ir.IntType(32)


def _integers(bits: int, lanes: int = RUN) -> Any:
    return ir.VectorType(ir.IntType(bits), lanes)


def _pointer(builder: Any, address: Any, kind: Any, number: Any) -> Any:
    return builder.gep(builder.inttoptr(address, kind.as_pointer()), [number])


def _load(builder: Any, address: Any, kind: Any, number: Any) -> Any:
    return builder.load(_pointer(builder, address, kind, number), align=1)


def _repeated(builder: Any, value: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _INT32(0))
    return builder.shuffle_vector(first, first, _integers(32, lanes)(None))


def _add_products(builder: Any, sums: Any, a: Any, b: Any) -> None:
    """Multiplies two runs of small integers and adds them by pairs, which is one instruction."""
    products = builder.mul(builder.sext(a, _integers(32)), builder.sext(b, _integers(32)))
    lanes = (_integers(32, RUN // 2)(list(range(start, RUN, 2))) for start in (0, 1))
    pairs = builder.add(*(builder.shuffle_vector(products, products, mask) for mask in lanes))
    builder.store(builder.add(builder.load(sums), pairs), sums)


def _product_of_runs(typing_context: Any, small: Any, large: Any, runs: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = cgutils.alloca_once_value(builder, _integers(32, RUN // 2)(None))
        with cgutils.for_range(builder, arguments[2]) as run:
            a = _load(builder, arguments[0], _integers(8), run.index)
            _add_products(builder, sums, a, _load(builder, arguments[1], _integers(16), run.index))
        kind = ir.FunctionType(_INT32, [_integers(32, RUN // 2)])
        name = f"llvm.vector.reduce.add.v{RUN // 2}i32"
        add_up = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add_up, [builder.load(sums)])

    return numba.int32(numba.uintp, numba.uintp, numba.int64), generate


# The dot product of some runs of int8 and of int16, at two addresses.
product_of_runs = cast(Callable[[int, int, int], int], intrinsic(_product_of_runs))


def _multiply_tile(typing_context: Any, rows: Any, columns: Any, pairs: Any, out: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, columns, pairs, out = arguments
        number, half = pairs.type, _integers(32, RUN // 2)
        # Both halves of the columns are done at once only where there are registers for it.
        has_registers = has_feature(context, "avx512bw")
        for sides in [(0, 1)] if has_registers else [(0,), (1,)]:
            cells = [(row, side) for row in range(TILE_ROWS) for side in sides]
            sums = {cell: cgutils.alloca_once_value(builder, half(None)) for cell in cells}
            with cgutils.for_range(builder, pairs) as pair:
                for row, side in cells:
                    at = builder.add(builder.mul(pairs, number(row)), pair.index)
                    own = _repeated(builder, _load(builder, rows, _INT32, at), RUN // 2)
                    at = builder.add(builder.mul(pair.index, number(2)), number(side))
                    others = _load(builder, columns, _integers(16), at)
                    own = builder.bitcast(own, _integers(16))
                    _add_products(builder, sums[row, side], own, others)
            for (row, side), total in sums.items():
                place = _pointer(builder, out, half, number(2 * row + side))
                builder.store(builder.load(total), place, align=1)
        return context.get_dummy_value()

    return numba.void(numba.uintp, numba.uintp, numba.int64, numba.uintp), generate


# This multiplies int16 [TILE_ROWS, pairs, 2] by [pairs, RUN, 2] into int32 [TILE_ROWS, RUN]. Each
# matrix is given by its address.
multiply_tile = cast(Callable[[int, int, int, int], None], intrinsic(_multiply_tile))


@kernel
def interleaved(codes: Array) -> Array:
    """Lays out runs of int16 rows as the columns that `multiply_tile` takes. A pair is an int32."""
    pairs = codes.view(np.int32)
    runs = np.zeros((-(-len(codes) // RUN), pairs.shape[1], RUN), np.int32)
    for row in range(len(codes)):
        for i in range(pairs.shape[1]):
            runs[u(row // RUN), i, u(row % RUN)] = pairs[row, i]
    return runs


def _join_bits(typing_context: Any, out: Any, highs: Any, first: Any, lows: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        out, highs, first, lows, width = arguments
        address, skipped = cgutils.unpack_tuple(builder, lows)
        number, words, values = width.type, _integers(64, 4), _integers(32, 8)
        pairs, shifts = words(None), words(None)
        for lane in range(4):  # One read has the low bits of two numbers.
            bit = builder.add(skipped, builder.mul(width, number(2 * lane)))
            word = _load(
                builder, builder.add(address, builder.lshr(bit, number(3))), number, number(0)
            )
            pairs = builder.insert_element(pairs, word, _INT32(lane))
            shifts = builder.insert_element(shifts, builder.and_(bit, number(7)), _INT32(lane))
        pairs = builder.lshr(pairs, shifts)
        mask = _repeated(builder, builder.sub(builder.shl(number(1), width), number(1)), 4)
        second = builder.and_(builder.lshr(pairs, _repeated(builder, width, 4)), mask)
        pairs = builder.or_(builder.and_(pairs, mask), builder.shl(second, words([32] * 4)))
        first, width = (_repeated(builder, builder.trunc(own, _INT32), 8) for own in (first, width))
        high = builder.zext(_load(builder, highs, _integers(8, 8), number(0)), values)
        joined = builder.or_(
            builder.shl(builder.add(high, first), width), builder.bitcast(pairs, values)
        )
        builder.store(joined, _pointer(builder, out, values, number(0)), align=1)
        return context.get_dummy_value()

    whole = numba.int64
    return numba.void(whole, whole, whole, numba.types.UniTuple(whole, 2), whole), generate


# This writes eight uint32 to an address. The high bits of each are a byte at `highs`, plus `first`.
# Its low bits, up to 28, are packed at an address, after a few bits that are skipped.
join_bits = cast(Callable[[int, int, int, tuple[int, int], int], None], intrinsic(_join_bits))


@reduction
def four_dots(vector: Array, rows: Array, first: int) -> tuple[np.float32, ...]:
    """Takes the dot product with four rows, which is little slower than with one."""
    a = b = c = d = np.float32(0)
    for i in range(len(vector)):
        a, b = a + vector[i] * rows[u(first), i], b + vector[i] * rows[u(first + 1), i]
        c, d = c + vector[i] * rows[u(first + 2), i], d + vector[i] * rows[u(first + 3), i]
    return a, b, c, d
