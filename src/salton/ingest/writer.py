"""Writes documents into a transaction, each with the vectors that its index calls for."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from salton.embedding.checkpoints import KnownVectors
from salton.embedding.loader import ModelLoader
from salton.embedding.supplied import with_vectors
from salton.errors import InputError, VectorSpaceError
from salton.formats.tables.names import TEXT_NAMES, fold
from salton.index.changes import Changes
from salton.index.rows import Columns, tables_of
from salton.index.transaction import Retire, Transaction
from salton.ingest.updating import Update, check_new_fields
from salton.kernels.unit_vectors import given_rows
from salton.runtime.workers import Progress
from salton.types.space import Vectors, VectorSpace
from salton.types.sync_report import SyncReport

if TYPE_CHECKING:
    from salton.ingest.jobs import Job
    from salton.ingest.reading.piece import Piece

# It reads and embeds files on other machines, and counts the passages in the report.
Elsewhere = Callable[[list["Job"], Transaction, SyncReport], Iterable["Piece"]]


class IndexWriter:
    def __init__(
        self, transaction: Transaction, models: ModelLoader, progress: Progress | None
    ) -> None:
        self._transaction, self._models, self._progress = transaction, models, progress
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

    def add_documents(
        self, documents: Any, vectors: Vectors | None, roles: Mapping[str, Any]
    ) -> int:
        """`roles` names the columns of the id, the title and the text."""
        transaction = self._transaction

        def assign(batches: Iterable[Columns]) -> Iterator[Columns]:
            batches = iter(batches)
            first = list(islice(batches, 1))
            batches = chain(first, batches)
            has_text = all("title" in columns or "text" in columns for columns in first)
            if has_text and all(role is None for role in roles.values()):
                for columns in first if vectors is None else ():
                    _warn_of_unsearched_body(columns, transaction.snapshot.weights)
                return batches
            from salton.ingest.roles import RolePicker  # The readers of files are slow to import.

            # Only fields that the user chose to search show that the documents need no text.
            searched = None if vectors else transaction.snapshot.searchable.chosen or ()
            return RolePicker(roles, searched, transaction.pick_searchable)(batches)

        total = len(documents) if isinstance(documents, Sized) else None
        return self.add(tables_of(documents, assign), vectors, total)

    def update(self, changes: Changes, vectors: Vectors | None) -> None:
        transaction = self._transaction
        check_new_fields(transaction.snapshot, changes.keys)
        update, space = Update(transaction, changes), transaction.snapshot.space
        if vectors is not None:
            matrix, count = given_rows(vectors), len(changes.values)
            if len(matrix) != count:
                raise InputError(
                    f"{len(matrix):,} vectors came for {count:,} updates; give one each"
                )
            rows = [matrix[row] for row in update.rows()]
            self.add(update.documents(), Vectors(rows, vectors.model), count)
        elif space and changes.has_text:
            with self._known() as known:
                update.apply(lambda tables: self._models.documents(space, tables, known))
        else:
            update.apply(None)

    def sync(
        self,
        sources: Sequence[str | os.PathLike[str]],
        options: Mapping[str, Any],
        allow_empty: bool,
        forget: bool,
        elsewhere: Elsewhere | None = None,
    ) -> SyncReport:
        from salton.ingest.bookkeeping import Bookkeeping
        from salton.ingest.planning import SyncPlan
        from salton.ingest.reading.files import read_jobs

        transaction = self._transaction
        plan = SyncPlan(transaction.folder, transaction.snapshot)
        if forget:
            plan.forget(sources)
        else:
            plan.sync(sources, options, allow_empty)
        bookkeeping, jobs = Bookkeeping(plan, transaction), list(plan.jobs.values())
        report, has_moved = bookkeeping.report, transaction.record_moves(plan.naming.moved_files)
        if jobs and elsewhere:
            tables = bookkeeping.tables(elsewhere(jobs, transaction, report))
            tables = self._reported(tables, bookkeeping.expected)
            report.documents = transaction.add(
                tables, transaction.snapshot.space, bookkeeping.retire
            )
        elif jobs or plan.removed:
            tables = bookkeeping.tables(read_jobs(jobs))
            report.documents = self._add(tables, bookkeeping.expected, bookkeeping.retire)
            report.embedded = self._embedded
        if jobs or plan.removed:
            transaction.unpick_absent()
        report.notes += plan.finish_tagging()
        bearings = plan.ledger.bearings(transaction.folder)
        is_same = bearings.items() <= transaction.snapshot.bearings.items()
        if plan.changes_ledger or has_moved or not is_same:
            plan.ledger.corpus_version = transaction.snapshot.corpus_version
            transaction.remember_sources(plan.ledger.to_bytes(), bearings)
        return report

    def reembed(self, space: VectorSpace | None) -> None:
        transaction = self._transaction
        # A vector's key names its model but not the pooling, which partial files once got wrong.
        now = transaction.snapshot.space
        is_same_model = now and space and (now.model, now.revision) == (space.model, space.revision)
        is_repair = bool(is_same_model and now and space and now.pooling != space.pooling)
        # An embedder's name says nothing of its weights, so asking again must embed again.
        is_renewal = space == now and space is not None and space.has_embedder
        with self._known(is_repair, reuses_stored=not is_renewal) as known:
            tables = transaction.documents()
            if space:
                tables = self._models.documents(space, tables, known)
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
            tables = self._reported(self._models.documents(space, tables, known), total)
            added = self._transaction.add(tables, space, retire)
            self._embedded = known.computed
            return added

    def _known(self, start_afresh: bool = False, reuses_stored: bool = True) -> KnownVectors:
        transaction = self._transaction
        readers = (*transaction.snapshot.readers, *transaction.base.readers) * reuses_stored
        return KnownVectors(transaction.folder, readers, transaction.spent, start_afresh)

    def _reported(
        self, tables: Iterable[pa.Table], total: Callable[[], int | None]
    ) -> Iterator[pa.Table]:
        done = 0
        for table in tables:
            done += len(table)
            if self._progress:
                self._progress(done, total())
            yield table


def _warn_of_unsearched_body(columns: Columns, searched: Collection[str]) -> None:
    for name in () if "text" in columns else columns:
        if isinstance(name, str) and name not in searched and fold(name) in TEXT_NAMES:
            note = "salton: %r is stored as a field and not searched; to search it, pass text=%r"
            logging.getLogger("salton").warning(note, name, name)
