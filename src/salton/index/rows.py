"""Turns users' documents into Arrow tables of bounded size: id, title, text, and fields."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from numbers import Integral
from operator import length_hint
from typing import Any, TypeAlias
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError, listing
from salton.index.fields import field_columns, name_of, values_of
from salton.kernels.arrays import TEXT, Array, flat
from salton.types.location import LOCATION_FIELDS

OWN_COLUMNS = ("id", "title", "text")
MAX_DOCUMENT_BYTES = 256 << 20
MAX_ID_BYTES = 8192
MAX_FIELDS = 1000
_BATCH_ROWS = 8192
_BATCH_BYTES = 4 << 20

Column: TypeAlias = pa.Array | pa.ChunkedArray | Sequence[Any]
Columns: TypeAlias = Mapping[Any, Column]
# It gives batches the columns that are their id, title and text.
Assign: TypeAlias = Callable[[Iterable[Columns]], Iterable[Columns]]


def tables_of(documents: Any, assign: Assign = iter) -> Iterator[pa.Table]:
    """Reads an iterable of mappings, or anything that streams Arrow: pandas, Polars, PyArrow."""
    seen = 0
    for columns in assign(columns for columns, _ in _column_batches(documents)):
        require_unreserved(columns)
        table = table_of(columns, seen)
        seen += len(table)
        yield from bounded(table, text_bytes(table), _BATCH_BYTES)


def given_batches(documents: Any) -> Iterator[tuple[Columns, dict[Any, Array]]]:
    """Yields each batch's columns, and which rows have each key. A table's rows have all."""
    for columns, rows in _column_batches(documents):
        is_even = not rows or sum(map(len, rows)) == len(rows) * len(columns)
        yield (
            columns,
            {
                name: np.ones(len(values), np.bool_)
                if is_even
                else np.array([name in r for r in rows])
                for name, values in columns.items()
            },
        )


def require_unreserved(columns: Columns) -> None:
    if reserved := columns.keys() & LOCATION_FIELDS:
        raise InputError(f"sync keeps places in files under {listing(reserved)}; rename yours")


def table_of(columns: Mapping[Any, Column], seen: int = 0) -> pa.Table:
    if "id" not in columns:
        raise InputError(f'every document needs an "id"; these have only {listing(columns)}')
    if len(columns) > MAX_FIELDS + len(OWN_COLUMNS):
        raise too_many_fields()
    ids = _ids(columns["id"], seen)
    table = {"id": ids}
    for name in ("title", "text"):
        table[name] = _text(name, columns.get(name, pa.nulls(len(ids))), ids)
    for name, values in columns.items():
        if not isinstance(name, str) or name.encode(errors="replace").decode() != name:
            raise InputError(f"field names are strings of valid Unicode, and {name!r} is not")
        if name not in OWN_COLUMNS:
            table.update(field_columns(name, values, ids))
    rows = pa.table(table)
    for row in np.flatnonzero(text_bytes(rows) > MAX_DOCUMENT_BYTES)[:1]:
        raise InputError(
            f"document {ids[row].as_py()!r} is over {MAX_DOCUMENT_BYTES >> 20} MiB; split it"
        )
    return rows


def too_many_fields() -> InputError:
    return InputError(f"an index holds at most {MAX_FIELDS:,} fields; nest rare ones in a dict")


def as_id(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Integral | UUID) and not isinstance(value, bool):
        return str(value)
    raise InputError(f"an id is a string or a whole number, not {value!r}")


def ids_in(ids: Any) -> list[str]:
    """Reads many ids, or one."""
    many = isinstance(ids, Iterable) and not isinstance(ids, str | bytes)
    return list(map(as_id, ids if many else [ids]))


def mappings_of(documents: Any, is_assigned: bool = True) -> Iterator[dict[str, Any]]:
    """Turns what `tables_of` takes into mappings of the same keys, with values as they are stored.

    Unless `is_assigned`, the columns named id, title and text may yet turn out to be fields.
    """
    seen = 0
    for columns, given in given_batches(documents):
        require_unreserved(columns)
        size = max(map(len, columns.values()), default=0)
        if is_assigned and "id" in columns:
            table = table_of(columns, seen)
            stored = [(c, table[c]) for c in table.column_names if ":" in c or c in columns]
        else:
            numbers = pa.array(np.arange(size) + seen + 1)
            stored = [c for n, own in columns.items() for c in field_columns(n, own, numbers)]
        rows: list[dict[str, Any]] = [{} for _ in range(size)]
        for name, mask in given.items():
            for row in np.flatnonzero(mask).tolist():
                rows[row][name] = None
        for column, values in stored:
            name = name_of(column) if ":" in column else column
            for own, value in zip(rows, values_of(column, values), strict=True):
                if value is not None and name in own:
                    own[name] = value
        seen += size
        yield from rows


def text_bytes(table: pa.Table) -> Array:
    sizes: Array = pc.add(pc.binary_length(table["title"]), pc.binary_length(table["text"]))
    return np.asarray(sizes)


def bounded(table: pa.Table, sizes: Array, most: int) -> Iterator[pa.Table]:
    """Slices that pass `most` by one row's size at the most."""
    group = (np.cumsum(sizes) - sizes) // most
    starts = [0, *(np.flatnonzero(np.diff(group)) + 1).tolist()]
    for start, stop in zip(starts, [*starts[1:], len(table)], strict=True):
        yield table[start:stop]


def _column_batches(documents: Any) -> Iterator[tuple[Columns, list[dict[Any, Any]]]]:
    """Yields each batch's columns, and the mappings that they came from, if any."""
    if hasattr(documents, "iloc"):
        yield from ((columns, []) for columns in _pandas_batches(documents))
    elif hasattr(documents, "__arrow_c_stream__"):
        for batch in pa.RecordBatchReader.from_stream(documents):
            for start in range(0, len(batch), _BATCH_ROWS):
                columns = batch[start : start + _BATCH_ROWS].columns
                yield _named(batch.column_names, columns), []
    elif isinstance(documents, str | bytes | Mapping) or not isinstance(documents, Iterable):
        raise InputError(
            f"documents are a list of mappings or a table, not one {type(documents).__name__}"
        )
    else:
        for rows in _row_batches(documents):
            names = set().union(*rows)
            if len(names) > MAX_FIELDS + len(OWN_COLUMNS):
                raise too_many_fields()
            ordered = [*rows[0], *sorted(names.difference(rows[0]), key=str)]
            yield {name: list(map(dict.get, rows, repeat(name))) for name in ordered}, rows


def _named(names: list[Any], columns: list[Column]) -> dict[Any, Column]:
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise InputError(f"the table has several columns named {listing(repeated)}")
    return dict(zip(names, columns, strict=True))


def _pandas_batches(frame: Any) -> Iterator[Mapping[Any, Column]]:
    """Pandas' own Arrow stream refuses a column of mixed types, and copies the frame at once."""
    if frame.ndim != 2:
        raise InputError("add takes a pandas DataFrame, not a Series")
    if "id" not in frame.columns and frame.index.name == "id":
        frame = frame.reset_index()
    for start in range(0, len(frame), _BATCH_ROWS):
        columns = [
            series.where(series.notna(), None).tolist()
            if series.dtype == object
            else pa.array(series)
            for _, series in frame.iloc[start : start + _BATCH_ROWS].items()
        ]
        yield _named(list(frame.columns), columns)


def _row_batches(documents: Iterable[Any]) -> Iterator[list[dict[Any, Any]]]:
    if type(documents) is not list:
        yield from _gathered(documents)
        return
    for start in range(0, len(documents), _BATCH_ROWS):
        rows = documents[start : start + _BATCH_ROWS]
        sizes = map(length_hint, map(dict.get, rows, repeat("text")))
        # The usual case needs no step of Python for each row.
        if set(map(type, rows)) == {dict} and sum(sizes) <= 4 * _BATCH_BYTES:
            yield rows
        else:
            yield from _gathered(rows)


def _gathered(documents: Iterable[Any]) -> Iterator[list[dict[Any, Any]]]:
    rows, size = [], 0
    for document in documents:
        if type(document) is not dict and not isinstance(document, Mapping):
            raise InputError(
                f'a document is a mapping with "id" and "text", not a {type(document).__name__}'
            )
        rows.append(row := dict(document))  # A generator may go on to change the document.
        text = row.get("text")
        size += _BATCH_BYTES // _BATCH_ROWS + (len(text) if type(text) is str else 0)
        if size >= _BATCH_BYTES:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows


def _strings(values: Column) -> pa.Array | None:
    """Returns the values in Arrow, if all are strings or missing."""
    try:
        array = flat(pa.array(values, TEXT) if isinstance(values, Sequence) else values)
        if not isinstance(values, Sequence):
            array.validate(full=True)  # Arrow lets text that is not UTF-8 into an array.
    except (pa.ArrowException, UnicodeEncodeError):
        return None
    is_text = array.type in (pa.string(), TEXT, pa.string_view()) or array.null_count == len(array)
    return array.cast(TEXT) if is_text else None


def _each(values: Column) -> Iterable[Any]:
    try:
        return values if isinstance(values, Sequence) else values.to_pylist()
    except (ValueError, OverflowError) as error:
        raise InputError(f"an id, a title or a text cannot be read: {error}") from None


def _ids(values: Column, seen: int) -> pa.Array:
    ids = _strings(values)
    if ids is None or ids.null_count:
        spelt = []
        for number, value in enumerate(_each(values), seen + 1):
            try:
                spelt.append(as_id(value).encode())
            except (InputError, UnicodeEncodeError) as error:
                raise InputError(f"document number {number} has no usable id: {error}") from None
        ids = pa.array(spelt, TEXT)
    sizes = pc.binary_length(ids).to_numpy()
    for row in np.flatnonzero((sizes == 0) | (sizes > MAX_ID_BYTES))[:1]:
        raise InputError(
            f"document number {seen + row + 1} needs an id of 1 to {MAX_ID_BYTES:,} bytes"
        )
    return ids


def _text(name: str, values: Column, ids: pa.Array) -> pa.Array:
    strings = _strings(values)
    if strings is not None:
        return strings.fill_null("")
    spelt = []
    for row, value in enumerate(_each(values)):
        try:
            spelt.append(b"" if value is None or value != value else str.encode(value))
        except (TypeError, ValueError) as error:
            fault = error if isinstance(value, str) else f"it is a {type(value).__name__}"
            raise InputError(
                f"the {name} of document {ids[row].as_py()!r} must be a valid string: {fault}"
            ) from None
    return pa.array(spelt, TEXT)
