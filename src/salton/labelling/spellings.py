"""Lets queries that differ only in case share their labels.

Labels are stored under the spelling that was labelled first, because Boolean operators and
acronyms depend on case. Earlier releases kept each spelling apart. Those are joined if their labels
agree, and otherwise stay apart, so that no judgement is dropped.
"""

from collections.abc import Callable

from salton.store.label_file import StoredLabels


def shared_spelling(stored: StoredLabels, query: str, id_of: Callable[[str], str]) -> str:
    """Returns the spelling that holds a query's labels. `id_of` names the document of a key."""
    spellings = list(stored.spellings.get(query.casefold(), [query]))
    first, *others = spellings
    if others and not _agree(stored, spellings, id_of):
        return query if query in spellings else first
    for other in others:
        for key, grade in list(stored.grades.get(other, {}).items()):
            stored.set_grade(first, key, grade)
            stored.set_grade(other, key, None)
        if other in stored.unanswerable:
            stored.set_unanswerable(first, True)
            stored.set_unanswerable(other, False)
    return first


def _agree(stored: StoredLabels, spellings: list[str], id_of: Callable[[str], str]) -> bool:
    grades: dict[str, int] = {}
    for spelling in spellings:
        for key, grade in stored.grades.get(spelling, {}).items():
            if grades.setdefault(id_of(key), grade) != grade:
                return False
    return not (any(grades.values()) and any(map(stored.is_unanswerable, spellings)))
