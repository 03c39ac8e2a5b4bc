"""Writes an export in one of its formats, and tells such a file from other tables."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

import pyarrow as pa

from salton.formats.input_file import Chunk, InputFile
from salton.formats.tables.exports import csv_cells, json_lines
from salton.formats.tables.exports.layout import Field, documents_in
from salton.kernels.arrays import Array


def write_export(
    file: IO[bytes],
    file_format: str,
    fields: list[Field],
    dimensions: int | None,
    encode_all: Callable[[Callable[[pa.Table, Array | None], Any]], Iterable[Any]],
) -> None:
    """`encode_all` applies a function to each batch of documents and their vectors, in order."""
    with ExitStack() as stack:
        encode: Callable[..., Any] = json_lines.encoded
        write: Callable[[Any], object] = file.write
        if file_format == "csv":
            encode = csv_cells.encoded
            write(csv_cells.header(fields, dimensions is not None))
        elif file_format == "parquet":
            from salton.formats.tables.exports import parquet_columns

            schema = parquet_columns.schema_of(fields, dimensions)
            encode = partial(parquet_columns.encoded, schema)
            write = stack.enter_context(parquet_columns.writer_of(file, schema)).write_table
        for part in encode_all(partial(encode, fields)):
            write(part)


def read_export(input_file: InputFile) -> Iterator[Chunk] | None:
    """Returns an export's documents, or None for any other file."""
    if input_file.magic == b"PAR1":
        from salton.formats.tables.exports import parquet_columns  # Its library is slow to import.

        is_export = parquet_columns.is_export(input_file)
        return documents_in(input_file, parquet_columns.read(input_file)) if is_export else None
    start = input_file.start().removeprefix("\ufeff".encode())
    for module in (json_lines, csv_cells):
        if re.match(module.START, start):
            return documents_in(input_file, module.read(input_file))
    return None
