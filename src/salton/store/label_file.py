"""An index's labels. They have a file and a lock of their own, so a long build delays none."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path

from salton.errors import InputError
from salton.labels import Labels, query_key
from salton.store import disk
from salton.store.folder import locked
from salton.store.manifest import read_stamped, replace_stamped

NAME = "labels.json"
MOST_GRADE = 100
MOST_QUERY_CHARACTERS = 10_000
MOST_LABELS = 200_000
_LOCK = "labels.lock"
_DRAFT = "labels.draft"


class LabelFile:
    def __init__(self, folder: Path, timeout: float) -> None:
        self._folder, self._timeout = folder, timeout

    def read(self) -> Labels:
        with disk.reporting("read", self._folder / NAME):
            try:
                stored, _ = read_stamped(self._folder / NAME)
            except FileNotFoundError:
                return Labels()
        return Labels(stored["grades"], stored["unanswerable"])

    def judge(self, query: str, id: str, grade: int | None) -> None:
        is_whole = isinstance(grade, Integral)
        if grade is not None and not (is_whole and 0 <= grade <= MOST_GRADE):
            raise InputError(f"a grade is a whole number from 0 to {MOST_GRADE}, not {grade!r}")
        query = _key(query)
        with self._changing() as labels:
            grades = labels.grades.setdefault(query, {})
            if grade is None:
                grades.pop(id, None)
            else:
                grades[id] = int(grade)
            if not grades:
                del labels.grades[query]
            if grade and query in labels.unanswerable:
                labels.unanswerable.remove(query)

    def mark_unanswerable(self, query: str, unanswerable: bool) -> None:
        query = _key(query)
        with self._changing() as labels:
            if unanswerable and any(labels.grades.get(query, {}).values()):
                raise InputError(
                    "a document is labelled relevant to this query; withdraw that first"
                )
            if query in labels.unanswerable:
                labels.unanswerable.remove(query)
            if unanswerable:
                labels.unanswerable.append(query)

    @contextmanager
    def _changing(self) -> Iterator[Labels]:
        folder = self._folder
        with disk.reporting("write to", folder), locked(folder / _LOCK, self._timeout):
            labels = self.read()
            yield labels
            if sum(map(len, labels.grades.values())) + len(labels.unanswerable) > MOST_LABELS:
                raise InputError(
                    f"an index keeps {MOST_LABELS:,} labels; keep more in a qrels file"
                )
            (folder / _DRAFT).unlink(missing_ok=True)  # left by a kill
            replace_stamped(folder / NAME, folder / _DRAFT, labels.to_dict())
            disk.sync(folder)


def _key(query: object) -> str:
    if not isinstance(query, str) or not 0 < len(query.strip()) <= MOST_QUERY_CHARACTERS:
        raise InputError(f"a labelled query is a text of 1 to {MOST_QUERY_CHARACTERS:,} characters")
    return query_key(query)
