"""Why a document has its score, or why it is not among the hits."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class ScorePart:
    name: str
    value: float
    detail: str = ""


@dataclass(frozen=True)
class TermShare:
    """`fields` counts the term in each field of the document, and `tf` is their weighted sum.

    `df` counts the documents that have the term.
    """

    term: str
    query_tf: int
    tf: float
    df: int
    idf: float
    share: float
    fields: dict[str, int] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class BestPassage:
    """`text` is the document's text from `start` to `end`."""

    start: int
    end: int
    text: str
    cosine: float | None


@dataclass(frozen=True)
class Explanation:
    """`parts` add up to `score`, and the shares of `terms` to the keyword score within it."""

    id: str
    mode: str
    score_name: str
    score: float
    formula: str
    parts: tuple[ScorePart, ...]
    terms: tuple[TermShare, ...]
    passage: BestPassage | None
    rank: int | None  # counts from 1; None if no k would return the document
    reason: str | None  # why the search does not return it
    corrected: str | None = None  # what was searched for, if not the query as it was typed

    def to_dict(self) -> dict[str, Any]:
        members = asdict(self)
        return members | {name: list(members[name]) for name in ("parts", "terms")}

    @classmethod
    def from_dict(cls, members: dict[str, Any]) -> "Explanation":
        nested: dict[str, Any] = {
            "parts": tuple(ScorePart(**part) for part in members["parts"]),
            "terms": tuple(TermShare(**term) for term in members["terms"]),
            "passage": members["passage"] and BestPassage(**members["passage"]),
        }
        return cls(**members | nested)

    def __str__(self) -> str:
        place = f"rank {self.rank:,}" if self.rank else "not ranked"
        lines = [f"{self.id}: {self.score_name} {self.score:.4f}, {place}"]
        lines += [f"searched for: {self.corrected}"] if self.corrected else []
        lines += [f"not returned: {self.reason}"] if self.reason else []
        return "\n".join([*lines, *self.arithmetic()])

    def arithmetic(self) -> list[str]:
        """Lines of text."""
        width = max((len(part.name) for part in self.parts), default=0)
        lines = [self.formula]
        lines += [f"{p.value:+10.4f}  {p.name:<{width}}  {p.detail}".rstrip() for p in self.parts]
        if self.terms and self.score_name not in ("BM25", "TF-IDF cosine", "Jaccard"):
            shares = (f"{t.term} {t.share:.4f} ({counts_of(t)})" for t in self.terms)
            lines.append(f"terms: {'; '.join(shares)}")
        if passage := self.passage:
            words = " ".join(passage.text.split())
            shown = words[:120] + "…" * (len(words) > 120)
            lines.append(f"best passage, characters {passage.start} to {passage.end}: {shown}")
        return lines


def counts_of(term: TermShare) -> str:
    if not term.df:
        return "in no document"
    repeats = f", {term.query_tf} times in the query" * (term.query_tf > 1)
    where = ", ".join(f"{count} in {name}" for name, count in term.fields.items())
    return f"tf {term.tf:g}, df {term.df:,}, idf {term.idf:.3f}{repeats}" + f"; {where}" * bool(
        where
    )
