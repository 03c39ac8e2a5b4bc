"""Retrieval from every shard, merged. Fusing, paging and fetching then run as for one index."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from salton.arrays import Array
from salton.cluster.messages import Call, Facts, Missing, View
from salton.ranking.groups import most_first
from salton.ranking.norms import COUNTS
from salton.ranking.retrievers import ALL, Account, Scorer, Tally
from salton.ranking.shard import Shard
from salton.ranking.top import Rankings, apart, best_of, joined
from salton.request import SearchRequest
from salton.store.snapshot import Snapshot
from salton.text.analyzer import Analyzer
from salton.workers import Workers

# From each shard's arguments for its replica, to each one's answer.
Send = Callable[[Mapping[int, tuple[View, Facts | None, Call]]], dict[int, Any]]

_MOST_COUNTS = 1 << 20


class Scattered(Shard):
    """Has the whole snapshot mapped, but reads only ids, and the documents that it returns."""

    is_local = False

    def __init__(
        self, snapshot: Snapshot, analyzer: Analyzer, workers: Workers, send: Send
    ) -> None:
        super().__init__(snapshot, analyzer, workers)
        self._send = send
        # Each shard that has documents, and its first one's number.
        self.bases: dict[int, int] = {}
        for base, part in zip(snapshot.bases, snapshot.parts, strict=False):
            self.bases.setdefault(part.segment.shard, base)
        manifest = snapshot.manifest()
        self._views = {
            shard: View(snapshot.stamp, manifest.of_shard(shard)) for shard in self.bases
        }
        self._counts: dict[str, tuple[int, int]] = {}

    def scorer(self, mode: str, queries: Sequence[Any], request: SearchRequest) -> Scorer:
        return _Scorer(self, mode, queries, request)

    def any_passes(self, request: SearchRequest) -> bool:
        return any(self.ask_all(Call("any_passes", (request,))).values())

    def counts(self, terms: Collection[str] | None) -> pa.Table:
        tables = self.ask_all(Call("counts", (terms,))).values()
        sums = pa.concat_tables(tables).group_by("term").aggregate([(n, "sum") for n in COUNTS[1:]])
        return sums.select(["term", "df_sum", "occurrences_sum"]).rename_columns(COUNTS)

    def terms_of_prefix(self, prefix: str) -> list[str]:
        return sorted(set().union(*self.ask_all(Call("terms_of_prefix", (prefix,))).values()))

    def ask_all(self, call: Call) -> dict[int, Any]:
        return self.ask(dict.fromkeys(self.bases, call))

    def ask(self, calls: Mapping[int, Call]) -> dict[int, Any]:
        """A shard that lacks statistics says which. They are gathered, and it is asked again."""
        facts = Facts(self.snapshot.count, self.snapshot.total_length)
        answers: dict[int, Any] = {}
        while calls:
            answers |= self._send({n: (self._views[n], facts, call) for n, call in calls.items()})
            for answer in answers.values():
                if isinstance(answer, Exception) and not isinstance(answer, Missing):
                    raise answer
            calls = {n: call for n, call in calls.items() if isinstance(answers[n], Missing)}
            facts = self._gathered(facts, [answers[shard] for shard in calls])
        return answers

    def _gathered(self, facts: Facts, needs: list[Missing]) -> Facts:
        if any(need.terms is None for need in needs):
            facts = replace(facts, vocabulary=self.counts(None))
        for prefix in {need.prefix for need in needs if need.prefix is not None}:
            facts.prefixes[prefix] = self.terms_of_prefix(prefix)
        terms = {term for need in needs for term in need.terms or ()}
        known = self._counts = self._counts if len(self._counts) < _MOST_COUNTS else {}
        if unknown := {term for term in terms if term not in known}:
            names, *numbers = (column.to_pylist() for column in self.counts(unknown).columns)
            known.update(zip(names, zip(*numbers, strict=True), strict=True))
        facts.counts.update({term: known[term] for term in terms})
        return facts


class _Scorer:
    def __init__(
        self, shards: Scattered, mode: str, queries: Sequence[Any], request: SearchRequest
    ) -> None:
        self._shards, self._mode, self._queries, self._request = shards, mode, queries, request

    def top(self, queries: slice, k: int) -> Rankings:
        bases, ids = self._shards.bases, self._shards.ids
        answers = self._shards.ask_all(self._call(queries, "top", ALL, k))
        each = [
            apart((docs + bases[n], scores, ends)) for n, (docs, scores, ends) in answers.items()
        ]
        lists = (map(np.concatenate, zip(*own, strict=True)) for own in zip(*each, strict=True))
        return joined([best_of(ids, docs, scores, k) for docs, scores in lists])

    def tally(self, query: int, fields: Sequence[str], or_embedded: bool = False) -> Tally:
        call = self._call(slice(query, query + 1), "tally", 0, fields, or_embedded)
        tallies = self._shards.ask_all(call).values()
        sums = {f: sum((Counter(tally.facets[f]) for tally in tallies), Counter()) for f in fields}
        return Tally(sum(t.total for t in tallies), {f: most_first(sums[f]) for f in fields})

    def scores(self, query: int, docs: Array, presence: float = 0.0) -> Array:
        if self._mode == "dense":  # These need no statistics, and the vectors are mapped here.
            return self._shards.dense().best_passages(self._queries[query], docs).cosines
        shards, bases = zip(*self._shards.bases.items(), strict=True)
        owners, scores = np.searchsorted(bases, docs, "right") - 1, np.empty(len(docs))
        one = slice(query, query + 1)
        calls = {
            shards[at]: self._call(one, "scores", 0, docs[owners == at] - bases[at], presence)
            for at in np.unique(owners).tolist()
        }
        for shard, own in self._shards.ask(calls).items():
            scores[owners == shards.index(shard)] = own
        return scores

    def ceiling(self, query: int) -> float:
        shard = next(iter(self._shards.bases))
        return float(
            self._shards.ask({shard: self._call(slice(query, query + 1), "ceiling", 0)})[shard]
        )

    def account(self, query: int, doc: int) -> Account:
        shards, bases = zip(*self._shards.bases.items(), strict=True)
        at = bisect_right(bases, doc) - 1
        call = self._call(slice(query, query + 1), "account", 0, doc - bases[at])
        return self._shards.ask({shards[at]: call})[shards[at]]  # type: ignore[no-any-return]

    def _call(self, queries: slice, method: str, *arguments: Any) -> Call:
        return Call(method, arguments, (self._mode, self._queries[queries], self._request))
