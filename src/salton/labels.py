"""Judgements of which documents answer which queries."""

from dataclasses import dataclass, field
from typing import Any

from xxhash import xxh3_64_hexdigest


def query_key(query: str) -> str:
    """Queries that differ only in white space share their labels."""
    return " ".join(query.encode(errors="replace").decode().split())


def query_id(query: str) -> str:
    """The same for a query in every export."""
    return f"q{xxh3_64_hexdigest(query_key(query).encode())}"


@dataclass(frozen=True)
class Labels:
    """Those kept with an index, by the query's text."""

    grades: dict[str, dict[str, int]] = field(default_factory=dict)
    unanswerable: list[str] = field(default_factory=list)

    @property
    def queries(self) -> dict[str, str]:
        """Each query's text, by an id."""
        return {query_id(text): text for text in (*self.grades, *self.unanswerable)}

    @property
    def qrels(self) -> dict[str, dict[str, int]]:
        """Each document's grade, by the query's id."""
        return {id: dict(self.grades.get(text, {})) for id, text in self.queries.items()}

    def to_dict(self) -> dict[str, Any]:
        return {"grades": self.grades, "unanswerable": self.unanswerable}
