"""One replica of one shard. It runs the same `Scorers` that a single index does."""

import threading
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pyarrow as pa

from salton.analysis.analyzer import Analyzer
from salton.cluster.messages import (
    GatheredStatistics,
    MissingStatistics,
    ShardCall,
    ShardView,
    StaleView,
)
from salton.errors import SaltonError
from salton.index.snapshot import open_snapshot
from salton.kernels.arrays import TEXT
from salton.lexical.norms import COUNTS
from salton.runtime.cache import BoundedCache
from salton.runtime.workers import Workers
from salton.search.scorers import Scorers

_MAX_VIEWS = 2  # A search that began before a commit ends on the earlier view.


class Replica:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._workers = Workers()
        self._views = BoundedCache[bytes, tuple[Scorers, _SentStatistics]](_MAX_VIEWS)
        self._opening = threading.Lock()

    def __call__(
        self, view: ShardView, statistics: GatheredStatistics | None, call: ShardCall
    ) -> Any:
        """Returns any error, since Ray would wrap a raised one and log it as a fault."""
        try:
            scorers, sent = self._open(view)
            sent.learn(statistics)
            target = scorers.scorer(*call.scorer) if call.scorer else scorers
            return getattr(target, call.method)(*call.arguments)
        except (SaltonError, MissingStatistics, StaleView) as error:
            return error

    def _open(self, view: ShardView) -> tuple[Scorers, "_SentStatistics"]:
        with self._opening:
            if view.stamp not in self._views:
                earlier = [scorers for scorers, _ in self._views.values()]
                try:
                    reused = earlier[-1].snapshot if earlier else None
                    snapshot = open_snapshot(self._folder, view.manifest, view.stamp, reused)
                except FileNotFoundError as error:
                    raise StaleView(error.filename) from None
                analyzer = earlier[-1].analyzer if earlier else Analyzer(snapshot.analysis)
                sent = _SentStatistics()
                scorers = Scorers(snapshot, analyzer, self._workers, sent)
                self._views.keep(view.stamp, (scorers, sent))
            return self._views[view.stamp]


class _SentStatistics(threading.local):
    """The collection statistics that came with the call on this thread."""

    def learn(self, statistics: GatheredStatistics | None) -> None:
        self._statistics = statistics or GatheredStatistics(0, 0)
        self.count, self.total_length = self._statistics.count, self._statistics.total_length

    def counts(self, terms: Collection[str] | None) -> pa.Table:
        statistics = self._statistics
        if terms is None:
            if statistics.vocabulary is None:
                raise MissingStatistics(None)
            return statistics.vocabulary
        if missing := [term for term in terms if term not in statistics.counts]:
            raise MissingStatistics(missing)
        numbers = (pa.array([statistics.counts[t][at] for t in terms], pa.int64()) for at in (0, 1))
        return pa.table([pa.array(list(terms), TEXT), *numbers], COUNTS)

    def terms_of_prefix(self, prefix: str) -> list[str]:
        if prefix not in self._statistics.prefixes:
            raise MissingStatistics(prefix=prefix)
        return self._statistics.prefixes[prefix]
