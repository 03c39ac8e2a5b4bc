"""How Salton's Numba kernels are compiled.

Numba checks no bounds: a kernel reads mapped bytes only after their checksum has passed.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from salton.kernel_cache import keep_compiled

Function = TypeVar("Function", bound=Callable[..., Any])

# An unsigned index spares the test for counting from the end.
u: Callable[[Any], int] = cast(Any, np.uint64)
# Numba's own `int` leaves a narrow integer narrow.
wide: Callable[[Any], int] = cast(Any, np.int64)


def _compiler(**options: object) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        keep_compiled(compiled)
        return cast(Function, compiled)

    return decorate


# May allocate arrays.
kernel = _compiler()
# Allocates nothing, and so is spared the atomic reference counts on its arguments.
loop = _compiler(_nrt=False)
# The same, and only for other kernels to call.
step = _compiler(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)
# A floating-point sum that may be vectorised. Never inlined, so all callers get the same bits.
reduction = _compiler(_nrt=False, no_cpython_wrapper=True, fastmath={"reassoc"})


def _loader(kind: Any) -> Callable[[int], int]:
    def typed(typing_context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer = context.get_value_type(kind).as_pointer()
            return builder.load(builder.inttoptr(arguments[0], pointer), align=1)

        return kind(numba.int64), generate

    return cast(Callable[[int], int], intrinsic(typed))


# Reading by address lets one kernel call reach the arrays of any number of segments.
byte_at = _loader(numba.uint8)
int64_at = _loader(numba.int64)


def _pointer(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(numba.types.voidptr))

    return numba.types.voidptr(numba.int64), generate


pointer_to = cast(Callable[[int], Any], intrinsic(_pointer))


def _on_word(instruction: str) -> Callable[[int], int]:
    def typed(typing_context: Any, word: Any) -> Any:
        return word(word), lambda _, builder, __, given: getattr(builder, instruction)(given[0])

    return cast(Callable[[int], int], intrinsic(typed))


count_ones = _on_word("ctpop")
swap_bytes = _on_word("bswap")


@step
def lowest_one(word: int) -> int:
    """The place of the lowest bit that is set."""
    return wide(count_ones(~word & word - u(1)))


def _prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, number = context.get_value_type(numba.types.voidptr), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every level of the cache, as data.
        builder.call(fetch, [builder.inttoptr(arguments[0], pointer), *map(number, (0, 3, 1))])
        return context.get_dummy_value()

    return numba.void(numba.int64), generate


# Starts to load an address, which need not be a valid one.
prefetch = cast(Callable[[int], None], intrinsic(_prefetch))


def _product_of_runs(typing_context: Any, small: Any, large: Any, runs: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def vector(bits: int, lanes: int = RUN) -> Any:
            return ir.VectorType(ir.IntType(bits), lanes)

        def widened(address: Any, bits: int, run: Any) -> Any:
            first = builder.inttoptr(address, vector(bits).as_pointer())
            return builder.sext(builder.load(builder.gep(first, [run]), align=1), vector(32))

        sums = cgutils.alloca_once_value(builder, vector(32, RUN // 2)(None))
        with cgutils.for_range(builder, arguments[2]) as run:
            a, b = widened(arguments[0], 8, run.index), widened(arguments[1], 16, run.index)
            products = builder.mul(a, b)
            lanes = (vector(32, RUN // 2)(list(range(start, RUN, 2))) for start in (0, 1))
            pairs = builder.add(*(builder.shuffle_vector(products, products, m) for m in lanes))
            builder.store(builder.add(builder.load(sums), pairs), sums)
        kind = ir.FunctionType(ir.IntType(32), [vector(32, RUN // 2)])
        name = f"llvm.vector.reduce.add.v{RUN // 2}i32"
        add_up = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add_up, [builder.load(sums)])

    return numba.int32(numba.uintp, numba.uintp, numba.int64), generate


# The dot product of some runs of int8 and of int16, at two addresses. Spelt out in vectors, since
# the compiler makes a plain loop half as wide as the processor allows.
RUN = 32
product_of_runs = cast(Callable[[int, int, int], int], intrinsic(_product_of_runs))


def _run_at_least(typing_context: Any, address: Any, least: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, number = ir.VectorType(ir.DoubleType(), RUN), ir.IntType(32)
        values = builder.load(builder.inttoptr(arguments[0], kind.as_pointer()), align=8)
        first = builder.insert_element(kind(None), arguments[1], number(0))
        cuts = builder.shuffle_vector(first, first, ir.VectorType(number, RUN)(None))
        bits = builder.bitcast(builder.fcmp_ordered(">=", values, cuts), ir.IntType(RUN))
        return builder.zext(bits, ir.IntType(64))

    return numba.uint64(numba.int64, numba.float64), generate


# For a run of float64 at an address, a bit for each: whether it reaches a value.
run_at_least = cast(Callable[[int, float], int], intrinsic(_run_at_least))
