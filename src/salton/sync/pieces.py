"""Files into tables of documents. It keeps no state, so any machine can do a share of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton import location
from salton.arrays import TEXT
from salton.errors import SourceError
from salton.sources.tables import is_table, open_table
from salton.store.rows import table_of
from salton.sync.planning import STREAM, Job

_SECTION_COLUMNS = (
    *("id", "title", "text", location.FILE, location.HEADINGS),
    *(location.LINE, location.END_LINE, location.PAGE, location.UNTITLED),
)
_BATCH_CHARACTERS = 1 << 20


class Outcome(NamedTuple):
    """Of one file."""

    job: Job
    documents: int
    fault: str | None = None


@dataclass
class Piece:
    table: pa.Table | None = None
    size: float = 0  # the bytes of files that it stands for
    outcomes: list[Outcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_jobs(jobs: Iterable[Job]) -> Iterator[Piece]:
    piece, characters = Piece(), 0
    sections: list[tuple[Any, ...]] = []
    for job in jobs:
        count, left = 0, float(job.size)
        try:
            if _is_table(job):
                for rows in _rows(job):
                    count, left = count + len(rows.table or ()), left - rows.size
                    yield rows
            else:
                own = list(_sections(job))
                sections += own
                count = len(own)
                characters += sum(len(section[2]) + 200 for section in own)
        except SourceError as error:
            if job.is_named or count:
                raise
            fault = str(error).removeprefix(job.path).lstrip(":, ")
            piece.outcomes.append(Outcome(job, 0, fault))
        else:
            piece.outcomes.append(Outcome(job, count))
        piece.size += left
        if characters >= _BATCH_CHARACTERS:
            yield replace(piece, table=_table(sections))
            piece, characters, sections = Piece(), 0, []
    yield replace(piece, table=_table(sections) if sections else None)


def _rows(job: Job) -> Iterator[Piece]:
    # Tables in a folder would clash in their ids, so there the ids are only a field.
    options = job.options if job.is_named else replace(job.options, id=job.options.id or "")
    count, done = 0, 0.0
    with open_table(Path(job.path), options) as table:
        yield Piece(notes=[f"{job.path}: {table.columns.describe()}", *table.notes])
        for batch in table.batches():
            size, ids = len(batch.rows), batch.ids
            if ids is None:
                numbers = pa.array(np.arange(1, size + 1) + count)
                ids = pc.binary_join_element_wise(job.entry.prefix, numbers.cast("string"), "")
            place = {location.FILE: pa.repeat(job.path, size), location.ROW: batch.rows}
            if job.entry.root == STREAM:
                place = {}
            own = {"id": ids, "title": batch.titles, "text": batch.texts}
            yield Piece(table_of(own | batch.fields | place), job.size * (batch.done - done))
            count, done = count + size, batch.done


def _sections(job: Job) -> Iterator[tuple[Any, ...]]:
    from salton.sources.documents.reading import read_document

    path = Path(job.path)
    prefix = job.entry.prefix or f"{path.name}#"
    for number, section in enumerate(read_document(path, job.options.encoding), 1):
        title, text, headings, line, end_line, page = section
        is_untitled = not headings and path.name.startswith(title)
        place = job.path, list(headings), line, end_line, page, is_untitled
        yield f"{prefix}{number}", title, text, *place


def _table(sections: list[tuple[Any, ...]]) -> pa.Table:
    columns: dict[str, Any] = dict(zip(_SECTION_COLUMNS, zip(*sections, strict=True), strict=True))
    columns[location.HEADINGS] = pa.array(columns[location.HEADINGS], pa.list_(TEXT))
    return table_of(columns)


def _is_table(job: Job) -> bool:
    path = Path(job.path)
    if job.is_named:
        return is_table(path) or job.entry.root == STREAM or bool(job.options.format)
    if path.suffix.lower() == ".json" and job.entry.digest:
        with path.open("rb") as file:  # In a folder, most JSON is settings and not records.
            return b"".join(file.read(256).split()).lstrip(b"\xef\xbb\xbf").startswith(b"[{")
    return is_table(path)
