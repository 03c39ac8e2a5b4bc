"""Which files to read, and which are gone."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from salton.errors import SourceError, suggest
from salton.layout import MANIFEST
from salton.location import FILE
from salton.options import options_from
from salton.ranking.groups import facet_counts
from salton.sources import limits
from salton.sources.options import SyncOptions, TableOptions
from salton.sources.walk import Found, walk
from salton.store.snapshot import Snapshot
from salton.sync.ledger import Entry, Ledger, digest_of, is_settled, signature_of

STREAM = "-"


class Job(NamedTuple):
    """A file to read."""

    path: str
    entry: Entry  # as it will stand, but for the count of documents
    options: TableOptions
    size: int
    is_named: bool  # by the user, rather than found in a folder


class Plan:
    """Reads the file system and changes nothing but `ledger`, its own copy."""

    def __init__(
        self,
        snapshot: Snapshot,
        sources: Sequence[str | os.PathLike[str]],
        given: Mapping[str, Any],
        allow_empty: bool,
        forget: bool,
    ) -> None:
        self.ledger = Ledger.of(snapshot)
        self.jobs: list[Job] = []
        self.removed: list[str] = []
        self.skipped: dict[str, str] = {}
        self.unchanged = 0
        self._snapshot, self._allow_empty = snapshot, allow_empty
        self._seen: set[str] = set()
        self._before = dict(self.ledger.roots), dict(self.ledger.files)
        self._distrust_edited()
        if forget and not sources:
            raise SourceError("name the sources to forget")
        if not sources and not self.ledger.roots:
            raise SourceError("the index has no sources yet; name a file or a folder")
        for source in sources or list(self.ledger.roots):
            if forget:
                self._forget(str(Path(source).expanduser().resolve()))
            else:
                self._add_source(os.fspath(source), given)

    @property
    def changes_ledger(self) -> bool:
        return self._before != (self.ledger.roots, self.ledger.files)

    def _distrust_edited(self) -> None:
        """A file is read again if some of its documents were deleted or replaced by hand."""
        snapshot, files = self._snapshot, self.ledger.files
        if files and self.ledger.corpus_version != snapshot.corpus_version:
            present: Counter[str] = Counter()
            if FILE in snapshot.fields:
                live = np.concatenate([part.mask() for part in snapshot.parts])
                present.update(facet_counts(snapshot, FILE, live))
            for path, entry in files.items():
                if entry.documents != present[path]:
                    files[path] = entry._replace(signature="", digest="")

    def _forget(self, root: str) -> None:
        if self.ledger.roots.pop(root, None) is None:
            raise SourceError(
                f"{root} is not a source of the index; {suggest(root, self._before[0])}"
            )
        for path in [path for path, entry in self.ledger.files.items() if entry.root == root]:
            self.removed.append(path)
            del self.ledger.files[path]

    def _add_source(self, source: str, given: Mapping[str, Any]) -> None:
        path = Path(source).expanduser()
        if source == STREAM or path.is_fifo() or path.is_char_device():
            prefix = f"input{self._snapshot.corpus_version}#" if self._snapshot.count else ""
            options = options_from(SyncOptions, given)
            self.jobs.append(Job(source, Entry(STREAM, prefix), options, 0, True))
            return
        root = str(path.resolve())
        if root.encode(errors="replace").decode() != root:
            raise SourceError(f"the path {root!r} is not valid Unicode; rename it")
        try:
            stat = path.stat()
        except OSError as error:
            cure = ", or drop its documents with --forget" * (root in self.ledger.roots)
            raise SourceError(
                f"cannot read {source} ({error.strerror}); check the path and its disk{cure}"
            ) from None
        if (path / MANIFEST).exists():
            raise SourceError(f"{source} is an index, not a source of documents")
        known = self.ledger.roots.get(root) or {"label": self._label(path), "options": {}}
        chosen = {name: value for name, value in given.items() if value is not None}
        options = options_from(SyncOptions, known["options"] | chosen)
        stored = {n: list(v) if isinstance(v, tuple) else v for n, v in asdict(options).items()}
        self.ledger.roots[root] = known | {"options": stored}
        files = self._walk(root, options) if path.is_dir() else [Found(root, "", stat)]
        reading = repr([stored[option.name] for option in fields(TableOptions)])
        for found in files:
            self._add_file(root, found, options, reading, stored != known["options"])

    def _label(self, path: Path) -> str:
        name, taken = path.resolve().name, {root["label"] for root in self.ledger.roots.values()}
        labels = (name if number == 1 else f"{name}~{number}" for number in count(1))
        return next(label for label in labels if label not in taken)

    def _walk(self, root: str, options: SyncOptions) -> list[Found]:
        files, skipped, unreadable = walk(Path(root), options.include, options.exclude)
        own = {path for path, entry in self.ledger.files.items() if entry.root == root}
        if own and not self._allow_empty and not any(Path(root).iterdir()):
            raise SourceError(
                f"{root} is empty, as if its disk were not mounted; if its files are really gone, "
                "pass --allow-empty"
            )
        for relative, reason in (skipped | unreadable).items():
            self.skipped[str(Path(root, relative))] = reason
        unknown = [Path(root, relative) for relative in unreadable]
        for path in sorted(own - {found.path for found in files} - self._seen):
            if not any(map(Path(path).is_relative_to, unknown)):
                self.removed.append(path)
                del self.ledger.files[path]
        return files

    def _add_file(
        self, root: str, found: Found, options: SyncOptions, reading: str, has_new_options: bool
    ) -> None:
        path, relative, stat = found
        if path in self._seen:
            return
        self._seen.add(path)
        entry = self.ledger.files.get(path) or Entry(root, self._prefix(root, relative))
        if entry.fault and not relative:  # A file that is asked for by name fails aloud.
            entry = entry._replace(signature="", digest="")
        signature = signature_of(stat)
        if has_new_options or signature != entry.signature:
            signature = signature if is_settled(stat) else ""
            try:
                digest = digest_of(path, reading) if stat.st_size <= limits.MAX_FILE_BYTES else ""
            except OSError:
                digest = signature = ""  # Its reader will say what is wrong.
            if not digest or digest != entry.digest:
                entry = entry._replace(signature=signature, digest=digest)
                self.jobs.append(Job(path, entry, options, stat.st_size, not relative))
                return
            self.ledger.files[path] = entry._replace(signature=signature)
        if entry.fault:
            self.skipped[path] = entry.fault
        else:
            self.unchanged += 1

    def _prefix(self, root: str, relative: str) -> str:
        """The rows of an index's first file are simply numbered."""
        label = self.ledger.roots[root]["label"]
        if relative:
            return f"{label}/{relative}#"
        return (
            f"{label}#" if self._snapshot.count or self.jobs or len(self.ledger.roots) > 1 else ""
        )
