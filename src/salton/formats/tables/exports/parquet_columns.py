"""An export as Parquet. A field of one kind has its own type, and any other is text."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from salton.formats.input_file import Chunk, InputFile
from salton.formats.tables.exports.json_lines import json_texts, value_in
from salton.formats.tables.exports.layout import MARK, VECTOR, VERSION, Field, vector_column
from salton.formats.tables.parquet import read_parquet
from salton.index.fields import reader_of, type_of
from salton.kernels.arrays import TEXT, Array

# A column of text that stands for other values names their kind in its metadata.
_SPELT_KINDS = ("mixed", "json", "decimal", "bigint")
_KEY = MARK.encode()


def schema_of(fields: list[Field], dimensions: int | None) -> pa.Schema:
    columns = [
        pa.field(field.name, TEXT, metadata={_KEY: field.kind})
        if field.kind in _SPELT_KINDS
        else pa.field(field.name, type_of(field.kind))
        for field in fields
    ]
    # Parquet cannot hold a missing list of a fixed size.
    columns += [pa.field(VECTOR, pa.list_(pa.float32()))] * (dimensions is not None)
    return pa.schema(columns, {_KEY: str(VERSION)})


def encoded(
    schema: pa.Schema, fields: list[Field], table: pa.Table, vectors: Array | None
) -> pa.Table:
    columns = [
        json_texts(field, table)
        if field.kind == "mixed"
        else next((array for _, array in field.arrays(table)), pa.nulls(len(table)))
        for field in fields
    ]
    columns += [] if vectors is None else [vector_column(vectors)]
    return pa.table(columns, schema=schema)


def writer_of(file: IO[bytes], schema: pa.Schema) -> Any:
    """Texts and vectors hardly repeat, so a dictionary or statistics of them only cost time."""
    fields = [name for name in schema.names if name not in ("id", "title", "text", VECTOR)]
    return pq.ParquetWriter(file, schema, use_dictionary=fields, write_statistics=["id", *fields])


def is_export(input_file: InputFile) -> bool:
    try:
        return _KEY in (pq.read_schema(input_file.file).metadata or ())
    except (pa.ArrowException, OSError, UnicodeError):
        return False  # Reading it as any other table says what is wrong.


def read(input_file: InputFile) -> Iterator[Chunk]:
    schema = pq.read_schema(input_file.file)
    kinds = {field.name: (field.metadata or {}).get(_KEY, b"").decode() for field in schema}
    for chunk in read_parquet(input_file, is_exact=True):
        for name in (name for name, kind in kinds.items() if kind in _SPELT_KINDS):
            read = value_in if kinds[name] == "mixed" else reader_of(f"{kinds[name]}:{name}")
            try:
                texts = pa.array(chunk.columns[name]).to_pylist()
                chunk.columns[name] = [None if text is None else read(text) for text in texts]
            except (ArithmeticError, RecursionError, TypeError, ValueError) as error:
                fault = f"column {name!r} is not as it was exported ({error}); export again"
                raise input_file.error(fault) from None
        yield chunk
