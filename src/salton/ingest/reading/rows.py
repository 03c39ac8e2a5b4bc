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
from salton.formats.tables.table import RowBatch
from salton.formats.tables.table_file import open_table
from salton.index.rows import table_of
from salton.ingest.jobs import STREAM, Job
from salton.ingest.reading.piece import Piece
from salton.ingest.versions import Version
from salton.types import location


def table_pieces(job: Job, version: Version | None) -> Iterator[tuple[Piece, bool]]:
    """Returns each piece of a file's tables, and whether the main one's ids are row numbers."""
    # Tables in a folder would clash in their ids, so there the ids are only a field.
    options = job.options if job.is_named else replace(job.options, id=job.options.id or "")
    # A table keeps the kind of id that it began with, since callers may hold those ids.
    is_coded = job.entry.is_numbered is False if job.entry.documents else None
    opened = version.file if version else None
    with open_table(Path(job.path), options, opened, is_coded, job.entry.main_sheet) as found:
        tables, main_sheet, caveats = found
        if not job.is_named and any(table.holds_private_key for table in tables.values()):
            raise NoTextError(PRIVATE_KEY_REASON)
        is_numbered = not any(table.columns.id for table in tables.values())
        notes = [f"{table.name}: {table.columns.describe()}" for table in tables.values()]
        searchable = dict.fromkeys(name for table in tables.values() for name in table.searchable)
        yield (
            Piece(
                notes=notes,
                caveats=caveats,
                searchable={job.path: (*searchable,)},
                main_sheet=main_sheet,
            ),
            is_numbered,
        )
        done = 0.0
        for sheet, table in tables.items():
            count = 0
            for batch in table.batches():
                ids = batch.ids
                if sheet is not None and sheet != main_sheet:
                    ids = _numbered(location.sheet_prefix(job.entry.prefix, sheet), batch.rows)
                elif ids is None:
                    ids = _numbered(
                        job.entry.prefix, pa.array(np.arange(len(batch.rows)) + count + 1)
                    )
                rows = _documents(job, batch, ids, sheet)
                yield Piece(rows, job.size * (batch.done - done), job.forbidden), is_numbered
                count, done = count + len(ids), batch.done


def _numbered(prefix: str, numbers: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(prefix, numbers.cast("string"), "")


def _documents(job: Job, batch: RowBatch, ids: pa.Array, sheet: str | None) -> pa.Table:
    own = {"id": ids, "title": batch.titles, "text": batch.texts}
    if job.entry.root != STREAM:
        own |= {location.FILE: pa.repeat(job.path, len(ids)), location.ROW: batch.rows}
        if sheet is not None:
            own[location.SHEET] = pa.repeat(sheet, len(ids))
        if batch.lines is not None:
            own[location.LINE] = batch.lines
    tags = {name: [tag] * len(ids) for name, tag in (job.options.fields or {}).items()}
    try:
        return table_of(own | batch.fields | tags)
    except InputError as error:  # As a fault of this file, it stops no other in a folder.
        raise SourceError(f"{job.path}: {error}") from None
