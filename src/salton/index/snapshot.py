"""An index as of one commit."""

import json
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, repeat
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from salton.analysis.analyzer import Analysis
from salton.index.fields import kind_of, name_of
from salton.index.graphs import Graph
from salton.index.manifest import Manifest, SegmentFiles, read_manifest
from salton.index.segment import Segment
from salton.index.sharding import folder_of
from salton.kernels.arrays import TEXT, Array, Strings, read_only
from salton.store.array_file import ArrayFile, FileId, damaged
from salton.store.relocation import Bearing, Moves, find_moves, relocated, relocated_column
from salton.store.stamped_json import read_stamp
from salton.types.documents import Document
from salton.types.file_names import MANIFEST
from salton.types.location import FILE, FILE_COLUMN, HEADINGS, take_location
from salton.types.space import VectorSpace

# To a kernel, an empty mask lets every document through.
EVERYTHING = read_only(np.empty(0, np.bool_))


@dataclass(frozen=True, eq=False)
class SegmentReader:
    """A segment less its deleted documents."""

    segment: Segment
    live: Array
    count: int
    deletions: FileId | None = None  # None while `live` is not on disk, or has nothing to say

    @classmethod
    def whole(cls, segment: Segment) -> "SegmentReader":
        return cls(segment, EVERYTHING, segment.size)

    def mask(self) -> Array:
        return self.live.copy() if len(self.live) else np.ones(self.segment.size, np.bool_)

    def alive(self, docs: Array) -> Array:
        return docs[self.live[docs]] if len(self.live) else docs

    def without(self, docs: Array) -> "SegmentReader":
        if not len(docs := self.alive(docs)):
            return self
        live = self.mask()
        live[docs] = False
        return SegmentReader(self.segment, read_only(live), self.count - len(docs))

    @cached_property
    def total_length(self) -> int:
        lengths = self.segment.postings.lengths
        return int((lengths[self.live] if len(self.live) else lengths).sum(dtype=np.int64))

    @cached_property
    def passage_count(self) -> int:
        if not self.segment.has_passages:
            return 0
        return len(self.alive(self.segment.passage_docs))

    @cached_property
    def columns(self) -> list[str]:
        """The field columns in which a live document has a value."""
        if not len(self.live):
            return self.segment.columns
        has_value = {c: self.segment.column(c).is_valid() for c in self.segment.columns}
        return [column for column, valid in has_value.items() if valid.filter(self.live).true_count]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Documents are numbered through the segments, deleted ones too, and so shard by shard."""

    analysis: Analysis
    space: VectorSpace | None
    readers: tuple[SegmentReader, ...] = ()
    corpus_version: int = 0
    field_names: tuple[str, ...] = ()
    sources: ArrayFile | None = None
    learned: Mapping[str, Any] = field(default_factory=dict)
    shards: int = 0
    is_shard: bool = False
    recall: float | None = None
    graphs: tuple[Graph, ...] = ()
    stamp: bytes = b""
    bearings: Mapping[str, Bearing] = field(default_factory=dict)
    # Segments keep the paths of the last sync, and these moves are applied as they are read.
    moves: Moves = field(default_factory=dict)

    @cached_property
    def bases(self) -> list[int]:
        """The number of each segment's first document, and then one past the last."""
        return [0, *accumulate(reader.segment.size for reader in self.readers)]

    @cached_property
    def count(self) -> int:
        return sum(reader.count for reader in self.readers)

    @cached_property
    def total_length(self) -> int:
        return sum(reader.total_length for reader in self.readers)

    @cached_property
    def has_sections(self) -> bool:
        return HEADINGS in self.field_names

    @cached_property
    def fields(self) -> dict[str, list[str]]:
        """The kinds of value in each field."""
        kinds: dict[str, list[str]] = {}
        for column in sorted({column for reader in self.readers for column in reader.columns}):
            kinds.setdefault(name_of(column), []).append(kind_of(column))
        return dict(sorted(kinds.items()))

    @cached_property
    def has_mixed_fields(self) -> bool:
        return any(len(kinds) > 1 for kinds in self.fields.values())

    @property
    def model_folder(self) -> str | None:
        return self.space.folder if self.space else None

    @cached_property
    def source_paths(self) -> set[str]:
        return {self.moves.get(path, path) for path in self.bearings}

    def docs_of_files(self, paths: list[str]) -> list[int]:
        """Returns the live documents that came from any of these files."""
        import pyarrow.compute as pc  # A search starts sooner without it.

        wanted, docs = pa.array(paths, TEXT), []
        for base, reader in zip(self.bases, self.readers, strict=False):
            if FILE_COLUMN in reader.segment.columns:
                is_own = pc.is_in(self.files_in(reader.segment), wanted)
                docs += (base + reader.alive(np.flatnonzero(is_own))).tolist()
        return docs

    def files_in(self, segment: Segment) -> pa.Array:
        """Returns where each document's file is now."""
        if not self.moves:
            return segment.column(FILE_COLUMN)
        if segment not in self._moved_files:
            self._moved_files[segment] = relocated_column(segment.column(FILE_COLUMN), self.moves)
        return self._moved_files[segment]

    @cached_property
    def _moved_files(self) -> dict[Segment, pa.Array]:
        return {}

    def with_readers(self, readers: Sequence[SegmentReader]) -> "Snapshot":
        kept = sorted(
            (reader for reader in readers if reader.count), key=lambda reader: reader.segment.shard
        )
        return replace(self, readers=tuple(kept))

    def live_mask(self) -> Array:
        """Returns a new mask of the documents that are not deleted."""
        return np.concatenate([reader.mask() for reader in self.readers])

    def id_table(self) -> Array:
        """Returns a row for each segment: its first document, and the addresses of its ids' offsets
        and bytes. The addresses are valid as long as the snapshot is held.
        """
        ids = (reader.segment.strings("id") for reader in self.readers)
        rows = zip(self.bases, ids, strict=False)
        table = [(base, own.offsets.ctypes.data, own.data.ctypes.data) for base, own in rows]
        return np.array(table, np.int64).reshape(-1, 3)

    def place(self, doc: int) -> tuple[Segment, int]:
        number = bisect_right(self.bases, doc) - 1
        return self.readers[number].segment, doc - self.bases[number]

    def find(self, id: str) -> int | None:
        wanted = Strings.of([id])
        for base, reader in zip(self.bases, self.readers, strict=False):
            for doc in reader.alive(reader.segment.find_ids(wanted)):
                return base + int(doc)
        return None

    def document(self, doc: int) -> Document:
        segment, row = self.place(doc)
        id, title, text = segment.read_id(row), segment.read_title(row), segment.read_text(row)
        if not segment.columns:
            return Document(id, title, text, {})
        fields = segment.fields(row)
        if self.moves and FILE in fields:
            fields[FILE] = relocated(fields[FILE], self.moves)
        return Document(id, title, text, fields, take_location(fields))

    def get(self, id: str) -> Document | None:
        doc = self.find(id)
        return None if doc is None else self.document(doc)

    def text(self, doc: int) -> str:
        """Returns what a document's terms come from."""
        segment, row = self.place(doc)
        return f"{segment.read_title(row)} {segment.read_text(row)}"

    def paths(self) -> set[Path]:
        """Returns the data files."""
        segments = {reader.segment.file.path: reader.deletions for reader in self.readers}
        deletions = {path.with_name(file.name) for path, file in segments.items() if file}
        sources = [self.sources.path] if self.sources else []
        return {*segments, *deletions, *sources, *(graph.path for graph in self.graphs)}

    def manifest(self) -> Manifest:
        return Manifest(
            analysis=self.analysis,
            space=self.space,
            segments=tuple(SegmentFiles(r.segment.file.id, r.deletions) for r in self.readers),
            corpus_version=self.corpus_version,
            field_names=self.field_names,
            sources=self.sources.id if self.sources else None,
            learned=self.learned,
            shards=self.shards,
            placement=tuple(reader.segment.shard for reader in self.readers if self.shards),
            is_shard=self.is_shard,
            recall=self.recall,
            graphs=tuple(graph.entry for graph in self.graphs),
            bearings=self.bearings,
        )


def load_snapshot(folder: Path, earlier: Snapshot | None = None) -> Snapshot:
    """Returns the latest commit, with every file mapped. What `earlier` has open is used again."""
    while True:
        manifest, stamp = read_manifest(folder)
        try:
            return open_snapshot(folder, manifest, stamp, earlier)
        except FileNotFoundError as error:
            # A writer removes a file only after a commit that no longer lists it.
            if read_stamp(str(folder / MANIFEST)) == stamp:
                raise damaged(Path(error.filename), "is missing") from None


def open_snapshot(
    folder: Path, manifest: Manifest, stamp: bytes, earlier: Snapshot | None
) -> Snapshot:
    readers = {(p.segment.file.id, p.deletions): p for p in earlier.readers} if earlier else {}
    segments = {file: reader.segment for (file, _), reader in readers.items()}

    def open_file(home: Path, file: FileId) -> ArrayFile:
        try:
            return ArrayFile(home / file.name, file.checksum)
        except FileNotFoundError as error:  # Arrow's error has no `filename`.
            raise FileNotFoundError(error.errno, "no such file", home / file.name) from None

    def open_reader(files: SegmentFiles, shard: int) -> SegmentReader:
        file, deletions = files.segment, files.deletions
        home = folder_of(folder, manifest.shards, shard)
        segment = segments.get(file) or Segment(open_file(home, file), shard)
        if deletions is None:
            return SegmentReader.whole(segment)
        bits = open_file(home, deletions).read("live")
        live = np.unpackbits(bits, count=segment.size).view(np.bool_)
        return SegmentReader(segment, read_only(live), int(np.count_nonzero(live)), deletions)

    placed = zip(manifest.segments, manifest.placement or repeat(0), strict=False)
    opened = tuple(readers.get(files) or open_reader(files, shard) for files, shard in placed)
    sources = open_file(folder, manifest.sources) if manifest.sources else None
    known = {graph.entry: graph for graph in earlier.graphs} if earlier else {}
    graphs = tuple(
        known.get(entry) or Graph(folder_of(folder, manifest.shards, entry.shard), entry)
        for entry in manifest.graphs
    )
    bearings = manifest.bearings
    if sources and not bearings:  # The first release recorded only the sources' absolute paths.
        bearings = {
            root: Bearing(root) for root in json.loads(bytes(sources.read("json")))["roots"]
        }
    return Snapshot(
        analysis=manifest.analysis,
        space=manifest.space,
        readers=opened,
        corpus_version=manifest.corpus_version,
        field_names=manifest.field_names,
        sources=sources,
        learned=manifest.learned,
        shards=manifest.shards,
        is_shard=manifest.is_shard,
        recall=manifest.recall,
        graphs=graphs,
        stamp=stamp,
        bearings=bearings,
        moves=find_moves(folder, bearings),
    )


def moves_of(folder: Path) -> Moves:
    """Returns where an index's sources and model folder are now, without opening it."""
    return find_moves(folder, read_manifest(folder)[0].bearings)
