"""Turns a caller's queries and options into a plan for searching one snapshot."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from salton.embedding.loader import ModelLoader
from salton.errors import InputError
from salton.kernels.arrays import Array
from salton.kernels.unit_vectors import given_rows, in_space
from salton.query.columns import require_searchable
from salton.search.rewriting.query import Query
from salton.search.rewriting.rewriter import Rewriter
from salton.search.scorers import Scorers
from salton.types.documents import Document
from salton.types.learned import tuned_settings
from salton.types.request import (
    BROWSE,
    MAX_QUERY_CHARACTERS,
    VECTOR_MODES,
    SearchRequest,
    checked_request,
)
from salton.types.space import Vectors


class Reranker(Protocol):
    identity: str

    def trust(self, query: str) -> float: ...

    def __call__(self, query: str, documents: list[Document], spans: Array) -> tuple[Array, Array]:
        """Given each document's best passage, or -1s, returns its score and the span it read."""


@dataclass(slots=True)
class Plan:
    """Some queries, with all that is needed to run them. Queries are known by their position."""

    texts: Sequence[str]  # as they were given
    queries: Sequence[Query]
    mode: str
    request: SearchRequest
    vectors: Array | None = None  # a row for each query, in the modes that use them
    reranker: Reranker | None = None
    skipped: dict[int, str] = field(default_factory=dict)  # why a query needs no search
    truncations: dict[int, tuple[str, ...]] = field(default_factory=dict)  # notes on cut queries
    fluency: Callable[[str], float] | None = None  # of the index's model, if the mode uses it
    excluded: int | None = None  # the document that `similar` starts from

    def select(self, queries: list[int]) -> "Plan":
        """Returns the plan for some of the queries that are not skipped."""
        cut = self.truncations
        return replace(
            self,
            texts=[self.texts[query] for query in queries],
            queries=[self.queries[query] for query in queries],
            vectors=None if self.vectors is None else self.vectors[queries],
            skipped={},
            truncations={at: cut[query] for at, query in enumerate(queries) if query in cut},
        )


class QueryPlanner:
    def __init__(self, scorers: Scorers, models: ModelLoader) -> None:
        self._snapshot = snapshot = scorers.snapshot
        self._scorers, self._analyzer, self._models = scorers, scorers.analyzer, models
        self._space = vars(snapshot.space) if snapshot.space else None
        self._text_mode = "hybrid" if snapshot.space and snapshot.space.embeds_text else "bm25"

    def request(self, options: Mapping[str, Any], default_mode: str) -> tuple[str, SearchRequest]:
        """Returns the mode, and the options laid over those that `tune` saved for it."""
        request, snapshot = checked_request(options), self._snapshot
        mode = request.mode or default_mode
        if snapshot.learned and (
            tuned := tuned_settings(snapshot.learned, self._space, snapshot.weights, mode)
        ):
            given = {name: value for name, value in options.items() if value is not None}
            if "weights" in tuned:
                given["weights"] = request.field_weights(tuned["weights"])
            request = checked_request(tuned | given)
        for name in request.weights or ():
            require_searchable(snapshot, name)
        return mode, request

    def plan(
        self, texts: Sequence[str] | None, given: Vectors | None, options: Mapping[str, Any]
    ) -> Plan:
        vectors = None
        if given is None:
            if texts is None:
                return self._browsing(checked_request(options))
            mode, request = self.request(options, self._text_mode)
        else:
            mode, request = self.request(options, "dense" if texts is None else "hybrid")
            if texts is None and request.rerank:
                raise InputError("rerank reads the query's text; give that with the vector")
            vectors = self._unit_vectors(given, mode, texts)
            texts = [""] * len(vectors) if texts is None else texts

        skipped: dict[int, str] = {}
        for query, text in enumerate(texts):
            if not isinstance(text, str):
                raise InputError(f"expected a string, not a {type(text).__name__}")
            if not self._snapshot.count:
                skipped[query] = "the index has no documents"
            elif len(text) > MAX_QUERY_CHARACTERS:
                limit = f"{MAX_QUERY_CHARACTERS:,}"
                skipped[query] = f"the query is over the limit of {limit} characters"
            elif given is None and (not text or text.isspace()):
                skipped[query] = "the query is empty"

        embeds = given is None and mode in VECTOR_MODES and len(skipped) < len(texts)
        has_model = embeds or (mode == self._text_mode == "hybrid" and len(skipped) < len(texts))
        model = self._models.model(self._snapshot.space) if has_model else None
        rewriter = Rewriter(self._scorers, mode, request, model.knows if model else None)
        queries = [
            Query(text, []) if query in skipped else rewriter.rewrite(text)
            for query, text in enumerate(texts)
        ]
        truncations: dict[int, tuple[str, ...]] = {}
        if embeds:
            vectors = self._embed([*map(rewriter.for_models, queries)], skipped, truncations)
        reranker = self._reranker(texts, skipped, truncations) if request.rerank else None
        fluency = model.fluency if model else None
        return Plan(texts, queries, mode, request, vectors, reranker, skipped, truncations, fluency)

    def _browsing(self, request: SearchRequest) -> Plan:
        if not (request.is_filtered or request.is_counted or request.boost):
            raise InputError("give a query, a vector, or both; or to browse, where or sort")
        request.refuse_reordering("a search without a query")
        skipped = {} if self._snapshot.count else {0: "the index has no documents"}
        return Plan([""], [Query("", [])], BROWSE, request, skipped=skipped)

    def _embed(
        self, texts: Sequence[str], skipped: dict[int, str], truncations: dict[int, tuple[str, ...]]
    ) -> Array:
        """Adds to `skipped` and `truncations` the queries that the model reads none or part of."""
        space = self._snapshot.space
        readable = ["" if query in skipped else text for query, text in enumerate(texts)]
        embedded = self._models.texts(space, readable, "query")
        for query in embedded.blank:
            skipped.setdefault(query, "the query has nothing that the model can read")
        for query in embedded.cut:
            tokens = self._models.model(space).max_tokens("query")
            truncations[query] = (f"the query was cut: the model read its first {tokens} tokens",)
        return embedded.vectors

    def _reranker(
        self, texts: Sequence[str], skipped: dict[int, str], truncations: dict[int, tuple[str, ...]]
    ) -> Reranker:
        """Adds to `truncations` the queries that the reranker reads only part of."""
        reranker = self._models.reranker(self._analyzer)
        note = f"the query was cut: the reranker read its first {reranker.query_tokens} tokens"
        for query, text in enumerate(texts):
            if query not in skipped and reranker.cuts(text):
                truncations[query] = (*truncations.get(query, ()), note)
        return reranker

    def _unit_vectors(self, given: Vectors, mode: str, texts: Sequence[str] | None) -> Array:
        matrix, space = given_rows(given), self._snapshot.space
        if mode not in VECTOR_MODES:
            raise InputError(f"mode {mode!r} uses no vector; search by dense or hybrid")
        if space is None:
            raise InputError("this index has no vectors; add documents with theirs first")
        space.require(given)
        if texts is not None and len(texts) != len(matrix):
            raise InputError(f"{len(matrix):,} vectors came for {len(texts):,} queries")
        return in_space(matrix, space.dimensions, _vector_name)


def _vector_name(row: int) -> str:
    return f"query vector {row}" if row else "the query vector"
