"""The bookkeeping of a sync."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton import location
from salton.arrays import TEXT
from salton.errors import InputError
from salton.store.segment import Segment
from salton.store.snapshot import Part
from salton.sync.pieces import Piece
from salton.sync.planning import STREAM, Job, Plan
from salton.sync.report import SyncReport

_FILE_COLUMN = f"string:{location.FILE}"


class Reading:
    """Keeps the plan's ledger, and the report, up with what has been read."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.report = SyncReport(
            removed=plan.removed, skipped=plan.skipped, unchanged=plan.unchanged
        )
        self._count = 0
        self._bytes_read, self._bytes = 0.0, sum(job.size for job in plan.jobs)

    def expected(self) -> int | None:
        """About how many documents there will be."""
        return round(self._count * self._bytes / self._bytes_read) if self._bytes_read else None

    def tables(self, pieces: Iterable[Piece]) -> Iterator[pa.Table]:
        for piece in pieces:
            self.report.notes += piece.notes
            for outcome in piece.outcomes:
                self._record(*outcome)
            self._bytes_read += piece.size
            if piece.table is not None:
                self._count += len(piece.table)
                yield piece.table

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

    def _record(self, job: Job, documents: int, fault: str | None) -> None:
        files = self._plan.ledger.files
        if fault is not None:
            files[job.path] = job.entry._replace(fault=fault)
            self.report.skipped[job.path] = fault
            return
        was_read = (earlier := files.get(job.path)) and (earlier.documents or not earlier.fault)
        (self.report.changed if was_read else self.report.added).append(job.path)
        if job.entry.root != STREAM:
            files[job.path] = job.entry._replace(documents=documents, fault="")


def _refuse_taking_ids(part: Part, files: pa.Array, segment: Segment) -> None:
    docs = part.alive(part.segment.find_ids(segment.sorted_ids()))
    docs = docs[files.take(docs).is_valid().to_numpy(False)]
    for doc in docs[:1].tolist():
        raise InputError(
            f"the id {part.segment.readers[0](doc)!r} is already that of a row of "
            f"{files[doc].as_py()}; name another column with --id, or number the rows with --id ''"
        )
