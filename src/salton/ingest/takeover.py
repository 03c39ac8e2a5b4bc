"""Decides whether a newly named path is a known source that has moved."""

from collections.abc import Iterable
from pathlib import Path

from salton.errors import SourceError
from salton.index.ledger import Entry
from salton.index.snapshot import Snapshot
from salton.ingest.jobs import Job
from salton.ingest.reading.files import read_jobs
from salton.types.sync_options import TableOptions

_SAMPLED_FILES = 9
_SAMPLED_DOCUMENTS = 200


def has_moved_to(
    snapshot: Snapshot, old: str, new: str, files: list[str], options: TableOptions
) -> bool:
    """Returns whether half of a sample of the old files are there, each with half its text.

    Names alone prove nothing: the old source may be on a disk that is merely not mounted.
    """
    sample = files[:: max(1, len(files) // _SAMPLED_FILES)][:_SAMPLED_FILES]
    present = {path: there for path in sample if Path(there := new + path[len(old) :]).is_file()}
    # Two small projects may have a licence in common, and nothing else.
    if Path(old).name != Path(new).name and 2 * len(present) <= len(sample):
        return False
    found = 0
    for path, there in present.items():
        job = Job(there, Entry(new, ""), options, 0, is_named=path == old)
        found += _holds_half(job, _stored_lines(snapshot, path))
    return 2 * found >= max(1, len(sample))


def _stored_lines(snapshot: Snapshot, path: str) -> set[str]:
    docs = snapshot.docs_of_files([path])
    documents = map(snapshot.document, docs[:: max(1, len(docs) // _SAMPLED_DOCUMENTS)])
    return _lines(document.text or document.title for document in documents)


def _holds_half(job: Job, wanted: set[str]) -> bool:
    missing = set(wanted)
    try:
        for piece in read_jobs([job]):
            for column in ("title", "text") if piece.table else ():
                missing -= _lines(piece.table[column].to_pylist())  # type: ignore[index]
            if 2 * len(missing) <= len(wanted):
                return True
    except SourceError:
        pass
    return False


def _lines(texts: Iterable[str]) -> set[str]:
    return {line.strip() for text in texts for line in text.splitlines()} - {""}
