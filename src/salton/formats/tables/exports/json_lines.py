"""An export as JSON Lines: a flat object for each document, with tags for what JSON lacks."""

import io
import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, repeat
from typing import IO, Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError
from salton.formats.input_file import Chunk, InputFile, in_batches
from salton.formats.tables.exports.layout import (
    MARK,
    VECTOR,
    VERSION,
    Field,
    field_name,
    vector_column,
)
from salton.formats.tables.exports.tags import tagged, untagged
from salton.kernels.arrays import Array
from salton.types.sync_options import TableOptions

START = rb'\{ ?"%b":' % MARK.encode()
_NEEDS_ESCAPING = re.compile(r'[\x00-\x1f"\\]')
_PLAIN_KINDS = ("string", "integer", "boolean", "bigint", "string[]", "integer[]", "boolean[]")


def encoded(fields: list[Field], table: pa.Table, vectors: Array | None) -> bytes:
    present = [field for field in fields if any(field.arrays(table))]
    columns = {field.name: json_values(field, table) for field in present}
    if vectors is not None:
        columns[VECTOR] = [text and msgspec.Raw(text) for text in vector_texts(vectors).to_pylist()]
    record = _record_type((MARK, *columns))
    return msgspec.json.Encoder().encode_lines(
        list(map(record, repeat(VERSION), *columns.values()))
    )


@lru_cache(16)
def _record_type(keys: tuple[str, ...]) -> Callable[..., Any]:
    """Returns a maker of objects that leave out missing values. A struct is the faster one."""
    if any(map(_NEEDS_ESCAPING.search, keys)):  # msgspec refuses such a name for a struct's field.
        return lambda *values: {k: v for k, v in zip(keys, values, strict=True) if v is not None}
    names = {f"key{number}": key for number, key in enumerate(keys)}
    members = [(name, Any, None) for name in names]
    return msgspec.defstruct("Record", members, rename=names, omit_defaults=True, gc=False)


def json_values(field: Field, table: pa.Table) -> list[Any]:
    """Returns a field's values as JSON can hold them."""
    values = field.values(table)
    is_finite = field.kind == "float" and all(is_finite_floats(a) for _, a in field.arrays(table))
    return values if is_finite or field.kind in _PLAIN_KINDS else list(map(tagged, values))


def is_finite_floats(values: pa.Array) -> bool:
    return values.type == pa.float64() and not pc.is_inf(values).true_count


def json_texts(field: Field, table: pa.Table) -> pa.Array:
    values = json_values(field, table)
    return pa.array(
        [None if v is None else msgspec.json.encode(v) for v in values], pa.large_string()
    )


def vector_texts(vectors: Array) -> pa.Array:
    """Arrow spells each number with the fewest digits that give the same float32 back."""
    numbers = vector_column(vectors).cast(pa.list_(pa.string()))
    return pc.binary_join_element_wise("[", pc.binary_join(numbers, ","), "]", "")


def value_in(text: str) -> Any:
    return untagged(json.loads(text))


def read(input_file: InputFile) -> Iterator[Chunk]:
    input_file.encoding = input_file.options.encoding or "utf-8-sig"
    for records, starts in in_batches(_records(input_file)):
        keys = dict.fromkeys(chain.from_iterable(records))
        yield Chunk({key: [record.get(key) for record in records] for key in keys}, starts)


def _records(input_file: InputFile) -> Iterator[tuple[int, int, dict[str, Any]]]:
    with input_file.text() as text:
        for number, line in enumerate(text, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
                if not isinstance(record, dict):
                    raise InputError(f"it is a {type(record).__name__}")
                if '"$' in line:
                    record = {key: untagged(value) for key, value in record.items()}
            except (ValueError, RecursionError) as error:
                fault = f"not readable ({error}); write one JSON object a line, with ISO 8601 dates"
                raise input_file.error(fault, number) from None
            yield number, len(line), record


def read_changes(file: IO[bytes]) -> list[dict[str, Any]]:
    """Reads updates, each with just the keys that its line has. An export's own are left out."""
    input_file = InputFile(str(file.name), io.BytesIO(file.read()), TableOptions())
    return [
        {name: value for key, value in record.items() if (name := field_name(key)) is not None}
        for _, _, record in _records(input_file)
    ]
