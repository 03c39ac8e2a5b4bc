"""Pairs of documents that are alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

from salton.errors import InputError
from salton.types.results import SCORES
from salton.types.tabular import Tabular

MAX_IN_TABLE = 1000


class Pair(NamedTuple):
    a: str
    b: str
    score: float


class ScoreMatrix(NamedTuple):
    """`scores[i][j]` is for `ids[i]` and `ids[j]`, and None where they are not a pair."""

    ids: list[str]
    scores: list[list[float | None]]


@dataclass(frozen=True, repr=False)
class Pairs(Tabular, Sequence[Pair]):
    """Without k: each pair once, with `a` before `b`, best first.

    With k: for each `a` in the order of ids, its nearest, best first.
    """

    mode: str
    a: list[str]
    b: list[str]
    scores: list[float]

    @property
    def score_name(self) -> str:
        return SCORES[self.mode][0]

    def groups(self) -> list[list[str]]:
        """Returns the ids that chains of pairs join, largest group first."""
        groups: dict[str, list[str]] = {}
        for a, b in zip(self.a, self.b, strict=True):
            ends = groups.setdefault(a, [a]), groups.setdefault(b, [b])
            if ends[0] is not ends[1]:
                small, large = sorted(ends, key=len)
                large += small
                groups.update(dict.fromkeys(small, large))
        distinct = [sorted(group) for id, group in groups.items() if id == group[0]]
        return sorted(distinct, key=lambda group: (-len(group), group))

    def neighbors(self) -> dict[str, list[tuple[str, float]]]:
        """Returns each document's partners, best first."""
        partners: dict[str, dict[str, float]] = {}
        is_mutual = all(map(str.__lt__, self.a, self.b))
        for a, b, score in self:
            partners.setdefault(a, {})[b] = score
            if is_mutual:
                partners.setdefault(b, {})[a] = score
        return {id: list(partners[id].items()) for id in sorted(partners)}

    def table(self) -> ScoreMatrix:
        ids = sorted({*self.a, *self.b})
        if len(ids) > MAX_IN_TABLE:
            raise InputError(
                f"a table is for up to {MAX_IN_TABLE:,} documents, and these pairs have "
                f"{len(ids):,}; choose some by a filter, or raise min_score"
            )
        known = {(id, id): 1.0 for id in ids}
        for a, b, score in self:
            known[a, b] = known[b, a] = score
        return ScoreMatrix(ids, [[known.get((a, b)) for b in ids] for a in ids])

    def to_dict(self) -> dict[str, Any]:
        pairs = [pair._asdict() for pair in self]
        return {"mode": self.mode, "score_name": self.score_name, "pairs": pairs}

    def _columns(self, rows: slice, in_full: bool) -> dict[str, list[Any]]:
        return {"a": self.a[rows], "b": self.b[rows], "score": self.scores[rows]}

    def _caption(self) -> str:
        return f"score: {self.score_name}, not a confidence"

    @overload
    def __getitem__(self, at: int) -> Pair: ...
    @overload
    def __getitem__(self, at: slice) -> list[Pair]: ...
    def __getitem__(self, at: int | slice) -> Pair | list[Pair]:
        if isinstance(at, slice):
            return list(map(Pair, self.a[at], self.b[at], self.scores[at]))
        return Pair(self.a[at], self.b[at], self.scores[at])

    def __iter__(self) -> Iterator[Pair]:
        return map(Pair, self.a, self.b, self.scores)

    def __len__(self) -> int:
        return len(self.a)

    def __repr__(self) -> str:
        return f"Pairs({self.mode}, {len(self):,}: {self[:5]}{' …' * (len(self) > 5)})"
