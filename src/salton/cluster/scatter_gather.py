"""Retrieves from every shard, and merges. Later stages then run as for one index."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from salton.analysis.analyzer import Analyzer
from salton.cluster.messages import ShardCall, View
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, read_only
from salton.kernels.top_k import Ranking, Rankings
from salton.runtime.workers import Workers
from salton.search.retrievers import ALL, ScoreBreakdown, Scorer
from salton.search.scorers import Scorers
from salton.types.request import BROWSE, SearchRequest

# This sends each shard's arguments to a replica, and returns each shard's answer.
Send = Callable[[Mapping[int, tuple[View, ShardCall]]], dict[int, Any]]


class DistributedScorers(Scorers):
    """This maps the whole snapshot, in which it rewrites queries and reads its candidates."""

    is_local = False

    def __init__(
        self, snapshot: Snapshot, analyzer: Analyzer, workers: Workers, send: Send
    ) -> None:
        super().__init__(snapshot, analyzer, workers)
        self._send = send
        # Each shard that has documents, and its first one's number.
        self.bases: dict[int, int] = {}
        for base, reader in zip(snapshot.bases, snapshot.readers, strict=False):
            self.bases.setdefault(reader.segment.shard, base)
        self._view = View(snapshot.stamp, None if snapshot.is_copy else snapshot.manifest())

    def scorer(self, mode: str, queries: Sequence[Any], request: SearchRequest) -> Scorer:
        if mode == BROWSE:  # The fields are mapped here, and nothing is scored.
            return super().scorer(mode, queries, request)
        return _DistributedScorer(self, mode, queries, request)

    def any_passes(self, request: SearchRequest) -> bool:
        return any(self.ask_all(ShardCall("any_passes", (request,))).values())

    def ask_all(self, call: ShardCall) -> dict[int, Any]:
        return self.ask(dict.fromkeys(self.bases, call))

    def ask(self, calls: Mapping[int, ShardCall]) -> dict[int, Any]:
        answers = self._send({shard: (self._view, call) for shard, call in calls.items()})
        for answer in answers.values():
            if isinstance(answer, Exception):
                raise answer
        return answers


class _DistributedScorer:
    def __init__(
        self, shards: DistributedScorers, mode: str, queries: Sequence[Any], request: SearchRequest
    ) -> None:
        self._shards, self._mode, self._queries, self._request = shards, mode, queries, request

    def top(self, queries: slice, k: int) -> Rankings:
        bases, ids = self._shards.bases, self._shards.ids
        answers = self._shards.ask_all(self._call(queries, "top", ALL, k))
        by_shard = [own._replace(docs=own.docs + bases[n]).split() for n, own in answers.items()]
        merged = (Rankings.join(own) for own in zip(*by_shard, strict=True))
        return Rankings.join([Ranking(own.docs, own.scores).best(ids, k) for own in merged])

    def matches(self, query: int) -> Array:
        answers = self._shards.ask_all(self._call(slice(query, query + 1), "matches", 0))
        each = [answers[shard] + np.uint32(base) for shard, base in self._shards.bases.items()]
        return read_only(np.concatenate(each))

    def scores(self, query: int, docs: Array) -> Array:
        if self._mode == "dense":  # These need no statistics, and the vectors are mapped here.
            return self._shards.vector_index().best_passages(self._queries[query], docs).cosines
        return self._by_owner(query, "scores", docs)

    def shares(self, query: int, docs: Array, presence: float) -> Array:
        return self._by_owner(query, "shares", docs, presence)

    def ceiling(self, query: int) -> float:
        shard = next(iter(self._shards.bases))
        return float(
            self._shards.ask({shard: self._call(slice(query, query + 1), "ceiling", 0)})[shard]
        )

    def breakdown(self, query: int, doc: int) -> ScoreBreakdown:
        shards, bases = zip(*self._shards.bases.items(), strict=True)
        at = bisect_right(bases, doc) - 1
        call = self._call(slice(query, query + 1), "breakdown", 0, doc - bases[at])
        return self._shards.ask({shards[at]: call})[shards[at]]  # type: ignore[no-any-return]

    def _by_owner(self, query: int, method: str, docs: Array, *arguments: Any) -> Array:
        """Asks each shard about its own documents, and puts the answers' columns in their order."""
        shards, bases = zip(*self._shards.bases.items(), strict=True)
        owners, one = np.searchsorted(bases, docs, "right") - 1, slice(query, query + 1)
        calls = {
            shards[at]: self._call(one, method, 0, docs[owners == at] - bases[at], *arguments)
            for at in np.unique(owners).tolist() or [0]
        }
        answers = self._shards.ask(calls)
        columns = np.concatenate([answers[shard] for shard in calls], axis=-1)
        return np.ascontiguousarray(columns[..., np.argsort(np.argsort(owners, kind="stable"))])

    def _call(self, queries: slice, method: str, *arguments: Any) -> ShardCall:
        return ShardCall(method, arguments, (self._mode, self._queries[queries], self._request))
