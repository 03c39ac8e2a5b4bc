"""The one small file that says what an index holds. Replacing it is the commit."""

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from salton.analysis.analyzer import Analysis
from salton.errors import StorageError
from salton.index.graphs import GraphEntry
from salton.index.searchable import Searchable
from salton.store.array_file import FileId, damaged
from salton.store.relocation import Bearing
from salton.store.stamped_json import read_stamped, replace_stamped
from salton.types.file_names import MANIFEST
from salton.types.space import VectorSpace
from salton.types.synonyms import Synonyms

FORMAT = 2


class SegmentFiles(NamedTuple):
    segment: FileId
    deletions: FileId | None


@dataclass(frozen=True)
class Manifest:
    analysis: Analysis
    space: VectorSpace | None
    segments: tuple[SegmentFiles, ...] = ()
    corpus_version: int = 0
    field_names: tuple[str, ...] = ()  # of deleted documents too, so that a filter stays valid
    sources: FileId | None = None  # what `sync` remembers
    learned: Mapping[str, Any] = field(default_factory=dict)  # by `tune` and `calibrate`
    shards: int = 0
    placement: tuple[int, ...] = ()  # the shard of each segment, if there are shards
    is_shard: bool = False
    recall: float | None = None  # the target of approximate search, if that is on
    graphs: tuple[GraphEntry, ...] = ()
    bearings: Mapping[str, Bearing] = field(default_factory=dict)  # of sources, and a model folder
    searchable: Searchable = field(default_factory=Searchable)
    quantize: bool | None = None  # whether vectors are kept in 8 bits, if the user has said
    synonyms: Synonyms = ()
    format: int = FORMAT

    @property
    def is_current(self) -> bool:
        """If not, the index is converted before it is used."""
        return self.format == FORMAT and self.analysis.is_current

    def of_shard(self, shard: int) -> "Manifest":
        """Returns the manifest for a shard's own folder. It changes only when the shard does."""
        own = (
            files for files, at in zip(self.segments, self.placement, strict=True) if at == shard
        )
        return Manifest(
            analysis=self.analysis,
            space=self.space,
            segments=tuple(own),
            field_names=self.field_names,
            is_shard=True,
            recall=self.recall,
            graphs=tuple(graph for graph in self.graphs if graph.shard == shard),
            bearings={path: bearing.from_shard() for path, bearing in self.bearings.items()},
            searchable=self.searchable,
            quantize=self.quantize,
            synonyms=self.synonyms,
            format=self.format,
        )

    def files(self) -> list[FileId]:
        others = self.sources, *(graph.file for graph in self.graphs)
        return [file for files in (*self.segments, others) for file in files if file]


def read_manifest(folder: Path) -> tuple[Manifest, bytes]:
    """Returns the manifest and its stamp."""
    try:
        stored, stamp = read_stamped(folder / MANIFEST, FORMAT)
    except (FileNotFoundError, NotADirectoryError):
        if any(folder.glob("*.segment")):
            raise damaged(folder / MANIFEST, "is missing") from None
        raise StorageError(f"{folder} is not a Salton index; create one there first") from None
    return msgspec.convert(stored, Manifest), stamp


def replace_manifest(folder: Path, manifest: Manifest, check: Callable[[], None]) -> bytes:
    members = msgspec.to_builtins(manifest)
    return replace_stamped(folder / MANIFEST, folder / f"{uuid.uuid4().hex}.draft", members, check)
