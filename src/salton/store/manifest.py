"""The one small file that says what an index holds. Replacing it is the commit."""

import json
import os
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from salton.errors import StorageError
from salton.layout import MANIFEST
from salton.space import VectorSpace
from salton.store import disk
from salton.store.array_file import FileId, damaged
from salton.store.graphs import GraphEntry
from salton.store.relocation import Bearing
from salton.text.analyzer import Analysis

FORMAT = 1
_OPENING = b'{"checksum": "%s",'
_STAMP_BYTES = len(_OPENING % bytes(16))


@dataclass(frozen=True)
class Manifest:
    analysis: Analysis
    space: VectorSpace | None
    segments: tuple[tuple[FileId, FileId | None], ...] = ()  # each with its file of deletions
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

    def of_shard(self, shard: int) -> "Manifest":
        """For the shard's own folder. It changes only when the shard does."""
        own = (
            files for files, at in zip(self.segments, self.placement, strict=True) if at == shard
        )
        graphs = tuple(graph for graph in self.graphs if graph.shard == shard)
        shared = self.analysis, self.space, tuple(own), 0, self.field_names
        bearings = {path: bearing.from_shard() for path, bearing in self.bearings.items()}
        return Manifest(
            *shared, is_shard=True, recall=self.recall, graphs=graphs, bearings=bearings
        )

    def files(self) -> list[FileId]:
        others = self.sources, *(graph.file for graph in self.graphs)
        return [file for files in (*self.segments, others) for file in files if file]


def read_stamp(path: str) -> bytes:
    """The manifest's own checksum. File times are too coarse to tell two commits apart."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return b""
    try:
        return os.read(descriptor, _STAMP_BYTES)
    finally:
        os.close(descriptor)


def read_stamped(path: Path, newest: int = FORMAT) -> tuple[dict[str, Any], bytes]:
    """A JSON object that starts with its checksum and its format, and that checksum."""
    content = path.read_bytes()
    stamp, body = content[:_STAMP_BYTES], content[_STAMP_BYTES:]
    if stamp != _stamp(body):
        raise damaged(path, "fails its checksum")
    stored = json.loads(content)
    if stored["format"] > newest:
        raise StorageError(
            f"{path} has format {stored['format']}, and this Salton reads up to {newest}; "
            "upgrade Salton"
        )
    return stored, stamp


def replace_stamped(
    path: Path, draft: Path, members: Mapping[str, Any], check: Callable[[], None]
) -> bytes:
    """Swap in such a file, and return its stamp. The swap lasts once the folder is synced.

    `check` raises if the folder is not the one that was locked. It runs after the draft is
    written, so a folder that comes later lacks the draft, and the rename fails.
    """
    body = json.dumps({"format": FORMAT, **members}, default=vars).encode()[1:]
    disk.write(draft, [_stamp(body), body])
    disk.sync(draft)
    check()
    disk.rename(draft, path)
    return _stamp(body)


def read_manifest(folder: Path) -> tuple[Manifest, bytes]:
    """The manifest and its stamp."""
    try:
        stored, stamp = read_stamped(folder / MANIFEST)
    except (FileNotFoundError, NotADirectoryError):
        if any(folder.glob("*.segment")):
            raise damaged(folder / MANIFEST, "is missing") from None
        raise StorageError(f"{folder} is not a Salton index; create one there first") from None
    analysis = stored["analysis"] | {"stop_words": tuple(stored["analysis"]["stop_words"])}
    return Manifest(
        Analysis(**analysis),
        stored["space"] and VectorSpace(**stored["space"]),
        tuple((FileId(*data), dead and FileId(*dead)) for data, dead in stored["segments"]),
        stored["corpus_version"],
        tuple(stored["field_names"]),
        stored["sources"] and FileId(*stored["sources"]),
        stored.get("learned", {}),
        stored.get("shards", 0),
        tuple(stored.get("placement", ())),
        stored.get("is_shard", False),
        stored.get("recall"),
        tuple(map(GraphEntry.from_json, stored.get("graphs", ()))),
        {
            path: Bearing(to, tuple(files))
            for path, (to, files) in stored.get("bearings", {}).items()
        },
    ), stamp


def replace_manifest(folder: Path, manifest: Manifest, check: Callable[[], None]) -> bytes:
    draft = folder / f"{uuid.uuid4().hex}.draft"
    return replace_stamped(folder / MANIFEST, draft, vars(manifest), check)


def _stamp(body: bytes) -> bytes:
    return _OPENING % xxh3_64_hexdigest(body).encode()
