"""Turns numbers from outside into unit vectors, or into an error that says which is unusable."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from salton.errors import InputError
from salton.kernels.arrays import Array
from salton.kernels.jit import kernel
from salton.types.space import Vectors

MAX_DIMENSIONS = 65_536


def real_array(values: object, name: Callable[[int], str]) -> Array:
    """Reads one vector or a matrix of them. `name` words a row for an error message."""
    try:
        array = np.asarray(values)
        if array.dtype == object:  # This is a column of lists, or has integers past 64 bits.
            array = np.array(array.tolist(), np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(_uneven(values, name) or f"vectors must be numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"vectors must hold real numbers, not {array.dtype}")
    if array.ndim not in (1, 2):
        raise InputError(f"expected a vector or a matrix, not an array of shape {array.shape}")
    return array


def _uneven(rows: object, name: Callable[[int], str]) -> str | None:
    try:
        sizes = [len(row) for row in rows]  # type: ignore[attr-defined]
    except TypeError:
        return None
    usual = np.bincount(sizes).argmax()
    odd = next((row for row, size in enumerate(sizes) if size != usual), None)
    return None if odd is None else f"{name(odd)} has {sizes[odd]} dimensions, and others {usual}"


def require_direction(peaks: Array, name: Callable[[int], str]) -> None:
    """`peaks` is the largest magnitude in each row."""
    for row in np.flatnonzero(~np.isfinite(peaks) | (peaks == 0))[:1]:
        fault = "is zero, so it has no direction" if peaks[row] == 0 else "holds NaN or infinity"
        raise InputError(f"{name(int(row))} {fault}")


@kernel
def _unit_rows(rows: Array) -> tuple[Array, Array, bool]:
    """Returns the rows at length 1, each one's peak, and whether all have a direction.

    Scaling by the peak first keeps the squares in range.
    """
    units, peaks, are_usable = np.empty(rows.shape, np.float32), np.empty(len(rows)), True
    for row in range(len(rows)):
        peak = squares = 0.0
        for value in rows[row]:
            peak = peak if abs(value) <= peak or peak != peak else abs(value)
        for value in rows[row]:
            squares += (value / peak) ** 2
        length = squares**0.5
        for i in range(rows.shape[1]):
            units[row, i] = rows[row, i] / peak / length
        peaks[row] = peak
        are_usable &= 0 < peak < np.inf
    return units, peaks, are_usable


def given_rows(vectors: object) -> Sequence[Any] | Array:
    """A list of rows stays one, so that a fault in a row can be named by its document."""
    if not isinstance(vectors, Vectors):
        raise InputError('wrap vectors as salton.Vectors(values, model="the model that made them")')
    rows = vectors.values
    if not (isinstance(rows, list | tuple) and rows and all(map(_is_row, rows))):
        rows = real_array(rows, lambda row: f"vector {row}")
        rows = rows[None] if rows.ndim == 1 and len(rows) else rows
    if len(rows) and len(rows[0]) > MAX_DIMENSIONS:
        raise InputError(f"vectors have at most {MAX_DIMENSIONS:,} dimensions")
    return rows  # type: ignore[no-any-return]


def _is_row(value: object) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1


def in_space(rows: Sequence[Any] | Array, dimensions: int, name: Callable[[int], str]) -> Array:
    """Rows as an index stores and searches them."""
    for number, row in enumerate(rows[:1] if isinstance(rows, np.ndarray) else rows):
        if len(row) != dimensions:
            raise InputError(
                f"{name(number)} has {len(row)} dimensions, but the index's have {dimensions}"
            )
    matrix = real_array(rows, name).reshape(len(rows), dimensions)
    units, peaks, are_usable = _unit_rows(matrix.astype(np.float64, order="C"))
    if not are_usable:
        require_direction(peaks, name)
    return units
