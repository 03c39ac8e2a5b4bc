"""Decides which segments to rewrite. A merge builds new ones from their live documents."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.index import passages, sharding
from salton.index.rows import bounded, text_bytes
from salton.index.snapshot import SegmentReader
from salton.kernels.arrays import Array

# A segment ends at this weight, so that threads share a middling build evenly; in a long one at
# twice that, which repeats less vocabulary and bounds the memory of building one.
SEGMENT_WEIGHT = 32 << 20
# Each document weighs this much more, so that a segment's numbers fit in its postings.
_ROW_WEIGHT = 80
# Vectors need no inverting, so they cost a build less memory than text of the same size.
_VECTOR_DISCOUNT = 4
_MAX_HELD = 16  # No more than this many segments' worth is held, over all shards.
_FIRST_SEGMENTS = 8
_FAN_IN = 8
_SMALLEST_TIER = 1 << 16
_MAX_DELETED = 0.3


def segment_tables(tables: Iterable[pa.Table], shards: int) -> Iterator[tuple[int, pa.Table]]:
    """Gathers small tables into tables of one segment each, and yields each with its shard."""
    gathered: dict[int, list[pa.Table]] = defaultdict(list)
    held: Counter[int] = Counter()
    made = 0
    for shard, whole in chain.from_iterable(sharding.split(table, shards) for table in tables):
        weights = _weights(whole)
        at = 0
        for table in bounded(whole, weights, SEGMENT_WEIGHT // 16):
            gathered[shard].append(table)
            held[shard] += int(weights[at : at + len(table)].sum())
            at += len(table)
            is_full = held[shard] >= SEGMENT_WEIGHT * (1 if made < _FIRST_SEGMENTS else 2)
            if is_full or held.total() >= _MAX_HELD * SEGMENT_WEIGHT:
                fullest = max(held, key=held.__getitem__)
                del held[fullest]
                made += 1
                yield fullest, _joined(gathered.pop(fullest))
    for shard in +held:
        yield shard, _joined(gathered.pop(shard))


def live_batches(readers: Iterable[SegmentReader]) -> Iterator[pa.Table]:
    for reader in readers:
        table = reader.segment.table()
        table = table.filter(reader.live) if len(reader.live) else table
        yield from bounded(table, _weights(table), SEGMENT_WEIGHT // 16)


def due_for_merge(readers: Sequence[SegmentReader]) -> list[SegmentReader]:
    """Merges eight segments of like size, so a document is rewritten once per eightfold growth."""
    tiers = defaultdict(list)
    for reader in readers:
        if reader.count < (1 - _MAX_DELETED) * reader.segment.size:
            return [reader]
        weight = _segment_weight(reader)
        if weight < SEGMENT_WEIGHT / 2:
            tier = int(math.log(max(1, weight / _SMALLEST_TIER), _FAN_IN))
            tiers[reader.segment.shard, tier].append(reader)
    return next((tier for tier in tiers.values() if len(tier) >= _FAN_IN), [])


def due_for_compaction(readers: Sequence[SegmentReader]) -> list[SegmentReader]:
    due = [
        reader
        for reader in readers
        if len(reader.live) or _segment_weight(reader) < SEGMENT_WEIGHT / 2
    ]
    counts = Counter(reader.segment.shard for reader in due)
    return [reader for reader in due if len(reader.live) or counts[reader.segment.shard] > 1]


def _joined(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="default")


def _weights(table: pa.Table) -> Array:
    weights = text_bytes(table) + _ROW_WEIGHT
    others = table.drop_columns(["title", "text"])
    if passages.COLUMN in table.column_names:
        column = table[passages.COLUMN]
        size = 4 * column.type.value_type["vector"].type.list_size // _VECTOR_DISCOUNT
        weights += np.asarray(pc.list_value_length(column).fill_null(0)) * size
        others = others.drop_columns(passages.COLUMN)
    weights += others.nbytes // max(1, len(table))
    return weights


def _segment_weight(reader: SegmentReader) -> float:
    """Estimates what `_weights` would find, from the sizes of the arrays alone."""
    segment = reader.segment
    stored = ("id_offsets", "id_data", "title_data", "text_data", *segment.columns)
    weight = segment.size * _ROW_WEIGHT + sum(map(segment.file.bytes_of, stored))
    if segment.has_passages:
        weight += segment.file.bytes_of("vectors") // _VECTOR_DISCOUNT
    return weight * reader.count / segment.size
