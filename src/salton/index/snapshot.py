"""An index as of one commit."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate, repeat, starmap
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128_intdigest

from salton.analysis.analyzer import Analysis
from salton.index.fields import kind_of, name_of
from salton.index.graphs import Graph
from salton.index.manifest import FORMAT, Manifest, SegmentFiles, read_manifest
from salton.index.searchable import Searchable
from salton.index.segment import Segment
from salton.index.segment_reader import SegmentReader
from salton.index.sharding import folder_of
from salton.kernels.arrays import TEXT, Array, Strings
from salton.store.array_file import ArrayFile, FileId, damaged
from salton.store.relocation import Bearing, Moves, find_moves, relocated, relocated_column
from salton.store.stamped_json import read_stamp
from salton.types.documents import Document
from salton.types.file_names import MANIFEST
from salton.types.location import FILE, FILE_COLUMN, HEADINGS, take_location
from salton.types.space import VectorSpace
from salton.types.synonyms import Synonyms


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
    searchable: Searchable = field(default_factory=Searchable)
    quantize: bool | None = None
    synonyms: Synonyms = ()
    format: int = FORMAT  # that of the folder
    is_copy: bool = False  # If so, the folder needs converting, and the segments are temporary.

    @cached_property
    def bases(self) -> list[int]:
        """The number of each segment's first document, and then one past the last."""
        return [0, *accumulate(reader.segment.size for reader in self.readers)]

    @cached_property
    def count(self) -> int:
        return sum(reader.count for reader in self.readers)

    @cached_property
    def weights(self) -> dict[str, float]:
        """The searchable fields, each with its weight."""
        return self.searchable.weights

    @cached_property
    def lengths(self) -> dict[str, int]:
        """The number of terms in each searchable field, over the live documents."""
        totals = dict.fromkeys(sorted(self.weights), 0)
        for reader in self.readers:
            for name, length in zip(
                reader.segment.inverted.summary.fields, reader.lengths, strict=True
            ):
                totals[name] += length
        return totals

    @cached_property
    def segment_rows(self) -> bytes:
        """A SEGMENT for each reader. Its addresses are valid as long as the snapshot is held."""
        rows = zip(self.bases, self.readers, strict=False)
        return b"".join([base.to_bytes(8, "little") + reader.row for base, reader in rows])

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
    def schema_key(self) -> int:
        """It changes with whatever a filter's meaning depends on, besides the documents."""
        # Empty lists are stored as lists of text, and compare otherwise once a real one is live.
        is_unsettled = any("string[]" in kinds and len(kinds) > 1 for kinds in self.fields.values())
        described = (
            self.field_names,
            self.fields,
            sorted(self.source_paths),
            self.moves,
            self.stamp * is_unsettled,
        )
        return xxh3_128_intdigest(ascii(described).encode())

    @cached_property
    def has_mixed_fields(self) -> bool:
        return any(len(kinds) > 1 for kinds in self.fields.values())

    @property
    def model_folder(self) -> str | None:
        return self.space.folder if self.space else None

    @cached_property
    def source_paths(self) -> set[str]:
        return {self.moves.get(path, path) for path in self.bearings}

    def is_quantized(self, space: VectorSpace | None) -> bool:
        """Tells whether this index keeps the vectors of a space in 8 bits."""
        return bool(space and space.built_in) if self.quantize is None else self.quantize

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
        return segment.cache.get_or_compute(
            (FILE, *self.moves.items()),
            lambda: relocated_column(segment.column(FILE_COLUMN), self.moves),
        )

    def with_readers(self, readers: Sequence[SegmentReader]) -> "Snapshot":
        kept = sorted(
            (reader for reader in readers if reader.count), key=lambda reader: reader.segment.shard
        )
        return replace(self, readers=tuple(kept))

    def with_copies(self, copies: Mapping[Segment, Segment]) -> "Snapshot":
        """Swaps segments for copies that have the same documents and passages in the same order."""
        names = {old.file.id.name: new.file.id.name for old, new in copies.items()}
        readers = (
            r.moved_to(copies[r.segment]) if r.segment in copies else r for r in self.readers
        )
        graphs = tuple(graph.renamed(names) for graph in self.graphs)
        return replace(self, readers=tuple(readers), graphs=graphs)

    def of_shard(self, shard: int) -> "Snapshot":
        return replace(
            self,
            readers=tuple(reader for reader in self.readers if reader.segment.shard == shard),
            graphs=tuple(graph for graph in self.graphs if graph.entry.shard == shard),
        )

    def live_mask(self) -> Array:
        """Returns a new mask of the documents that are not deleted."""
        return np.concatenate([reader.mask() for reader in self.readers])

    def id_table(self) -> Array:
        """Returns a row for each segment: its first document, and the addresses of its ids' offsets
        and bytes. The addresses are valid as long as the snapshot is held.
        """
        rows = zip(self.bases, self.readers, strict=False)
        table = [(base, *reader.segment.ids.addresses) for base, reader in rows]
        return np.array(table, np.int64).reshape(-1, 3)

    def place(self, doc: int) -> tuple[Segment, int]:
        number = bisect_right(self.bases, doc) - 1
        return self.readers[number].segment, doc - self.bases[number]

    def find(self, id: str) -> int | None:
        wanted = Strings.of([id])
        for base, reader in zip(self.bases, self.readers, strict=False):
            for doc in reader.alive(reader.segment.ids.find(wanted)):
                return base + int(doc)
        return None

    def document(self, doc: int, id: str | None = None) -> Document:
        """A caller that has the id spares its reading."""
        segment, row = self.place(doc)
        id, (title, text) = id or segment.ids.read(row), segment.texts.read(row)
        if not segment.columns:
            return Document(id, title, text, {})
        fields = segment.fields(row)
        if self.moves and FILE in fields:
            fields[FILE] = relocated(fields[FILE], self.moves)
        return Document(id, title, text, fields, take_location(fields))

    def get(self, id: str) -> Document | None:
        doc = self.find(id)
        return None if doc is None else self.document(doc, id)

    def text(self, doc: int, fields: Collection[str]) -> str:
        """Returns what a document's terms in some fields come from."""
        document = self.document(doc)
        return " ".join(text for name in fields for text in document.searched_texts(name))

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
            searchable=self.searchable,
            quantize=self.quantize,
            synonyms=self.synonyms,
        )


def load_snapshot(
    folder: Path, open_manifest: Callable[[Manifest, bytes], Snapshot] | None = None
) -> Snapshot:
    """Returns the latest commit, with every file mapped."""
    while True:
        manifest, stamp = read_manifest(folder)
        try:
            return (open_manifest or partial(open_snapshot, folder))(manifest, stamp)
        except FileNotFoundError as error:
            # A writer removes a file only after a commit that no longer lists it.
            if read_stamp(str(folder / MANIFEST)) == stamp:
                raise damaged(Path(error.filename), "is missing") from None


def open_file(home: Path, file: FileId) -> ArrayFile:
    try:
        return ArrayFile(home / file.name, file.checksum)
    except FileNotFoundError as error:  # Arrow's error has no `filename`.
        raise FileNotFoundError(error.errno, "no such file", home / file.name) from None


def open_snapshot(
    folder: Path,
    manifest: Manifest,
    stamp: bytes,
    earlier: Snapshot | None = None,
    opened: Iterable[Segment] = (),
) -> Snapshot:
    """What `earlier` has open is used again, and so are the `opened` segments."""
    known = (*map(SegmentReader.whole, opened), *(earlier.readers if earlier else ()))
    readers = {reader.segment.file.id: reader for reader in known}

    def open_reader(files: SegmentFiles, shard: int) -> SegmentReader:
        file, deletions = files
        if (reader := readers.get(file)) and reader.deletions == deletions:
            return reader
        home = folder_of(folder, manifest.shards, shard)
        reader = reader or SegmentReader.whole(Segment(open_file(home, file), shard))
        if deletions is None:
            return SegmentReader.whole(reader.segment) if reader.has_deletions else reader
        return reader.with_deletions(open_file(home, deletions))

    placed = zip(manifest.segments, manifest.placement or repeat(0), strict=False)
    sources = earlier.sources if earlier else None
    if not sources or sources.id != manifest.sources:
        sources = open_file(folder, manifest.sources) if manifest.sources else None
    graphs = {graph.entry: graph for graph in earlier.graphs} if earlier else {}
    return Snapshot(
        analysis=manifest.analysis,
        space=manifest.space,
        readers=tuple(starmap(open_reader, placed)),
        corpus_version=manifest.corpus_version,
        field_names=manifest.field_names,
        sources=sources,
        learned=manifest.learned,
        shards=manifest.shards,
        is_shard=manifest.is_shard,
        recall=manifest.recall,
        graphs=tuple(
            graphs.get(entry) or Graph(folder_of(folder, manifest.shards, entry.shard), entry)
            for entry in manifest.graphs
        ),
        stamp=stamp,
        bearings=manifest.bearings,
        moves=find_moves(folder, manifest.bearings),
        searchable=manifest.searchable,
        quantize=manifest.quantize,
        synonyms=manifest.synonyms,
    )


def moves_of(folder: Path) -> Moves:
    """Returns where an index's sources and model folder are now, without opening it."""
    return find_moves(folder, read_manifest(folder)[0].bearings)
