"""One replica of one shard. It runs the same `Shard` that a single index does."""

import threading
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pyarrow as pa

from salton.arrays import TEXT
from salton.cluster.messages import Call, Facts, Missing, Stale, View
from salton.errors import SaltonError
from salton.ranking.norms import COUNTS
from salton.ranking.shard import Shard
from salton.store.snapshot import open_snapshot
from salton.text.analyzer import Analyzer
from salton.workers import Workers

_MOST_VIEWS = 2  # searches that began before a commit end on the earlier one


class Replica:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._workers = Workers()
        self._views: dict[bytes, tuple[Shard, _Told]] = {}
        self._opening = threading.Lock()

    def __call__(self, view: View, facts: Facts | None, call: Call) -> Any:
        """An error is returned: raised, Ray would wrap it and log it as a fault."""
        try:
            shard, told = self._open(view)
            told.learn(facts)
            target = shard.scorer(*call.scorer) if call.scorer else shard
            return getattr(target, call.method)(*call.arguments)
        except (SaltonError, Missing, Stale) as error:
            return error

    def _open(self, view: View) -> tuple[Shard, "_Told"]:
        with self._opening:
            if view.stamp not in self._views:
                earlier = [shard for shard, _ in self._views.values()]
                try:
                    reused = earlier[-1].snapshot if earlier else None
                    snapshot = open_snapshot(self._folder, view.manifest, view.stamp, reused)
                except FileNotFoundError as error:
                    raise Stale(error.filename) from None
                analyzer = earlier[-1].analyzer if earlier else Analyzer(snapshot.analysis)
                told = _Told()
                self._views[view.stamp] = Shard(snapshot, analyzer, self._workers, told), told
                self._views = dict(list(self._views.items())[-_MOST_VIEWS:])
            return self._views[view.stamp]


class _Told(threading.local):
    """The whole corpus, as far as the call on this thread was told of it."""

    def learn(self, facts: Facts | None) -> None:
        self._facts = facts or Facts(0, 0)
        self.count, self.total_length = self._facts.count, self._facts.total_length

    def counts(self, terms: Collection[str] | None) -> pa.Table:
        facts = self._facts
        if terms is None:
            if facts.vocabulary is None:
                raise Missing(None)
            return facts.vocabulary
        if missing := [term for term in terms if term not in facts.counts]:
            raise Missing(missing)
        numbers = (pa.array([facts.counts[t][at] for t in terms], pa.int64()) for at in (0, 1))
        return pa.table([pa.array(list(terms), TEXT), *numbers], COUNTS)

    def terms_of_prefix(self, prefix: str) -> list[str]:
        if prefix not in self._facts.prefixes:
            raise Missing(prefix=prefix)
        return self._facts.prefixes[prefix]
