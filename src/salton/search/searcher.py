"""The entry to the search path: plans a search of one snapshot, runs it, and collects the hits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from salton.embedding.loader import ModelLoader
from salton.errors import InputError
from salton.kernels.arrays import Array
from salton.kernels.ids import ids_of
from salton.search.collector import collect, no_hits
from salton.search.evidence import calibration_for, evidence_of, probabilities_of
from salton.search.explaining import explain_document
from salton.search.fetching import OpenResults
from salton.search.pipeline import Pipeline
from salton.search.planner import Plan, QueryPlanner
from salton.search.rewriting.query import Query
from salton.search.rewriting.rewriter import Rewriter
from salton.search.scorers import Scorers
from salton.types.context import Context
from salton.types.explanation import Explanation
from salton.types.options import options_from
from salton.types.request import (
    REWRITING,
    VECTOR_MODES,
    AroundRequest,
    Filters,
    SearchRequest,
    SuggestRequest,
    checked_request,
    split_context_options,
)
from salton.types.results import Results
from salton.types.space import Vectors

# A group of queries goes through each kernel in one call.
_KEYWORD_GROUP, _VECTOR_GROUP = 128, 512
_MAX_HITS_IN_GROUP = 1 << 20
_MAX_BYTES_A_TOKEN = 5


class Searcher:
    def __init__(self, scorers: Scorers, models: ModelLoader, open_results: OpenResults) -> None:
        self.snapshot, self.scorers = scorers.snapshot, scorers
        self.planner = QueryPlanner(scorers, models)
        self._models, self._open_results = models, open_results

    def search(
        self,
        texts: Sequence[str] | None,
        vectors: Vectors | None,
        options: Mapping[str, Any],
        with_evidence: bool = False,
    ) -> list[Results]:
        """With `with_evidence`, each result carries what a calibration is fitted on."""
        return self._run(self.planner.plan(texts, vectors, options), with_evidence)

    def fused_parts(
        self, texts: Sequence[str], vectors: Vectors | None, options: Mapping[str, Any]
    ) -> list[tuple[list[str], Array]]:
        """Returns each query's candidates in hybrid, and the parts of their scores."""
        plan = self.planner.plan(texts, vectors, options)

        def run(query: int) -> tuple[list[str], Array]:
            docs, parts = Pipeline(self.scorers, plan.select([query])).fused_parts(0)
            return ids_of(self.scorers.ids, docs), parts

        return self.scorers.workers.map(run, range(len(texts)))

    def similar(self, id: str, options: Mapping[str, Any]) -> Results:
        """The document is the query: its terms, and the mean of its passages' vectors."""
        space, vectors = self.snapshot.space, None
        mode, request = self.planner.request(options, "dense" if space else "tfidf")
        doc = self.find(id, request)
        if mode == "boolean" or request.rerank or request.abstain:
            raise InputError("similar takes neither the Boolean mode, nor rerank, nor abstain")
        for name in (name for name in REWRITING if getattr(request, name)):
            raise InputError(f"{name} is for a typed query, and similar starts from a document")
        if mode in VECTOR_MODES:
            if space is None:
                raise InputError("this index has no vectors; use a keyword mode, or reembed it")
            vectors = self.scorers.vector_index().document_vectors(np.array([doc]))
        text = self.snapshot.text(doc, self.scorers.fields(request))
        query = Query(text, self.scorers.analyzer.terms(text))
        plan = Plan([text], [query], mode, request, vectors, excluded=doc)
        if vectors is not None and not vectors.any():
            return no_hits(self.snapshot, plan, 0, "the document has no text to embed")
        return collect(Pipeline(self.scorers, plan), self._open_results)[0]

    def context(
        self, text: str | None, vector: Vectors | None, options: Mapping[str, Any]
    ) -> Context:
        from salton.search.context.building import context_of, hits_for

        budget, search, tokenizer = split_context_options(options)
        if text is None and vector is None:
            raise InputError("a context needs a question, a vector, or both")
        search = {"k": hits_for(budget)} | search
        plan = self.planner.plan(None if text is None else [text], vector, search)
        if len(plan.texts) != 1:
            raise InputError(f"a context takes one vector, not {len(plan.texts):,}")
        (results,) = self._run(plan, False)
        return context_of(self.scorers, plan, results, budget, tokenizer or self._token_count(plan))

    def around(self, id: str, options: Mapping[str, Any]) -> Context:
        from salton.search.context.neighbours import text_around

        request = options_from(AroundRequest, options)
        document = self.snapshot.document(self.find(id, request))
        return text_around(self.scorers.scope(request), document, request)

    def suggest(self, text: str, options: Mapping[str, Any]) -> list[str]:
        asked = options_from(SuggestRequest, options)
        request = SearchRequest(**asked.filters(), typos=asked.typos)
        if not self.snapshot.count:
            return []
        self.scorers.allowed(request)  # A faulty filter is refused, whatever the text.
        return Rewriter(self.scorers, "bm25", request).suggestions(text, asked.k)

    def explain(
        self, text: str | None, vector: Vectors | None, id: str, options: Mapping[str, Any]
    ) -> Explanation:
        doc = self.find(id, checked_request(options))
        plan = self.planner.plan(None if text is None else [text], vector, options)
        if plan.skipped or len(plan.texts) != 1:
            raise InputError(f"cannot explain this: {plan.skipped.get(0, 'it takes one vector')}")
        pipeline = Pipeline(
            self.scorers, replace(plan, request=replace(plan.request, explain=True))
        )
        calibration, _ = calibration_for(self.snapshot, plan)
        explanation = explain_document(pipeline, doc)
        if calibration and plan.request.abstain and not explanation.reason:
            evidence = evidence_of(pipeline, pipeline.plain(), 0, np.array([doc]))
            if (
                chance := probabilities_of(calibration, evidence, plan.queries[0])[0]
            ) < calibration.cutoff:
                reason = f"its probability, {chance:.3f}, is under {calibration.cutoff:.3f}"
                return replace(explanation, reason=reason)
        return explanation

    def find(self, id: str, filters: Filters) -> int:
        """A document outside the scope is refused as if it did not exist."""
        doc, scope = (
            self.snapshot.find(id),
            Filters(None, None, filters.scope, filters.scope_params),
        )
        if doc is None or not self.scorers.scope(scope).passes(doc):
            raise InputError(f"the index has no document with the id {id!r}")
        return doc

    def _token_count(self, plan: Plan) -> Callable[[str], int]:
        """Counts by the index's model, or by a cautious estimate."""
        from salton.analysis.passages import Splitter

        if plan.fluency is None:
            return Splitter(None).count
        count = self._models.model(self.snapshot.space).count
        # Some tokenizers skip white space, and make one token of any word that they cannot read.
        return lambda text: max(count(text), len(text.encode()) // _MAX_BYTES_A_TOKEN)

    def _run(self, plan: Plan, with_evidence: bool) -> list[Results]:
        if len(plan.texts) == 1 and not plan.skipped:
            return collect(Pipeline(self.scorers, plan), self._open_results, with_evidence)
        request, workers, queries = plan.request, self.scorers.workers, range(len(plan.texts))

        def run(group: list[int]) -> list[Results]:
            pipeline = Pipeline(self.scorers, plan.select(group))
            return collect(pipeline, self._open_results, with_evidence)

        active = [query for query in queries if query not in plan.skipped]
        depth = max(1, min(request.offset + request.k, self.snapshot.count))
        # Several groups for each thread even out their work, but each scans the vectors anew.
        scans_vectors = plan.vectors is not None and not request.rerank
        size, turns = (_VECTOR_GROUP, 1) if scans_vectors else (_KEYWORD_GROUP, 4)
        size = min(size, -(-len(active) // (turns * workers.threads)), _MAX_HITS_IN_GROUP // depth)
        size = 1 if request.query_terms_only else max(1, size)
        groups = [active[start : start + size] for start in range(0, len(active), size)]
        answers = (results for found in workers.map(run, groups) for results in found)
        return [
            no_hits(self.snapshot, plan, query, plan.skipped[query])
            if query in plan.skipped
            else next(answers)
            for query in queries
        ]
