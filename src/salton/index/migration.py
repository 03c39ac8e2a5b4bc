"""Converts an index of format 1, or one whose terms came from another analysis.

Each segment becomes one new segment with the same documents and passages in the same order, so
deletions and graphs stay valid. No other code knows format 1, whose segments held uncompressed
text, and postings of title and text alone.
"""

import json
import logging
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import pyarrow as pa

from salton.analysis.analyzer import Analysis, Analyzer
from salton.index.manifest import FORMAT, Manifest, SegmentFiles
from salton.index.rows import OWN_COLUMNS
from salton.index.segment import Segment, SegmentWriter, stored_column
from salton.index.sharding import folder_of
from salton.index.snapshot import Snapshot, open_file, open_snapshot
from salton.index.stored.passages import Passages
from salton.kernels.arrays import Strings
from salton.runtime.workers import Progress, Workers
from salton.store.array_file import ArrayFile, FileId
from salton.store.relocation import Bearing
from salton.types.learned import calibration_name
from salton.types.weights import DEFAULT_WEIGHTS

_SECONDS_BETWEEN_REPORTS = 5


def converted(
    folder: Path,
    manifest: Manifest,
    stamp: bytes,
    destination: Callable[[int], Path],
    workers: Workers,
    progress: Progress | None = None,
) -> Snapshot:
    """Writes each shard's segments into its destination, and commits nothing."""
    placed = zip(manifest.segments, manifest.placement or repeat(0), strict=False)
    files = [
        (open_file(folder_of(folder, manifest.shards, shard), own.segment), shard)
        for own, shard in placed
    ]
    analysis, is_format_1 = Analysis.of(manifest.analysis.language), manifest.format == 1
    analyzer, is_quantized = Analyzer(analysis), manifest.space and manifest.space.built_in

    def convert(old: tuple[ArrayFile, int]) -> tuple[FileId, Segment]:
        file, shard = old
        writer = SegmentWriter(
            destination(shard), shard, analyzer, manifest.searchable.weights, bool(is_quantized)
        )
        if is_format_1:
            return file.id, writer.write(_table_of(file))
        return file.id, writer.reinverted(Segment(file, shard))

    segments, done = {}, 0
    total = sum(
        len(file.unchecked("id_order")) if is_format_1 else Segment(file, shard).size
        for file, shard in files
    )
    report = progress or _logged(folder)
    report(done, total)
    for old, segment in workers.stream(convert, files):
        segments[old], done = segment, done + segment.size
        report(done, total)
    names = {old.name: segment.file.id.name for old, segment in segments.items()}
    migrated = replace(
        manifest,
        format=FORMAT,
        analysis=analysis,
        segments=tuple(SegmentFiles(segments[s].file.id, own) for s, own in manifest.segments),
        graphs=tuple(graph.renamed(names) for graph in manifest.graphs),
        learned={name: _with_weights(name, value) for name, value in manifest.learned.items()},
        bearings=manifest.bearings or _bearings(folder, manifest),
    )
    return open_snapshot(folder, migrated, stamp, None, segments.values())


def temporary_copy(
    folder: Path,
    manifest: Manifest,
    stamp: bytes,
    workers: Workers,
    progress: Progress | None = None,
) -> Snapshot:
    """Converts an index without touching it. The copies last as long as they are mapped."""
    with tempfile.TemporaryDirectory(".salton", ignore_cleanup_errors=True) as scratch:
        snapshot = converted(folder, manifest, stamp, lambda _: Path(scratch), workers, progress)
    return replace(snapshot, format=manifest.format, is_copy=True)


def _table_of(file: ArrayFile) -> pa.Table:
    file.verify()  # New checksums must not vouch for damaged bytes.
    read, names = file.read, file.names()
    own = {name: Strings(read(f"{name}_offsets"), read(f"{name}_data")) for name in OWN_COLUMNS}
    table = pa.table(
        {name: strings.to_arrow() for name, strings in own.items()}
        | {name: stored_column(file, name) for name in names if ":" in name}
    )
    if "vectors" not in names:
        return table
    return Passages(*map(read, ("passage_starts", "spans", "keys", "vectors"))).added_to(table)


def _with_weights(name: str, learned: dict[str, object]) -> dict[str, object]:
    """A calibration of keywords holds for the weights that it was fitted with, and no others."""
    identity = learned.get("identity")
    if not isinstance(identity, dict) or name.startswith(calibration_name("dense", False)):
        return learned
    return learned | {"identity": {"weights": DEFAULT_WEIGHTS} | identity}


def _bearings(folder: Path, manifest: Manifest) -> dict[str, Bearing]:
    """The first release recorded only the sources' absolute paths."""
    if manifest.sources is None:
        return {}
    ledger = json.loads(bytes(open_file(folder, manifest.sources).read_bytes("json")))
    return {root: Bearing(root) for root in ledger["roots"]}


def _logged(folder: Path) -> Progress:
    reported = -float("inf")

    def report(done: int, total: int | None) -> None:
        nonlocal reported
        if time.monotonic() - reported >= _SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            logging.getLogger("salton").warning(
                "salton: converting %s to format %d: %s of %s documents",
                *(folder, FORMAT, f"{done:,}", f"{total:,}"),
            )

    return report
