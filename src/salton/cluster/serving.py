"""A sharded index whose retrieval runs on Ray Serve: an application for each shard."""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from salton.api.index import Index
from salton.api.opening import DEFAULT_TIMEOUT, open_folder
from salton.api.warmup import run_every_kernel
from salton.cluster.messages import StaleView
from salton.cluster.replica import Replica
from salton.cluster.scatter_gather import DistributedScorers
from salton.errors import ClusterError, InputError
from salton.index.snapshot import Snapshot
from salton.runtime.ray_cluster import cause_of, connected, import_ray, keep_replica_to_its_node
from salton.runtime.workers import Workers
from salton.search.scorers import Scorers
from salton.types.options import texts_of
from salton.types.space import DEFAULT_RERANKER

Answer = TypeVar("Answer")

_ATTEMPTS = 4
_PATIENCE_SECONDS = 2.0  # After this long, a silent shard's replicas are counted.
_QUIET = {"log_level": "ERROR", "enable_access_log": False}


class ShardReplica(Replica):
    def __init__(self, root: Path, shard: int) -> None:
        if not root.is_dir():
            raise ClusterError(f"a replica cannot see {root}; put the index on shared storage")
        keep_replica_to_its_node()
        super().__init__(root, shard)
        run_every_kernel()


@contextmanager
def deployed(path: Path | str, address: str, replicas: int = 2) -> Iterator[list[str]]:
    """Yields the name of each shard's application, and removes them all on leaving."""
    with open_folder(path) as index:
        root, shards = index.path.resolve(), index.info()["shards"]
    if not shards:
        raise InputError(f"{path} has no shards; serve it without Ray, or build it with --shards")
    with connected(address):
        from ray import serve

        # A replica claims no core: it sleeps between searches, and Serve spreads them over nodes.
        deployment = serve.deployment(
            ShardReplica,
            num_replicas=replicas,
            ray_actor_options={"num_cpus": 0},
            max_ongoing_requests=16,
            health_check_period_s=2,
            graceful_shutdown_wait_loop_s=0.2,
            logging_config=_QUIET,
        )
        run = uuid.uuid4().hex[:8]
        names = [f"salton-{run}-{shard}" for shard in range(shards)]
        targets = [
            serve.RunTarget(deployment.bind(root, shard), name, None)
            for shard, name in enumerate(names)
        ]
        serve.start("Disabled", logging_config=_QUIET)  # Salton's own server is the only door.
        try:
            try:
                serve.run_many(targets)
            except RuntimeError as error:
                raise ClusterError(f"the replicas did not start ({cause_of(error)})") from error
            yield names
        finally:
            for name in names:
                serve.delete(name, _blocking=name == names[-1])


def _on_the_latest_commit(method: Callable[..., Answer]) -> Callable[..., Answer]:
    @wraps(method)
    def retried(index: Index, *arguments: Any, **options: Any) -> Answer:
        while True:
            stamp = index._directory.latest().stamp
            try:
                return method(index, *arguments, **options)
            except StaleView as missing:
                if index._directory.latest().stamp == stamp:
                    raise ClusterError(
                        f"a replica cannot see {missing}; check its storage"
                    ) from None

    return retried


class ClusterIndex(Index):
    """It needs a connection to Ray, and the names that `deployed` gave."""

    def __init__(
        self,
        path: Path | str,
        names: list[str],
        threads: int | None = None,
        device: str = "cpu",
        reranker: str | None = DEFAULT_RERANKER,
        model: object = None,
    ) -> None:
        from ray import serve

        folder, workers = Path(path).absolute(), Workers(threads)
        super().__init__(folder, workers, device, reranker, DEFAULT_TIMEOUT, model=model)
        self._models.require_given(self.space)
        self._names = names
        self._handles = [serve.get_app_handle(name) for name in names]

    search = _on_the_latest_commit(Index.search)
    explain = _on_the_latest_commit(Index.explain)
    similar = _on_the_latest_commit(Index.similar)
    calibrate = _on_the_latest_commit(Index.calibrate)
    tune = _on_the_latest_commit(Index.tune)

    def search_many(self, queries: Any = None, **options: Any) -> Any:
        # An iterator could not be read again for a retry.
        listed = None if queries is None else texts_of(queries)
        return _on_the_latest_commit(Index.search_many)(self, listed, **options)

    def _scorers(self, snapshot: Snapshot) -> Scorers:
        return DistributedScorers(snapshot, self._directory.analyzer, self._workers, self._send)

    def _send(self, calls: Mapping[int, tuple[Any, ...]]) -> dict[int, Any]:
        asked = {shard: self._handles[shard].remote(*call) for shard, call in calls.items()}
        try:
            return {shard: self._answer(shard, asked[shard], calls[shard]) for shard in calls}
        except ClusterError:
            for response in asked.values():
                response.cancel()
            raise

    def _answer(self, shard: int, response: Any, call: tuple[Any, ...]) -> Any:
        """Serve does not retry a call whose replica died during it; a search can be."""
        ray, attempts, deadline = import_ray(), 1, time.monotonic() + self._timeout
        while True:
            try:
                return response.result(timeout_s=_PATIENCE_SECONDS)
            except ray.exceptions.RayActorError:
                attempts += 1
                if attempts <= _ATTEMPTS:
                    response = self._handles[shard].remote(*call)
                    continue
            except TimeoutError:
                if self._has_replica(shard) and time.monotonic() < deadline:
                    continue
                response.cancel()
            except ray.exceptions.RayError as error:
                raise ClusterError(f"shard {shard} failed ({cause_of(error)})") from error
            raise ClusterError(
                f"shard {shard} has no replica that answers, and a ranking without it would be "
                "wrong; try again once Ray has replaced one"
            )

    def _has_replica(self, shard: int) -> bool:
        from ray import serve

        application = serve.status().applications.get(self._names[shard])
        deployments = application.deployments.values() if application else ()
        return any(each.replica_states.get("RUNNING") for each in deployments)
