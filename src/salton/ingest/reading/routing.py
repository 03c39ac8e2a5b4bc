"""Decides whether a file is a table of records, or a document."""

import re
from pathlib import Path
from typing import IO

from salton.errors import SourceError
from salton.formats.documents.structured.json_values import has_comments
from salton.formats.input_file import BLOCK_BYTES, open_input
from salton.formats.tables.table_file import is_table, open_table
from salton.ingest.jobs import STREAM, Job
from salton.ingest.versions import Version

_ARRAY_OF_OBJECTS = re.compile(r"\[\s*+\{")
_EMPTY = re.compile(r"(\[\s*+\])?\s*+")
_MAX_RECORD_CHARACTERS = 64 << 20


def is_read_as_table(job: Job, version: Version | None) -> bool:
    path, options = Path(job.path), job.options
    is_named = job.is_named or not version
    if is_named and (job.entry.root == STREAM or options.format):
        return True
    if not version or not path.name.lower().endswith((".json", ".json.gz")):
        return is_table(path)
    if is_named and (options.id or options.title or options.text):
        return True
    with open_input(path, options, version.file) as input_file, input_file.text() as text:
        start = text.read(BLOCK_BYTES).lstrip("\ufeff \t\r\n")
        if _ARRAY_OF_OBJECTS.match(start):
            return not has_comments(start)
        # In a folder, most JSON is settings and not records.
        if not is_named and path.suffix.lower() == ".json":
            return False
        if not start.startswith("{"):
            return bool(_EMPTY.fullmatch(start))
        first, rest = _first_line(start, text)
    # JSON Lines has a whole object on each line. A lone object is a record if it has a text column.
    return rest.startswith("{") and first.endswith("}") if rest else _opens_as_table(job, version)


def _first_line(start: str, text: IO[str]) -> tuple[str, str]:
    """Returns the first line, and the start of what follows it."""
    if "\n" not in start:
        start += text.readline(_MAX_RECORD_CHARACTERS)
    first, *rest = re.split("[\r\n]", start + text.read(BLOCK_BYTES), maxsplit=1)
    return first.rstrip(), "".join(rest).lstrip("\ufeff \t\r\n")


def _opens_as_table(job: Job, version: Version) -> bool:
    try:
        with open_table(Path(job.path), job.options, version.file):
            return True
    except SourceError:
        return False
