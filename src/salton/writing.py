"""Documents on their way into a transaction, each with the vectors that its index calls for."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from salton.embedding.embedder import Embedder
from salton.embedding.supplied import with_vectors
from salton.errors import VectorSpaceError
from salton.space import Vectors, VectorSpace
from salton.store.checkpoints import KnownVectors
from salton.store.transaction import Retire, Transaction
from salton.sync.report import SyncReport
from salton.unit_vectors import given_rows

if TYPE_CHECKING:
    from salton.sync.pieces import Piece
    from salton.sync.planning import Job

# Told how many documents are done, and of about how many, if that is known.
Progress = Callable[[int, int | None], object]
# Reads and embeds files on other machines, and counts the passages in the report.
Elsewhere = Callable[[list["Job"], Transaction, SyncReport], Iterable["Piece"]]


class Writing:
    def __init__(
        self, transaction: Transaction, embedder: Embedder, progress: Progress | None
    ) -> None:
        self._transaction, self._embedder, self._progress = transaction, embedder, progress
        self._embedded = 0

    def add(self, tables: Iterable[pa.Table], vectors: Vectors | None, total: int | None) -> int:
        if vectors is None:
            return self._add(tables, lambda: total)
        snapshot = self._transaction.snapshot
        matrix = given_rows(vectors)
        if snapshot.space is None and snapshot.count:
            raise VectorSpaceError(
                f"the index's {snapshot.count:,} documents have no vectors, so dense search would "
                f"miss them; add all, with their vectors from {vectors.model!r}, to a new index"
            )
        space = snapshot.space or VectorSpace(vectors.model, len(matrix[0]) if len(matrix) else 0)
        space.require(vectors)
        tables = with_vectors(tables, matrix, space.dimensions)
        return self._transaction.add(self._reported(tables, lambda: total), space)

    def sync(
        self,
        sources: Sequence[str | os.PathLike[str]],
        options: Mapping[str, Any],
        allow_empty: bool,
        forget: bool,
        elsewhere: Elsewhere | None = None,
    ) -> SyncReport:
        from salton.sync.pieces import read_jobs
        from salton.sync.planning import Plan
        from salton.sync.reading import Reading

        plan = Plan(self._transaction.snapshot, sources, options, allow_empty, forget)
        reading = Reading(plan)
        report, transaction = reading.report, self._transaction
        if plan.jobs and elsewhere:
            tables = reading.tables(elsewhere(plan.jobs, transaction, report))
            tables = self._reported(tables, reading.expected)
            report.documents = transaction.add(tables, transaction.snapshot.space, reading.retire)
        elif plan.jobs or plan.removed:
            tables = reading.tables(read_jobs(plan.jobs))
            report.documents = self._add(tables, reading.expected, reading.retire)
            report.embedded = self._embedded
        if plan.changes_ledger:
            plan.ledger.corpus_version = self._transaction.snapshot.corpus_version
            self._transaction.remember_sources(plan.ledger.to_bytes())
        return report

    def reembed(self, space: VectorSpace | None) -> None:
        transaction = self._transaction
        with self._known() as known:
            tables = transaction.documents()
            if space:
                tables = self._embedder.documents(space, tables, known)
            transaction.move_to(self._reported(tables, lambda: transaction.snapshot.count), space)

    def _add(
        self,
        tables: Iterable[pa.Table],
        total: Callable[[], int | None],
        retire: Retire | None = None,
    ) -> int:
        space = self._transaction.snapshot.space
        if space is None:
            return self._transaction.add(self._reported(tables, total), None, retire)
        with self._known() as known:
            tables = self._reported(self._embedder.documents(space, tables, known), total)
            added = self._transaction.add(tables, space, retire)
            self._embedded = known.computed
            return added

    def _known(self) -> KnownVectors:
        transaction = self._transaction
        parts = (*transaction.snapshot.parts, *transaction.base.parts)
        return KnownVectors(transaction.folder, parts, transaction.spent)

    def _reported(
        self, tables: Iterable[pa.Table], total: Callable[[], int | None]
    ) -> Iterator[pa.Table]:
        done = 0
        for table in tables:
            done += len(table)
            if self._progress:
                self._progress(done, total())
            yield table
