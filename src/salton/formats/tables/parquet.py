"""Reads Parquet."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from salton.formats import limits
from salton.formats.input_file import Chunk, InputFile
from salton.formats.tables.names import tidy, unused_name
from salton.formats.tables.profiles import plain_values


def read_parquet(input_file: InputFile, is_exact: bool = False) -> Iterator[Chunk]:
    """With `is_exact`, the columns keep their names as they are written."""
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
        ordered = file.schema_arrow.names if is_exact else names.values()
        start = 1
        for batch in file.iter_batches(min(max(fitting, 1), limits.BATCH_ROWS)):
            batch.validate(full=True)
            columns = dict(zip(ordered, map(plain_values, batch.columns), strict=True))
            yield Chunk(columns, list(range(start, start + len(batch))))
            start += len(batch)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise input_file.error(
            f"not readable as Parquet ({error}); get a new copy, or pass --format"
        ) from None
