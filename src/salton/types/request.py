"""How to search: the one list of options that every interface draws on."""

import math
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Integral
from typing import Any, Literal

from salton.errors import InputError, suggest
from salton.types.options import option, options_from
from salton.types.weights import MAX_WEIGHT, checked_weights

MODES = ("hybrid", "bm25", "tfidf", "jaccard", "dense", "boolean")
BROWSE = "browse"  # This is the mode of a search without a query.
VECTOR_MODES = ("dense", "hybrid")
PARTS = (
    *("keywords", "rare terms", "meaning", "contrast", "spelling", "codes", "feedback"),
    "neighbours",
)
REWRITING = ("prefix", "typos", "synonyms", "quotes")
WEIGHTINGS = ("sublinear", "raw", "binary", "textbook")
MAX_QUERY_CHARACTERS = 10_000_000
REORDERED = 30
MAX_PAIRS = 20_000_000
CONTEXT_CHARACTERS, MAX_CONTEXT = 4000, 4_000_000
# These shape a list of hits for a reader, so neither a context nor an evaluation takes them.
LISTING_OPTIONS = (
    *("offset", "facets", "facet_limit", "ranges", "sort"),
    *("highlight", "mark_text", "explain"),
)
MAX_DIVERSIFIED = 2000
# These limits apply to one request to a server.
MAX_BATCH_QUERIES = 1000
MAX_BATCH_HITS = 100_000
_RERANKING_COST = 20
_MAX_REMEMBERED = 64
_IN_FREE_TEXT = "Default: on in hybrid, and where no mode is named."
_SCORING = {
    "hybrid": ("k1", "b", "dense_weight", "feedback", "part_weights", "fusion"),
    "bm25": ("k1", "b"),
    "boolean": ("k1", "b"),
    "tfidf": ("weighting", "max_features", "query_terms_only"),
    "jaccard": (),
    "dense": (),
}


class Untyped(str):
    """A filter's parameter from a command line, which takes the type of its field."""


@dataclass(frozen=True)
class Filters:
    """Which documents a request may see. Each filter is parsed alone, and both must be true."""

    where: str | None = option(None, "A filter on fields, in SQL's spelling: year >= 2020")
    params: Mapping[str, Any] | Sequence[Any] | None = None  # for :name or ? in `where`
    scope: str | None = option(None, "A filter outside which nothing is seen, as for a tenant.")
    scope_params: Mapping[str, Any] | Sequence[Any] | None = None

    def __post_init__(self) -> None:
        if self.scope is None and self.scope_params is not None:
            raise InputError("scope_params came without a scope, so nothing would be confined")

    @cached_property
    def is_filtered(self) -> bool:
        return self.where is not None or self.scope is not None

    def filters(self) -> dict[str, Any]:
        """Returns these four options alone, to give to another request."""
        return {each.name: getattr(self, each.name) for each in fields(Filters)}


@dataclass(frozen=True)
class SearchRequest(Filters):
    mode: str | None = option(
        None, "Default: hybrid where the index has vectors, otherwise bm25.", choices=MODES
    )
    k: int = option(10, "The most hits to return.", ge=1)
    offset: int = option(0, "Skip this many hits first.", ge=0)
    min_score: float | None = option(None, "Drop hits that score less.")
    facets: tuple[str, ...] = option((), "Count the matches by each value of this field.")
    facet_limit: int = option(100, "The most values to list of each facet.", ge=1)
    ranges: Mapping[str, list[Any]] | None = option(
        None, "Count the matches between these rising numbers or dates of a field."
    )
    sort: tuple[str, ...] = option(
        (), "List the matches by this field, and not by score; -field puts the highest first."
    )
    boost: Mapping[str, float] | None = option(
        None, "Add up to this share to a score, for a high number or a recent date in a field."
    )
    pivot: Mapping[str, float] | None = option(
        None, "The number, or age in days, that earns half of a field's boost. Default: the median."
    )
    distinct: str | None = option(None, "At most one hit for each value of this field.")
    per_file: int = option(0, "The most sections of one file. Default: 0, for no limit.", ge=0)
    prefix: bool = option(False, "The last word may be unfinished, as while it is typed.")
    typos: bool | None = option(None, f"Correct the words that no document has. {_IN_FREE_TEXT}")
    synonyms: bool | None = option(None, f"Search for the index's synonyms too. {_IN_FREE_TEXT}")
    quotes: bool | None = option(None, f"Put documents with a quoted phrase first. {_IN_FREE_TEXT}")
    weights: Mapping[str, float] | None = option(
        None, "A searchable field's weight in this search. 0 leaves the field out."
    )
    k1: float = option(1.5, "BM25: how long repeats of a term go on adding.", ge=0, le=1e6)
    b: float = option(0.75, "BM25: how much length counts against a document.", ge=0, le=1)
    weighting: str = option("sublinear", "TF-IDF: the weight of a term.", choices=WEIGHTINGS)
    max_features: int | None = option(
        None, "TF-IDF: use only this many of the most frequent terms.", ge=1
    )
    query_terms_only: bool = option(False, "TF-IDF: compare on the query's terms alone.")
    dense_weight: float = option(0.5, "Hybrid: the embeddings' share.", ge=0, le=1)
    feedback: float = option(
        1.0, "Hybrid: how much likeness to the best hits counts.", ge=0, le=100
    )
    part_weights: Mapping[str, float] | None = option(
        None, "Hybrid: a factor on a part of the score, by its name in an explanation."
    )
    fusion: str = option(
        "scores", "Hybrid: fuse the scores, or the reciprocal ranks.", choices=("scores", "rrf")
    )
    rerank: bool = option(False, "Add a cross-encoder's judgement to the best hits' scores.")
    diversity: float = option(
        0.0, "How much likeness to a better hit counts against one (MMR).", ge=0, le=1
    )
    depth: int | None = option(
        None,
        f"How many hits rerank and diversity reorder. Default: {REORDERED}, or k for diversity.",
        ge=1,
    )
    exact: bool = option(False, "Scan every vector, even where the index is approximate.")
    abstain: bool = option(False, "Drop hits under the calibrated cut-off, even all of them.")
    highlight: bool = option(False, "In JSON, give each hit a snippet and its matches.")
    mark_text: bool = option(False, "Give each hit the matches in its whole text.")
    explain: bool = option(False, "Take each hit's score apart.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights is not None:
            checked_weights("weights", self.weights)
        for name in checked_weights("part_weights", self.part_weights) if self.part_weights else ():
            if name not in PARTS:
                raise InputError(
                    f"the hybrid score has no part {name!r:.60}; {suggest(name, PARTS)}"
                )
        for name, weight in (self.boost or {}).items():
            if not abs(weight) <= MAX_WEIGHT:
                raise InputError(f"the boost of {name!r} is at most {MAX_WEIGHT:,g} either way")
        for name, pivot in (self.pivot or {}).items():
            if name not in (self.boost or ()) or not 0 < pivot < math.inf:
                raise InputError(f"the pivot of {name!r} needs a boost of it, and to be over 0")
        if self.sort:
            self.refuse_reordering("sort")

    def refuse_reordering(self, cause: str) -> None:
        for name in (name for name in ("rerank", "diversity", "abstain") if getattr(self, name)):
            raise InputError(
                f"{name} is for hits in the order of their scores, and not for {cause}"
            )

    @cached_property
    def is_counted(self) -> bool:
        """Whether it needs all of a query's matches."""
        return bool(self.facets or self.ranges or self.sort)

    @cached_property
    def is_paged(self) -> bool:
        return bool(self.offset or self.distinct or self.per_file or self.min_score is not None)

    @cached_property
    def is_free_text(self) -> bool:
        """If not, the mode scores the words as they are given, unless it is asked for more."""
        return self.mode in (None, "hybrid")

    @cached_property
    def may_promote(self) -> bool:
        return bool(self.is_free_text or self.prefix or self.quotes)

    def does(self, option: Literal["typos", "synonyms", "quotes"]) -> bool:
        wanted: bool | None = getattr(self, option)
        return self.is_free_text if wanted is None else wanted

    @property
    def reranked(self) -> int:
        """It does not follow k, so that every page and interface sees one ranking."""
        return self.depth or REORDERED

    @property
    def diversified(self) -> int:
        return self.depth or max(REORDERED, self.offset + self.k)

    @property
    def cost(self) -> int:
        """The work of a search in hits, where a reranked hit counts as many."""
        reordering = self.reranked * _RERANKING_COST * self.rerank
        reordering += self.diversified * (self.diversity > 0)
        return max(self.offset + self.k, reordering)

    def field_weights(self, defaults: Mapping[str, float]) -> dict[str, float]:
        """Returns each field's weight: the request's where it gives one, else the default."""
        return {**defaults, **(self.weights or {})}

    def score_kind(self, mode: str, is_reranked: bool) -> str:
        if self.diversity or is_reranked:
            return "diversity" if self.diversity else "rerank"
        if self.boost:
            return "boost"
        return "rrf" if mode == "hybrid" and self.fusion == "rrf" else mode

    def scoring(self, mode: str) -> dict[str, Any]:
        """Returns the options that decide which documents come first in a mode."""
        names = [*_SCORING[mode], "diversity", *(["depth"] * (self.rerank or self.diversity > 0))]
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class SuggestRequest(Filters):
    k: int = option(5, "The most suggestions to return.", ge=1, le=1000)
    typos: bool | None = option(None, "Correct the words that no document has. Default: on.")


@dataclass(frozen=True)
class ContextBudget:
    """Its options go beside those of a search, less LISTING_OPTIONS."""

    characters: int | None = option(
        None,
        f"The most characters, with the citation marks. Default: {CONTEXT_CHARACTERS}.",
        ge=1,
        le=MAX_CONTEXT,
    )
    tokens: int | None = option(None, "The most tokens, in its place.", ge=1, le=MAX_CONTEXT)

    def __post_init__(self) -> None:
        if self.characters and self.tokens:
            raise InputError("give either characters or tokens")


@dataclass(frozen=True)
class AroundRequest(Filters):
    start: int = option(0, "Where in the document's text the hit starts.", ge=0)
    end: int | None = option(None, "Where it ends. Default: with the text.", ge=0)
    before: int = option(1000, "The most characters before it.", ge=0, le=MAX_CONTEXT)
    after: int = option(1000, "The most characters after it.", ge=0, le=MAX_CONTEXT)


@dataclass(frozen=True)
class PairsRequest(Filters):
    mode: str | None = option(
        None,
        "Default: dense where the index has vectors, otherwise tfidf.",
        choices=("dense", "tfidf", "jaccard"),
    )
    min_score: float | None = option(None, "Only pairs that score this much.", ge=-1, le=1)
    k: int | None = option(None, "Only each document's k nearest.", ge=1)
    max_pairs: int = option(
        MAX_PAIRS, "Stop with an error past this many pairs.", ge=1, le=MAX_PAIRS
    )


def split_context_options(
    options: Mapping[str, Any],
) -> tuple[ContextBudget, dict[str, Any], Callable[[str], int] | None]:
    """Returns the budget, the options of the search, and any function that counts tokens."""
    search = {name: value for name, value in options.items() if value is not None}
    budget = options_from(ContextBudget, {n: search.pop(n, None) for n in ("characters", "tokens")})
    count = search.pop("count_tokens", None)
    if count is not None and not (
        callable(count) and budget.tokens and isinstance(count("a"), Integral)
    ):
        raise InputError("count_tokens is a function from a text to a number, and goes with tokens")
    for name in filter(search.__contains__, LISTING_OPTIONS):
        raise InputError(f"the search option {name!r} does not apply to a context; leave it out")
    return budget, search, count


def checked_request(options: Mapping[str, Any]) -> SearchRequest:
    """Remembers recent requests, since checking one takes a tenth of a short search."""
    if "params" in options or "scope_params" in options:  # They vary, and can be large.
        return options_from(SearchRequest, options)
    try:
        key = pickle.dumps(options)  # Unlike a hash, it takes lists, and tells 1 from True.
    except (pickle.PicklingError, TypeError, AttributeError, RecursionError):
        return options_from(SearchRequest, options)
    if (request := _remembered.get(key)) is None:
        if len(_remembered) >= _MAX_REMEMBERED:
            _remembered.clear()
        request = _remembered[key] = options_from(SearchRequest, options)
    return request


_remembered: dict[bytes, SearchRequest] = {}
