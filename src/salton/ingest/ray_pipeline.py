"""A sync's reading and embedding as a Ray Data pipeline. The caller writes and commits.

A row of the dataset is one pickled message: a group of files, a piece of their documents, or the
error that reading them raised. A retried task gives the same rows, so none is doubled.
"""

import logging
import pickle
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from salton.embedding.checkpoints import KnownVectors, checkpoints_in
from salton.embedding.loader import ModelLoader
from salton.errors import ClusterError, InputError, SaltonError
from salton.index.rows import bounded, text_bytes
from salton.index.snapshot import load_snapshot, moves_of
from salton.index.transaction import Transaction
from salton.ingest.jobs import STREAM, Job
from salton.ingest.reading.files import read_jobs
from salton.ingest.reading.piece import Piece
from salton.runtime.ray_cluster import cause_of, connected, import_ray
from salton.runtime.workers import Workers
from salton.types.space import VectorSpace
from salton.types.sync_report import SyncReport

_GROUP_BYTES = 4 << 20
_GROUP_FILES = 200
# One task gets this much text. On a core it takes seconds, so that workers finish together.
_PIECE_BYTES = {"cpu": 48 << 10, "cuda": 2 << 20, None: 4 << 20}


class Message(NamedTuple):
    piece: Piece | SaltonError
    embedded: int = 0
    spent: frozenset[Path] = frozenset()


class Placement(NamedTuple):
    device: str
    workers: int


def placement_for(space: VectorSpace, resources: dict[str, float]) -> Placement:
    """Places a worker on each GPU; or on each core, if there is none or the model runs in int8."""
    if resources.get("GPU", 0) >= 1 and space.precision != "int8":
        return Placement("cuda", int(resources["GPU"]))
    return Placement("cpu", max(1, int(resources.get("CPU", 0))))


def read_on_ray(
    address: str, jobs: list[Job], transaction: Transaction, report: SyncReport
) -> Iterator[Piece]:
    if any(job.entry.root == STREAM for job in jobs):
        raise InputError("Ray's workers cannot read a pipe; save it to a file that they share")
    if (space := transaction.snapshot.space) and space.has_embedder:
        raise InputError(
            f"Ray's workers run only built-in models, and {space.model!r} is your own embedder; "
            "sync without Ray, and raise its concurrency to go faster"
        )
    ray, folder = import_ray(), transaction.folder
    earlier = set(checkpoints_in(folder))
    with connected(address):
        try:
            for batch in _pipeline(jobs, folder, space):
                for message in map(pickle.loads, batch["message"].to_pylist()):
                    if isinstance(message.piece, SaltonError):
                        raise message.piece
                    report.embedded += message.embedded
                    transaction.spent |= message.spent
                    yield message.piece
        except ray.exceptions.RayError as error:
            raise ClusterError(
                f"Ray could not finish ({cause_of(error)}); the same command resumes"
            ) from error
    # This includes the checkpoints of a worker that was killed.
    transaction.spent |= set(checkpoints_in(folder)) - earlier


def _pipeline(jobs: list[Job], folder: Path, space: VectorSpace | None) -> Any:
    import ray.data

    logging.getLogger("ray.data").setLevel(logging.ERROR)
    resources = ray.cluster_resources()
    placement = placement_for(space, resources) if space else None
    groups = [{"message": pickle.dumps(group)} for group in _groups(jobs)]
    data = ray.data.from_items(groups, override_num_blocks=len(groups))
    data.context.enable_progress_bars = data.context.print_on_execution_start = False
    size = _PIECE_BYTES[placement.device if placement else None]
    data.context.target_max_block_size = size // 2  # This makes each piece a block, and so a task.
    by_row = {"batch_size": 1, "batch_format": "pyarrow"}
    # Reading claims no core, or the workers that embed would leave it none.
    readers = ray.data.TaskPoolStrategy(size=min(len(groups), int(resources.get("CPU", 1))))
    data = data.map_batches(_read, fn_args=[size], num_cpus=0, compute=readers, **by_row)
    if placement:
        data = data.map_batches(
            EmbeddingWorker,
            fn_constructor_args=[folder, space, placement.device],
            compute=ray.data.ActorPoolStrategy(
                min_size=1,
                max_size=placement.workers,
                initial_size=placement.workers,
                max_tasks_in_flight_per_actor=2,
            ),
            **{"num_gpus" if placement.device == "cuda" else "num_cpus": 1},
            **by_row,
        )
    return data.iter_batches(batch_size=None, batch_format="pyarrow")


def _groups(jobs: list[Job]) -> Iterator[list[Job]]:
    group, size = [], 0
    for job in jobs:
        group.append(job)
        size += job.size
        if size >= _GROUP_BYTES or len(group) == _GROUP_FILES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _row(message: Message) -> pa.Table:
    return pa.table({"message": pa.array([pickle.dumps(message)], pa.large_binary())})


def _read(row: pa.Table, size: int) -> Iterator[pa.Table]:
    try:
        for piece in read_jobs(pickle.loads(row["message"][0].as_py())):
            yield _row(Message(replace(piece, table=None, size=0)))
            if piece.table:
                for some in bounded(piece.table, text_bytes(piece.table) + 1, size):
                    share = piece.size * len(some) / len(piece.table)
                    # A slice would be pickled with all of its table.
                    own = some.take(list(range(len(some))))
                    yield _row(Message(Piece(own, share, piece.forbidden)))
    except SaltonError as error:
        yield _row(Message(error))


class EmbeddingWorker:
    """Saves its vectors beside the index as it goes, which is where a rerun finds them."""

    def __init__(self, folder: Path, space: VectorSpace, device: str) -> None:
        self._folder, self._space = folder, space
        self._models = ModelLoader(device, None, Workers(1), partial(moves_of, folder))
        self._spent: set[Path] = set()
        self._known: KnownVectors | None = None

    def __call__(self, row: pa.Table) -> pa.Table:
        piece = pickle.loads(row["message"][0].as_py()).piece
        if isinstance(piece, SaltonError) or piece.table is None:
            return row
        try:
            known = self._known = self._known or self._open()
            before = known.computed
            tables = self._models.documents(self._space, [piece.table], known)
            piece.table = pa.concat_tables(tables)
        except SaltonError as error:
            return _row(Message(error))
        message = Message(piece, known.computed - before, frozenset(self._spent))
        self._spent.clear()
        return _row(message)

    def _open(self) -> KnownVectors:
        if not self._folder.is_dir():
            raise ClusterError(f"a worker cannot see {self._folder}; put it on shared storage")
        return KnownVectors(self._folder, load_snapshot(self._folder).readers, self._spent)
