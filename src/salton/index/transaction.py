"""Changes on their way to one commit."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from salton.analysis.analyzer import Analyzer
from salton.errors import InputError, suggest
from salton.index import merging
from salton.index.fields import name_of
from salton.index.graph_policy import graphs_for
from salton.index.rows import MAX_FIELDS, OWN_COLUMNS, too_many_fields
from salton.index.searchable import SEARCHED_KINDS, file_names
from salton.index.segment import Segment, SegmentWriter
from salton.index.segment_reader import SegmentReader
from salton.index.sharding import folder_of
from salton.index.snapshot import Snapshot
from salton.index.unique_ids import UniqueIds
from salton.kernels.arrays import Array, Strings
from salton.runtime.workers import Workers
from salton.store import disk
from salton.store.array_file import write_arrays
from salton.store.relocation import Bearing, Moves, relocated_column
from salton.types.location import FILE, FILE_COLUMN
from salton.types.space import VectorSpace
from salton.types.synonyms import Synonyms
from salton.types.weights import Weights

# Given the readers and the new segments, this returns the readers less what is now stale.
Retire = Callable[[tuple[SegmentReader, ...], list[Segment]], tuple[SegmentReader, ...]]
# Given the snapshots before and after, this returns a context to replace the manifest in.
AroundCommit = Callable[[Snapshot, Snapshot], AbstractContextManager[object]]


class Transaction:
    """Each change replaces `snapshot`, so one that fails is undone by putting that back."""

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
        for segment in self._write(tables, space):
            batch.append(segment)
        added = batch.segments
        readers = retire(self.snapshot.readers, added) if retire else self.snapshot.readers
        for segment in added if readers else ():
            readers = _without_ids(readers, segment.ids.sorted())
        if added or readers != self.snapshot.readers:
            self._change([*readers, *map(SegmentReader.whole, added)], space)
        return sum(segment.size for segment in added)

    def replace_columns(self, segment: Segment, columns: Mapping[str, pa.Array]) -> None:
        """Swap a segment for a copy with other values in fields that are not searched."""
        if columns:
            copy = self._writer(segment.shard).with_columns(segment, columns)
            self.snapshot = self.snapshot.with_copies({segment: copy})
            self._change(self.snapshot.readers, self.snapshot.space, settle=False)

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
        snapshot, copies = self.snapshot, {}
        model = {path: to for path, to in snapshot.moves.items() if path == snapshot.model_folder}
        if not moved_files and snapshot.moves == model:
            return False
        for segment in (reader.segment for reader in snapshot.readers):
            if FILE_COLUMN in segment.columns:
                old = segment.column(FILE_COLUMN)
                if not (new := relocated_column(snapshot.files_in(segment), moved_files)).equals(
                    old
                ):
                    writer = self._writer(segment.shard)
                    copies[segment] = writer.with_columns(segment, {FILE_COLUMN: new})
                    if FILE in snapshot.weights and not file_names(new).equals(file_names(old)):
                        copies[segment] = writer.reinverted(copies[segment])
        self.snapshot = replace(snapshot, moves=model).with_copies(copies)
        return True

    def choose_searchable(self, weights: Weights | None) -> None:
        """Search these fields, or with None the default ones. Segments follow by the commit."""
        if weights != (searchable := self.snapshot.searchable).chosen:
            self.snapshot = replace(self.snapshot, searchable=replace(searchable, chosen=weights))

    def pick_searchable(self, fields: Iterable[str]) -> None:
        """Add to the fields that are searched by default."""
        searchable = self.snapshot.searchable
        if (picked := tuple(sorted({*searchable.picked, *fields}))) != searchable.picked:
            self.snapshot = replace(self.snapshot, searchable=replace(searchable, picked=picked))

    def unpick_absent(self) -> None:
        """Stop searching by default the fields that no document has any longer."""
        snapshot, searchable = self.snapshot, self.snapshot.searchable
        picked = tuple(field for field in searchable.picked if field in snapshot.fields)
        if picked != searchable.picked:
            self.snapshot = replace(snapshot, searchable=replace(searchable, picked=picked))

    def require_text_in(self, fields: Iterable[str]) -> None:
        """Refuses a field that no search could use, unless there are no documents to tell by."""
        known = self.snapshot.fields
        for name in (f for f in fields if f not in OWN_COLUMNS and self.snapshot.count):
            if name not in known:
                hint = suggest(name, (*OWN_COLUMNS, *known))
                raise InputError(f"no document has a field {name!r} to search; {hint}")
            if not set(known[name]).intersection(SEARCHED_KINDS):
                kinds = " and ".join(known[name])
                raise InputError(f"field {name!r} holds {kinds} values, which are not text")

    def remember_sources(self, content: bytes, bearings: Mapping[str, Bearing]) -> None:
        file = write_arrays(self.folder, "sources", {"json": np.frombuffer(content, np.uint8)})
        self.snapshot = replace(self.snapshot, sources=file, bearings=bearings)

    def learn(self, name: str, value: object) -> None:
        """Keep a JSON value in the manifest, or with None forget it."""
        learned = {**self.snapshot.learned, name: value}
        kept = {name: value for name, value in learned.items() if value is not None}
        self.snapshot = replace(self.snapshot, learned=json.loads(json.dumps(kept)))

    def set_synonyms(self, groups: Synonyms) -> None:
        for member in (own for group in groups for own in group if not self._analyzer.words(own)):
            raise InputError(f"the synonym {member!r} has no letter or digit to search for")
        if groups != self.snapshot.synonyms:
            self.snapshot = replace(self.snapshot, synonyms=groups)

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
        snapshot = self._reinverted(self.snapshot)
        self.snapshot = self._merged(snapshot, merging.due_for_compaction(snapshot.readers))

    def documents(self) -> Iterator[pa.Table]:
        """Yields every live document, without its passages."""
        return merging.live_batches(self.snapshot.readers)

    def move_to(self, tables: Iterable[pa.Table], space: VectorSpace | None) -> None:
        """Replace `documents` by the same with vectors in another space."""
        readers = list(map(SegmentReader.whole, self._write(tables, space)))
        self.snapshot = self._settled(replace(self.snapshot, space=space).with_readers(readers))

    def finish(self) -> Snapshot:
        """Write the deletions and the graphs, which each change may have affected."""
        self.snapshot = self._reinverted(self.snapshot)
        readers = list(self.snapshot.readers)
        for number, reader in enumerate(readers):
            if reader.has_deletions and reader.deletions is None:
                home = reader.segment.file.path.parent
                file = write_arrays(home, "deletions", {"live": reader.bits})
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

    def _change(
        self, readers: Sequence[SegmentReader], space: VectorSpace | None, settle: bool = True
    ) -> None:
        version = self.base.corpus_version + 1
        snapshot = replace(self.snapshot, space=space, corpus_version=version).with_readers(readers)
        names = {name_of(column) for reader in readers for column in reader.segment.columns}
        if len(known := names.union(snapshot.field_names)) > MAX_FIELDS:
            known = set(snapshot.fields)
        if len(known) > MAX_FIELDS:
            raise too_many_fields()
        snapshot = replace(snapshot, field_names=tuple(sorted(known)))
        self.snapshot = self._settled(snapshot) if settle else snapshot

    def _settled(self, snapshot: Snapshot) -> Snapshot:
        """Merges what is due. Segments can be joined only if they search the same fields."""
        snapshot = self._reinverted(snapshot)
        while due := merging.due_for_merge(snapshot.readers):
            snapshot = self._merged(snapshot, due)
        return snapshot

    def _reinverted(self, snapshot: Snapshot) -> Snapshot:
        def reinvert(segment: Segment) -> tuple[Segment, Segment]:
            return segment, self._writer(segment.shard).reinverted(segment)

        stale = [r.segment for r in snapshot.readers if not r.segment.searches(snapshot.weights)]
        return snapshot.with_copies(dict(self._workers.map(reinvert, stale))) if stale else snapshot

    def _merged(self, snapshot: Snapshot, due: list[list[SegmentReader]]) -> Snapshot:
        def merge(group: list[SegmentReader]) -> SegmentReader:
            sources = [(reader.segment, reader.mask()) for reader in group]
            return SegmentReader.whole(self._writer(group[0].segment.shard).merge(sources))

        taken = {reader for group in due for reader in group}
        kept = [reader for reader in snapshot.readers if reader not in taken]
        return snapshot.with_readers(kept + self._workers.map(merge, due))

    def _write(self, tables: Iterable[pa.Table], space: VectorSpace | None) -> Iterable[Segment]:
        def write(placed: tuple[int, pa.Table]) -> Segment:
            shard, table = placed
            return self._writer(shard, space).write(table)

        placed = merging.segment_tables(tables, self.snapshot.shards, self._workers.threads)
        return self._workers.stream(write, placed)

    def _writer(self, shard: int, space: VectorSpace | None = None) -> SegmentWriter:
        """`space` is that of any new vectors."""
        snapshot = self.snapshot
        home = folder_of(self.folder, snapshot.shards, shard)
        return SegmentWriter(
            home, shard, self._analyzer, snapshot.weights, snapshot.is_quantized(space)
        )


def _without_ids(
    readers: Iterable[SegmentReader], sorted_ids: Strings
) -> tuple[SegmentReader, ...]:
    return tuple(reader.without(reader.segment.ids.find(sorted_ids)) for reader in readers)
