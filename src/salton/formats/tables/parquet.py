"""Reads Parquet."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from salton.formats import limits
from salton.formats.input_file import Chunk, InputFile
from salton.formats.tables.names import tidy, unused_name


def read_parquet(input_file: InputFile) -> Iterator[Chunk]:
    input_file.unit = "row"
    try:
        # In nanoseconds, Spark's INT96 times would wrap around outside the years 1677 to 2262.
        file = pq.ParquetFile(
            input_file.file, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
        input_file.check_size(size)
        fitting = limits.BATCH_CHARACTERS * file.metadata.num_rows // max(size, 1)
        names: dict[str, str] = {}
        for written in file.schema_arrow.names:
            name = unused_name(tidy(written) or "column", names)
            names[name.casefold()] = name
        start = 1
        for batch in file.iter_batches(min(max(fitting, 1), limits.BATCH_ROWS)):
            batch.validate(full=True)
            columns = dict(zip(names.values(), map(_plain, batch.columns), strict=True))
            yield Chunk(columns, list(range(start, start + len(batch))))
            start += len(batch)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise input_file.error(
            f"not readable as Parquet ({error}); get a new copy, or pass --format"
        ) from None


def _plain(values: pa.Array) -> pa.Array:
    """Gives text one type, however it was stored, and turns NaN into null."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if values.type == pa.uuid():
        return pa.array([id and str(id) for id in values.to_pylist()], pa.string())
    if isinstance(values.type, pa.JsonType):
        values = values.storage
    if values.type in (pa.large_string(), pa.string_view()):
        return values.cast(pa.string())
    if values.type in (pa.float32(), pa.float64()):
        return pc.if_else(pc.is_nan(values), None, values)
    return values
