"""Turns a file's sections into documents."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from salton.errors import listing
from salton.formats.credentials import PRIVATE_KEY_REASON, holds_private_key
from salton.formats.documents.reading import Contents, read_document
from salton.formats.input_file import NoTextError
from salton.index.rows import MAX_FIELDS, table_of
from salton.ingest.jobs import Job
from salton.ingest.versions import Version
from salton.kernels.arrays import TEXT
from salton.types import location
from salton.types.sync_options import RESERVED

Row = dict[str, Any]

_MAX_FIELD_NAMES = MAX_FIELDS // 2


def contents_of(job: Job, version: Version | None, names: set[str]) -> Contents:
    """`names` gathers the fields of all files, so that odd ones cannot use up an index's."""
    path, opened = Path(job.path), version.file if version else None
    sections, notes, searchable = read_document(path, job.options.encoding, opened)
    fields = {id(own.fields): own.fields for own in sections}.values()
    if not job.is_named:
        values = (str(value) for own in fields for value in own.values())
        if holds_private_key("\n".join([*(own.text for own in sections), *values]).encode()):
            raise NoTextError(PRIVATE_KEY_REASON)
    new = dict.fromkeys(name for own in fields for name in own if name not in names)
    if len(names) + len(new) > _MAX_FIELD_NAMES and (rare := new.keys() - set(searchable)):
        notes.append(
            f"{path}: too many files have fields of their own; left out {listing(sorted(rare))}"
        )
        sections = [
            own._replace(fields={k: v for k, v in own.fields.items() if k not in rare})
            for own in sections
        ]
    else:
        names.update(new)
    return Contents(sections, notes, tuple(map(_field_name, searchable)))


def rows_of(job: Job, contents: Contents) -> Iterator[Row]:
    name, tags = Path(job.path).name, job.options.fields or {}
    for number, section in enumerate(contents.sections, 1):
        row = _own_fields(section.fields, tags) | {
            "id": f"{job.entry.prefix or f'{name}#'}{number}",
            "title": section.title,
            "text": section.text,
            location.FILE: job.path,
            location.HEADINGS: list(section.headings),
            location.LINE: section.line,
            location.END_LINE: section.end_line,
            location.PAGE: section.page,
            location.UNTITLED: not section.headings and name.startswith(section.title),
        }
        yield row | {f"_{section.part.kind}": section.part.number} if section.part else row


def table_of_rows(rows: list[Row]) -> pa.Table:
    names = dict.fromkeys(chain.from_iterable(rows))
    columns: dict[str, Any] = {name: [row.get(name) for row in rows] for name in names}
    columns[location.HEADINGS] = pa.array(columns[location.HEADINGS], pa.list_(TEXT))
    return table_of(columns)


def _own_fields(fields: Mapping[str, Any], tags: Mapping[str, Any]) -> Row:
    """A file cannot forge a tag or a location, in any case of their letters."""
    taken = {name.casefold() for name in tags}
    renamed = ((_field_name(name), value) for name, value in fields.items())
    own = {name + "_field" * (name.casefold() in taken): value for name, value in renamed}
    return {**own, **tags}


def _field_name(name: str) -> str:
    return name + "_field" * (name.casefold() in RESERVED)
