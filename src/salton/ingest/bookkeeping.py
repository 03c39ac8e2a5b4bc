"""The bookkeeping of a sync."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError, listing
from salton.index.segment import Segment
from salton.index.segment_reader import SegmentReader
from salton.index.transaction import Transaction
from salton.ingest.jobs import STREAM
from salton.ingest.planning import SyncPlan
from salton.ingest.reading.piece import Outcome, Piece
from salton.kernels.arrays import TEXT, Array, Strings
from salton.types.location import BY_HAND_COLUMN, FILE, FILE_COLUMN, HEADINGS
from salton.types.sync_report import SyncReport

_MAX_LISTED = 30
_CURE = "name another column with --id, or number the rows with --id ''"


class Bookkeeping:
    """Keeps the plan's ledger, the report and the index's permissions level with what is read."""

    def __init__(self, plan: SyncPlan, transaction: Transaction) -> None:
        self._plan, self._transaction = plan, transaction
        self.report = SyncReport(
            removed=plan.removed,
            skipped=plan.skipped,
            unchanged=len(plan.unchanged),
            notes=plan.notes,
            earlier_notes=[
                path + caveat
                for path in plan.unchanged
                for caveat in plan.ledger.files[path].caveats
            ],
        )
        self._textless: list[str] = []
        self._count = 0
        self._bytes_read, self._bytes = 0.0, sum(job.size for job in plan.jobs.values())
        for forbidden in set(plan.unchanged.values()):
            self._restrict(forbidden)

    def expected(self) -> int | None:
        """Returns about how many documents there will be."""
        return round(self._count * self._bytes / self._bytes_read) if self._bytes_read else None

    def tables(self, pieces: Iterable[Piece]) -> Iterator[pa.Table]:
        for piece in pieces:
            self.report.notes += piece.notes + piece.caveats
            self._pick_searchable(piece)
            for outcome in piece.outcomes:
                self._record(outcome)
            self._bytes_read += piece.size
            if piece.table is not None:
                self._restrict(piece.forbidden)  # This comes before any of its text is written.
                self._count += len(piece.table)
                yield piece.table

    def retire(
        self, readers: tuple[SegmentReader, ...], added: list[Segment]
    ) -> tuple[SegmentReader, ...]:
        """Drop the earlier documents of every file that was read, is gone, or has no text now."""
        report, kept = self.report, []
        stale = pa.array([*report.changed, *report.removed, *self._textless], TEXT)
        for reader in readers:
            if FILE_COLUMN in reader.segment.columns:
                docs = np.flatnonzero(pc.is_in(reader.segment.column(FILE_COLUMN), stale))
                self._note_updates(reader.segment, reader.alive(docs))
                reader = reader.without(docs)
            kept.append(reader)
        self._refuse_taking_ids(kept, added)
        return tuple(kept)

    def _note_updates(self, segment: Segment, retired: Array) -> None:
        if BY_HAND_COLUMN not in segment.columns:
            return
        updated, changed = defaultdict(list), set(self.report.changed)
        for doc in retired[
            np.asarray(segment.column(BY_HAND_COLUMN).take(retired).is_valid())
        ].tolist():
            updated[_file_of(segment, doc)].append(segment.ids.read(doc))
        self.report.notes += (
            _undone(path, ids) for path, ids in updated.items() if path in changed
        )

    def _pick_searchable(self, piece: Piece) -> None:
        transaction = self._transaction
        if piece.table is not None and f"string[]:{HEADINGS}" in piece.table.column_names:
            transaction.pick_searchable((FILE, HEADINGS))
        for path, fields in piece.searchable.items():
            searchable = transaction.snapshot.searchable
            transaction.pick_searchable(fields)
            # Each table gets this note. A folder of mail would repeat it for every message.
            is_news = piece.table is None or not set(fields).issubset(searchable.picked)
            if fields and is_news and searchable.chosen is None:
                searched = listing(fields, _MAX_LISTED)
                self.report.notes.append(
                    f"{path}: also searched: {searched}; choose with --searchable"
                )

    def _restrict(self, forbidden: int) -> None:
        if forbidden and self._transaction.restrict(forbidden):
            self.report.notes.append(
                f"{self._transaction.folder} is now closed to users who cannot read all its sources"
            )

    def _record(self, outcome: Outcome) -> None:
        path, entry, files = outcome.path, outcome.entry, self._plan.ledger.files
        earlier = files.get(path)
        if entry.fault:
            self.report.skipped[path] = entry.fault
            if earlier and earlier.documents and not entry.documents:
                self._textless.append(path)
        else:
            was_read = earlier and (earlier.documents or not earlier.fault)
            (self.report.changed if was_read else self.report.added).append(path)
        if entry.root != STREAM:
            files[path] = entry

    def _refuse_taking_ids(self, readers: list[SegmentReader], added: list[Segment]) -> None:
        """A file may take back the ids that were its own until they were replaced by hand."""
        taken: dict[str, list[str]] = defaultdict(list)
        for segment in added if readers else ():
            ids = segment.ids.sorted()
            for reader in readers:
                for doc in reader.alive(reader.segment.ids.find(ids)).tolist():
                    id = reader.segment.ids.read(doc)
                    if other := _file_of(reader.segment, doc):
                        raise InputError(
                            f"the id {id!r} is already that of a row of {other}; {_CURE}"
                        )
                    if path := _file_of(segment, segment.ids.find(Strings.of([id])).item()):
                        taken[path].append(id)
        for path, own in taken.items():
            if not self._plan.had_ids(path, own):
                raise InputError(
                    f"{path} has the ids of documents that were added by hand: {listing(own, 5)}; "
                    f"delete those, or {_CURE}"
                )
            self.report.notes.append(_undone(path, own))


def _undone(path: str | None, ids: list[str]) -> str:
    return f"{path}: undid the edits by hand of {listing(ids, 5)}"


def _file_of(segment: Segment, doc: int) -> str | None:
    has_files = FILE_COLUMN in segment.columns
    return segment.column(FILE_COLUMN)[doc].as_py() if has_files else None
