"""Decides which files to read, and which are gone."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from salton.errors import SourceError, suggest
from salton.index.ledger import READERS_VERSION, Entry, Ledger, id_checksum
from salton.index.snapshot import Snapshot
from salton.ingest import tagging
from salton.ingest.jobs import STREAM, Job
from salton.ingest.naming import Naming
from salton.ingest.privacy import Privacy
from salton.ingest.versions import open_version, signature_of
from salton.ingest.walk import Found, Walk, is_bare, walk
from salton.query.facets import facet_counts
from salton.store.relocation import ancestors
from salton.types.file_names import MANIFEST
from salton.types.location import FILE
from salton.types.options import options_from
from salton.types.sync_options import SyncOptions

Paths = Sequence[str | os.PathLike[str]]


class SyncPlan:
    """Planning reads the file system, and changes nothing but its own copy of the ledger."""

    def __init__(self, index: Path, snapshot: Snapshot) -> None:
        self.ledger = Ledger.of(snapshot)
        self.naming = Naming(snapshot, self.ledger)
        self.jobs: dict[str, Job] = {}
        self.removed = self.naming.superseded
        self.notes = self.naming.notes
        self.skipped: dict[str, str] = {}
        # Each file comes with the permissions that the index must lack.
        self.unchanged: dict[str, int] = {}
        self._snapshot, self._privacy = snapshot, Privacy(index)
        self._before = Ledger(dict(self.ledger.roots), dict(self.ledger.files))
        self._options: dict[str, SyncOptions] = {}
        self._listings: dict[str, dict[str, Found]] = {}
        self._distrust_outdated()

    def sync(self, sources: Paths, given: Mapping[str, Any], allow_empty: bool) -> None:
        if not sources and not self.ledger.roots:
            raise SourceError("the index has no sources yet; name a file or a folder")
        if not sources and given.get("fields") is not None and len(self.ledger.roots) > 1:
            raise SourceError("fields would replace the tags of every source; name those to tag")
        roots = []
        for source in [os.fspath(each) for each in sources] or self.naming.known_paths():
            path = Path(source).expanduser()
            if source == STREAM or path.is_fifo() or path.is_char_device():
                prefix = f"input{self._snapshot.corpus_version}#" if self._snapshot.count else ""
                options = options_from(SyncOptions, given)
                self.jobs[source] = Job(source, Entry(STREAM, prefix), options, 0, is_named=True)
            else:
                roots.append(self._register(source, path, given))
        for root in filter(self.ledger.roots.__contains__, dict.fromkeys(roots)):
            if Path(root).is_dir():
                self._sync_folder(root, allow_empty)
            else:
                self._add_file(root, Found(root, "", Path(root).stat()))
        # A source's tags also reach the files of a source inside it that it does not list itself.
        for file in (file for file in tagging.mistagged(self.ledger) if file not in self.jobs):
            root = self.ledger.files[file].root
            if found := self._listing(root).get(file):
                self._add_file(root, found)

    def finish_tagging(self) -> list[str]:
        """Checks that the files that were read have their sources' tags. Returns notes."""
        cure = "it cannot be read now, so repair it, or remove it and sync its source"
        tagging.require_tags(self.ledger, cure)
        return tagging.retagging_notes(self._before, self.ledger)

    def forget(self, sources: Paths) -> None:
        if not sources:
            raise SourceError("name the sources to forget")
        roots = {self.naming.find(Path(source).expanduser()) for source in sources}
        for root in roots:
            if self.ledger.roots.pop(root, None) is None:
                known = self._before.roots
                raise SourceError(f"{root} is not a source of the index; {suggest(root, known)}")
        for path in [path for path, entry in self.ledger.files.items() if entry.root in roots]:
            self._release(path)
        tagging.require_tags(
            self.ledger,
            "another source still lists it, so exclude it there, forget that source too, or first "
            "sync it with the tags that it should keep",
        )

    @property
    def changes_ledger(self) -> bool:
        before, ledger = self._before, self.ledger
        return (before.roots, before.files) != (ledger.roots, ledger.files)

    def had_ids(self, path: str, ids: list[str]) -> bool:
        """Returns whether these ids were surely a file's own, until they were replaced by hand."""
        stored = next((old for old, new in self.naming.moved_files.items() if new == path), path)
        entry = self._before.files.get(stored)
        if not entry or len(ids) > entry.documents - self._documents_by_file[stored]:
            return False
        if entry.id_checksum in (None, self.ledger.files[path].id_checksum):
            return True
        kept = (self._snapshot.document(doc).id for doc in self._snapshot.docs_of_files([stored]))
        return id_checksum(kept, id_checksum(ids)) == entry.id_checksum

    @cached_property
    def _is_tagged(self) -> bool:
        """It is first asked for once all sources are registered."""
        return tagging.is_tagged(self.ledger)

    @cached_property
    def _documents_by_file(self) -> Counter[str]:
        if FILE not in self._snapshot.fields:
            return Counter()
        live = self._snapshot.live_mask()
        return Counter(facet_counts(self._snapshot, FILE, live))

    def _distrust_outdated(self) -> None:
        """A file is read again if its documents were edited by hand, or its reader has changed."""
        ledger = self.ledger
        is_outdated = ledger.readers_version != READERS_VERSION
        if is_outdated or ledger.corpus_version != self._snapshot.corpus_version:
            for path, entry in ledger.files.items():
                if is_outdated or entry.documents != self._documents_by_file[path]:
                    ledger.files[path] = entry.distrusted()
        ledger.readers_version = READERS_VERSION

    def _register(self, source: str, path: Path, given: Mapping[str, Any]) -> str:
        if (root := str(path.resolve())).encode(errors="replace").decode() != root:
            raise SourceError(f"the path {root!r} is not valid Unicode; rename it")
        try:
            path.stat()
        except OSError as error:
            cure = "; if it has moved, sync it where it is now, or drop its documents with --forget"
            is_known = self.naming.find(path) in self.ledger.roots
            raise SourceError(
                f"cannot read {source} ({error.strerror}); check the path and its disk"
                + cure * is_known
            ) from None
        if (path / MANIFEST).exists():
            raise SourceError(f"{source} is an index, not a source of documents")
        tags = options_from(SyncOptions, given).fields
        known = self.ledger.roots[root := self.naming.register(path, tags)]
        chosen = {name: value for name, value in given.items() if value is not None}
        options = self._options[root] = options_from(SyncOptions, known["options"] | chosen)
        stored = {n: list(v) if isinstance(v, tuple) else v for n, v in asdict(options).items()}
        self.ledger.roots[root] = known | {"options": stored}
        return root

    def _options_of(self, root: str) -> SyncOptions:
        if root not in self._options:
            self._options[root] = options_from(SyncOptions, self.ledger.roots[root]["options"])
        return self._options[root]

    def _walk(self, root: str) -> Walk:
        options = self._options_of(root)
        listing = walk(Path(root), options.include, options.exclude)
        self._listings[root] = {found.path: found for found in listing.files}
        return listing

    def _listing(self, root: str) -> dict[str, Found]:
        """Returns a source's files by their paths, or none if it cannot be read."""
        if root not in self._listings:
            self._listings[root] = {}
            with suppress(SourceError, OSError):
                if Path(root).is_dir():
                    self._walk(root)
                else:
                    self._listings[root][root] = Found(root, "", Path(root).stat())
        return self._listings[root]

    def _sync_folder(self, root: str, allow_empty: bool) -> None:
        files, skipped, unreadable, notes = self._walk(root)
        known = self.ledger.files_under(root)
        had_files = any(self.ledger.files[path].root == root for path in known)
        if had_files and not (files or unreadable or allow_empty) and is_bare(Path(root)):
            raise SourceError(
                f"{root} is empty, as if its disk were not mounted; if its files are really gone, "
                "pass --allow-empty"
            )
        self.notes += notes
        for relative, reason in (skipped | unreadable).items():
            if (path := str(Path(root, relative))) not in self.ledger.roots:
                self.skipped[path] = reason
        unknown = {str(Path(root, relative)) for relative in unreadable}
        for path in sorted(set(known).difference(self._listings[root])):
            if unknown and not unknown.isdisjoint(ancestors(path)):
                continue
            if self.ledger.files[path].root == root or not os.path.lexists(path):
                self._release(path, besides=root)
        for found in files:
            self._add_file(root, found)

    def _release(self, path: str, besides: str | None = None) -> None:
        """Drops a file, unless another source around it still lists it."""
        for root in ancestors(path) if os.path.lexists(path) else ():
            is_other = root in self.ledger.roots and root != besides
            if is_other and (found := self._listing(root).get(path)):
                self.ledger.files[path] = self.ledger.files[path]._replace(root=root, signature="")
                self._add_file(root, found)
                return
        self.removed.append(path)
        del self.ledger.files[path]

    def _add_file(self, root: str, found: Found) -> None:
        path, relative, stat = found
        planned = self.jobs.pop(path, None)
        entry = planned.entry if planned else self.ledger.files.get(path)
        entry = entry or Entry(root, self._prefix(root, relative))
        # Both sources hold the file, so the one with the longer path is the inner one.
        if len(root) > len(entry.root):
            entry = entry._replace(root=root, signature="")
        owner, is_named = entry.root, entry.root == path
        if entry.fault and is_named:  # A file that is asked for by name fails aloud.
            entry = entry.distrusted()
        forbidden = self._privacy.forbidden(path, stat)
        signature = signature_of(stat)
        options = self.ledger.roots[owner]["options"]
        has_new_options = options != self._before.roots.get(owner, {}).get("options")
        tags = tagging.tags_of(self.ledger, path) if self._is_tagged else {}
        has_new_options |= tagging.spelt(tags) != entry.tags
        if planned or has_new_options or not signature or signature != entry.signature:
            tagged = replace(self._options_of(owner), fields=tags or None)
            job = Job(path, entry, tagged, stat.st_size, is_named, forbidden)
            if (signature_now := self._signature_if_unchanged(job)) is None:
                self.jobs[path] = job
                self.unchanged.pop(path, None)
                return
            self.ledger.files[path] = entry._replace(signature=signature_now)
        if entry.fault:
            self.skipped[path] = entry.fault
        else:
            self.unchanged[path] = forbidden

    @staticmethod
    def _signature_if_unchanged(job: Job) -> str | None:
        if not job.entry.digest:
            return None
        try:
            with open_version(job.path, job.settings) as version:
                pass
        except OSError:
            return None  # Reading it will say what is wrong.
        return version.signature if version.digest == job.entry.digest else None

    def _prefix(self, root: str, relative: str) -> str:
        """The rows of an index's first file are simply numbered."""
        label = self.ledger.roots[root]["label"]
        if relative:
            return f"{label}/{relative}#"
        earlier = self._snapshot.count or self.jobs or self._before.roots.keys() - {root}
        return f"{label}#" if earlier or root != next(iter(self.ledger.roots)) else ""
