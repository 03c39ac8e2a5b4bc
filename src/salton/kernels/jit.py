"""How Salton's Numba kernels are compiled.

Numba checks no bounds: a kernel reads mapped bytes only after their checksum has passed.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from salton.kernels.numba_internals import borrowed_array, cgutils, keep_compiled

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


# A function with this decorator may allocate arrays.
kernel = _compiler()
# A function with this one allocates nothing, and so is spared atomic reference counts.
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
uint32_at = _loader(numba.uint32)
int64_at = _loader(numba.int64)
float64_at = _loader(numba.float64)


def _set_int64(typing_context: Any, address: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], ir.IntType(64).as_pointer())
        builder.store(arguments[1], pointer, align=1)
        return context.get_dummy_value()

    return numba.void(numba.int64, numba.int64), generate


set_int64 = cast(Callable[[int, int], None], intrinsic(_set_int64))


def _array_at(typing_context: Any, address: Any, size: Any, dtype: Any) -> Any:
    kind = numba.types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return borrowed_array(context, builder, kind, arguments[0], arguments[1])

    return kind(numba.int64, numba.int64, dtype), generate


# This is an array of some size and type at an address. Numba's `carray` needs reference counts.
array_at = cast(Callable[[int, int, Any], Any], intrinsic(_array_at))


def _new_record(typing_context: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = cgutils.alloca_once(builder, ir.IntType(64), size=-(-dtype.dtype.size // 8))
        return builder.bitcast(words, context.get_value_type(dtype.dtype))

    return dtype.dtype(dtype), generate


# This is a record on the stack. One that is taken from an array does not keep that array alive.
new_record = cast(Callable[[Any], Any], intrinsic(_new_record))


def _on_word(instruction: str, *flags: bool) -> Callable[[int], int]:
    def typed(typing_context: Any, word: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(arguments[0], *map(ir.IntType(1), flags))

        return word(word), generate

    return cast(Callable[[int], int], intrinsic(typed))


count_ones = _on_word("ctpop")
swap_bytes = _on_word("bswap")
# The flag asks for the word's width where no bit is set.
leading_zeros = _on_word("ctlz", False)
trailing_zeros = _on_word("cttz", False)


@step
def lowest_one(word: int) -> int:
    """Returns the place of the lowest bit that is set."""
    return wide(trailing_zeros(word))


def _prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, number = context.get_value_type(numba.types.voidptr), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # The flags ask for a read, into every level of the cache, as data.
        builder.call(fetch, [builder.inttoptr(arguments[0], pointer), *map(number, (0, 3, 1))])
        return context.get_dummy_value()

    return numba.void(numba.int64), generate


# This starts to load an address, which need not be a valid one.
prefetch = cast(Callable[[int], None], intrinsic(_prefetch))
