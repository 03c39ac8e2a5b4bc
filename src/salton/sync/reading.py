"""A plan's files as tables of documents."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton import location
from salton.arrays import TEXT
from salton.errors import InputError, SourceError
from salton.sources.tables import is_table, open_table
from salton.store.rows import table_of
from salton.store.segment import Segment
from salton.store.snapshot import Part
from salton.sync.planning import STREAM, Job, Plan
from salton.sync.report import SyncReport

_FILE_COLUMN = f"string:{location.FILE}"
_SECTION_COLUMNS = (
    *("id", "title", "text", location.FILE, location.HEADINGS),
    *(location.LINE, location.END_LINE, location.PAGE, location.UNTITLED),
)
_BATCH_CHARACTERS = 1 << 20


class Reading:
    """Goes through the plan's jobs, keeping its ledger and the report up with them."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.report = SyncReport(
            removed=plan.removed, skipped=plan.skipped, unchanged=plan.unchanged
        )
        self._sections: list[tuple[Any, ...]] = []
        self._characters = self._count = 0
        self._bytes_read, self._bytes = 0.0, sum(job.size for job in plan.jobs)

    def expected(self) -> int | None:
        """About how many documents there will be."""
        return round(self._count * self._bytes / self._bytes_read) if self._bytes_read else None

    def tables(self) -> Iterator[pa.Table]:
        files = self._plan.ledger.files
        for job in self._plan.jobs:
            earlier, count, bytes_read = files.get(job.path), self._count, self._bytes_read
            try:
                if _is_table(job):
                    yield from self._rows(job)
                else:
                    self._gather_sections(job)
            except SourceError as error:
                if job.is_named or self._count > count:
                    raise
                fault = str(error).removeprefix(job.path).lstrip(":, ")
                files[job.path] = job.entry._replace(fault=fault)
                self.report.skipped[job.path] = fault
            else:
                was_read = earlier and (earlier.documents or not earlier.fault)
                (self.report.changed if was_read else self.report.added).append(job.path)
                if job.entry.root != STREAM:
                    files[job.path] = job.entry._replace(documents=self._count - count, fault="")
            self._bytes_read = bytes_read + job.size
            if self._characters >= _BATCH_CHARACTERS:
                yield self._take_sections()
        if self._sections:
            yield self._take_sections()

    def retire(self, parts: tuple[Part, ...], added: list[Segment]) -> tuple[Part, ...]:
        """Drop the earlier documents of every file that was read or is gone."""
        report, kept = self.report, []
        stale = pa.array([*report.changed, *report.removed], TEXT)
        for part in parts:
            if _FILE_COLUMN in part.segment.columns:
                files = part.segment.column(_FILE_COLUMN)
                part = part.without(np.flatnonzero(pc.is_in(files, stale)))
                for segment in added:
                    _refuse_taking_ids(part, files, segment)
            kept.append(part)
        return tuple(kept)

    def _rows(self, job: Job) -> Iterator[pa.Table]:
        # Tables in a folder would clash in their ids, so there the ids are only a field.
        options = job.options if job.is_named else replace(job.options, id=job.options.id or "")
        first, bytes_read = self._count, self._bytes_read
        with open_table(Path(job.path), options) as table:
            self.report.notes += [f"{job.path}: {table.columns.describe()}", *table.notes]
            for batch in table.batches():
                size, ids = len(batch.rows), batch.ids
                if ids is None:
                    numbers = pa.array(np.arange(1, size + 1) + (self._count - first))
                    ids = pc.binary_join_element_wise(job.entry.prefix, numbers.cast("string"), "")
                self._count += size
                self._bytes_read = bytes_read + job.size * batch.done
                place = {location.FILE: pa.repeat(job.path, size), location.ROW: batch.rows}
                if job.entry.root == STREAM:
                    place = {}
                own = {"id": ids, "title": batch.titles, "text": batch.texts}
                yield table_of(own | batch.fields | place)

    def _gather_sections(self, job: Job) -> None:
        from salton.sources.documents.reading import read_document

        path = Path(job.path)
        prefix = job.entry.prefix or f"{path.name}#"
        for number, section in enumerate(read_document(path, job.options.encoding), 1):
            title, text, headings, line, end_line, page = section
            is_untitled = not headings and path.name.startswith(title)
            place = job.path, list(headings), line, end_line, page, is_untitled
            self._sections.append((f"{prefix}{number}", title, text, *place))
            self._characters += len(text) + 200
            self._count += 1

    def _take_sections(self) -> pa.Table:
        columns: dict[str, Any] = dict(
            zip(_SECTION_COLUMNS, zip(*self._sections, strict=True), strict=True)
        )
        columns[location.HEADINGS] = pa.array(columns[location.HEADINGS], pa.list_(TEXT))
        self._sections, self._characters = [], 0
        return table_of(columns)


def _is_table(job: Job) -> bool:
    path = Path(job.path)
    if job.is_named:
        return is_table(path) or job.entry.root == STREAM or bool(job.options.format)
    if path.suffix.lower() == ".json" and job.entry.digest:
        with path.open("rb") as file:  # In a folder, most JSON is settings and not records.
            return b"".join(file.read(256).split()).lstrip(b"\xef\xbb\xbf").startswith(b"[{")
    return is_table(path)


def _refuse_taking_ids(part: Part, files: pa.Array, segment: Segment) -> None:
    docs = part.alive(part.segment.find_ids(segment.sorted_ids()))
    docs = docs[files.take(docs).is_valid().to_numpy(False)]
    for doc in docs[:1].tolist():
        raise InputError(
            f"the id {part.segment.readers[0](doc)!r} is already that of a row of "
            f"{files[doc].as_py()}; name another column with --id, or number the rows with --id ''"
        )
