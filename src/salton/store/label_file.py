"""Stores an index's labels. They have a lock of their own, so a long build delays none.

A few labels are rewritten whole at each change. Once there are many, changes are appended to a
journal, and the whole is rewritten only when the journal has grown as long, so that the cost of a
change does not depend on their number.
"""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from salton.store import disk
from salton.store.array_file import damaged
from salton.store.lock import Lease, WriteLock
from salton.store.stamped_json import read_stamp, read_stamped, replace_stamped

NAME = "labels.json"
_FORMAT = 2
_LOCK = "labels.lock"
_DRAFT = "labels.draft"
_JOURNALS = f"{'[0-9a-f]' * 32}.journal"
_MIN_JOURNALED = 256


class Sighting(NamedTuple):
    """An id, and the fingerprint of the document that had it."""

    id: str
    fingerprint: str


@dataclass
class StoredLabels:
    """A grade's key is a document's id, or a key of `sightings` where that id can shift."""

    grades: dict[str, dict[str, int]] = field(default_factory=dict)  # by query, then by key
    unanswerable: dict[str, None] = field(default_factory=dict)  # an ordered set
    sightings: dict[str, list[Sighting]] = field(default_factory=dict)  # the latest first

    def __post_init__(self) -> None:
        self.count = sum(map(len, self.grades.values())) + len(self.unanswerable)
        self.keys = {each: key for key, own in self.sightings.items() for each in own}
        self.changes: list[list[Any]] = []  # Each change is a method's name and its arguments.
        self.spellings: dict[str, list[str]] = {}  # the labelled queries, by their folded case
        for query in (*self.grades, *self.unanswerable):
            self._list_spelling(query)

    def is_unanswerable(self, query: str) -> bool:
        """A relevant label overrides the mark, which counts again once that is withdrawn."""
        return query in self.unanswerable and not any(self.grades.get(query, {}).values())

    def set_grade(self, query: str, key: str, grade: int | None) -> None:
        self.changes.append(["set_grade", query, key, grade])
        grades = self.grades.setdefault(query, {})
        self.count += (grade is not None) - (key in grades)
        if grade is None:
            grades.pop(key, None)
        else:
            grades[key] = grade
        if not grades:
            del self.grades[query]
        self._list_spelling(query)

    def set_unanswerable(self, query: str, is_unanswerable: bool) -> None:
        self.changes.append(["set_unanswerable", query, is_unanswerable])
        self.count += is_unanswerable - (query in self.unanswerable)
        self.unanswerable.pop(query, None)
        if is_unanswerable:
            self.unanswerable[query] = None
        self._list_spelling(query)

    def set_sightings(self, key: str, sightings: list[Sighting]) -> None:
        self.changes.append(["set_sightings", key, sightings])
        for earlier in self.sightings.get(key, ()):
            if self.keys.get(earlier) == key:
                del self.keys[earlier]
        self.sightings[key] = [Sighting(*each) for each in sightings]
        self.keys.update(dict.fromkeys(self.sightings[key], key))

    def _list_spelling(self, query: str) -> None:
        spellings = self.spellings.setdefault(query.casefold(), [])
        is_labelled = query in self.grades or query in self.unanswerable
        if is_labelled and query not in spellings:
            spellings.append(query)
        elif not is_labelled and query in spellings:
            spellings.remove(query)
        if not spellings:
            del self.spellings[query.casefold()]


@dataclass
class _Loaded:
    labels: StoredLabels
    stamp: bytes = b""
    journal: Path | None = None
    offset: int = 0  # the end of the journal's last whole line
    journaled: int = 0  # the changes before that


class LabelFile:
    def __init__(self, folder: Path, timeout: float) -> None:
        self._folder, self._path = folder, folder / NAME
        self._lock = WriteLock(folder / _LOCK, timeout)
        self._loaded: _Loaded | None = None  # Only the holder of the lock uses this.

    def read(self) -> StoredLabels:
        with disk.reporting("read", self._path):
            return self._load().labels

    @contextmanager
    def locked(self) -> Iterator[Lease]:
        with disk.reporting("write to", self._folder), self._lock.held() as lease:
            yield lease

    @contextmanager
    def changing(self, lease: Lease) -> Iterator[StoredLabels]:
        """The block's changes are on the disk when it ends, all or none."""
        loaded, self._loaded = self._loaded, None  # A block that fails may leave it half changed.
        if loaded and loaded.journal and loaded.stamp == read_stamp(str(self._path)):
            _replay(loaded)
        else:
            loaded = self._load()
        labels = loaded.labels
        yield labels
        if loaded.journal and loaded.journaled + len(labels.changes) <= labels.count:
            _append(loaded, lease)
        elif labels.changes:
            loaded = self._rewrite(labels, lease)
        labels.changes.clear()
        self._loaded = loaded

    def _load(self) -> _Loaded:
        while True:
            try:
                stored, stamp = read_stamped(self._path, _FORMAT)
            except FileNotFoundError:
                return _Loaded(StoredLabels())
            sightings = stored.get("sightings", {}).items()
            labels = StoredLabels(
                stored["grades"],
                dict.fromkeys(stored["unanswerable"]),
                {key: [Sighting(*each) for each in own] for key, own in sightings},
            )
            journal = stored.get("journal")
            loaded = _Loaded(labels, stamp, journal and self._folder / journal)
            try:
                _replay(loaded)
                return loaded
            except FileNotFoundError:
                # A writer removes a journal only after a rewrite that no longer names it.
                if read_stamp(str(self._path)) == stamp:
                    raise damaged(self._folder / str(journal), "is missing") from None

    def _rewrite(self, labels: StoredLabels, lease: Lease) -> _Loaded:
        folder, journal = self._folder, None
        if labels.count >= _MIN_JOURNALED:
            disk.write(journal := folder / f"{uuid.uuid4().hex}.journal", [])
            disk.sync(journal)
            disk.sync(folder)
        used = {key for grades in labels.grades.values() for key in grades}
        sightings = {key: own for key, own in labels.sightings.items() if key in used}
        members = {
            "format": _FORMAT,
            "grades": labels.grades,
            "unanswerable": list(labels.unanswerable),
            "sightings": sightings,
            "journal": journal and journal.name,
        }
        with suppress(FileNotFoundError):
            disk.remove(folder / _DRAFT)  # A kill may have left it.
        stamp = replace_stamped(self._path, folder / _DRAFT, members, lease.require)
        disk.sync(folder)
        for earlier in set(folder.glob(_JOURNALS)) - {journal}:
            with suppress(OSError):
                lease.require()
                disk.remove(earlier)
        return _Loaded(StoredLabels(labels.grades, labels.unanswerable, sightings), stamp, journal)


def _replay(loaded: _Loaded) -> None:
    """Applies the journal's lines from `offset` on. Each is a checksum and some changes."""
    if loaded.journal is None:
        return
    with loaded.journal.open("rb") as file:
        file.seek(loaded.offset)
        *lines, _ = file.read().split(b"\n")
    # A loss of power can cut the last line short, or leave zeros in it. It was never acknowledged.
    if lines and b"\0\0" in lines[-1]:
        lines.pop()
    for line in lines:
        checksum, _, changes = line.partition(b" ")
        if checksum != xxh3_64_hexdigest(changes).encode():
            raise damaged(loaded.journal, f"fails its checksum at byte {loaded.offset:,}")
        for method, *arguments in json.loads(changes):
            getattr(loaded.labels, method)(*arguments)
        loaded.offset += len(line) + 1
    loaded.journaled += len(loaded.labels.changes)
    loaded.labels.changes.clear()


def _append(loaded: _Loaded, lease: Lease) -> None:
    if not (loaded.journal and loaded.labels.changes):
        return
    changes = json.dumps(loaded.labels.changes).encode()
    line = b"%s %s\n" % (xxh3_64_hexdigest(changes).encode(), changes)
    lease.require()
    try:
        disk.append(loaded.journal, loaded.offset, line)
        disk.sync(loaded.journal)
    except OSError:
        with suppress(OSError):  # The caller will hear that it failed, so it must not stand.
            disk.append(loaded.journal, loaded.offset, b"")
        raise
    loaded.offset += len(line)
    loaded.journaled += len(loaded.labels.changes)
