"""Reads files into tables of documents. It keeps no state, so any machine can do a share."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError, SourceError
from salton.formats.credentials import PRIVATE_KEY_REASON, holds_private_key
from salton.formats.input_file import NoTextError
from salton.formats.tables.table_file import is_table, open_table
from salton.index.ledger import Entry, id_checksum
from salton.index.rows import table_of
from salton.ingest.jobs import STREAM, Job
from salton.ingest.tagging import spelt
from salton.ingest.versions import Version, open_version
from salton.kernels.arrays import TEXT
from salton.types import location

_SECTION_COLUMNS = (
    *("id", "title", "text", location.FILE, location.HEADINGS),
    *(location.LINE, location.END_LINE, location.PAGE, location.UNTITLED),
)
_BATCH_CHARACTERS = 1 << 20


class Outcome(NamedTuple):
    """A file, and its entry in the ledger now that it has been read."""

    path: str
    entry: Entry


@dataclass
class Piece:
    table: pa.Table | None = None
    size: float = 0  # the bytes of files that it stands for
    forbidden: int = 0  # the permissions that an index with this table must lack
    outcomes: list[Outcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # By its path, each table's fields that are worth searching. They come before any of its rows.
    searchable: dict[str, tuple[str, ...]] = field(default_factory=dict)


def read_jobs(jobs: Iterable[Job]) -> Iterator[Piece]:
    piece, characters = Piece(), 0
    sections: list[tuple[Any, ...]] = []
    tags: list[Mapping[str, Any]] = []  # those of each section
    for job in jobs:
        entry = job.entry._replace(
            documents=0, fault="", id_checksum=0, tags=spelt(job.options.fields)
        )
        left, version = float(job.size), None
        try:
            with _opened(job) as version:
                if _is_table(job, version):
                    for rows, is_numbered in _rows(job, version):
                        ids = rows.table["id"].to_pylist() if rows.table else []
                        entry, left = _with_ids(entry, ids, is_numbered), left - rows.size
                        yield rows
                else:
                    own = list(_sections(job, version))
                    sections += own
                    tags += [job.options.fields or {}] * len(own)
                    entry = _with_ids(entry, [section[0] for section in own], is_numbered=True)
                    characters += sum(len(section[2]) + 200 for section in own)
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
            yield replace(piece, table=_table(sections, tags))
            piece, characters, sections, tags = Piece(), 0, [], []
    yield replace(piece, table=_table(sections, tags) if sections else None)


def _with_ids(entry: Entry, ids: list[str], is_numbered: bool) -> Entry:
    count, checksum = entry.documents + len(ids), id_checksum(ids, entry.id_checksum)
    return entry._replace(documents=count, is_numbered=is_numbered, id_checksum=checksum)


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


def _rows(job: Job, version: Version | None) -> Iterator[tuple[Piece, bool]]:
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
        notes = [f"{job.path}: {table.columns.describe()}", *table.notes]
        yield Piece(notes=notes, searchable={job.path: table.searchable}), is_numbered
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


def _sections(job: Job, version: Version | None) -> Iterator[tuple[Any, ...]]:
    from salton.formats.documents.reading import read_document

    path = Path(job.path)
    prefix = job.entry.prefix or f"{path.name}#"
    sections = read_document(path, job.options.encoding, version.file if version else None)
    if not job.is_named and holds_private_key("\n".join(s.text for s in sections).encode()):
        raise NoTextError(PRIVATE_KEY_REASON)
    for number, section in enumerate(sections, 1):
        title, text, headings, line, end_line, page = section
        is_untitled = not headings and path.name.startswith(title)
        place = job.path, list(headings), line, end_line, page, is_untitled
        yield f"{prefix}{number}", title, text, *place


def _table(sections: list[tuple[Any, ...]], tags: list[Mapping[str, Any]]) -> pa.Table:
    columns: dict[str, Any] = dict(zip(_SECTION_COLUMNS, zip(*sections, strict=True), strict=True))
    columns[location.HEADINGS] = pa.array(columns[location.HEADINGS], pa.list_(TEXT))
    names = dict.fromkeys(chain.from_iterable(tags))
    return table_of(columns | {name: [own.get(name) for own in tags] for name in names})


def _is_table(job: Job, version: Version | None) -> bool:
    path = Path(job.path)
    if job.is_named or not version:
        return is_table(path) or job.entry.root == STREAM or bool(job.options.format)
    if path.suffix.lower() == ".json":  # In a folder, most JSON is settings and not records.
        version.file.seek(0)
        start = b"".join(version.file.read(256).split())
        return start.lstrip(b"\xef\xbb\xbf").startswith(b"[{")
    return is_table(path)
