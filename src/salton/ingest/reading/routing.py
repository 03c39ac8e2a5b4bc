"""Decides whether a file is a table of records, or a document."""

from pathlib import Path

from salton.formats.tables.table_file import is_table
from salton.ingest.jobs import STREAM, Job
from salton.ingest.versions import Version


def is_read_as_table(job: Job, version: Version | None) -> bool:
    path = Path(job.path)
    if job.is_named or not version:
        return is_table(path) or job.entry.root == STREAM or bool(job.options.format)
    if path.suffix.lower() == ".json":  # In a folder, most JSON is settings and not records.
        version.file.seek(0)
        start = b"".join(version.file.read(256).split())
        return start.lstrip(b"\xef\xbb\xbf").startswith(b"[{")
    return is_table(path)
