"""Reads each file of a sync, and gathers the sections of small ones into one table."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from salton.errors import SourceError
from salton.formats.input_file import NoTextError
from salton.index.ledger import Entry, id_checksum
from salton.ingest.jobs import STREAM, Job
from salton.ingest.reading.piece import Outcome, Piece
from salton.ingest.reading.routing import is_read_as_table
from salton.ingest.reading.rows import table_pieces
from salton.ingest.reading.sections import Row, contents_of, rows_of, table_of_rows
from salton.ingest.tagging import spelt
from salton.ingest.versions import Version, open_version

_BATCH_CHARACTERS = 1 << 20
_MAX_CAVEATS = 20  # of one file


def read_jobs(jobs: Iterable[Job]) -> Iterator[Piece]:
    piece, characters = Piece(), 0
    sections: list[Row] = []
    field_names: set[str] = set()
    for job in jobs:
        entry = job.entry._replace(
            documents=0, fault="", caveats=(), id_checksum=0, tags=spelt(job.options.fields)
        )
        left, version = float(job.size), None
        try:
            with _opened(job) as version:
                if is_read_as_table(job, version):
                    for rows, is_numbered in table_pieces(job, version):
                        ids = rows.table["id"].to_pylist() if rows.table else []
                        entry, left = _with_ids(entry, ids, is_numbered), left - rows.size
                        entry = _with_caveats(entry, job, rows.caveats)
                        entry = entry._replace(main_sheet=rows.main_sheet or entry.main_sheet)
                        yield rows
                else:
                    contents = contents_of(job, version, field_names)
                    sections += (own := list(rows_of(job, contents)))
                    entry = _with_ids(entry, [row["id"] for row in own], is_numbered=True)
                    entry = _with_caveats(entry, job, contents.notes)
                    characters += sum(len(row["text"]) + 200 for row in own)
                    piece.caveats += contents.notes
                    piece.searchable |= {job.path: contents.searchable} if own else {}
                    piece.forbidden |= job.forbidden
        except SourceError as error:
            if job.is_named or entry.documents:
                raise
            entry = _after_fault(job, error)
        if version:
            entry = entry._replace(signature=version.signature, digest=version.digest)
        piece.outcomes.append(Outcome(job.path, entry if version else entry.distrusted()))
        piece.size += left
        if characters >= _BATCH_CHARACTERS:
            yield replace(piece, table=table_of_rows(sections))
            piece, characters, sections = Piece(), 0, []
    yield replace(piece, table=table_of_rows(sections) if sections else None)


def _with_ids(entry: Entry, ids: list[str], is_numbered: bool) -> Entry:
    count, checksum = entry.documents + len(ids), id_checksum(ids, entry.id_checksum)
    return entry._replace(documents=count, is_numbered=is_numbered, id_checksum=checksum)


def _with_caveats(entry: Entry, job: Job, notes: list[str]) -> Entry:
    """They are kept without the file's path, which may change."""
    caveats = (*entry.caveats, *(note.removeprefix(job.path) for note in notes))
    return entry._replace(caveats=caveats[:_MAX_CAVEATS])


@contextmanager
def _opened(job: Job) -> Iterator[Version | None]:
    """A stream is left for its reader to open, since it can be read only once."""
    if job.entry.root == STREAM:
        yield None
        return
    with ExitStack() as stack:
        try:
            version = stack.enter_context(open_version(job.path, job.settings))
        except OSError as error:
            raise SourceError(
                f"{job.path}: cannot be read ({error.strerror}); check the path and its permissions"
            ) from None
        yield version


def _after_fault(job: Job, error: SourceError) -> Entry:
    """A damaged file may be only half saved, so it keeps its documents. One without text cannot."""
    fault = str(error).removeprefix(job.path).lstrip(":, ")
    if isinstance(error, NoTextError) or not job.entry.documents:
        return job.entry._replace(fault=fault, documents=0)
    return job.entry._replace(fault=f"{fault}; its earlier documents stay")
