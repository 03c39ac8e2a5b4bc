"""Every use of Numba's private names. pyproject.toml holds Numba to the release that has them.

Most of it is Numba's cache of compiled kernels, made quicker to open and safe across changes.
"""

import logging
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from xxhash import xxh3_64_hexdigest

__all__ = ["borrowed_array", "cgutils", "has_feature", "keep_compiled"]


def has_feature(context: Any, feature: str) -> bool:
    """Tells whether the processor that a kernel is compiled for has one of LLVM's features."""
    return f"+{feature}" in context.codegen().magic_tuple()[2].split(",")


def borrowed_array(context: Any, builder: Any, kind: Any, address: Any, size: Any) -> Any:
    """Emits an array of one dimension that does not own its memory."""
    array = context.make_array(kind)(context, builder)
    step = size.type(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    data = builder.inttoptr(address, array.data.type)
    context.populate_array(
        array, data=data, shape=[size], strides=[step], itemsize=step, meminfo=None
    )
    return array._getvalue()


def keep_compiled(dispatcher: Any) -> None:
    """Turns on caching, in place of Numba's `enable_caching`."""
    try:
        dispatcher._cache = _Cache(dispatcher.py_func)
    except RuntimeError:
        _tell_once("compiling in each process, since no folder is writable; set NUMBA_CACHE_DIR")


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own method first imports all that it could compile, which is a sixth of a short
        # run.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            try:
                if (loaded := self._load_overload(sig, target_context)) is not None:
                    return loaded
            except (ImportError, AttributeError):  # Another release left names that are gone.
                self.flush()
        _tell_once("compiling for this machine, which happens once")
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError as error:
            _tell_once(f"cannot keep what is compiled ({error.strerror}); set NUMBA_CACHE_DIR")

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # Numba's own stamp would miss a change to a function that a kernel in another file calls.
        return super()._index_key(sig, codegen), _fingerprint()


@cache
def _fingerprint() -> str:
    """Hashes every file that has to do with kernels."""
    sources = map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))
    return xxh3_64_hexdigest(b"".join(s for s in sources if b"kernels.jit" in s or b"numba" in s))


@cache
def _tell_once(message: str) -> None:
    logging.getLogger("salton").warning("salton: %s", message)
