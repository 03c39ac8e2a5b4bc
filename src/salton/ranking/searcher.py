"""Searches of one snapshot, as results that say what they are."""

from dataclasses import replace
from typing import Any

import numpy as np

from salton.arrays import Array
from salton.budget import spend
from salton.calibration import Calibration, calibration_for
from salton.explanation import Explanation
from salton.hits import Page
from salton.ranking.contents import Contents, Readers
from salton.ranking.evidence import evidence_of
from salton.ranking.explaining import explain_document, explain_hit
from salton.ranking.ids import ids_of
from salton.ranking.paging import at_least
from salton.ranking.retrievers import mask_of, ranking_of, tally_of
from salton.ranking.search import Queries, Search
from salton.ranking.shard import Shard
from salton.ranking.top import Rankings, apart, joined
from salton.results import NO_BOOLEAN_MATCH, Results

_NO_HITS = np.empty(0, np.int64), np.empty(0), np.zeros(1, np.int64)


class Searcher:
    def __init__(self, shard: Shard, readers: Readers) -> None:
        self.snapshot = shard.snapshot
        self.shard = shard
        self.readers = readers

    def search(self, queries: Queries, with_evidence: bool = False) -> list[Results]:
        search = Search(self.shard, queries)
        rankings = search.pages()
        _, vectors, mode, request, _, without = queries
        if (with_evidence or request.abstain or self.snapshot.learned) and without is None:
            found, rankings = self._weighed(search, rankings, with_evidence)
        else:
            found = self._results(queries, rankings)
        for results, spans in zip(found, search.spans(rankings), strict=False):
            results.page.spans = spans
        for number, (docs, _) in enumerate(apart(rankings) if request.explain else ()):
            self._explain_hits(found[number], search, number, docs)
        is_approximate = vectors is not None and bool(self.snapshot.graphs) and not request.exact
        for number, results in enumerate(found):
            spend()
            results.approximate, results.page.highlight = is_approximate, request.highlight
            if request.facets or mode == "boolean":
                self._count(results, search, number)
            results.notes += search.notes
            if search.paging and number in search.paging.crowded:
                results.notes += (search.paging.crowding_note,)
            if not results.ids and not results.reason:
                results.reason = self._why_none(search, number)
        return found

    def unanswered(self, queries: Queries, reason: str) -> Results:
        """For one query that needs no search."""
        self.calibration(queries)
        (results,) = self._results(queries, _NO_HITS)
        results.reason, results.total = reason, 0 if queries.mode == "boolean" else None
        results.facets = {field: {} for field in queries.request.facets} or None
        return results

    def explain(self, queries: Queries, doc: int) -> Explanation:
        search = Search(
            self.shard, queries._replace(request=replace(queries.request, explain=True))
        )
        calibration, _ = self.calibration(queries)
        explanation = explain_document(search, doc)
        if calibration and queries.request.abstain and not explanation.reason:
            evidence = evidence_of(search, search.unfiltered(), 0, np.array([doc]))
            if (chance := calibration.probabilities(evidence)[0]) < calibration.cutoff:
                reason = f"its probability, {chance:.3f}, is under {calibration.cutoff:.3f}"
                return replace(explanation, reason=reason)
        return explanation

    def calibration(self, queries: Queries) -> tuple[Calibration | None, tuple[str, ...]]:
        """The one that fits these queries, and notes on it."""
        reranker = getattr(queries.judge, "identity", None)
        return calibration_for(self.snapshot, queries.mode, queries.request, reranker)

    def _results(self, queries: Queries, rankings: Rankings) -> list[Results]:
        texts, _, mode, request, judge, _ = queries
        ids = ids_of(self.shard.ids, rankings[0])
        docs, scores, _ = rankings
        contents = Contents(self.snapshot, docs, self.shard.analyzer, self.readers)
        kind = request.score_kind(mode, judge is not None)
        if len(texts) == 1:
            return [Results(texts[0], mode, kind, ids, scores, Page(texts[0], docs, contents))]
        ends = rankings[2].tolist()
        return [
            Results(text, mode, kind, ids[a:b], scores[a:b], Page(text, docs[a:b], contents))
            for text, a, b in zip(texts, [0, *ends], ends, strict=False)
        ]

    def _weighed(
        self, search: Search, rankings: Rankings, with_evidence: bool
    ) -> tuple[list[Results], Rankings]:
        """Results with probabilities, less those under the cut-off if the request abstains."""
        queries, pages = search.queries, apart(rankings)
        calibration, notes = self.calibration(queries)
        facts: list[dict[str, Any]] = [{"notes": notes} for _ in pages]
        if calibration or with_evidence:
            unfiltered = search.unfiltered()
            for number, (docs, scores) in enumerate(pages):
                evidence = facts[number]["evidence"] = evidence_of(search, unfiltered, number, docs)
                if not calibration:
                    continue
                chances = calibration.probabilities(evidence)
                kept = chances >= (calibration.cutoff if queries.request.abstain else 0)
                pages[number] = docs[kept], scores[kept]
                facts[number]["probabilities"] = chances[kept].tolist()
                if queries.request.abstain and not kept.any():
                    facts[number] |= {"abstained": True, "reason": calibration.refusal(chances)}
            rankings = joined(pages)
        found = self._results(queries, rankings)
        for results, own in zip(found, facts, strict=True):
            results.page.probabilities = own.pop("probabilities", None)
            vars(results).update(own)
        return found, rankings

    def _explain_hits(self, results: Results, search: Search, query: int, docs: Array) -> None:
        first = search.queries.request.offset + 1
        hits = enumerate(zip(docs.tolist(), results.scores, strict=True), first)
        results.page.explanations = [
            explain_hit(search, query, doc, rank, score) for rank, (doc, score) in hits
        ]

    def _count(self, results: Results, search: Search, query: int) -> None:
        request, snapshot = search.queries.request, self.snapshot
        if request.min_score is None and search.queries.without is None:
            tally = search.retriever.tally(query, request.facets)
        else:
            ranking = ranking_of(search.retriever, query, snapshot.count)
            docs, _ = at_least(ranking, request.min_score)
            tally = tally_of(snapshot, mask_of(snapshot, docs), request.facets)
        results.total, results.facets = tally.total, tally.facets or None

    def _why_none(self, search: Search, query: int) -> str:
        texts, _, mode, request, _, without = search.queries

        def has_hits(search: Search) -> bool:
            return bool(len(ranking_of(search.retriever, query, 1)[0]))

        if (request.offset or request.min_score is not None) and has_hits(search):
            limits = {"offset": request.offset or None, "min_score": request.min_score}
            named = " and ".join(f"{k} {v}" for k, v in limits.items() if v is not None)
            return f"there are matches, but none is left after {named}"
        if request.where is not None:
            if not self.shard.any_passes(request):
                return "no document passes the filter"
            if has_hits(search.unfiltered()):
                return "documents match the query, but none of them passes the filter"
        if without is not None:
            return "no other document is like it"
        if mode == "boolean":
            return NO_BOOLEAN_MATCH
        if mode == "dense":
            return "no document has text to embed"
        if not self.shard.analyzer.terms(texts[query]):
            return "the query has no terms: it is only stop words or punctuation"
        if mode == "tfidf" and (request.max_features or request.weighting == "textbook"):
            return "no term of the query has any weight under these TF-IDF settings"
        if not self.snapshot.total_length:
            return 'no document has any terms: only the keys "title" and "text" are searched'
        return "no document has any term of the query"
