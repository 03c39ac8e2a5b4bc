"""Changes on their way to one commit."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from salton.arrays import Array, Strings
from salton.location import FILE_COLUMN
from salton.space import VectorSpace
from salton.store import disk, merging, passages
from salton.store.array_file import write_arrays
from salton.store.covering import covered
from salton.store.fields import name_of
from salton.store.relocation import Bearing, Moves, relocated_column
from salton.store.repeats import Batch
from salton.store.rows import MOST_FIELDS, too_many_fields
from salton.store.segment import Segment, write_segment
from salton.store.sharding import folder_of
from salton.store.snapshot import Part, Snapshot
from salton.text.analyzer import Analyzer
from salton.workers import Workers

# Given the parts and the new segments: the parts, less what the new documents make stale.
Retire = Callable[[tuple[Part, ...], list[Segment]], tuple[Part, ...]]
# Given the snapshots before and after, a context in which the manifest is replaced.
AroundCommit = Callable[[Snapshot, Snapshot], AbstractContextManager[object]]


class Transaction:
    """Each change replaces `snapshot` as its last step, so one that fails leaves nothing."""

    def __init__(
        self, folder: Path, snapshot: Snapshot, analyzer: Analyzer, workers: Workers
    ) -> None:
        self.folder = folder
        self.snapshot = self.base = self.committed = snapshot
        self.spent: set[Path] = set()  # checkpoints that the commit makes needless
        self.around_commit: AroundCommit = lambda base, snapshot: nullcontext()
        self._analyzer = analyzer
        self._workers = workers

    def add(
        self, tables: Iterable[pa.Table], space: VectorSpace | None, retire: Retire | None = None
    ) -> int:
        """Upsert documents whose vectors, if they have any, are in `space`."""
        batch = Batch()
        for segment in self._write(tables):
            batch.append(segment)
        added = batch.segments
        parts = retire(self.snapshot.parts, added) if retire else self.snapshot.parts
        for segment in added if parts else ():
            parts = _without_ids(parts, segment.sorted_ids())
        if added or parts != self.snapshot.parts:
            self._change([*parts, *map(Part.whole, added)], space)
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
        snapshot, parts = self.snapshot, list(self.snapshot.parts)
        model = {path: to for path, to in snapshot.moves.items() if path == snapshot.model_folder}
        if not moved_files and snapshot.moves == model:
            return False
        for number, part in enumerate(parts):
            if FILE_COLUMN in part.segment.columns:
                files = relocated_column(snapshot.files_in(part.segment), moved_files)
                if not files.equals(part.segment.column(FILE_COLUMN)):
                    parts[number] = Part(
                        part.segment.with_column(FILE_COLUMN, files), part.live, part.count
                    )
        self.snapshot = replace(snapshot, moves=model).with_parts(parts)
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
        return self._delete(_without_ids(self.snapshot.parts, Strings.of(sorted(set(ids)))))

    def delete_mask(self, doomed: Array) -> int:
        snapshot = self.snapshot
        masks = np.split(doomed, snapshot.bases[1:-1])
        pairs = zip(snapshot.parts, masks, strict=False)
        return self._delete([part.without(np.flatnonzero(mask)) for part, mask in pairs])

    def compact(self) -> None:
        self.snapshot = self._merged(self.snapshot, merging.due_for_compaction(self.snapshot.parts))

    def documents(self) -> Iterator[pa.Table]:
        """Every live document, without its passages."""
        for table in merging.live_batches(self.snapshot.parts):
            yield table.select([name for name in table.column_names if name != passages.COLUMN])

    def move_to(self, tables: Iterable[pa.Table], space: VectorSpace | None) -> None:
        """Replace `documents` by the same with vectors in another space."""
        parts = list(map(Part.whole, self._write(tables)))
        self.snapshot = replace(self.snapshot, space=space).with_parts(parts)

    def finish(self) -> Snapshot:
        """Write the deletions and the graphs, which each change may have affected."""
        parts = list(self.snapshot.parts)
        for number, part in enumerate(parts):
            if len(part.live) and part.deletions is None:
                home = part.segment.file.path.parent
                file = write_arrays(home, "deletions", {"live": np.packbits(part.live)})
                parts[number] = replace(part, deletions=file.id)
        snapshot = self.snapshot.with_parts(parts)
        if model := snapshot.model_folder:
            bearing = Bearing.of(snapshot.moves.get(model, model), self.folder)
            snapshot = replace(snapshot, bearings={**snapshot.bearings, model: bearing})
        return replace(snapshot, graphs=covered(snapshot, self.folder, self._workers.threads))

    def _delete(self, parts: Sequence[Part]) -> int:
        deleted = self.snapshot.count - sum(part.count for part in parts)
        if deleted:
            self._change(parts, self.snapshot.space)
        return deleted

    def _change(self, parts: Sequence[Part], space: VectorSpace | None) -> None:
        version = self.base.corpus_version + 1
        snapshot = replace(self.snapshot, space=space, corpus_version=version).with_parts(parts)
        names = {name_of(column) for part in parts for column in part.segment.columns}
        if len(known := names.union(snapshot.field_names)) > MOST_FIELDS:
            known = set(snapshot.fields)
        if len(known) > MOST_FIELDS:
            raise too_many_fields()
        snapshot = replace(snapshot, field_names=tuple(sorted(known)))
        while due := merging.due_for_merge(snapshot.parts):
            snapshot = self._merged(snapshot, due)
        self.snapshot = snapshot

    def _merged(self, snapshot: Snapshot, due: list[Part]) -> Snapshot:
        merged = map(Part.whole, self._write(merging.live_batches(due)))
        return snapshot.with_parts([*(part for part in snapshot.parts if part not in due), *merged])

    def _write(self, tables: Iterable[pa.Table]) -> Iterable[Segment]:
        def write(placed: tuple[int, pa.Table]) -> Segment:
            shard, table = placed
            return write_segment(
                folder_of(self.folder, shards, shard), table, self._analyzer, shard
            )

        shards = self.snapshot.shards
        return self._workers.stream(write, merging.segment_tables(tables, shards))


def _without_ids(parts: Iterable[Part], sorted_ids: Strings) -> tuple[Part, ...]:
    return tuple(part.without(part.segment.find_ids(sorted_ids)) for part in parts)
