"""Matches the documents that a sync drops with those that it adds, as a diff matches lines.

Unchanged documents are paired first, so that a deleted one is never mistaken for a sibling that
was there all along. Where there is doubt there is no match, and the label becomes stale.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from salton.analysis.analyzer import Analyzer
from salton.index.ledger import Entry, Ledger
from salton.index.snapshot import Snapshot
from salton.types.documents import Document
from salton.types.labels import fingerprint_of

# An edit keeps this share of a document's terms under the same heading or title: in its own file,
# and in another.
_MIN_KEPT, _MIN_KEPT_ELSEWHERE = 0.6, 0.85
# Any other edit leaves the two this alike, by Jaccard.
_MIN_LIKENESS = 0.75
_MIN_KEPT_OF_PROSE = 0.5
# Candidates share one of a document's rarest terms, if that is rare at all.
_PROBED_TERMS, _MAX_PROBED_DOCUMENTS = 8, 200


class _Summary(NamedTuple):
    doc: int
    file: str  # the prefix of its file's ids, which a move of the source leaves alone
    headings: tuple[str, ...]
    fingerprint: str
    prose: int  # a hash of the title and the text, without the fields


# Identical documents are paired from the most specific of these keys to the least.
_IDENTITIES: tuple[Callable[[_Summary], Hashable], ...] = (
    lambda each: (each.fingerprint, each.file, each.headings),
    lambda each: (each.fingerprint, each.file),
    lambda each: (each.fingerprint, PurePath(each.file).name, each.headings),
    lambda each: each.fingerprint,
)


class _Side:
    """The documents of one snapshot whose files the other snapshot has in another version."""

    def __init__(self, snapshot: Snapshot, files: dict[str, Entry], analyzer: Analyzer) -> None:
        self.snapshot, self._analyzer = snapshot, analyzer
        self.unpaired: dict[int, _Summary] = {}
        for doc in snapshot.docs_of_files(list(files)):
            document = snapshot.document(doc)
            assert document.location
            self.unpaired[doc] = _Summary(
                doc,
                files[document.location.path].prefix,
                document.location.headings,
                fingerprint_of(document),
                hash((document.title, document.text)),
            )

    def grouped(self, key: Callable[[_Summary], Hashable]) -> dict[Hashable, list[int]]:
        groups = defaultdict(list)
        for summary in self.unpaired.values():
            groups[key(summary)].append(summary.doc)
        return groups

    def terms(self, doc: int) -> set[str]:
        document = self.snapshot.document(doc)
        values = " ".join(map(str, document.fields.values()))
        return set(self._analyzer.terms(f"{_own_title(document)} {document.text} {values}"))

    def most_like(self, terms: set[str]) -> int | None:
        """Returns the unpaired document that is more like these terms than any other is."""
        postings = sorted(filter(None, map(self._postings.get, terms)), key=len)[:_PROBED_TERMS]
        candidates = {
            doc for docs in postings if len(docs) <= _MAX_PROBED_DOCUMENTS for doc in docs
        }
        ranked = sorted(
            ((_jaccard(terms, self.terms(doc)), doc) for doc in candidates), reverse=True
        )
        is_clear = len(ranked) == 1 or (ranked and ranked[0][0] > ranked[1][0])
        return ranked[0][1] if is_clear else None

    @cached_property
    def _postings(self) -> dict[str, list[int]]:
        postings = defaultdict(list)
        for doc in self.unpaired:
            for term in self.terms(doc):
                postings[term].append(doc)
        return postings


class Matcher:
    """Reads no document until it is asked about one whose file has changed."""

    def __init__(self, before: Snapshot, after: Snapshot, analyzer: Analyzer) -> None:
        self.before, self.after, self._analyzer = before, after, analyzer
        self._edits: dict[int, int | None] = {}

    def successor(self, old: Document) -> Document | None:
        """Returns what a document from before the sync has become."""
        doc = self.before.find(old.id)
        if not (doc is not None and old.location and old.location.path in self._changed_files[0]):
            new = self.after.find(old.id)
        elif (new := self._pairs.get(doc)) is None:
            if doc not in self._edits:
                self._edits[doc] = self._edited(doc, old)
            new = self._edits[doc]
        return None if new is None else self.after.document(new)

    def returned(self, fingerprint: str) -> Document | None:
        """Returns the one document with this fingerprint that the sync brings, if it brings one."""
        docs = self._arrivals.get(fingerprint, ())
        return self.after.document(docs[0]) if len(docs) == 1 else None

    def was_numbered(self, old: Document) -> bool:
        """The first release did not record this, so there an id's last part has to be a number."""
        if not (old.location and (entry := self._ledgers[0].files.get(old.location.path))):
            return False
        if entry.is_numbered is None:
            return old.id.removeprefix(entry.prefix).isdecimal()
        return entry.is_numbered

    @cached_property
    def _ledgers(self) -> tuple[Ledger, Ledger]:
        return Ledger.of(self.before), Ledger.of(self.after)

    @cached_property
    def _changed_files(self) -> list[dict[str, Entry]]:
        def changed(own: Ledger, other: Ledger) -> dict[str, Entry]:
            same = {(each.prefix, each.digest) for each in other.files.values() if each.digest}
            return {path: e for path, e in own.files.items() if (e.prefix, e.digest) not in same}

        return [changed(*self._ledgers), changed(*self._ledgers[::-1])]

    @cached_property
    def _sides(self) -> list[_Side]:
        snapshots = zip((self.before, self.after), self._changed_files, strict=True)
        return [_Side(snapshot, files, self._analyzer) for snapshot, files in snapshots]

    @cached_property
    def _pairs(self) -> dict[int, int]:
        """Documents that are identical, and then rows that differ only in their fields."""
        old, new = self._sides
        pairs: dict[int, int] = {}

        def pair(docs: Iterable[tuple[int, int]]) -> None:
            for old_doc, new_doc in docs:
                pairs[old_doc] = new_doc
                del old.unpaired[old_doc], new.unpaired[new_doc]

        for key in (*_IDENTITIES, lambda each: each.prose):
            successors = new.grouped(key)
            for value, docs in old.grouped(key).items():
                others = successors.get(value, [])
                if key in _IDENTITIES or len(docs) == len(others) == 1:
                    pair(zip(docs, others, strict=False))
        return pairs

    @cached_property
    def _arrivals(self) -> dict[Hashable, list[int]]:
        _ = self._pairs  # This leaves unpaired only what is new.
        return self._sides[1].grouped(lambda each: each.fingerprint)

    def _edited(self, doc: int, document: Document) -> int | None:
        old, new = self._sides
        if (candidate := new.most_like(terms := old.terms(doc))) is None:
            return None
        other, other_terms = self.after.document(candidate), new.terms(candidate)
        if old.most_like(other_terms) != doc:
            return None
        # Under a heading such as "Install", another file's section is likely another text.
        is_same_file = old.unpaired[doc].file == new.unpaired[candidate].file
        if (title := _own_title(document)) and title == _own_title(other):
            share = _MIN_KEPT if is_same_file else _MIN_KEPT_ELSEWHERE
            is_edit = len(terms & other_terms) >= share * len(terms)
        else:
            is_edit = _jaccard(terms, other_terms) >= _MIN_LIKENESS
        # Rows may share many field values, and still be about different things.
        own, others = (
            set(self._analyzer.terms(f"{_own_title(each)} {each.text}"))
            for each in (document, other)
        )
        is_edit = is_edit and len(own & others) >= _MIN_KEPT_OF_PROSE * len(own)
        return candidate if is_edit or _same_body(document, other) else None


def _own_title(document: Document) -> str:
    """A section without a heading is titled by its file, which says nothing of the section."""
    location = document.location
    is_borrowed = location and location.row is None and not location.headings
    return "" if is_borrowed else document.title


def _same_body(old: Document, new: Document) -> bool:
    """Returns whether only a section's first line, its heading, was reworded."""
    sections = (each for each in (old, new) if each.location and each.location.headings)
    bodies = [each.text.partition("\n")[2].strip() for each in sections]
    return len(bodies) == 2 and bodies[0] == bodies[1] != ""


def _jaccard(a: set[str], b: set[str]) -> float:
    return len(a & b) / max(1, len(a | b))
