"""Writes an index's documents to a file, all at once or not at all."""

import logging
import os
import pickle
import stat
import tempfile
import uuid
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from salton.errors import InputError, SourceError, suggest
from salton.formats.input_file import in_batches, open_input
from salton.formats.tables.exports.files import read_export, write_export
from salton.formats.tables.exports.layout import fields_of
from salton.index.ledger import Ledger
from salton.index.rows import table_of
from salton.ingest.privacy import Privacy
from salton.store import disk
from salton.types.file_names import MANIFEST
from salton.types.location import location_fields
from salton.types.stored import StoredDocument
from salton.types.sync_options import EXPORT_FORMATS, TableOptions

if TYPE_CHECKING:
    from salton.api.streaming import Scan


class Target:
    """A file that may be written. It is checked before any document is read."""

    def __init__(
        self, path: object, file_format: str | None, overwrite: bool, sources: Collection[str]
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"export takes the path of a file, not a {type(path).__name__}")
        self.path = target = Path(os.path.realpath(Path(path).expanduser()))
        suffix = Path(path).suffix.lower().replace("ndjson", "jsonl")
        self.format = file_format or suffix.removeprefix(".")
        if self.format not in EXPORT_FORMATS:
            cure = suggest(self.format, EXPORT_FORMATS)
            raise InputError(f"{path} needs a format, as its suffix or as --format; {cure}")
        if (target.parent / MANIFEST).exists():
            raise InputError(f"{path} is in an index's own folder; export to another")
        if str(target) in sources:
            raise InputError(f"{path} is a source of the index; export to another file")
        if target.exists() and not target.is_file():
            raise InputError(f"{path} is not a plain file; name a file to write")
        if target.exists() and not overwrite and not _is_export_or_empty(target):
            raise InputError(f"{path} exists and is not an export; to replace it, pass --overwrite")
        for folder in (folder for folder in target.parents if str(folder) in sources):
            note = "salton: %s is in the source %s; exclude it, or a sync will index it too"
            logging.getLogger("salton").warning(note, path, folder)

    @contextmanager
    def replacing(self, forbidden: Callable[[Path], int]) -> Iterator[IO[bytes]]:
        """`forbidden` gives the permissions that a file, or one in a folder, must lack."""
        draft = self.path.with_name(f".{uuid.uuid4().hex}.draft")
        with disk.reporting("export to", self.path):
            mode = 0o666 & ~forbidden(draft.parent)
            with suppress(FileNotFoundError):
                mode &= self.path.stat().st_mode
            try:
                with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
                    with suppress(OSError):  # Some file systems keep no permissions.
                        disk.revoke(draft, forbidden(draft))  # Its group may not be its folder's.
                    yield file
                disk.sync(draft)
                disk.rename(draft, self.path)
                disk.sync(draft.parent)
            finally:
                draft.unlink(missing_ok=True)


def export_scan(
    scan: "Scan", index: Path, path: object, file_format: str | None, overwrite: bool
) -> int:
    snapshot, threads = scan.scorers.snapshot, scan.scorers.workers.threads
    ledger = Ledger.of(snapshot)
    target = Target(path, file_format, overwrite, {*ledger.roots, *ledger.files})
    manifest = (index / MANIFEST).resolve()

    def encode_all(encode: Callable[..., Any]) -> Iterator[Any]:
        """Threads read and encode the next batches while one is written."""
        with ThreadPoolExecutor(threads, "salton") as pool:
            running: deque[Future[Any]] = deque()
            for batch in scan.batches():
                running.append(pool.submit(lambda own: encode(*scan.read(own)), batch))
                if len(running) > threads:
                    yield running.popleft().result()
            yield from map(Future.result, running)

    dimensions = snapshot.space.dimensions if snapshot.space and scan.with_vectors else None
    with target.replacing(lambda at: Privacy(at).forbidden(str(manifest), manifest.stat())) as file:
        write_export(file, target.format, fields_of(scan.columns()), dimensions, encode_all)
    return int(np.count_nonzero(scan.allowed)) if len(scan.allowed) else snapshot.count


def export_documents(
    documents: Iterable[StoredDocument], target: Target, dimensions: int | None
) -> int:
    """Exports a server's documents. They are spooled, since the first line names every field."""
    columns: dict[str, None] = {}
    sizes = []
    sized = ((0, len(document.text), document) for document in documents)
    with (
        target.replacing(lambda _: stat.S_IRWXG | stat.S_IRWXO) as file,
        tempfile.TemporaryFile(dir=target.path.parent) as spool,
    ):
        for batch, _ in in_batches(sized):
            rows = [{**each, **location_fields(each.location)} for each in batch]
            names = dict.fromkeys(name for row in rows for name in row)
            table = table_of({name: [row.get(name) for row in rows] for name in names})
            columns |= dict.fromkeys(name for name in table.column_names if ":" in name)
            blank = np.zeros(dimensions or 0, np.float32)
            vectors = np.stack([blank if d.vector is None else d.vector for d in batch])
            pickle.dump((table, None if dimensions is None else vectors), spool)
            sizes.append(len(table))
        spool.seek(0)
        write_export(
            file,
            target.format,
            fields_of(columns),
            dimensions,
            lambda encode: (encode(*pickle.load(spool)) for _ in sizes),
        )
    return sum(sizes)


def _is_export_or_empty(path: Path) -> bool:
    with suppress(SourceError), open_input(path, TableOptions()) as input_file:
        return not input_file.size or read_export(input_file) is not None
    return False
