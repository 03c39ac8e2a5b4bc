"""Judgements of which documents answer which queries."""

import json
import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from xxhash import xxh3_64_hexdigest

from salton.errors import InputError
from salton.types.documents import Document, for_json

Grades = dict[str, dict[str, int]]
ExpectedGrade = int | Literal["unlabelled"]


def query_key(query: str) -> str:
    """Evens out white space. Case stays, since it can change what a query finds."""
    return " ".join(query.encode(errors="replace").decode().split())


def query_id(query: str) -> str:
    """Returns an id that is the same for a query in every export."""
    return f"q{xxh3_64_hexdigest(query_key(query).encode())}"


def fingerprint_of(document: Document) -> str:
    """Identifies a document's content, wherever it stands. Stored labels depend on this formula."""
    content: list[Any] = [document.text]
    # A section's title is in its text already, or is borrowed from its file's name.
    if not document.location or document.location.row:
        content += [document.title, sorted(for_json(document.fields).items())]
    return f"f{xxh3_64_hexdigest(json.dumps(content).encode())}"


def checksum_of(seen: Document | int) -> int:
    """Identifies the words that were judged. It is a CRC-32, which any client can compute."""
    if isinstance(seen, Document):
        return zlib.crc32(f"{seen.title}\n{seen.text}".encode(errors="replace"))
    if not isinstance(seen, int):
        raise InputError("seen is a document, such as hit.document, or its checksum")
    return seen


class Qrels(Grades):
    """Grades by query and document, with the fingerprints of documents whose ids can shift."""

    fingerprints: dict[str, str]


@dataclass(frozen=True)
class Labels:
    """The labels that an index keeps, by the query's text and the document's present id."""

    grades: Grades = field(default_factory=dict)
    unanswerable: list[str] = field(default_factory=list)
    stale: Grades = field(default_factory=dict)  # of text that is gone, by the id that it last had
    fingerprints: dict[str, str] = field(default_factory=dict, compare=False)

    @property
    def queries(self) -> dict[str, str]:
        """Each query's text, by an id. One whose relevant documents are all stale is left out."""
        usable = (
            query
            for query, grades in self.grades.items()
            if any(grades.values()) or not any(self.stale.get(query, {}).values())
        )
        return {query_id(text): text for text in (*usable, *self.unanswerable)}

    @property
    def qrels(self) -> Qrels:
        """Each document's grade, by the query's id."""
        qrels = Qrels({id: dict(self.grades.get(text, {})) for id, text in self.queries.items()})
        qrels.fingerprints = self.fingerprints
        return qrels

    def stale_note(self) -> list[str]:
        count = sum(map(len, self.stale.values()))
        return [f"stale labels, of text that is gone, are left out: {count:,}"] if count else []

    def spelling_note(self) -> list[str]:
        """Reports the queries that an earlier release labelled in contrary ways, by case."""
        queries = {*self.grades, *self.unanswerable, *self.stale}
        folded = Counter(map(str.casefold, queries))
        count = sum(spellings for spellings in folded.values() if spellings > 1)
        note = "queries that differ only in case are kept apart until their labels agree"
        return [f"{note}: {count:,}"] if count else []

    def to_dict(self) -> dict[str, Any]:
        extras = {name: own for name in ("stale", "fingerprints") if (own := getattr(self, name))}
        return {"grades": self.grades, "unanswerable": self.unanswerable} | extras

    def to_export(self) -> dict[str, Any]:
        """Returns the arguments of an evaluation."""
        extras = {"fingerprints": self.fingerprints} if self.fingerprints else {}
        return {"queries": self.queries, "qrels": dict(self.qrels)} | extras
