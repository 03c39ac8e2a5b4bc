"""Queries, labels and runs as records whose cells are known by their role."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import pyarrow as pa

from salton.errors import InputError
from salton.formats.tables.names import fold

Cells = dict[str, Any]


class Record(NamedTuple):
    place: str
    cells: Cells  # by role
    unused: tuple[str, ...] = ()  # the names of its other columns

    def error(self, message: str) -> InputError:
        return InputError(f"{self.place}: {message}")

    def as_id(self, value: object) -> str:
        """Returns "" for a missing id. A table with a gap among whole numbers makes them floats."""
        if value is None or isinstance(value, str):
            return value or ""
        if isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0:
            return str(math.floor(value))
        raise self.error(f"an id is a string or a whole number, not {value!r:.60}")


@dataclass(frozen=True, eq=False)
class Layout:
    """The forms that one kind of input takes."""

    name: str
    columns: Mapping[str, tuple[str, ...]]  # for each role, its folded names, best first
    from_pair: Callable[[Any, Any], Iterable[Cells]]  # a key and a value of a mapping
    from_line: Callable[[str], Cells | None]  # a line of a file without a header
    line_form: str
    sheets: tuple[str, ...]  # the names that mark its sheet of a workbook
    from_markup: Callable[[str], Iterable[tuple[int, Cells]]] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for names in self.columns.values() for name in names)


def as_number(value: object) -> float | None:
    with suppress(ValueError, TypeError, OverflowError):
        number = float(value.replace(",", ".") if isinstance(value, str) else value)  # type: ignore[arg-type]
        return None if math.isnan(number) else number
    return None


def records_in(given: Any, layout: Layout, name: str) -> Iterator[Record]:
    """Reads a mapping by query, a list of rows, or a data frame."""
    if isinstance(given, Mapping):
        for key, value in given.items():
            for cells in layout.from_pair(key, value):
                yield Record(f"{name}, query {key!r:.60}", cells)
        return
    if hasattr(given, "__arrow_c_stream__"):
        try:
            given = pa.table(given).to_pylist()
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"{name}: not a table with one type a column ({error})") from None
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be a path, a mapping or a list of records")
    for number, row in enumerate(given, 1):
        place = f"{name}, record {number}"
        if not isinstance(row, Mapping | str):
            raise InputError(f"{place}: expected a mapping, not a {type(row).__name__}")
        yield record_of(place, {"query": row} if isinstance(row, str) else row, layout)


def record_of(place: str, row: Mapping[Any, Any], layout: Layout) -> Record:
    roles, unused = _roles(tuple(row), layout)
    filled = tuple(str(name) for name in unused if row[name] is not None)
    cells = {role: None if _is_gap(row[name]) else row[name] for role, name in roles.items()}
    return Record(place, cells, filled)


def _is_gap(value: object) -> bool:
    """pandas fills an empty cell with NaN."""
    return isinstance(value, float) and math.isnan(value)


@lru_cache(maxsize=16)
def _roles(names: tuple[Any, ...], layout: Layout) -> tuple[dict[str, Any], list[Any]]:
    """Returns the column that plays each role, and the columns that play none."""
    by_fold = {fold(str(name)): name for name in reversed(names)}
    roles = {
        role: by_fold[best]
        for role, known in layout.columns.items()
        if (best := next(filter(by_fold.__contains__, known), None))
    }
    return roles, [name for name in names if name not in roles.values()]
