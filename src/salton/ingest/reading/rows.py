"""Turns a table's rows into documents."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError, SourceError
from salton.formats.credentials import PRIVATE_KEY_REASON
from salton.formats.input_file import NoTextError
from salton.formats.tables.table_file import open_table
from salton.index.rows import table_of
from salton.ingest.jobs import STREAM, Job
from salton.ingest.reading.piece import Piece
from salton.ingest.versions import Version
from salton.types import location


def table_pieces(job: Job, version: Version | None) -> Iterator[tuple[Piece, bool]]:
    """Returns each piece of a table, and whether its ids are row numbers."""
    # Tables in a folder would clash in their ids, so there the ids are only a field.
    options = job.options if job.is_named else replace(job.options, id=job.options.id or "")
    count, done = 0, 0.0
    # A table keeps the kind of id that it began with, since callers may hold those ids.
    is_coded = job.entry.is_numbered is False if job.entry.documents else None
    with open_table(Path(job.path), options, version.file if version else None, is_coded) as table:
        if table.holds_private_key and not job.is_named:
            raise NoTextError(PRIVATE_KEY_REASON)
        is_numbered = not table.columns.id
        notes = [f"{job.path}: {table.columns.describe()}"]
        yield (
            Piece(notes=notes, caveats=table.notes, searchable={job.path: table.searchable}),
            is_numbered,
        )
        for batch in table.batches():
            size, ids = len(batch.rows), batch.ids
            if ids is None:
                numbers = pa.array(np.arange(1, size + 1) + count)
                ids = pc.binary_join_element_wise(job.entry.prefix, numbers.cast("string"), "")
            place = {location.FILE: pa.repeat(job.path, size), location.ROW: batch.rows}
            if job.entry.root == STREAM:
                place = {}
            own = {"id": ids, "title": batch.titles, "text": batch.texts}
            try:
                tags = {name: [tag] * size for name, tag in (options.fields or {}).items()}
                rows = table_of(own | batch.fields | tags | place)
            except InputError as error:  # As a fault of this file, it stops no other in a folder.
                raise SourceError(f"{job.path}: {error}") from None
            yield Piece(rows, job.size * (batch.done - done), job.forbidden), is_numbered
            count, done = count + size, batch.done
