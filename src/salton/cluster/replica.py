"""One replica of one shard. It runs the same `Scorers` that a single index does."""

import threading
from pathlib import Path
from typing import Any

from salton.analysis.analyzer import Analyzer
from salton.cluster.messages import ShardCall, StaleView, View
from salton.errors import SaltonError
from salton.index.manifest import read_manifest
from salton.index.migration import temporary_copy
from salton.index.snapshot import Snapshot, open_snapshot
from salton.runtime.cache import Latest
from salton.runtime.workers import Workers
from salton.search.scorers import Scorers

_MAX_VIEWS = 2  # A search that began before a commit ends on the earlier view.


class Replica:
    """It maps the other shards too, and reads in them how many documents have a term."""

    def __init__(self, root: Path, shard: int) -> None:
        self._root, self._shard = root, shard
        self._workers = Workers()
        self._views = Latest[bytes, tuple[Snapshot, Scorers]](_MAX_VIEWS)
        self._opening = threading.Lock()

    def __call__(self, view: View, call: ShardCall) -> Any:
        """Returns any error, since Ray would wrap a raised one and log it as a fault."""
        try:
            scorers = self._open(view)
            target = scorers.scorer(*call.scorer) if call.scorer else scorers
            return getattr(target, call.method)(*call.arguments)
        except (SaltonError, StaleView) as error:
            return error

    def _open(self, view: View) -> Scorers:
        with self._opening:
            if view.stamp not in self._views:
                before, earlier = next(reversed(self._views.values()), (None, None))
                try:
                    whole = self._snapshot(view, before)
                except FileNotFoundError as error:
                    raise StaleView(error.filename) from None
                analyzer = earlier.analyzer if earlier else Analyzer(whole.analysis)
                own = whole.of_shard(self._shard)
                self._views.keep(
                    view.stamp, (whole, Scorers(own, analyzer, self._workers, earlier, whole))
                )
            return self._views[view.stamp][1]

    def _snapshot(self, view: View, earlier: Snapshot | None) -> Snapshot:
        if view.manifest:
            return open_snapshot(self._root, view.manifest, view.stamp, earlier)
        manifest, stamp = read_manifest(self._root)
        if stamp != view.stamp:
            raise StaleView(self._root)
        return temporary_copy(self._root, manifest, stamp, self._workers)
