"""Keeps labels attached to the text that they judged.

The id of a section, or of a row without an id column, counts positions and shifts with edits. A
label on such a document records sightings of it, and counts only while the index matches one.
Each sync adds a sighting before it commits, so the labels are right whether or not it does.
"""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from numbers import Integral

from salton.errors import DamagedIndexError, InputError
from salton.index.directory import Directory
from salton.index.ledger import Ledger
from salton.index.snapshot import Snapshot
from salton.labelling.matching import Matcher
from salton.labelling.spellings import shared_spelling
from salton.store.label_file import LabelFile, Sighting, StoredLabels
from salton.types.documents import Document
from salton.types.labels import ExpectedGrade, Labels, checksum_of, fingerprint_of, query_key
from salton.types.location import sheet_prefix

MAX_GRADE = 100
MAX_QUERY_CHARACTERS = 10_000
MAX_LABELS = 200_000


class KeptLabels:
    def __init__(self, directory: Directory, timeout: float) -> None:
        self._directory, self._file = directory, LabelFile(directory.path, timeout)
        self._numbered_files: tuple[object, set[str]] = None, set()

    def read(self, only: str | None = None) -> Labels:
        # The snapshot comes first: labels are ready for a commit before it is made.
        snapshot, stored = self._directory.latest(), self._file.read()
        asked = [_checked(only)] if only is not None else _all_queries(stored)
        queries = dict.fromkeys(self._spelling(snapshot, stored, query) for query in asked)
        marked = (query for query in stored.unanswerable if query in queries)
        labels = Labels(unanswerable=list(filter(stored.is_unanswerable, marked)))
        graded = {query: stored.grades[query] for query in queries if query in stored.grades}
        keys = {key for grades in graded.values() for key in grades}
        current = {key: self._current(snapshot, stored, key) for key in keys}
        for query, grades in graded.items():
            for key, grade in grades.items():
                if (sighting := current[key]) is None:
                    labels.stale.setdefault(query, {})[stored.sightings[key][0].id] = grade
                    continue
                labels.grades.setdefault(query, {})[sighting.id] = grade
                if sighting.fingerprint:
                    labels.fingerprints[sighting.id] = sighting.fingerprint
        return labels

    def judge(
        self,
        query: str,
        id: str,
        grade: int | None,
        expected: ExpectedGrade | None,
        seen: Document | int | None,
        is_stale: bool,
    ) -> None:
        """Checks `expected` under the lock, so that no other process can write in between."""
        _check_grades(grade, expected, is_stale)
        query = _checked(query)
        with self._changing() as (snapshot, stored):
            query = self._spelling(snapshot, stored, query)
            document, grades = snapshot.get(id), stored.grades.get(query, {})
            if seen is not None and checksum_of(seen) != (document and checksum_of(document)):
                raise InputError(f"{id!r} no longer has the text that was shown; search again")
            sighting = document and Sighting(id, fingerprint_of(document))
            key = stored.keys.get(sighting, id) if sighting else id
            keys = [] if is_stale else [each for each in (key, id) if each in grades]
            # Whoever saw the document means its own label, and not one of text that had its id.
            if grade is None and not keys and seen is None:
                keys = self._stale_keys(snapshot, stored, query, id)
            _require_unchanged(id, grades[keys[-1]] if keys else None, expected, grade)
            if grade is None:
                for each in keys:
                    stored.set_grade(query, each, None)
                return
            if not (document and sighting):
                raise InputError(f"the index has no document with the id {id!r}")
            if key == id and self._is_numbered(snapshot, document):
                stored.set_sightings(key := uuid.uuid4().hex, [sighting])
            stored.set_grade(query, key, int(grade))
            if key != id and id in grades:  # The first release kept every label by its id.
                stored.set_grade(query, id, None)

    def mark_unanswerable(self, query: str, is_unanswerable: bool) -> None:
        query = _checked(query)
        with self._changing() as (snapshot, stored):
            query = self._spelling(snapshot, stored, query)
            grades = stored.grades.get(query, {}) if is_unanswerable else {}
            for key in [key for key, grade in grades.items() if grade]:
                if self._current(snapshot, stored, key):
                    raise InputError(
                        "a document is labelled relevant to this query; withdraw that first"
                    )
                stored.set_grade(query, key, None)
            stored.set_unanswerable(query, bool(is_unanswerable))

    @contextmanager
    def following(self, before: Snapshot, after: Snapshot) -> Iterator[None]:
        """Records where a sync puts each labelled document. New labels wait for its commit."""
        with ExitStack() as stack:
            # Damaged labels are reported to whoever reads them, and are no reason to stop a sync.
            with suppress(DamagedIndexError):
                matcher = Matcher(before, after, self._directory.analyzer)
                # The slow part is done and remembered first, so that no label waits for it.
                self._follow(known := self._file.read(), matcher)
                if before.sources or known.grades:
                    lease = stack.enter_context(self._file.locked())
                    with self._file.changing(lease) as stored:
                        self._follow(stored, matcher)
            yield

    def _follow(self, stored: StoredLabels, matcher: Matcher) -> None:
        renamed: dict[str, str] = {}
        for key in {key for grades in stored.grades.values() for key in grades}:
            sightings = stored.sightings.get(key)
            now = self._current(matcher.before, stored, key)
            old = now and matcher.before.get(now.id)
            if sightings:
                new = matcher.successor(old) if old else matcher.returned(sightings[0].fingerprint)
                wanted = _sightings(new, old) if old or new else sightings
                if wanted != sightings:
                    stored.set_sightings(key, wanted)
            elif self._may_shift(matcher, key, old):
                wanted = _sightings(old and matcher.successor(old), old) or [Sighting(key, "")]
                stored.set_sightings(renamed.setdefault(key, uuid.uuid4().hex), wanted)
        for query, grades in list(stored.grades.items()) if renamed else ():
            for key in [key for key in grades if key in renamed]:
                stored.set_grade(query, renamed[key], grades[key])
                stored.set_grade(query, key, None)

    def _may_shift(self, matcher: Matcher, id: str, old: Document | None) -> bool:
        """Returns whether a label that is kept by id alone is, or will be, on a numbered id."""
        if new := matcher.after.get(id):
            return self._is_numbered(matcher.after, new)
        return bool(
            old and old.location and (old.location.row is None or matcher.was_numbered(old))
        )

    def _current(self, snapshot: Snapshot, stored: StoredLabels, key: str) -> Sighting | None:
        """Returns the labelled document as it is now, with no fingerprint if its id is its own."""
        if key not in stored.sightings:
            document = snapshot.get(key) if snapshot.sources else None
            is_numbered = document and self._is_numbered(snapshot, document)
            return Sighting(key, fingerprint_of(document) if document and is_numbered else "")
        for sighting in stored.sightings[key]:
            document = snapshot.get(sighting.id)
            if document and fingerprint_of(document) == sighting.fingerprint:
                return sighting
        return None

    def _spelling(self, snapshot: Snapshot, stored: StoredLabels, query: str) -> str:
        return shared_spelling(stored, query, partial(self._present_id, snapshot, stored))

    def _present_id(self, snapshot: Snapshot, stored: StoredLabels, key: str) -> str:
        """A stale label has no document, so its key stands in."""
        return sighting.id if (sighting := self._current(snapshot, stored, key)) else key

    def _stale_keys(
        self, snapshot: Snapshot, stored: StoredLabels, query: str, id: str
    ) -> list[str]:
        """Those of a query's stale labels that are listed under an id."""
        keys = (key for key in stored.grades.get(query, ()) if key in stored.sightings)
        listed = (key for key in keys if stored.sightings[key][0].id == id)
        return [key for key in listed if not self._current(snapshot, stored, key)]

    def _is_numbered(self, snapshot: Snapshot, document: Document) -> bool:
        if not (document.location and snapshot.sources):
            return False
        if document.location.row is None:
            return True
        sheet, row = document.location.sheet, document.location.row
        if sheet is not None and document.id.endswith(f"{sheet_prefix('', sheet)}{row}"):
            return True
        version, files = self._numbered_files
        if version != (wanted := (snapshot.sources.id, snapshot.moves)):
            files = {path for path, entry in Ledger.of(snapshot).files.items() if entry.is_numbered}
            self._numbered_files = wanted, files
        return document.location.path in files

    @contextmanager
    def _changing(self) -> Iterator[tuple[Snapshot, StoredLabels]]:
        with self._file.locked() as lease, self._file.changing(lease) as stored:
            yield self._directory.latest(), stored
            if stored.count > MAX_LABELS:
                raise InputError(f"an index keeps {MAX_LABELS:,} labels; keep more in a qrels file")


def _sightings(*documents: Document | None) -> list[Sighting]:
    return list(dict.fromkeys(Sighting(d.id, fingerprint_of(d)) for d in documents if d))


def _all_queries(stored: StoredLabels) -> list[str]:
    return list(dict.fromkeys([*stored.grades, *stored.unanswerable]))


def _check_grades(grade: object, expected: object, is_stale: bool) -> None:
    if grade is not None and not (isinstance(grade, Integral) and 0 <= int(grade) <= MAX_GRADE):
        raise InputError(f"a grade is a whole number from 0 to {MAX_GRADE}, not {grade!r}")
    if not (isinstance(expected, Integral) or expected in (None, "unlabelled")):
        raise InputError(f'expected is a grade or "unlabelled", not {expected!r}')
    if is_stale and grade is not None:
        raise InputError("a stale label can only be withdrawn; give no grade")


def _require_unchanged(
    id: str, kept: int | None, expected: ExpectedGrade | None, wanted: int | None
) -> None:
    """A write that changes nothing passes, so that one whose answer was lost can be sent again."""
    if expected is None or kept in (wanted, None if expected == "unlabelled" else expected):
        return
    if kept is None:
        raise InputError(f"someone else has withdrawn the label of {id!r} meanwhile")
    verdict = "relevant" if kept else "not relevant"
    raise InputError(f"someone else has labelled {id!r} {verdict} (grade {kept}) meanwhile")


def _checked(query: object) -> str:
    if not isinstance(query, str) or not 0 < len(query.strip()) <= MAX_QUERY_CHARACTERS:
        raise InputError(f"a labelled query is a text of 1 to {MAX_QUERY_CHARACTERS:,} characters")
    return query_key(query)
