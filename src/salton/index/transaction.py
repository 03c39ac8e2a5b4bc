"""Changes on their way to one commit."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from salton.analysis.analyzer import Analyzer
from salton.index import merging, passages
from salton.index.fields import name_of
from salton.index.graph_policy import graphs_for
from salton.index.rows import MAX_FIELDS, too_many_fields
from salton.index.segment import Segment, write_segment
from salton.index.sharding import folder_of
from salton.index.snapshot import SegmentReader, Snapshot
from salton.index.unique_ids import UniqueIds
from salton.kernels.arrays import Array, Strings
from salton.runtime.workers import Workers
from salton.store import disk
from salton.store.array_file import write_arrays
from salton.store.relocation import Bearing, Moves, relocated_column
from salton.types.location import FILE_COLUMN
from salton.types.space import VectorSpace

# Given the readers and the new segments, this returns the readers less what is now stale.
Retire = Callable[[tuple[SegmentReader, ...], list[Segment]], tuple[SegmentReader, ...]]
# Given the snapshots before and after, this returns a context to replace the manifest in.
AroundCommit = Callable[[Snapshot, Snapshot], AbstractContextManager[object]]


class Transaction:
    """Each change replaces `snapshot` as its last step, so one that fails leaves nothing."""

    def __init__(
        self, folder: Path, snapshot: Snapshot, analyzer: Analyzer, workers: Workers
    ) -> None:
        self.folder = folder
        self.snapshot = self.base = self.committed = snapshot
        self.spent: set[Path] = set()  # The commit makes these checkpoints needless.
        self.around_commit: AroundCommit = lambda base, snapshot: nullcontext()
        self._analyzer = analyzer
        self._workers = workers

    def add(
        self, tables: Iterable[pa.Table], space: VectorSpace | None, retire: Retire | None = None
    ) -> int:
        """Upsert documents whose vectors, if they have any, are in `space`."""
        batch = UniqueIds()
        for segment in self._write(tables):
            batch.append(segment)
        added = batch.segments
        readers = retire(self.snapshot.readers, added) if retire else self.snapshot.readers
        for segment in added if readers else ():
            readers = _without_ids(readers, segment.sorted_ids())
        if added or readers != self.snapshot.readers:
            self._change([*readers, *map(SegmentReader.whole, added)], space)
        return sum(segment.size for segment in added)

    def restrict(self, forbidden: int) -> bool:
        """Takes permissions from the folder and all in it, at once. Returns whether it had any."""
        with disk.reporting("keep private files private in", self.folder):
            if not self.folder.stat().st_mode & forbidden:
                return False
            disk.revoke(self.folder, forbidden)
        for path in self.folder.rglob("*"):
            with suppress(OSError):  # The folder keeps people from another user's file as well.
                disk.revoke(path, forbidden)
        return True

    def record_moves(self, moved_files: Moves) -> bool:
        """Writes where documents' files are now into their segments. Returns whether any moved."""
        snapshot, readers = self.snapshot, list(self.snapshot.readers)
        model = {path: to for path, to in snapshot.moves.items() if path == snapshot.model_folder}
        if not moved_files and snapshot.moves == model:
            return False
        for number, reader in enumerate(readers):
            if FILE_COLUMN in reader.segment.columns:
                files = relocated_column(snapshot.files_in(reader.segment), moved_files)
                if not files.equals(reader.segment.column(FILE_COLUMN)):
                    readers[number] = SegmentReader(
                        reader.segment.with_column(FILE_COLUMN, files), reader.live, reader.count
                    )
        self.snapshot = replace(snapshot, moves=model).with_readers(readers)
        return True

    def remember_sources(self, content: bytes, bearings: Mapping[str, Bearing]) -> None:
        file = write_arrays(self.folder, "sources", {"json": np.frombuffer(content, np.uint8)})
        self.snapshot = replace(self.snapshot, sources=file, bearings=bearings)

    def learn(self, name: str, value: object) -> None:
        """Keep a JSON value in the manifest, or with None forget it."""
        learned = {**self.snapshot.learned, name: value}
        kept = {name: value for name, value in learned.items() if value is not None}
        self.snapshot = replace(self.snapshot, learned=json.loads(json.dumps(kept)))

    def set_recall(self, recall: float | None) -> None:
        if recall != self.snapshot.recall:
            self.snapshot = replace(self.snapshot, recall=recall, graphs=())

    def delete_ids(self, ids: Iterable[str]) -> int:
        return self._delete(_without_ids(self.snapshot.readers, Strings.of(sorted(set(ids)))))

    def delete_mask(self, doomed: Array) -> int:
        snapshot = self.snapshot
        masks = np.split(doomed, snapshot.bases[1:-1])
        pairs = zip(snapshot.readers, masks, strict=False)
        return self._delete([reader.without(np.flatnonzero(mask)) for reader, mask in pairs])

    def compact(self) -> None:
        self.snapshot = self._merged(
            self.snapshot, merging.due_for_compaction(self.snapshot.readers)
        )

    def documents(self) -> Iterator[pa.Table]:
        """Yields every live document, without its passages."""
        for table in merging.live_batches(self.snapshot.readers):
            yield table.select([name for name in table.column_names if name != passages.COLUMN])

    def move_to(self, tables: Iterable[pa.Table], space: VectorSpace | None) -> None:
        """Replace `documents` by the same with vectors in another space."""
        readers = list(map(SegmentReader.whole, self._write(tables)))
        self.snapshot = replace(self.snapshot, space=space).with_readers(readers)

    def finish(self) -> Snapshot:
        """Write the deletions and the graphs, which each change may have affected."""
        readers = list(self.snapshot.readers)
        for number, reader in enumerate(readers):
            if len(reader.live) and reader.deletions is None:
                home = reader.segment.file.path.parent
                file = write_arrays(home, "deletions", {"live": np.packbits(reader.live)})
                readers[number] = replace(reader, deletions=file.id)
        snapshot = self.snapshot.with_readers(readers)
        if model := snapshot.model_folder:
            bearing = Bearing.of(snapshot.moves.get(model, model), self.folder)
            snapshot = replace(snapshot, bearings={**snapshot.bearings, model: bearing})
        return replace(snapshot, graphs=graphs_for(snapshot, self.folder, self._workers.threads))

    def _delete(self, readers: Sequence[SegmentReader]) -> int:
        deleted = self.snapshot.count - sum(reader.count for reader in readers)
        if deleted:
            self._change(readers, self.snapshot.space)
        return deleted

    def _change(self, readers: Sequence[SegmentReader], space: VectorSpace | None) -> None:
        version = self.base.corpus_version + 1
        snapshot = replace(self.snapshot, space=space, corpus_version=version).with_readers(readers)
        names = {name_of(column) for reader in readers for column in reader.segment.columns}
        if len(known := names.union(snapshot.field_names)) > MAX_FIELDS:
            known = set(snapshot.fields)
        if len(known) > MAX_FIELDS:
            raise too_many_fields()
        snapshot = replace(snapshot, field_names=tuple(sorted(known)))
        while due := merging.due_for_merge(snapshot.readers):
            snapshot = self._merged(snapshot, due)
        self.snapshot = snapshot

    def _merged(self, snapshot: Snapshot, due: list[SegmentReader]) -> Snapshot:
        merged = map(SegmentReader.whole, self._write(merging.live_batches(due)))
        return snapshot.with_readers(
            [*(reader for reader in snapshot.readers if reader not in due), *merged]
        )

    def _write(self, tables: Iterable[pa.Table]) -> Iterable[Segment]:
        def write(placed: tuple[int, pa.Table]) -> Segment:
            shard, table = placed
            return write_segment(
                folder_of(self.folder, shards, shard), table, self._analyzer, shard
            )

        shards = self.snapshot.shards
        return self._workers.stream(write, merging.segment_tables(tables, shards))


def _without_ids(
    readers: Iterable[SegmentReader], sorted_ids: Strings
) -> tuple[SegmentReader, ...]:
    return tuple(reader.without(reader.segment.find_ids(sorted_ids)) for reader in readers)
